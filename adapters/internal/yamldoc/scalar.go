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
	case !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }):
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
	for i, r := range s {
		switch r {
		case ',', '[', ']', '{', '}', '?', utf8.RuneError:
			return false
		case ' ':
			if s[i-1] == ':' || s[i+1] == '#' {
				return false
			}
		default:
			if r < ' ' || r > '~' && !unicode.IsPrint(r) {
				return false
			}
		}
	}
	return !reserved(s)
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
