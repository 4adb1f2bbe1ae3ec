package yamldoc

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scalar returns s as a scalar that YAML 1.1 and 1.2 readers both read back
// as that string: plain where that is safe, and otherwise as [AppendQuoted] has it.
func Scalar(s string) string {
	if plain(s) {
		return s
	}
	return string(AppendQuoted(nil, s))
}

// AppendQuoted appends s in double quotes or, if it is not UTF-8, as !!binary.
func AppendQuoted(out []byte, s string) []byte {
	switch {
	case ordinary(s):
		return append(append(append(out, '"'), s...), '"')
	case !utf8.ValidString(s):
		return append(base64.StdEncoding.AppendEncode(append(out, `!!binary "`...), []byte(s)), '"')
	}
	return strconv.AppendQuote(out, s) // every escape of Go's means the same in YAML
}

// Printable reports whether s is one line in which nothing needs an escape.
func Printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError })
}

func plain(s string) bool {
	if s == "" || strings.IndexByte(" !\"#%&'*:>@`|", s[0]) >= 0 || s[len(s)-1] == ' ' || s[len(s)-1] == ':' {
		return false
	}
	if ordinary(s) {
		return !reserved(s)
	}
	if strings.ContainsAny(s, ",[]{}?") || strings.Contains(s, ": ") || strings.Contains(s, " #") || !Printable(s) {
		return false
	}
	return !reserved(s)
}

// ordinary is the quick test for names, paths, URLs and hashes: nothing but
// ASCII letters, digits and - . / : @ _.
func ordinary(s string) bool {
	// A bit for each character; a branch for each class is slow on hashes.
	set := [4]uint64{(1<<(':'+1) - 1) &^ (1<<'-' - 1), (1<<27 - 1) | 1<<('_'-64) | (1<<26-1)<<('a'-64)}
	for i := range len(s) {
		if set[s[i]/64]>>(s[i]%64)&1 == 0 {
			return false
		}
	}
	return true
}

// reserved reports whether some reader could take s for a keyword, an
// indicator, a number or a date.
func reserved(s string) bool {
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "<<", "-", ".inf", "-.inf", "+.inf", ".nan":
			return true
		}
	}
	if strings.IndexByte("+-.0123456789", s[0]) < 0 {
		return false
	}
	return strings.HasPrefix(s, "- ") || strings.HasPrefix(s, "---") || strings.HasPrefix(s, "...") ||
		strings.ContainsAny(s, ".0123456789") && madeOf(s, "0123456789abcdefABCDEFxXoOtTzZ_.:+- ")
}
