package e2e_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/internal/e2e"
)

// With nothing to mask, what plan --diff prints is a patch that does what apply does to the agents' files.
func TestDiffAppliesWithGit(t *testing.T) {
	t.Parallel()
	const head = "version: 1\nagents: [claude, cursor, copilot, opencode, codex]\ninstances:"
	manifests := []string{
		head + "\n  docs: {server: {type: stdio, command: docs, args: [--root, data], rules: Use docs.}}\n",
		head + "\n  docs: {server: {type: stdio, command: docs-2, args: [--root, data], rules: Use it less.}}\n  wiki: {server: {type: http, url: 'https://example.com'}}\n",
		head + " {}\n",
	}
	files := map[string]string{
		".mcp.json":          "{\r\n  \"mcpServers\": {\r\n    \"mine\": {\"command\": \"m\"}\r\n  }\r\n}\r\n",
		".vscode/mcp.json":   "\ufeff{\n\t\"servers\": {\n\t\t// ours\n\t}\n}",
		".codex/config.toml": "model = \"m\"",
		"opencode.json":      "",
		".gitignore":         ".skmcp.params.yml\n.skmcp.params.yaml\n",
		"AGENTS.md":          "# Ours\n\n-- a line that looks like a header\n",
	}
	patched, applied := e2e.New(t), e2e.New(t)
	for name, content := range files {
		patched.Write(name, content)
		applied.Write(name, content)
	}
	agentsFiles := func(s *e2e.Sandbox) map[string]string {
		tree := s.Tree(".")
		// A diff cannot tell a file that is emptied from one that is removed.
		maps.DeleteFunc(tree, func(name, content string) bool { return content == "" || strings.HasSuffix(name, ".yml") })
		return tree
	}
	for i, manifest := range manifests {
		applied.Write("mcp.project.yml", manifest)
		patched.Write("~/plan.patch", applied.Want(0, "plan", "--diff").Stdout)
		patched.Git("apply", patched.Path("~/plan.patch"))
		applied.Want(0, "apply", "-y")
		if diff := cmp.Diff(agentsFiles(applied), agentsFiles(patched)); diff != "" {
			t.Fatalf("manifest %d (-applied +patched):\n%s", i, diff)
		}
	}
}
