package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skmcp/skmcp/model"
)

// dialect is how a file spells and spaces its values.
type dialect struct {
	syntax model.Syntax
	eol    string
	colon  string // between a key and its value
	space  string // after a comma within a line
}

// place is where in a file a value goes.
type place struct {
	indent string // of the value's line
	unit   string // one more level
	spread bool   // whether the value may take several lines
}

// shortArray is the most bytes that an array of scalars keeps on one line.
const shortArray = 80

func isCompound(v model.Value) bool { return v.Kind == model.Object || v.Kind == model.Array }

func (d dialect) appendValue(out []byte, v model.Value, at place) []byte {
	switch v.Kind {
	case model.String:
		return d.appendString(out, v.Text)
	case model.Null:
		return append(out, "null"...)
	case model.Object:
		members := v.SortedMembers()
		brackets := [2]string{"{", "}"}
		if d.syntax == model.TOML && len(members) > 0 {
			brackets, at = [2]string{"{ ", " }"}, place{}
		}
		return d.appendItems(out, brackets, len(members), at, func(out []byte, i int, at place) []byte {
			return d.appendValue(append(d.appendKey(out, members[i].Key), d.colon...), members[i].Value, at)
		})
	case model.Array:
		if at.spread && !slices.ContainsFunc(v.Items, isCompound) {
			if line := d.appendValue(out, v, place{}); len(line)-len(out) <= shortArray {
				return line
			}
		}
		return d.appendItems(out, [2]string{"[", "]"}, len(v.Items), at, func(out []byte, i int, at place) []byte {
			return d.appendValue(out, v.Items[i], at)
		})
	default:
		return append(out, v.Text...)
	}
}

func (d dialect) appendItems(out []byte, brackets [2]string, n int, at place, item func([]byte, int, place) []byte) []byte {
	out = append(out, brackets[0]...)
	inner := at
	inner.indent += at.unit
	for i := range n {
		if i > 0 {
			out = append(out, ',')
		}
		if at.spread {
			out = append(append(out, d.eol...), inner.indent...)
		} else if i > 0 {
			out = append(out, d.space...)
		}
		out = item(out, i, inner)
	}
	if at.spread && n > 0 {
		out = append(append(out, d.eol...), at.indent...)
	}
	return append(out, brackets[1]...)
}

// appendString relies on TOML 1.0 having JSON's escapes, and needing one more.
func (d dialect) appendString(out []byte, s string) []byte {
	if d.syntax == model.TOML && strings.Contains(s, "\x7f") {
		return append(out, bytes.ReplaceAll(model.AppendJSONString(nil, s), []byte("\x7f"), []byte(`\u007f`))...)
	}
	return model.AppendJSONString(out, s)
}

func (d dialect) appendKey(out []byte, path ...string) []byte {
	needsQuotes := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	for i, key := range path {
		if i > 0 {
			out = append(out, '.')
		}
		if d.syntax == model.TOML && key != "" && !strings.ContainsFunc(key, needsQuotes) {
			out = append(out, key...)
		} else {
			out = d.appendString(out, key)
		}
	}
	return out
}

// entryObstacle returns why an entry cannot be written, or nothing.
func entryObstacle(name string, v model.Value, syntax model.Syntax) string {
	switch {
	case v.Kind == model.Absent:
		return ""
	case syntax == model.TOML && v.Kind != model.Object:
		return "it is not a table"
	}
	return valueObstacle(name, v, syntax, 2)
}

// valueObstacle returns why the value under key, inside depth others, cannot be written.
func valueObstacle(key string, v model.Value, syntax model.Syntax, depth int) string {
	switch {
	case !utf8.ValidString(key) || !utf8.ValidString(v.Text):
		return fmt.Sprintf("%q holds text that is not valid UTF-8", key)
	case isCompound(v) && depth >= model.MaxDepth:
		return fmt.Sprintf("it is nested past the limit of %d levels", model.MaxDepth)
	case v.Kind == model.Null && syntax == model.TOML:
		return fmt.Sprintf("%q holds null, which TOML does not have", key)
	case v.Kind == model.Date && syntax == model.JSON:
		return fmt.Sprintf("%q holds a date, which JSON does not have", key)
	case v.Kind == model.Number && !isNumberOf(syntax, v.Text):
		return fmt.Sprintf("%q holds a number that this kind of file cannot", key)
	}
	members := v.SortedMembers()
	for i := range members {
		m := &members[i]
		if i > 0 && members[i-1].Key == m.Key {
			return fmt.Sprintf("the key %q is given twice", m.Key)
		}
		if obstacle := valueObstacle(m.Key, m.Value, syntax, depth+1); obstacle != "" {
			return obstacle
		}
	}
	for _, item := range v.Items {
		if obstacle := valueObstacle(key, item, syntax, depth+1); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

func isNumberOf(syntax model.Syntax, text string) bool {
	if syntax == model.TOML {
		return decodeTOMLScalar(text) == nil
	}
	return json.Valid([]byte(text))
}
