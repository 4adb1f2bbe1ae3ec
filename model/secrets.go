package model

import (
	"net/url"
	"slices"
	"strings"
)

// Masked stands in output for what may be a secret.
const Masked = "<masked>"

// Secrets are private values that must not be shown.
type Secrets []string

// Mask returns text without the secrets, also where they were quoted, put in a
// URL or split into lines.
func (s Secrets) Mask(text string) string {
	var forms []string
	for _, secret := range s {
		inJSON := AppendJSONString(nil, secret)
		forms = append(forms, secret, string(inJSON[1:len(inJSON)-1]), url.QueryEscape(secret), url.PathEscape(secret))
		for line := range strings.Lines(secret) {
			forms = append(forms, strings.TrimSpace(line))
		}
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return form == "" || !strings.Contains(text, form) })
	if len(forms) == 0 {
		return text
	}
	// Longest first, so that one secret inside another leaves no remainder.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, Masked)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
