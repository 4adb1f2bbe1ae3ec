//go:build unix

package e2e_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/skmcp/skmcp/internal/e2e"
)

func TestOtherWaysOfSavingGiveTheSamePlan(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write("mcp.project.yml", `version: 1
agents: [claude, cursor, copilot, opencode, codex, gemini, copilot-cli]
sources:
  here: {path: my presets}
instances:
  docs:
    preset: here/docs
    params:
      place: данные/資料
`)
	s.Write("my presets/mcp.yml", `version: 1
servers:
  - name: docs
    type: stdio
    command: docs-one
    args: ["{place}", "{token}"]
    rules: |
      Сначала спроси.
      先に聞く。
`)
	s.Want(0, "apply", "-y", "--param", "docs.token=t")
	clean := s.Tree("")
	forms := map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"BOM":              func(text string) string { return "\ufeff" + text },
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"no final newline": func(text string) string { return strings.TrimRight(text, "\n") },
		"blank lines":      func(text string) string { return text + "\n\n" },
		"tabs":             strings.NewReplacer("  ", "\t").Replace,
		"UTF-16": func(text string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		},
	}
	for form, save := range forms {
		saveAll := func(edit *strings.Replacer) {
			for name, text := range clean {
				yaml := strings.HasSuffix(name, ".yml")
				// In YAML a block scalar at the very end keeps the line end that it has.
				if text = edit.Replace(text); (form != "tabs" || !yaml) && (form != "UTF-16" || yaml) && (form != "no final newline" || name != "my presets/mcp.yml") {
					text = save(text)
				}
				s.Write(name, text)
			}
		}
		saveAll(strings.NewReplacer())
		if changes := s.Plan().Changes; len(changes) > 0 {
			t.Errorf("%s: %+v", form, changes)
		}
		change := strings.NewReplacer("docs-one", "docs-two", "Сначала спроси.\n      ", "")
		for name, text := range clean {
			s.Write(name, change.Replace(text))
		}
		want := s.Plan()
		if saveAll(change); len(want.Changes) != 7 || !cmp.Equal(want, s.Plan()) {
			t.Errorf("%s (-want +got):\n%s", form, cmp.Diff(want, s.Plan()))
		}
		s.Want(0, "apply", "-y")
		s.Want(0, "plan", "--detailed-exitcode")
	}
	for file, c := range map[string][2]string{
		"mcp.project.yml": {"tabs", "indent with spaces"}, "my presets/mcp.yml": {"tabs", "indent with spaces"},
		".mcp.json": {"UTF-16", "save it as UTF-8"}, ".codex/config.toml": {"UTF-16", "save it as UTF-8"}, "AGENTS.md": {"UTF-16", "save it as UTF-8"},
	} {
		s.Write(file, forms[c[0]](clean[file]))
		wantText(t, s.Want(1, "plan").Stderr, file, c[1])
		s.Write(file, clean[file])
	}
}
