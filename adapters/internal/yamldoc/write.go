package yamldoc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// Layout says where block YAML stands.
type Layout struct {
	// Indent is the number of spaces before each of the outermost lines.
	Indent int
	// Step is what each level adds; 2 if it is zero.
	Step int
}

const (
	longestFlowList = 72
	// longestKey keeps below YAML's limit on a key without a ? before it.
	longestKey = 1000
)

// Append appends v as whole lines of block YAML, with members in their order.
// Short lists of scalars are in flow style, and text of several lines is a
// literal block where that is exact.
func Append(out []byte, v model.Value, layout Layout) []byte {
	inner := Layout{layout.Indent + cmp.Or(layout.Step, 2), layout.Step}
	if len(v.Members)+len(v.Items) == 0 {
		return append(AppendFlow(indent(out, layout.Indent), v), '\n')
	}
	for _, m := range v.Members {
		out = append(AppendKey(indent(out, layout.Indent), m.Key, layout.Indent), ':')
		out = appendAfterIndicator(out, m.Value, inner)
	}
	for _, item := range v.Items {
		if len(item.Members) == 0 {
			out = appendAfterIndicator(append(indent(out, layout.Indent), '-'), item, inner)
			continue
		}
		dash := len(out) + layout.Indent
		out = Append(out, item, Layout{layout.Indent + len("- "), layout.Step})
		out[dash] = '-'
	}
	return out
}

// AppendKey appends a key of a block mapping that is indented by so many
// spaces, up to the place of its colon.
func AppendKey(out []byte, key string, spaces int) []byte {
	text := Scalar(key)
	if len(text) > longestKey {
		return indent(append(out, "? "+text+"\n"...), spaces)
	}
	return append(out, text...)
}

func appendAfterIndicator(out []byte, v model.Value, inner Layout) []byte {
	switch {
	case v.Kind == model.String && fitsLiteral(v.Text):
		return appendLiteral(out, v.Text, inner.Indent)
	case v.Kind == model.String:
		return append(append(append(out, ' '), Scalar(v.Text)...), '\n')
	case len(v.Members) == 0 && !slices.ContainsFunc(v.Items, isCollection):
		if flow := AppendFlow(append(out, ' '), v); len(v.Items) == 0 || len(flow)-len(out) <= longestFlowList {
			return append(flow, '\n')
		}
	}
	return Append(append(out, '\n'), v, inner)
}

func isCollection(v model.Value) bool { return v.Kind == model.Array || v.Kind == model.Object }

// fitsLiteral refuses text that would need an indentation or keep indicator,
// or that an editor would change by trimming its lines.
func fitsLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	if !strings.Contains(text, "\n") || body == "" || body != strings.TrimSpace(body) {
		return false
	}
	return !strings.Contains(body, " \n") && Printable(strings.ReplaceAll(body, "\n", ""))
}

func appendLiteral(out []byte, text string, spaces int) []byte {
	body, final := strings.CutSuffix(text, "\n")
	if out = append(out, " |"...); !final {
		out = append(out, '-')
	}
	for line := range strings.SplitSeq(body, "\n") {
		if out = append(out, '\n'); line != "" {
			out = append(indent(out, spaces), line...)
		}
	}
	return append(out, '\n')
}

// AppendFlow appends v on one line, in flow style.
func AppendFlow(out []byte, v model.Value) []byte {
	switch v.Kind {
	case model.Absent, model.Null:
		return append(out, "null"...)
	case model.Array:
		out = append(out, '[')
		for i, item := range v.Items {
			out = AppendFlow(separate(out, i), item)
		}
		return append(out, ']')
	case model.Object:
		out = append(out, '{')
		for i, m := range v.Members {
			out = separate(out, i)
			key := flowScalar(m.Key)
			if len(key) > longestKey {
				out = append(out, "? "...)
			}
			out = AppendFlow(append(append(out, key...), ": "...), m.Value)
		}
		return append(out, '}')
	}
	// A number that YAML cannot spell, such as TOML's 1_000, becomes text.
	if v.Kind != model.String && Resolve(v.Text) == v.Kind {
		return append(out, v.Text...)
	}
	return append(out, flowScalar(v.Text)...)
}

// flowScalar also quotes a colon, which older readers refuse inside brackets,
// and a final dash, which some take for an indicator there.
func flowScalar(s string) string {
	if strings.Contains(s, ":") || strings.HasSuffix(s, "-") {
		return string(AppendQuoted(nil, s))
	}
	return Scalar(s)
}

func separate(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ", "...)
	}
	return out
}

func indent(out []byte, spaces int) []byte {
	for range spaces {
		out = append(out, ' ')
	}
	return out
}
