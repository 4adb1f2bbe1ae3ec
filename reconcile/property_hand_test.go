package reconcile_test

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/model"
)

type nativeFile struct{ path, container string }

var (
	projectNatives = []nativeFile{
		{".mcp.json", "mcpServers"}, {".cursor/mcp.json", "mcpServers"}, {".vscode/mcp.json", "servers"},
		{"opencode.json", "mcp"}, {".codex/config.toml", "mcp_servers"}, {".gemini/settings.json", "mcpServers"},
	}
	globalNatives = []nativeFile{
		{".claude.json", "mcpServers"}, {".cursor/mcp.json", "mcpServers"}, {".config/opencode/opencode.json", "mcp"},
		{".codex/config.toml", "mcp_servers"}, {".gemini/settings.json", "mcpServers"}, {".copilot/mcp-config.json", "mcpServers"},
	}
	projectGuidance = []string{"CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".cursorrules", ".github/copilot-instructions.md", "GEMINI.md"}
	globalGuidance  = []string{".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"}
)

func (f nativeFile) syntax() model.Syntax {
	if strings.HasSuffix(f.path, ".toml") {
		return model.TOML
	}
	return model.JSON
}

// startingText returns the file as somebody may have had it before skmcp came.
func (f nativeFile) startingText(t *rapid.T) string {
	forms := []string{
		"", "{}", "{\n  \"other\": 1.10\n}\n", "{\n  \"CONTAINER\": {}\n}\n", `{"CONTAINER":{"pager":{"command":"pager"}}}`,
		"\ufeff// mine\r\n{\r\n\t\"CONTAINER\": {\r\n\t\t\"pager\": {\"command\": \"pager\"}, // on call\r\n\t},\r\n}",
	}
	if f.syntax() == model.TOML {
		forms = []string{"", "model = 'x' # mine", "[CONTAINER]\n", "# mine\r\n[CONTAINER.pager]\r\ncommand = 'pager'\r\n\r\n[other]\r\nn = 1_000\r\n"}
	}
	return strings.ReplaceAll(oneOf(t, f.path, forms...), "CONTAINER", f.container)
}

func (w *world) parse(t *rapid.T, f nativeFile, tree map[string]string) *edit.Config {
	config, err := edit.ParseConfig(f.path, []byte(tree[f.path]), f.syntax(), f.container)
	if err != nil {
		t.Fatalf("%v\n%s", err, tree[f.path])
	}
	return config
}

// editTheirs adds a comment or an entry to a native file.
func (w *world) editTheirs(t *rapid.T) {
	f := rapid.SampledFrom(w.natives).Draw(t, "file")
	w.serial++
	text, exists := w.tree()[f.path]
	if !exists {
		w.create(f.path, f.startingText(t))
		return
	}
	before := `"pager":`
	added := fmt.Sprintf(oneOf(t, "addition", `"theirs%d": {"command": "x", "n": 1.10}, `, "/* note %d */ "), w.serial)
	if f.syntax() == model.TOML {
		before = "[mcp_servers.pager]"
		added = fmt.Sprintf(oneOf(t, "addition", "[mcp_servers.theirs%d]\r\ncommand = 'x'\r\n", "# note %d\r\n"), w.serial)
	}
	w.snippets[f.path] = append(w.snippets[f.path], added)
	if strings.Contains(text, before) {
		w.write(f.path, strings.Replace(text, before, added+before, 1))
		w.theirs[f.path] = strings.Replace(w.theirs[f.path], before, added+before, 1)
		return
	}
	// It may land in a container that skmcp made, which then has to stay.
	w.mixed[f.path] = true
	switch opening := `"` + f.container + `": {`; {
	case f.syntax() == model.TOML:
		w.write(f.path, text+"\n"+added)
	case strings.Contains(text, opening):
		w.write(f.path, strings.Replace(text, opening, opening+added, 1))
	default:
		w.snippets[f.path] = w.snippets[f.path][:len(w.snippets[f.path])-1]
	}
}

// editGuidance creates a guidance file, or writes a line at its top.
func (w *world) editGuidance(t *rapid.T) {
	path := oneOf(t, "guidance", w.guidance...)
	text, exists := w.tree()[path]
	if !exists {
		w.create(path, oneOf(t, "text", "# Ours\n", "no final newline", "windows\r\n\r\n", ""))
		return
	}
	w.serial++
	added := fmt.Sprintf("Line %d.\n", w.serial)
	w.write(path, added+text)
	w.snippets[path], w.mixed[path] = append(w.snippets[path], added), true
}

// editOurs changes or deletes something that skmcp wrote.
func (w *world) editOurs(t *rapid.T) {
	tree := w.tree()
	kind := oneOf(t, "kind", "value", "rules", "entry", "file")
	if kind == "rules" {
		path := oneOf(t, "guidance", w.guidance...)
		if text, exists := tree[path]; exists {
			w.write(path, strings.Replace(text, "Ask first.", "Never ask.", 1))
		}
		return
	}
	f := rapid.SampledFrom(w.natives).Draw(t, "file")
	config := w.parse(t, f, tree)
	i := slices.IndexFunc(config.Entries, func(m model.Member) bool { return slices.Contains(instanceNames, m.Key) })
	_, theirs := w.theirs[f.path]
	switch {
	case i < 0:
	case kind == "value":
		w.write(f.path, strings.NewReplacer("ours-", "edited-", `"launch"`, `"lunch"`).Replace(tree[f.path]))
	case kind == "entry":
		out, _, err := config.Splice([]edit.Change{{Name: config.Entries[i].Key}}, model.Added{}, nil)
		check(t, err)
		w.write(f.path, string(out))
		w.mixed[f.path] = true
	case !theirs && len(w.snippets[f.path]) == 0:
		check(t, os.Remove(w.sandbox.Path(w.prefix+f.path)))
		w.deleted[f.path] = true
	}
}
