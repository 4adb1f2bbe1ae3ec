package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skmcp/skmcp/model"
)

func mustLoad(t *testing.T, src string, options Options) Document {
	t.Helper()
	doc, err := Load("f.yml", []byte(src), options)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestScalarsKeepTheirTextAndResolveByYAML12(t *testing.T) {
	for kind, texts := range map[model.Kind]string{
		model.String: "007 -007 yes on y 1_000 12:30 2024-01-15 1.2.3 0x 0o8 +-1 + . inf 1e 1e999 tRue",
		model.Number: "0 -0 8080 +1 1.10 0x1F 0o17 0b11 1e3 .5 5. -.inf .NaN",
		model.Bool:   "true True FALSE",
		model.Null:   "~ null NULL",
	} {
		for text := range strings.FieldsSeq(texts) {
			doc := mustLoad(t, fmt.Sprintf("%s: [%[1]s, '%[1]s', !!str %[1]s ]", text), Options{})
			m := doc.Root.Members[0]
			for i, want := range []model.Kind{kind, model.String, model.String} {
				if got := m.Value.Items[i]; got.Kind != want || got.Text != text {
					t.Errorf("%s, form %d: got kind %d and text %q, want kind %d", text, i, got.Kind, got.Text, want)
				}
			}
			if got := doc.KeyKind(m); got != kind {
				t.Errorf("%s as a key: got kind %d, want %d", text, got, kind)
			}
		}
	}
}

func TestEmptyFilesAreAbsent(t *testing.T) {
	for _, src := range []string{"", "\n", "# note", "\ufeff", "---\n# note\n"} {
		if root := mustLoad(t, src, Options{}).Root; root.Kind != model.Absent {
			t.Errorf("%q gave kind %d", src, root.Kind)
		}
	}
}

func TestEncodingsGiveTheSameValuesAndPositions(t *testing.T) {
	const src = "é:\n  b: [x, 検索]\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(src)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{src, "\ufeff" + src, strings.ReplaceAll(src, "\n", "\r\n"), wide} {
		got := mustLoad(t, saved, Options{}).Root.Get("é", "b").Items[1]
		if got.Text != "検索" || got.Line != 2 || got.Column != 10 {
			t.Errorf("%q gave %+v", saved, got)
		}
	}
}

func TestMergeKeys(t *testing.T) {
	const src = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {s: 3, <<: [*a, *b], p: 3}\nd: {'<<': *b}"
	root := mustLoad(t, src, Options{MergeKeys: true}).Root
	if got := string(AppendFlow(nil, root.Get("c"))); got != "{s: 3, q: 1, r: 2, p: 3}" {
		t.Errorf("merged: %s", got)
	}
	if !root.Has("d", "<<", "r") {
		t.Error("a quoted << was merged")
	}
	if root := mustLoad(t, src, Options{}).Root; root.Has("c", "q") || !root.Has("c", "<<") {
		t.Error("<< was merged without MergeKeys")
	}
}

func TestRepeatedKeysComeWithTheValue(t *testing.T) {
	src := "a: &x {b: 1, b: 2}\nc: *x\n"
	for i := range 20 {
		src += fmt.Sprintf("k%d: v\n", i)
	}
	doc, err := Load("f.yml", []byte(src+"a: 3\n"), Options{})
	found := model.Diagnose(err)
	if len(found) != 2 || found[0].Column != 14 || found[1].Line != 23 || doc.Root.Get("a").Text != "3" {
		t.Errorf("got %v, with a = %+v", err, doc.Root.Get("a"))
	}
}

func aliasBomb(format string) string {
	src := "a0: &a0 {x: y}\n"
	for i := 1; i < 40; i++ {
		src += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i, i-1)
	}
	return src
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ src, at, says string }{
		"tab":            {"a:\n\tb: canary\n", "f.yml:2:1", "indent with spaces"},
		"tab after text": {"a:\n  b: canary\n\tc: d\n", "f.yml:3:1", "indent with spaces"},
		"variable":       {"a: {b: ${canary}}\n", "f.yml:1:", `"${NAME}"`},
		"variable item":  {"a: [x, ${canary}/y]\n", "f.yml:1:", `"${NAME}"`},
		"placeholder":    {"a: b\nurl: {canary}/mcp\n", "f.yml:2:", `"{name}"`},
		"double braces":  {"a: {{canary}}\n", "f.yml:1:5", "in quotes"},
		"at sign":        {"a: @canary/fs\n", "f.yml:1:4", "starts with @"},
		"backslash":      {`a: "C:\canary"`, "f.yml:1:", "single quotes"},
		"open quote":     {"a: \"canary\nb: c\n", "f.yml:1:4", "close the quotes"},
		"no colon":       {"a: b\ncanary\nc: d\n", "f.yml:2:1", "key: value"},
		"star":           {"a: *canary\n", "f.yml:1:4", "starts with *"},
		"bang":           {"a: !canary\n", "f.yml:1:4", "starts with !"},
		"documents":      {"a: b\n---\nc: d\n", "f.yml:2:1", "more than one"},
		"conflict":       {"a: b\n<<<<<<< HEAD\nc: d\n=======\n>>>>>>> x\n", "f.yml:2:1", "merge conflict"},
		"latin-1":        {"a: b\nc: canary\xe9\n", "f.yml:2:10", "UTF-8"},
		"control":        {"a: b\nc: canary\x1b\n", "f.yml:2:10", "control character"},
		"cycle":          {"a: &a [*a]\n", "f.yml:1:8", "inside the value"},
		"merged text":    {"<<: canary\n", "f.yml:1:5", "only mappings"},
		"large":          {strings.Repeat("#", model.MaxYAMLBytes+1), "f.yml", "16 MB"},
		"alias bomb":     {aliasBomb("[*a%d, *a%[2]d, *a%[2]d]"), "f.yml:", "16 MB"},
		"merge bomb":     {aliasBomb("{<<: [*a%d, *a%[2]d, *a%[2]d]}"), "f.yml:", "16 MB"},
		"brackets":       {strings.Repeat("[", 1<<20), "f.yml:1:", "limit of 200"},
		"dashes":         {strings.Repeat("- ", 1<<19), "f.yml:1:", "limit of 200"},
		"deep aliases":   {aliasBomb("[[[[[[*a%d]]]]]]"), "f.yml:35:", "limit of 200"},
	} {
		doc, err := Load("f.yml", []byte(c.src), Options{MergeKeys: true})
		if err == nil || doc.Root.Kind != model.Absent {
			t.Errorf("%s: accepted", name)
		} else if text := err.Error(); !strings.HasPrefix(text, c.at) || !strings.Contains(text, c.says) || strings.Contains(text, "canary") {
			t.Errorf("%s: got %s\nwant %s at %s", name, text, c.says, c.at)
		}
	}
}

func TestNestingAtTheLimit(t *testing.T) {
	deepest := strings.Repeat("[", model.MaxDepth) + strings.Repeat("]", model.MaxDepth)
	mustLoad(t, deepest, Options{})
	if _, err := Load("f.yml", []byte("- "+deepest), Options{}); err == nil {
		t.Error("one level more was accepted")
	}
}

func BenchmarkAliasBomb(b *testing.B) {
	src := []byte(aliasBomb("[*a%d, *a%[2]d, *a%[2]d]"))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Load("f.yml", src, Options{}); err == nil {
			b.Fatal("accepted")
		}
	}
}
