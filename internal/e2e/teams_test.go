package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/internal/e2e"
)

const (
	upstreamPresets = "~/upstream/acme/mcps.git/mcp.yml"
	teamManifest    = "version: 1\nagents: [claude, cursor, copilot, opencode, codex]\nsources:\n  acme: {git: 'https://example.com/acme/mcps.git'}\ninstances:\n"
)

// numberedPresets returns an mcp.yml with the presets p0, p1 and so on.
func numberedPresets(n int) string {
	var file strings.Builder
	file.WriteString("version: 1\nservers:\n")
	for i := range n {
		fmt.Fprintf(&file, `  - name: p%d
    type: http
    url: "https://p%[1]d.example.com/v1"
    description: "Searches the [wiki](https://example.com/%[1]d)."
    headers:
      Authorization: "Bearer {token}"
    rules: Use p%[1]d.
`, i)
	}
	return file.String()
}

func presetInstance(i int) string {
	return fmt.Sprintf("  p%d: {preset: acme/p%[1]d, params: {token: {env: TOKEN}}}\n", i)
}

func TestOneApplyMendsAMerge(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write(upstreamPresets, numberedPresets(3))
	publishUpstream(s)
	commit := func(manifest string) {
		s.Write("mcp.project.yml", teamManifest+manifest)
		s.Want(0, "sync")
		s.Want(0, "apply", "-y")
		commitFolder(s, ".")
	}
	left := presetInstance(1) + "  q1: {server: {type: stdio, command: left, rules: Go left.}}\n"
	right := presetInstance(2) + "  q2: {server: {type: stdio, command: right, rules: Go right.}}\n"
	commit(presetInstance(0))
	s.Git("branch", "right")
	commit(presetInstance(0) + left)
	s.Git("checkout", "-q", "right")
	commit(presetInstance(0) + right)
	generated := strings.Fields(s.Git("diff", "--name-only", "main", "--", ":!mcp.project.yml"))
	if len(generated) != 15 { // the lock, five native files, five ledgers and four guidance files
		t.Fatalf("the branches differ in %q", generated)
	}
	// Upstream moves on, which a merge must not pull in.
	s.Write(upstreamPresets, strings.ReplaceAll(numberedPresets(3), "/v1", "/v2"))
	publishUpstream(s)

	for name, takesLeft := range map[string]func(i int, file string) bool{
		"all of one":           func(int, string) bool { return true },
		"all of the other":     func(int, string) bool { return false },
		"ledgers of one":       func(_ int, file string) bool { return strings.HasSuffix(file, ".skmcp.yml") },
		"ledgers of the other": func(_ int, file string) bool { return !strings.HasSuffix(file, ".skmcp.yml") },
		"rules of one":         func(_ int, file string) bool { return strings.Contains(file, ".md") },
		"every other file":     func(i int, _ string) bool { return i%2 == 0 },
	} {
		s.Git("reset", "-q", "--hard")
		if merge := s.Finish(s.Command("git", "merge", "main")); merge.Code != 1 {
			t.Fatalf("the merge has no conflict: %+v", merge)
		}
		sides := map[bool][]string{true: {"checkout", "main", "--", "mcp.project.yml"}, false: {"checkout", "right", "--", "mcp.project.yml"}}
		for i, file := range generated {
			sides[takesLeft(i, file)] = append(sides[takesLeft(i, file)], file)
		}
		s.Git(sides[true]...)
		s.Git(sides[false]...)
		s.Write("mcp.project.yml", teamManifest+presetInstance(0)+left+right)
		s.Want(0, "apply", "-y")
		if said := s.Want(0, "plan", "--ci").Stdout; said != "No changes.\n" {
			t.Errorf("%s: the next plan is\n%s", name, said)
		}
		if rules := s.Read("AGENTS.md"); strings.Count(rules, "SKILLKEEPER_START") != 5 || strings.Contains(s.Read(".mcp.json"), "/v2") {
			t.Errorf("%s: the result is\n%s%s", name, rules, s.Read(".mcp.json"))
		}
	}
}

func TestOneChangeReachesTwentyProjects(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write(upstreamPresets, numberedPresets(1))
	publishUpstream(s)
	for i := range 20 {
		s.Write(fmt.Sprintf("team%d/app%d/mcp.project.yml", i/5, i), teamManifest+presetInstance(0))
	}
	for i := range 4 {
		s.Git("init", "-q", fmt.Sprintf("team%d", i))
	}
	s.Want(0, "sync", "--recursive")
	s.Want(0, "apply", "--recursive", "-y")

	s.Write(upstreamPresets, strings.Replace(numberedPresets(1), "/v1", "/v2", 1))
	publishUpstream(s)
	s.Want(2, "sync", "--check", "--recursive")
	upgrade := s.Want(0, "sync", "--upgrade", "--recursive")
	if strings.Count(upgrade.Stderr, "fetching") != 1 || !strings.HasSuffix(upgrade.Stdout, "\n20 projects: 20 with changes, 0 failed.\n") {
		t.Errorf("want one fetch and one summary:\n%s%s", upgrade.Stderr, upgrade.Stdout)
	}
	if said := s.Want(2, "plan", "--ci", "--recursive").Stdout; !strings.HasSuffix(said, "\nPlan: 0 to add, 100 to change, 0 to remove. 20 projects: 20 with changes, 0 failed.\n") {
		t.Errorf("the plan is\n%s", said)
	}
	s.Want(0, "apply", "--ci", "--recursive")
	s.Want(0, "plan", "--ci", "--recursive")
	for i := range 20 {
		if native := s.Read(fmt.Sprintf("team%d/app%d/.codex/config.toml", i/5, i)); !strings.Contains(native, "/v2") {
			t.Errorf("project %d has\n%s", i, native)
		}
	}
}

// A lock whose hashes fit its definitions passes plan, so only the source can tell that it is wrong.
func TestSyncCheckFindsALockThatItsCommitDoesNotHold(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write("mcp.project.yml", teamManifest+presetInstance(0))
	lockAt := func(presets string) string {
		s.Write(upstreamPresets, presets)
		publishUpstream(s)
		s.Want(0, "sync", "--upgrade")
		return s.Read("mcp.lock.yml")
	}
	first, second := lockAt(numberedPresets(1)), lockAt(strings.Replace(numberedPresets(1), "/v1", "/v2", 1))
	commit := regexp.MustCompile(`commit: .*`)
	s.Write("mcp.lock.yml", commit.ReplaceAllString(second, commit.FindString(first)))
	s.Want(0, "plan")
	if said := s.Want(2, "sync", "--check").Stdout; !strings.Contains(said, "not what the pinned commit holds") {
		t.Errorf("sync --check said\n%s", said)
	}
	if s.Want(0, "sync"); s.Read("mcp.lock.yml") != first {
		t.Errorf("sync wrote\n%s", s.Read("mcp.lock.yml"))
	}
}

func TestSchemaPrintsTheCommittedFiles(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	for _, kind := range []string{"manifest", "presets"} {
		if s.Want(0, "schema", kind).Stdout != checkoutFile(t, "schema/"+kind+".schema.json") {
			t.Errorf("schema/%s.schema.json is not what skmcp schema %[1]s prints", kind)
		}
	}
}

func checkoutFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(e2e.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// BenchmarkSync5000Presets starts each time with no lock and an empty cache.
func BenchmarkSync5000Presets(b *testing.B) {
	s := e2e.New(b)
	s.Write(upstreamPresets, numberedPresets(5000))
	publishUpstream(s)
	s.Write("mcp.project.yml", teamManifest+presetInstance(0)+presetInstance(4999))
	for b.Loop() {
		s.Want(0, "sync")
		b.StopTimer()
		for _, path := range []string{"~/.cache", "mcp.lock.yml"} {
			if err := os.RemoveAll(s.Path(path)); err != nil {
				b.Fatal(err)
			}
		}
		b.StartTimer()
	}
}

// BenchmarkPlan200Projects has each project in a repository of its own, with five presets and their rules on five agents.
func BenchmarkPlan200Projects(b *testing.B) {
	s := e2e.New(b)
	s.Write(upstreamPresets, numberedPresets(5))
	publishUpstream(s)
	manifest := teamManifest
	for i := range 5 {
		manifest += presetInstance(i)
	}
	s.Write("app0/mcp.project.yml", manifest)
	s.Want(0, "sync", "-C", "app0")
	s.Want(0, "apply", "-y", "-C", "app0")
	commitFolder(s, "app0")
	for i := 1; i < 200; i++ {
		s.Copy(s.Path("app0"), fmt.Sprintf("app%d", i))
	}
	for _, flag := range []string{"detailed-exitcode", "ci"} {
		b.Run(flag, func(b *testing.B) {
			for b.Loop() {
				if result := s.Run("plan", "--recursive", "--"+flag); result.Code != 0 || !strings.Contains(result.Stdout, "200 projects") {
					b.Fatalf("%+v", result)
				}
			}
		})
	}
}
