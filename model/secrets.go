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
	// Mark every form first, so that secrets which overlap leave no remainder.
	hidden := make([]bool, len(text))
	slices.Sort(forms)
	for _, form := range slices.Compact(forms) {
		for at, marked := 0, 0; ; at++ {
			next := strings.Index(text[at:], form)
			if next < 0 {
				break
			}
			at += next
			for marked = max(marked, at); marked < at+len(form); marked++ {
				hidden[marked] = true
			}
		}
	}
	var out strings.Builder
	for i, secret := range hidden {
		if !secret {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Masked)
		}
	}
	return out.String()
}
