package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/internal/e2e"
	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
	"github.com/skmcp/skmcp/reconcile"
)

func initProject(t *testing.T, s *e2e.Sandbox) (imported reconcile.Imported) {
	t.Helper()
	if err := json.Unmarshal([]byte(s.Want(0, "init", "--format", "json").Stdout), &imported); err != nil {
		t.Fatal(err)
	}
	return imported
}

// TestInitImportsTheCorpus logs the share of real entries that init takes over.
func TestInitImportsTheCorpus(t *testing.T) {
	t.Parallel()
	type nativeFile struct{ stem, container string }
	files := map[string]nativeFile{
		"claude": {".mcp", "mcpServers"}, "cursor": {".cursor/mcp", "mcpServers"}, "copilot": {".vscode/mcp", "servers"},
		"opencode": {"opencode", "mcp"}, "gemini": {".gemini/settings", "mcpServers"}, "codex": {".codex/config", "mcp_servers"},
	}
	samples, _ := filepath.Glob(filepath.Join(e2e.Shared(t, "corpus"), "*", "[0-9]*"))
	var total, taken atomic.Int32
	t.Run("files", func(t *testing.T) {
		for _, sample := range samples {
			agent := filepath.Base(filepath.Dir(sample))
			t.Run(agent+"/"+filepath.Base(sample), func(t *testing.T) {
				t.Parallel()
				name, syntax := files[agent].stem+filepath.Ext(sample), model.JSON
				if agent == "codex" {
					syntax = model.TOML
				} else if agent != "opencode" {
					name = files[agent].stem + ".json"
				}
				original, err := os.ReadFile(sample)
				if err != nil {
					t.Fatal(err)
				}
				s := e2e.New(t)
				s.Write(name, string(original))
				before, err := edit.ParseConfig(name, original, syntax, files[agent].container)
				if err != nil {
					s.Want(1, "init")
					if diff := cmp.Diff(map[string]string{name: string(original)}, s.Tree(".")); diff != "" {
						t.Errorf("a refused init wrote something:\n%s", diff)
					}
					return
				}
				imported := initProject(t, s)
				total.Add(int32(len(before.Entries)))
				taken.Add(int32(len(imported.Instances)))
				for _, left := range imported.Left {
					t.Logf("left %s: %s", left.Name, left.Reason)
				}
				if s.Read(name) != string(original) {
					t.Fatal("init edited the native file")
				}
				moved := checkOnlyCredentialsLeave(t, s, imported)
				after, err := edit.ParseConfig(name, []byte(s.Read(name)), syntax, files[agent].container)
				if err != nil {
					t.Fatal(err)
				}
				if was, is := withoutEntries(t, before, moved), withoutEntries(t, after, moved); was != is {
					t.Errorf("other bytes changed:\n%s", cmp.Diff(was, is))
				}
			})
		}
	})
	t.Logf("imported %d of %d entries", taken.Load(), total.Load())
	if total.Load() == 0 || taken.Load()*10 < total.Load()*9 {
		t.Errorf("imported %d of %d entries, want nine in ten", taken.Load(), total.Load())
	}
}

func withoutEntries(t *testing.T, config *edit.Config, names []string) string {
	t.Helper()
	var changes []edit.Change
	for _, name := range names {
		changes = append(changes, edit.Change{Name: name})
	}
	out, _, err := config.Splice(changes, model.Added{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(names) > 0 { // comments inside a changed entry stay, but not their indentation
		return strings.Join(strings.Fields(string(out)), " ")
	}
	return string(out)
}

// checkOnlyCredentialsLeave applies, and returns the instances that had credentials.
func checkOnlyCredentialsLeave(t *testing.T, s *e2e.Sandbox, imported reconcile.Imported, corrected ...string) (moved []string) {
	t.Helper()
	for _, instance := range imported.Instances {
		if len(instance.Stored) > 0 {
			moved = append(moved, instance.Instance)
			t.Logf("stored %s: %v", instance.Instance, instance.Stored)
		}
	}
	for _, change := range s.Plan().Changes {
		expected := slices.Contains(moved, change.Instance) && change.Launcher || slices.Contains(corrected, change.Instance+" "+change.Agent)
		if !expected || change.Action != plan.Update || change.Reason != plan.Manifest || len(change.Asks) > 0 {
			t.Errorf("unexpected change %+v", change)
		}
	}
	s.Want(0, "apply", "-y")
	s.Want(0, "plan", "--detailed-exitcode")
	if out := s.Run("lint").Stdout; strings.Contains(out, "SKM011") || strings.Contains(out, ": error: ") {
		t.Errorf("lint finds fault with the manifest:\n%s", out)
	}
	return moved
}

func goldenProject(t *testing.T) *e2e.Sandbox {
	t.Helper()
	s := e2e.New(t)
	s.Copy(e2e.Shared(t, "skillkeeper", "golden", "input"), "~/upstream")
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "presets"}} {
		s.Git(append([]string{"-C", s.Path("~/upstream")}, args...)...)
	}
	s.Git("config", "--global", "url."+s.Path("~/upstream")+".insteadOf", "https://example.com/acme/mcps.git")
	s.Copy(e2e.Shared(t, "skillkeeper", "golden", "installed"), ".")
	return s
}

func TestInitImportsSkillKeepersProject(t *testing.T) {
	t.Parallel()
	for _, clone := range []bool{false, true} {
		s := goldenProject(t)
		if clone { // a teammate has no params files
			for name := range s.Tree(".") {
				if filepath.Base(name) == model.ParamsFile {
					if err := os.Remove(s.Path(name)); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
		rules := s.Read("AGENTS.md")
		imported := initProject(t, s)
		all := []string{"claude", "cursor", "copilot", "opencode", "codex"}
		want := []reconcile.ImportedInstance{
			{Instance: "build_events_1", Agents: all[:4], Preset: "mcps/build-events"},
			{Instance: "file_browser_1", Agents: all, Preset: "mcps/fileBrowser", Stored: []string{"key"}},
			{Instance: "tickets_1", Agents: []string{"claude", "cursor", "opencode", "codex"}, Preset: "mcps/tickets"},
			{Instance: "warehouse_1", Agents: all, Preset: "mcps/data/warehouse"},
			{Instance: "wiki_search_1", Agents: all, Preset: "mcps/wiki-search", Stored: []string{"token"}},
			{Instance: "wiki_search_2", Agents: all[:1], Preset: "mcps/wiki-search", Stored: []string{"token"}},
		}
		if diff := cmp.Diff(want, imported.Instances); diff != "" || len(imported.Left) > 0 {
			t.Fatalf("imported (-want +got):\n%s\nleft: %v", diff, imported.Left)
		}
		// These two agents take OAuth settings that SkillKeeper does not write for them.
		checkOnlyCredentialsLeave(t, s, imported, "tickets_1 opencode", "tickets_1 codex")
		if s.Read("AGENTS.md") != rules {
			t.Error("the rules changed")
		}
		for name, content := range s.Tree(".") {
			if held := strings.Contains(content, "test-token-1") || strings.Contains(content, "test key"); held != (filepath.Base(name) == model.ParamsFile) {
				t.Errorf("%s holds a credential: %t", name, held)
			}
		}
	}
}

func TestInitLeavesWhatItCannotTakeFromSkillKeeper(t *testing.T) {
	t.Parallel()
	s := goldenProject(t)
	s.Write(".mcp.json", strings.Replace(s.Read(".mcp.json"), "warehouse-mcp", "my-warehouse", 1))
	left := initProject(t, s).Left
	if len(left) != 1 || left[0].Name != "warehouse_1" || left[0].Agent != "claude" || !strings.Contains(left[0].Reason, "edited after") {
		t.Errorf("left %+v, want the edited entry alone", left)
	}
	s.Want(0, "apply", "-y")
	if !strings.Contains(s.Read(".mcp.json"), "my-warehouse") {
		t.Error("the edit was lost")
	}

	s = goldenProject(t)
	if err := os.RemoveAll(s.Path("~/upstream")); err != nil {
		t.Fatal(err)
	}
	if imported := initProject(t, s); len(imported.Instances) > 0 || len(imported.Left) != 24 || !strings.Contains(imported.Left[0].Reason, "source cannot be read") {
		t.Errorf("without the source: imported %+v", imported)
	}
	s.Want(0, "plan", "--detailed-exitcode")
}
