package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/internal/e2e"
)

func TestCorpusFilesComeBack(t *testing.T) {
	t.Parallel()
	broken := []string{"claude/12.json", "copilot/12.json", "opencode/12.json", "gemini/12.json", "codex/14.toml"}
	for agent, native := range map[string]string{
		"claude": ".mcp.json", "cursor": ".cursor/mcp.json", "copilot": ".vscode/mcp.json",
		"opencode": "opencode.json", "gemini": ".gemini/settings.json", "codex": ".codex/config.toml",
	} {
		for _, file := range corpusFiles(t, e2e.Shared(t, "corpus", agent), "*") {
			name := agent + "/" + filepath.Base(file)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				applyAndDestroyOn(t, agent, native, file, slices.Contains(broken, name))
			})
		}
	}
}

func TestValidTOMLFilesComeBack(t *testing.T) {
	t.Parallel()
	for _, file := range corpusFiles(t, e2e.Shared(t, "toml-valid"), "*.toml") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			applyAndDestroyOn(t, "codex", ".codex/config.toml", file, false)
		})
	}
}

func corpusFiles(t *testing.T, dir, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) == 0 {
		t.Fatalf("%s has no files: %v", dir, err)
	}
	return files
}

func applyAndDestroyOn(t *testing.T, agent, native, file string, broken bool) {
	t.Helper()
	original, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := e2e.New(t)
	s.Write(native, string(original))
	s.Write("mcp.project.yml", "version: 1\nagents: ["+agent+"]\ninstances:\n"+
		"  skmcp-added: {server: {type: stdio, command: added-server, args: [one], env: {TOKEN: '${TOKEN}', MODE: fast}}}\n")
	// These lines would be added, and stay.
	s.Write(".gitignore", ".skmcp.params.yml\n.skmcp.params.yaml\n")
	before := s.Tree(".")
	if broken {
		said := s.Want(1, "apply", "-y").Stderr
		if !regexp.MustCompile(`^` + regexp.QuoteMeta(native) + `:\d+(:\d+)?: error: `).MatchString(said) {
			t.Errorf("the error names no line: %s", said)
		}
	} else {
		s.Want(0, "apply", "-y")
		if !strings.Contains(s.Read(native), `"added-server"`) {
			t.Errorf("apply added no server:\n%s", s.Read(native))
		}
		s.Want(0, "plan", "--detailed-exitcode")
		s.Want(0, "destroy", "-y")
	}
	if diff := cmp.Diff(before, s.Tree(".")); diff != "" {
		t.Errorf("the project is not what it was:\n%s", diff)
	}
}
