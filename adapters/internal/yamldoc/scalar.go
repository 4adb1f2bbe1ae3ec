package yamldoc

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scalar returns s as a scalar that YAML 1.1 and 1.2 readers both read back
// as that string: plain where that is safe, and otherwise as [Quoted] has it.
func Scalar(s string) string {
	if plain(s) {
		return s
	}
	return Quoted(s)
}

// Quoted returns s in double quotes or, if it is not UTF-8, as !!binary.
func Quoted(s string) string {
	if !utf8.ValidString(s) {
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(s)) + `"`
	}
	return strconv.Quote(s) // every escape of Go's means the same in YAML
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
