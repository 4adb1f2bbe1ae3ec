package model

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseTemplate(t *testing.T) {
	for _, c := range []struct{ text, asPreset, inPlace string }{
		{"", "", ""},
		{"a{b}c{D_1}", "a<stored b>c<stored D_1>", "a<stored b>c<stored D_1>"},
		{"{{a}}", "{<stored a>}", "{<stored a>}"},
		{"{} {a-b} {é} {open", "{} {a-b} {é} {open", "{} {a-b} {é} {open"},
		{"${HOME}/x", "$<stored HOME>/x", "<env HOME>/x"},
		{"${A:-b c}${B:-}", "${A:-b c}${B:-}", "<env A or 'b c'><env B or ''>"},
		{"${A:-open {b", "${A:-open {b", "${A:-open {b"},
		{"${workspaceFolder}/data", "$<stored workspaceFolder>/data", "<path .>/data"},
		{"a$${A}b$${B}{c}", "a$$<stored A>b$$<stored B><stored c>", "a${A}b${B}<stored c>"},
		{"${input:id} ${1} $A", "${input:id} $<stored 1> $A", "${input:id} ${1} $A"},
		{"${A:-$}{b}", "${A:-$}<stored b>", "<env A or '$'><stored b>"},
	} {
		same(t, c.text, ParseTemplate(c.text, AsPreset).String(), c.asPreset)
		same(t, c.text, ParseTemplate(c.text, InPlace).String(), c.inPlace)
	}
}

func TestFindMalformed(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		text              string
		asPreset, inPlace int
	}{
		{"{a}{b}", none, none},
		{"x{a-b}", 1, 1},
		{"é{", 2, 2},
		{"a{}", 1, 1},
		{" {} ", none, none},
		{`{"k": {"n": {count}, "s": "{s}", "e": {}}}`, none, none},
		{`--config={"a":1} {open`, 17, 17},
		{`"{\"a\": 1}"`, none, none},
		{`{"a": }`, 0, 0},
		{"${A:-x} ${input:id}", 1, none},
		{"${A:-x", 1, 1},
	} {
		for reading, want := range map[Reading]int{AsPreset: c.asPreset, InPlace: c.inPlace} {
			m, found := FindMalformed(c.text, reading)
			if !found {
				m.Index = none
			}
			same(t, c.text, m.Index, want)
		}
	}
}

func TestMalformedDiagnosticWithholdsTheText(t *testing.T) {
	m, _ := FindMalformed("x{canary in {a-b}", AsPreset)
	got := m.Diagnostic(Position{"f", 2, 3}, Text{Path: []string{"args", "0"}}).Error()
	if !strings.HasPrefix(got, "f:2:3: warning: malformed placeholder in args.0 at offset 1") || strings.Contains(got, "canary") {
		t.Error(got)
	}
}

func FuzzPlaceholder(f *testing.F) {
	for _, seed := range []string{"a{b}c", "{{a}}{", "$${A}${B:-c}${workspaceFolder}", `{"n": {n}} {\"a\"}`, "${A:-${A:-", "\xff{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spelt := ParseTemplate(text, AsPreset).Expand(func(ref *Ref) string { return "{" + ref.Param + "}" })
		if spelt != text {
			t.Errorf("read back as %q", spelt)
		}
		escaped := ParseTemplate(strings.ReplaceAll(text, "{", "$${"), InPlace).Expand(func(*Ref) string { return "a reference" })
		if escaped != strings.ReplaceAll(text, "{", "${") {
			t.Errorf("with every brace escaped it reads %q", escaped)
		}
		strict, refused := checkPlaceholders(text)
		for _, reading := range []Reading{AsPreset, InPlace} {
			template := ParseTemplate(text, reading)
			filled := template.Substitute(func(*Ref) Template { return Literal("{x}") })
			if len(filled) > 1 || filled.String() != template.Expand(func(*Ref) string { return "{x}" }) {
				t.Errorf("substituted to %#v", filled)
			}
			for i, s := range template {
				if (s.Ref == nil) == (s.Text == "") || s.Ref == nil && i > 0 && template[i-1].Ref == nil {
					t.Errorf("segment %d of %#v is empty or follows another literal", i, template)
				}
			}
			if m, found := FindMalformed(text, reading); found && (!refused || m.Index < strict.Index || text[m.Index] != '{') {
				t.Errorf("found %+v where the strict check gives %+v", m, strict)
			}
		}
	})
}

// BenchmarkLongText shows that throughput does not fall as hard inputs grow.
func BenchmarkLongText(b *testing.B) {
	for _, unit := range []string{"{a}x", "$${", "${A:-", `{"a":1}`, `{"a":`, "[a]", "[a](", "["} {
		for _, size := range []int{30_000, 300_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(unit, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					ParseTemplate(text, InPlace).Substitute(func(*Ref) Template { return Literal("value") })
					FindMalformed(text, InPlace)
					ShowDescription(text)
				}
			})
		}
	}
}
