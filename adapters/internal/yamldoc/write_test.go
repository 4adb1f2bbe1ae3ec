package yamldoc

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
	yaml11 "sigs.k8s.io/yaml"

	"github.com/skmcp/skmcp/model"
)

func TestScalar(t *testing.T) {
	for _, s := range []string{"npx", "-y", "--root", "./docs", "90s", "a b", "検索", "git@example.com:a/b.git", "sha256:12e4", `C:\x`} {
		if got := Scalar(s); got != s {
			t.Errorf("Scalar(%q) = %s, want it plain", s, got)
		}
	}
	for _, s := range []string{"", "no", "Y", "007", "1_000", "12:30", "2024-01-15", "12345678e9012345", "~", "<<", "=", "@a", "a: b", "a #b", "{x}", "-", "---"} {
		if got := Scalar(s); got != `"`+s+`"` {
			t.Errorf("Scalar(%q) = %s, want it quoted", s, got)
		}
	}
}

func TestAppendLayout(t *testing.T) {
	const src = `b:
  args: [-y, "@acme/fs", 8080]
  long:
    - https://example.com/a/rather/long/address/that/fills/the/line
    - and/one/more
  rules: |
    One.

      Two.
  stripped: |-
    a
    b
  padded: " a\nb"
a:
  - value: x
    label: {}
  - []
`
	if got := Append(nil, mustLoad(t, src, Options{}).Root, Layout{}); string(got) != src {
		t.Errorf("got\n%s", got)
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := append(strings.Split("- ? : , [ ] { } # & * ! | > ' \" % @ ` \\ 0 1 e x _ . + a no ~ << = --- é \ufeff \u2028 \u0085 \u00a0 \x7f \x00 \xff \t \r", " "), " ", " ", "\n", "\n", strings.Repeat("k", 1100))
	joined := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(s []string) string { return strings.Join(s, "") })
	return rapid.OneOf(joined, joined, rapid.String())
}

func drawValue(t *rapid.T, depth int) model.Value {
	switch rapid.IntRange(0, min(depth, 1)*3).Draw(t, "kind") {
	case 1:
		var items []model.Value
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			items = append(items, drawValue(t, depth-1))
		}
		return model.ArrayValue(items...)
	case 2, 3:
		object := model.ObjectValue()
		for range rapid.IntRange(0, 3).Draw(t, "members") {
			object = object.With(awkwardText().Draw(t, "key"), drawValue(t, depth-1))
		}
		return object
	}
	return model.StringValue(awkwardText().Draw(t, "text"))
}

func TestWhatIsWrittenReadsBackInYAML11And12(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawValue(t, 3)
		layout := Layout{Indent: rapid.IntRange(0, 2).Draw(t, "indent"), Step: rapid.IntRange(0, 4).Draw(t, "step")}
		for _, src := range [][]byte{Append(nil, want, layout), AppendFlow(nil, want)} {
			doc, err := Load("f.yml", src, Options{MergeKeys: true})
			if err != nil || !doc.Root.Equal(want) {
				t.Fatalf("%v: read %s from\n%s", err, doc.Root.AppendJSON(nil), src)
			}
			if !utf8.Valid(want.AppendJSON(nil)) {
				continue // the other reader goes through JSON
			}
			var got model.Value
			data, err := yaml11.YAMLToJSON(src)
			if err != nil || json.Unmarshal(data, &got) != nil || !got.Equal(want) {
				t.Fatalf("%v: YAML 1.1 read %s from\n%s", err, data, src)
			}
		}
	})
}
