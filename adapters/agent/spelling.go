package agent

import (
	"strings"

	"github.com/skmcp/skmcp/model"
)

// spelling is how an agent writes references in text. The zero value has none.
type spelling struct {
	// open and a closing brace stand around a variable's name, as in ${env:NAME}.
	open string
	// defaults says that NAME:-default works, and bare that $NAME does.
	defaults, bare bool
	// emptyIfUnset says that a variable which is not set gives empty text.
	emptyIfUnset bool
	// root stands for the project's folder.
	root string
	// others begin further text that the agent replaces.
	others []string
	// inOAuth says that references work in the OAuth settings too.
	inOAuth bool
	// withholds reports whether the agent keeps a variable from a field.
	withholds func(field, variable string) bool
}

// variable returns the agent's reference to an environment variable, if it has one.
func (s *spelling) variable(ref *model.Ref) (string, bool) {
	switch {
	case s.open == "":
		return "", false
	case ref.Optional && s.defaults:
		return s.open + ref.Name + ":-}", true
	case ref.Default == nil:
		return s.open + ref.Name + "}", true
	case s.defaults:
		return s.open + ref.Name + ":-" + *ref.Default + "}", !strings.ContainsAny(*ref.Default, "{}")
	}
	return s.open + ref.Name + "}", *ref.Default == "" && s.emptyIfUnset
}

// withheld says so if the agent keeps a variable from a field.
func (s *spelling) withheld(field, variable string) string {
	if s.withholds == nil || !s.withholds(field, variable) {
		return ""
	}
	return "the agent withholds " + variable + " from servers: export the value under another name"
}

// read splits text at the references that the agent would expand.
func (s *spelling) read(text string) model.Template {
	if s.open == "" {
		return model.Literal(text)
	}
	var t model.Template
	literal := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '$' && text[at] != '{' {
			continue
		}
		if ref, length := s.referenceAt(text[at:]); length > 0 {
			t = append(t.AppendText(text[literal:at]), model.Segment{Ref: &ref})
			literal = at + length
			at = literal - 1
		}
	}
	return t.AppendText(text[literal:])
}

func (s *spelling) referenceAt(text string) (ref model.Ref, length int) {
	if s.root != "" && strings.HasPrefix(text, s.root) {
		return model.Ref{Kind: model.FromPath, Name: "."}, len(s.root)
	}
	rest, braced := strings.CutPrefix(text, s.open)
	if !braced {
		rest = text[1:]
	}
	ref = model.Ref{Kind: model.FromEnv, Name: rest[:model.WordLength(rest)]}
	rest = rest[len(ref.Name):]
	length = len(text) - len(rest)
	switch {
	case !model.IsVariableName(ref.Name):
	case !braced && s.bare && text[0] == '$':
		return ref, length
	case braced && strings.HasPrefix(rest, "}"):
		return ref, length + 1
	case braced && s.defaults && strings.HasPrefix(rest, ":-"):
		if fallback, _, closed := strings.Cut(rest[2:], "}"); closed && !strings.Contains(fallback, "{") {
			ref.Default = &fallback
			return ref, length + len(fallback) + 3
		}
	}
	return ref, 0
}

// expands reports whether the agent would replace something in literal text.
func (s *spelling) expands(text string) bool {
	if !strings.ContainsAny(text, "${") {
		return false
	}
	for _, other := range s.others {
		if strings.Contains(text, other) {
			return true
		}
	}
	t := s.read(text)
	return len(t) > 1 || t[0].Ref != nil
}

// braced returns an entry with each $NAME in the given keys spelt ${NAME}.
func (s *spelling) braced(entry model.Value, keys ...string) model.Value {
	for _, key := range keys {
		if v, changed := mapScalars(entry.Get(key), s.bracedScalar); changed {
			entry = entry.With(key, v)
		}
	}
	return entry
}

func (s *spelling) bracedScalar(v model.Value) model.Value {
	if v.Kind == model.String && strings.Contains(v.Text, "$") {
		v.Text = s.read(v.Text).Expand(func(ref *model.Ref) string { text, _ := s.variable(ref); return text })
	}
	return v
}
