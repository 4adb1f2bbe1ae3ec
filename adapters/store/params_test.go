package store

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skmcp/skmcp/model"
)

func TestAnyStoredValueRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := model.Stored(rapid.MapOfN(awkwardText(), rapid.MapOfN(awkwardText(), awkwardText(), 0, 3), 0, 3).Draw(t, "stored"))
		src := FormatParams(want)
		if got, err := ParseParams("p", src); err != nil || !cmp.Equal(want, got) {
			t.Fatalf("%v: read %q from\n%s", err, got, src)
		}
	})
}

func TestBareParamsAreText(t *testing.T) {
	got, err := ParseParams("p", []byte("a: {w: yes, x: 1_000, y: 3, z: 1.10, unset: }\nb:\n"))
	wantSame(t, model.Stored{"a": {"w": "yes", "x": "1_000", "y": "3", "z": "1.10"}, "b": {}}, got, err)
}

func TestDamagedParamsAreNotQuoted(t *testing.T) {
	for _, src := range []string{"canary", "a: canary", "a: {b: [canary]}", "a: {canary: 1, canary: 2}", "a:\n  b: *canary", "a:\n  b: !canary", "a:\n  b: 'canary", "a:\n  b: !x{canary"} {
		_, err := ParseParams("p", []byte(src))
		if found := model.Diagnose(err); len(found) != 1 || found[0].Line == 0 || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q: got %v", src, err)
		}
	}
}

func TestIgnoreParams(t *testing.T) {
	const comment, yml, yaml = "# SkillKeeper MCP parameter values\n", ".skmcp.params.yml\n", ".skmcp.params.yaml\n"
	for before, added := range map[string]string{
		"":                      comment + yml + yaml,
		"dist":                  "\n" + comment + yml + yaml,
		"dist\n\n\n":            comment + yml + yaml,
		"a\r\nb":                strings.ReplaceAll("\n"+comment+yml+yaml, "\n", "\r\n"),
		comment + yml:           yaml,
		"# " + yml + yaml:       comment + yml,
		yml + yaml + "!" + yml:  comment + yml,
		"\ufeff" + yml + yaml:   "",
		yaml + model.ParamsFile: "",
	} {
		got := IgnoreParams([]byte(before))
		wantSame(t, before+added, string(got), nil)
		wantSame(t, string(got), string(IgnoreParams(got)), nil)
	}
}
