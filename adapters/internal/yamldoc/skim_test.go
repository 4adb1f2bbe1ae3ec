package yamldoc

import (
	"strings"
	"testing"

	"github.com/skmcp/skmcp/model"
)

var skimSamples = []string{
	"a: &x\n  b: [1, {c: 'it''s [', d: \"q\\\" [\\u00e9\"}] # [[\n  e: |\n    [[[ *x\n\n    - - &y\nf: *x\n",
	"---\n- &x\n  - one\n    [two\n  - - &y k: v\n      l: *y\n- *x\n- !!str &z [a\n   b, *x]\n- *z\n",
	"a: &x\r\n- 1\r\n- 2\r\nb: &y\r\nlong key: [*x, *y]\r\nc: >-\r\n  text\r\nd: http://h/[x]#y\r\n",
	"a: &x {k: &x 1, l: [&y , *x]}\nb: [*x, *y]\n? c\n: d\n",
}

// FuzzSkim checks that skimming never counts more than measuring the library's
// tree does, so that it refuses no file that is within the limits.
func FuzzSkim(f *testing.F) {
	for _, sample := range skimSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, source string) {
		text, err := Text("f", []byte(source))
		if err != nil {
			return
		}
		s := skimmed(text)
		root, _ := parse("f", text)
		if root == nil {
			return
		}
		m := measurer{bytes: len(text)}
		size, err := m.measure(root, 0)
		if err == nil && (s.problem != nil || s.expanded > m.bytes || s.deepest > size.depth) {
			t.Fatalf("skimmed %d bytes and depth %d, measured %d and %d", s.expanded, s.deepest, m.bytes, size.depth)
		}
	})
}

func TestSkimFindsWhatIsPastTheLimits(t *testing.T) {
	bomb := func(form string) string {
		text := "a0: &a0 lol\n"
		for i := '1'; i <= '9'; i++ {
			text += "a" + string(i) + ": &a" + string(i) + strings.ReplaceAll(form, "X", "*a"+string(i-1)) + "\n"
		}
		return text
	}
	stairs := ""
	for i := range model.MaxDepth + 1 {
		stairs += strings.Repeat(" ", i) + "k:\n"
	}
	deep := func(inner string) string { return strings.Repeat("[", 150) + inner + strings.Repeat("]", 150) }
	for text, want := range map[string]string{
		bomb(" [X, X, X, X, X, X, X, X, X]"):              "aliases expanded",
		bomb(strings.Repeat("\n- X", 9)):                  "aliases expanded",
		bomb("\n  k:" + strings.Repeat("\n    - X", 9)):   "aliases expanded",
		"z: " + strings.Repeat("[", 201):                  "nested deeper",
		"z:\n" + strings.Repeat("- ", 201):                "nested deeper",
		stairs:                                            "nested deeper",
		"y: &y " + deep("") + "\nz: " + deep("*y") + "\n": "nested deeper",
	} {
		if err := skim("f", []byte(skimSamples[0]+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}
