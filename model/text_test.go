package model

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestMask(t *testing.T) {
	for _, c := range []struct {
		secrets    Secrets
		text, want string
	}{
		{nil, "plain", "plain"},
		{Secrets{""}, "plain", "plain"},
		{Secrets{"tok"}, "a tok b tok", "a # b #"},
		{Secrets{"tok", "token-2"}, "token-2", "#"},
		{Secrets{"key-ab", "ab-long-secret"}, "=key-ab-long-secret;", "=#;"},
		{Secrets{"mask", "x1"}, "x1 mask", "# #"},
		{Secrets{`a"b c/d`}, `"a\"b c/d" ?q=a%22b+c%2Fd /a%22b%20c%2Fd`, `"#" ?q=# /#`},
		{Secrets{"first\r\n  second\n"}, "1: first; 2: second", "1: #; 2: #"},
	} {
		same(t, c.text, c.secrets.Mask(c.text), strings.ReplaceAll(c.want, "#", Masked))
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`it's "é" 検索 \`: `it's "é" 検索 \`,
		"a\x1b[2Jb":     `a\x1b[2Jb`,
		"a\r\n\tb\x7f":  `a\r\n\tb\x7f`,
		"\u009b\u202e":  `\u009b\u202e`,
		"a\u2028b\x9b":  `a\u2028b\ufffd`,
	} {
		same(t, text, Printable(text), want)
	}
}

func TestSuggest(t *testing.T) {
	agents := []string{"claude", "cursor", "codex"}
	same(t, "swap", Suggest("cluade", agents), `did you mean "claude"?`)
	same(t, "case", Suggest("CODEX", agents), `did you mean "codex"?`)
	same(t, "far", Suggest("windsurf", agents), "choose from claude, cursor, codex")
	same(t, "none", Suggest("x", nil), "there is none to choose from")
	same(t, "many", Suggest("windsurf", strings.Split("abcdefghijklm", "")), "choose from a, b, c, d, e, f, g, h, i, j, k, l, ...")
}

func TestShowDescription(t *testing.T) {
	same(t, "link", ShowDescription("See\n[the\x1b wiki](https://example.com/w).\n"), "See the wiki (https://example.com/w).")
}

func FuzzDescription(f *testing.F) {
	for _, seed := range []string{"[a](https://b) c", "[[a](http://b)](x", "[a][b](http://c)\x1b", strings.Repeat("é", 127) + "[ab](http://c)d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := ParseDescription(text)
		var spelt strings.Builder
		for _, span := range d {
			if span.URL == "" {
				spelt.WriteString(span.Text)
				continue
			}
			spelt.WriteString("[" + span.Text + "](" + span.URL + ")")
			if !strings.HasPrefix(span.URL, "http") || strings.ContainsAny(span.URL, "() \n\x1b") || strings.ContainsAny(span.Text, "[]") {
				t.Errorf("took %+v for a link", span)
			}
		}
		if spelt.String() != text {
			t.Errorf("read back as %q", spelt.String())
		}
		want := d.Visible()
		if want > DescriptionLimit {
			want = DescriptionLimit + len("...")
		}
		if got := d.Truncate().Visible(); got != want {
			t.Errorf("%d characters are left of %d", got, d.Visible())
		}
		if shown := ShowDescription(text); !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("shown as %q", shown)
		}
	})
}
