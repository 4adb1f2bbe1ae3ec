package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/adapters/internal/yamldoc"
	"github.com/skmcp/skmcp/model"
)

// yamlCase sets the members of a mapping given as YAML or, without one, removes the path's last key.
type yamlCase struct{ name, src, path, set, want string }

func (c yamlCase) run(t *testing.T, src string) ([]byte, error) {
	t.Helper()
	path := strings.Fields(c.path)
	if c.set == "" {
		return RemoveYAML("m.yml", []byte(src), path[:len(path)-1], path[len(path)-1])
	}
	doc, err := yamldoc.Load("members", []byte(c.set), yamldoc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return SetYAML("m.yml", []byte(src), path, doc.Root.Members...)
}

var yamlCases = []yamlCase{
	{"append below a member's own comments", "instances:\n  a:\n    preset: x # why\n    # cwd: y\n\n# rules\npolicy: {}\n", "instances", "{b: {preset: z}, c: {args: [-y, '@a']}}",
		"instances:\n  a:\n    preset: x # why\n    # cwd: y\n  b:\n    preset: z\n  c:\n    args: [-y, \"@a\"]\n\n# rules\npolicy: {}\n"},
	{"four spaces and blank lines", "instances:\n    a: 1\n\n    # b\n    b: 2\n", "instances", "c: {preset: z}",
		"instances:\n    a: 1\n\n    # b\n    b: 2\n\n    c:\n        preset: z\n"},
	{"empty braces grow", "instances: {}  # none\nz: 1\n", "instances", "a: {preset: x}", "instances:  # none\n  a:\n    preset: x\nz: 1\n"},
	{"a bare key grows", "instances:\n  # docs: example\nz: 1\n", "instances", "a: x", "instances:\n  # docs: example\n  a: x\nz: 1\n"},
	{"a missing path", "version: 1\n# end\n", "sources acme", "git: https://example.com/a.git", "version: 1\nsources:\n  acme:\n    git: https://example.com/a.git\n# end\n"},
	{"a file of comments", "# mine\n", "", "version: 1", "# mine\nversion: 1\n"},
	{"a scalar keeps its comment", "s:\n  ref:   v1   # pinned\n  git: g\n", "s", "ref: '1.10'", "s:\n  ref:   \"1.10\"   # pinned\n  git: g\n"},
	{"a scalar keeps its quotes", "ref: \"v#1\" # pinned\n", "", "ref: v2", "ref: \"v2\" # pinned\n"},
	{"the same value keeps its spelling", "ref: 'v1'\n", "", "ref: v1", "ref: 'v1'\n"},
	{"a new ref in braces", "s:\n  é: {git: \"検索\", ref: v1} # c\n", "s é", "ref: v2", "s:\n  é: {git: \"検索\", ref: v2} # c\n"},
	{"a first ref in braces", "s:\n  a: { git: g } # c\n", "s a", "ref: v2", "s:\n  a: { git: g, ref: v2 } # c\n"},
	{"braces over lines", "a: {\n  git: g # c\n }\n", "a", "ref: v2", "a: {\n  git: g, # c\n  ref: v2\n }\n"},
	{"a final comma", "a: {\n  git: g, # c\n }\n", "a", "ref: v2", "a: {\n  git: g, # c\n  ref: v2,\n }\n"},
	{"JSON", "{\"instances\": {}}\n", "instances", "a: {preset: x}", "{\"instances\": {a: {preset: x}}}\n"},
	{"agents in brackets", "agents: [claude, codex]  # ours\n", "", "agents: [cursor]", "agents: [cursor]  # ours\n"},
	{"one more agent", "agents: [ 'claude' ]\n", "", "agents: [claude, codex]", "agents: [ 'claude', codex ]\n"},
	{"agents on lines", "agents: # ours\n- claude # main\n- cursor\n# last\n- codex\nz: 1\n", "", "agents: [gemini, claude, codex, copilot]",
		"agents: # ours\n- gemini\n- claude # main\n# last\n- codex\n- copilot\nz: 1\n"},
	{"comments in a replaced value move up", "agents: [\n  claude, # main\n  'a # b' ]\n", "", "agents: [codex]", "# main\nagents: [codex]\n"},
	{"after a block of text", "i:\n  a: |+\n    # text\n\nz: 1\n", "i", `b: "x\ny\n"`, "i:\n  a: |+\n    # text\n\n  b: |\n    x\n    y\nz: 1\n"},
	{"text that a comment would join", "a: 1\n\n     # deep\n", "", `b: "x\ny\n"`, "a: 1\nb: \"x\\ny\\n\"\n\n     # deep\n"},
	{"no final line end", "a: 1 # c", "", "b: 2", "a: 1 # c\nb: 2\n"},
	{"text without a final line end", "a: |\n  text", "", "b: 2", "a: |-\n  text\nb: 2\n"},
	{"an alias gains a key", "x: &x {git: g}\na: *x # c\n", "a", "ref: v2", "x: &x {git: g}\na: {<<: *x, ref: v2} # c\n"},
	{"a merged key is overridden", "x: &x {ref: v1}\na:\n  <<: *x\n", "a", "ref: v2", "x: &x {ref: v1}\na:\n  <<: *x\n  ref: v2\n"},

	{"remove between comments", "i:\n  # about a\n  a:\n    # inside\n    p: x\n    # inside\n  # about b\n  b: y\n", "i a", "", "i:\n  # about a\n  # about b\n  b: y\n"},
	{"remove the only one", "i: # ours\n  a:\n    rules: |\n      # text\n\nz: 1\n", "i a", "", "i: {} # ours\n\nz: 1\n"},
	{"remove with its blank line", "i:\n  a: 1\n\n  b: 2\n\n  c: 3\n", "i b", "", "i:\n  a: 1\n\n  c: 3\n"},
	{"remove the first", "i:\n  a: 1\n\n  b: 2\n", "i a", "", "i:\n  b: 2\n"},
	{"remove below a block of text", "i:\n  a: |\n    x\n  b: 2\n\n      # deep\n", "i b", "", "i:\n  a: |\n    x\n  # deep\n"},
	{"remove an anchor used only inside", "i:\n  a: [&x 1, *x]\n  b: 2\n", "i a", "", "i:\n  b: 2\n"},
	{"remove the first in braces", "i: {a: [1], b: 2}\n", "i a", "", "i: {b: 2}\n"},
	{"remove the last in braces", "i: {a: 1, b: {c: '}'}} # c\n", "i b", "", "i: {a: 1} # c\n"},
	{"remove the only one in braces", "i: { a: 1, }\n", "i a", "", "i: {}\n"},
	{"remove before a comment in braces", "i: {a # stays\n }\n", "i a", "", "i: { # stays\n }\n"},
	{"remove a line in braces", "i: {\n  a: 1, # stays\n  b: 2 # goes\n }\n", "i b", "", "i: {\n  a: 1 # stays\n }\n"},
}

func TestYAMLEdits(t *testing.T) {
	savings := map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff# saved on Windows\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for _, c := range yamlCases {
		for saving, save := range savings {
			t.Run(c.name+"/"+saving, func(t *testing.T) {
				got, err := c.run(t, save(c.src))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(save(c.want), string(got)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestYAMLRefusals(t *testing.T) {
	for _, c := range []yamlCase{
		{"an anchor in use", "i:\n  a:\n    env: &e {A: b}\n  b:\n    env: *e\n", "i a", "", "m.yml:3:10: error: i.a holds the anchor &e, which line 5 uses"},
		{"a merged member", "x: &x {a: 1}\ni: {<<: *x}\n", "i a", "", "i.a comes from an anchor"},
		{"below a merged member", "x: &x {a: {b: 1}}\ni: {<<: *x}\n", "i a", "c: 2", "i.a comes from an anchor"},
		{"a shared mapping", "a: &x {ref: v1}\nb: *x\n", "a", "ref: v2", "would change other values too"},
		{"a missing key", "i: {docs: 1}\n", "i doc", "", `did you mean "docs"?`},
		{"a list", "i: [a]\n", "i", "a: 1", "m.yml:1:4: error: i is not a mapping"},
		{"a repeated key", "a: 1\na: 2\n", "", "b: 1", "m.yml:2:1"},
		{"UTF-16", "\xff\xfea\x00:\x00", "", "b: 1", "save it as UTF-8"},
	} {
		if got, err := c.run(t, c.src); got != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q and %v, want an error with %s", c.name, got, err, c.want)
		}
	}
}

func BenchmarkSetYAML(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		src := []byte("instances:\n")
		var members []model.Member
		for i := range count {
			src = fmt.Appendf(src, "  old%d:\n    preset: acme/docs # why\n", i)
			members = append(members, model.Pair(fmt.Sprint("new", i), model.ObjectValue(model.Pair("preset", model.StringValue("acme/docs")))))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := SetYAML("m.yml", src, []string{"instances"}, members...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
