package model

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Credential is a part of a text that looks like a secret.
type Credential struct {
	Start, End int
	// Name is what the text calls it, in snake case, as in "api_key".
	Name string
}

// pattern compiles on first use, since most runs need few of them.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	passwordForm = pattern(`://[^/\s:@"']*:([^\s"']+)@[\w\[]`)
	userinfoForm = pattern(`https?://([^/\s:@"']{16,})@`)
	assignedForm = pattern(`([A-Za-z][\w.-]*)\\*["']?(?:=|:\s*|\s+=\s*)(?:\\*"([^"\\]+)|'([^']+)|(?:(?i:bearer|basic|token) )?([^\s"'&;,\\]+))`)
	bearerForm   = pattern(`(?i)(?:\b(bearer)|\B--?(?:api-?key|token|password|secret)) +([^\s"'\\]{6,})`)
	tokenForm    = pattern(`\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k[-_]|pplx-|napi_|npm_|sbp_|hf_|tvly-|ntn_|lin_api_|AKIA|AIza)[\w-]{12,}` +
		`|\beyJ[\w-]{8,}\.[\w-]+\.[\w-]+|[\w-]*[A-Za-z0-9]{28}[\w-]*=*`)
	// What people write where a secret is to go.
	standInForm = pattern(`^(?:\$\{?[A-Z_][A-Z0-9_]*\}?|[$@]?\{.*\}|\$\(.*|%\w+%|<.*|.*\.\.\.|[*xX]+|(?i:your[-_ ].*|true|false|none|null|yes|no|on|off|0|1)|(?:~|\.\.?)?/[\w./-]*/[\w.-]+\.\w+|(?:~|\.\.?)/.*|[A-Z]:\\.*)$`)
)

func isStandIn(text string) bool {
	return text[0] == '<' && !strings.Contains(text, "\n") || standInForm().MatchString(text)
}

// FindCredentials returns the parts of text that look like secrets, in order
// and without overlap. key is the variable, header or key that holds the text;
// previous is the argument before it. Either may be empty.
func FindCredentials(key, previous, text string) []Credential {
	if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && !strings.HasPrefix(text, "-") {
		key = previous
	}
	var found []Credential
	add := func(start, end int, name string) {
		overlaps := func(c Credential) bool { return c.Start < end && start < c.End }
		if start < end && !isStandIn(text[start:end]) && !slices.ContainsFunc(found, overlaps) {
			found = append(found, Credential{start, end, SnakeCase(name)})
		}
	}
	if value := withoutScheme(text); namesCredential(key, value) && !strings.Contains(value, "://") && !strings.Contains(value, "${") {
		add(len(text)-len(value), len(text), key)
	}
	if len(found) > 0 || len(text) < len("pass=x") {
		return found
	}
	// The cheap tests keep the patterns off the bulk of ordinary arguments.
	if strings.Contains(text, "://") && strings.Contains(text, "@") {
		for _, at := range passwordForm().FindAllStringSubmatchIndex(text, -1) {
			if !isPortAndPath(text[at[2]:at[3]]) {
				add(at[2], at[3], "password")
			}
		}
		for _, at := range userinfoForm().FindAllStringSubmatchIndex(text, -1) {
			add(at[2], at[3], "token")
		}
	}
	if hasCredentialWord(text) {
		findAssigned(text, add)
		for _, at := range bearerForm().FindAllStringSubmatchIndex(text, -1) {
			if prose := at[2] >= 0 && strings.Trim(text[at[4]:at[5]], "abcdefghijklmnopqrstuvwxyz.,") == ""; !prose {
				add(at[4], at[5], "token")
			}
		}
	}
	// A digest looks like a token, but its name gives it away.
	if name := strings.ToLower(key); hasLongWord(text) && !strings.Contains(name, "sha256") && !strings.Contains(name, "checksum") && !strings.Contains(name, "digest") {
		for _, at := range tokenForm().FindAllStringIndex(text, -1) {
			pinned := at[0] > 0 && (strings.ContainsRune("@#", rune(text[at[0]-1])) || strings.HasSuffix(text[:at[0]], "sha256:"))
			if !pinned && strings.ContainsAny(text[at[0]:at[1]], "0123456789") {
				add(at[0], at[1], "token")
			}
		}
	}
	slices.SortFunc(found, func(a, b Credential) int { return a.Start - b.Start })
	return found
}

// findAssigned finds name=value and "name": "value". It looks inside the value
// of a harmless name too, as in --url=https://host?key=1.
func findAssigned(text string, add func(start, end int, name string)) {
	const mostNames = 1000
	for from, n := 0, 0; n < mostNames && strings.ContainsAny(text[from:], "=:"); n++ {
		at := assignedForm().FindStringSubmatchIndex(text[from:])
		if at == nil {
			return
		}
		name := text[from+at[2] : from+at[3]]
		start, end := from+max(at[4], at[6], at[8]), from+max(at[5], at[7], at[9])
		value := withoutScheme(text[start:end])
		inReference := strings.HasSuffix(text[:from+at[2]], "{")
		if namesCredential(name, value) && !inReference && !strings.Contains(value, "//") && withoutScheme(value+" x") != "x" {
			add(end-len(value), end, name)
		}
		from += at[3]
	}
}

func withoutScheme(value string) string {
	scheme, rest, _ := strings.Cut(value, " ")
	if rest != "" && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return rest
	}
	return value
}

// isPortAndPath tells https://host:8080/@scope from a password.
func isPortAndPath(text string) bool {
	rest := strings.TrimLeft(text, "0123456789")
	return rest != text && strings.HasPrefix(rest, "/")
}

func hasLongWord(text string) bool {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '-' && WordLength(text[i:i+1]) == 0 {
			run = 0
		} else if run >= 15 {
			return true
		}
	}
	return strings.Contains(text, "eyJ")
}

func hasCredentialWord(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"token", "secret", "pass", "pwd", "key", "auth", "cookie", "cred", "pat", "sig", "bearer"},
		func(word string) bool { return strings.Contains(text, word) })
}

// namesCredential reports whether a name says that its value is secret. Words
// such as "key" have other meanings, so they count only with a longer value.
func namesCredential(name, value string) bool {
	if !hasCredentialWord(name) {
		return false
	}
	words := strings.Split(SnakeCase(name), "_")
	about := []string{"file", "path", "dir", "url", "uri", "id", "name", "type", "mode", "method", "env", "var", "vars", "endpoint",
		"host", "port", "ttl", "limit", "header", "helper", "provider", "store", "user", "username", "scopes", "domain", "timeout"}
	if slices.Contains(about, words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		for _, ending := range []string{"token", "secret", "password", "passwd", "passphrase", "apikey", "authorization", "cookie"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		qualified := i > 0 && slices.Contains([]string{"api", "access", "private", "license", "db"}, words[i-1])
		vague := []string{"key", "auth", "pass", "pwd", "pat", "sig", "signature", "bearer", "credential", "credentials"}
		if slices.Contains(vague, word) && (qualified || word == "pass" || len(value) >= 8) {
			return true
		}
	}
	return false
}

// MaskCredentials returns text without the parts that [FindCredentials] finds.
func MaskCredentials(key, previous, text string) string {
	for _, c := range slices.Backward(FindCredentials(key, previous, text)) {
		text = text[:c.Start] + Masked + text[c.End:]
	}
	return text
}
