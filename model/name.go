package model

import (
	"strconv"
	"strings"
	"unicode"
)

// SnakeCase returns the stem that SkillKeeper makes of a preset's name.
func SnakeCase(name string) string {
	kept := func(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if kept(previous) && 'A' <= r && r <= 'Z' {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(unicode.ToLower(r))
		if r == 'İ' { // its full lower case is an i and a combining dot
			spaced.WriteByte('_')
		}
		previous = r
	}
	return strings.Join(strings.FieldsFunc(spaced.String(), func(r rune) bool { return !kept(r) }), "_")
}

// AllocateName returns <snake_name>_<n> for the smallest n that is not taken.
func AllocateName(preset string, taken func(name string) bool) string {
	stem := SnakeCase(preset) + "_"
	for n := 1; ; n++ {
		if name := stem + strconv.Itoa(n); !taken(name) {
			return name
		}
	}
}
