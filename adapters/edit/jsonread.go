package edit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

func (c *Config) parseJSON() (err error) {
	if c.outline, err = scanJSON(c.file, c.src, c.container); err != nil {
		return err
	}
	o := &c.outline
	if o.comment >= 0 {
		c.CommentLine = positionAt(c.file, c.src, o.comment).Line
	}
	if o.trailingComma >= 0 {
		c.TrailingCommaLine = positionAt(c.file, c.src, o.trailingComma).Line
	}
	span := o.root
	switch {
	case span.end == 0:
		return nil
	case c.src[span.start] != '{':
		return model.Errorf(positionAt(c.file, c.src, span.start), "the top-level value is not an object").
			WithHint("make it an object, as in {}, or empty the file")
	case o.container >= 0:
		if span = o.root.items[o.container].value; c.src[span.start] != '{' {
			return model.Errorf(positionAt(c.file, c.src, span.start), "%q is not an object", c.container).
				WithHint("make it an object, as in %q: {}, or remove it", c.container)
		}
	case c.container != "":
		return nil
	}
	r := newJSONReader(c.src[span.start:span.end])
	r.line += int32(bytes.Count(c.src[:span.start], []byte("\n")))
	r.members.room, r.items.room = make([]model.Member, o.size.members), make([]model.Value, o.size.items)
	c.Entries, c.HasContainer = r.value().Members, true
	return nil
}

// JSONObjectAt returns the object under a path of keys, or an Absent value if there
// is none or the file is damaged. Its lines count from its own start. Nothing else is built.
func JSONObjectAt(src []byte, path ...string) model.Value {
	for _, key := range path {
		outline, err := validateJSON("", src, key)
		if err != nil || outline.container < 0 {
			return model.Value{}
		}
		span := outline.root.items[outline.container].value
		src = src[span.start:span.end]
	}
	c, err := ParseConfig("", src, model.JSON, "")
	if err != nil {
		return model.Value{}
	}
	return model.Value{Kind: model.Object, Members: c.Entries}
}

// jsonReader takes values from text that the scanner has accepted.
type jsonReader struct {
	src       []byte
	text      string // src again, so that strings are cut from one allocation
	at        int
	line      int32
	onComment func(start, end int)
	members   listArena[model.Member]
	items     listArena[model.Value]
}

func newJSONReader(src []byte) *jsonReader {
	return &jsonReader{src: src, text: string(src), line: 1}
}

// next moves to the next bracket or scalar and returns its first byte, or 0 at the end.
func (r *jsonReader) next() byte {
	for r.at < len(r.src) {
		switch c := r.src[r.at]; c {
		case '\n':
			r.line++
			r.at++
		case ' ', '\t', '\r', ',', ':':
			r.at++
		case '/', '#':
			end := jsonCommentEnd(r.src, r.at)
			if r.onComment != nil {
				r.onComment(r.at, end)
			}
			r.line += int32(strings.Count(r.text[r.at:end], "\n"))
			r.at = end
		default:
			return c
		}
	}
	return 0
}

func (r *jsonReader) value() model.Value {
	c := r.next()
	v := model.Value{Line: r.line}
	switch c {
	case '{':
		start := r.members.open
		for r.at++; r.next() != '}'; {
			line := r.line
			_, key := r.scalar()
			r.members.push(model.Member{Key: key, Line: line, Value: r.value()})
		}
		r.at++
		v.Kind, v.Members = model.Object, r.members.close(start)
	case '[':
		start := r.items.open
		for r.at++; r.next() != ']'; {
			r.items.push(r.value())
		}
		r.at++
		v.Kind, v.Items = model.Array, r.items.close(start)
	default:
		v.Kind, v.Text = r.scalar()
	}
	return v
}

func (r *jsonReader) scalar() (model.Kind, string) {
	start, kind := r.at, model.Number
	switch r.src[start] {
	case '"':
		end, escaped := start+1, false
		for ; r.src[end] != '"'; end++ {
			if r.src[end] == '\\' {
				end, escaped = end+1, true
			}
		}
		if r.at = end + 1; escaped {
			return model.String, unescapeJSON(r.src[start:r.at])
		}
		return model.String, r.text[start+1 : end]
	case 'n':
		kind = model.Null
	case 't', 'f':
		kind = model.Bool
	}
	r.at = literalEnd(r.src, start)
	return kind, r.text[start:r.at]
}

// listArena cuts all lists from one allocation, which has room for exactly their elements.
type listArena[T model.Member | model.Value] struct {
	room []T
	// open counts the elements of the lists still being read. They are stacked from the end of room.
	open int
}

func (a *listArena[T]) push(element T) {
	a.open++
	a.room[len(a.room)-a.open] = element
}

// close returns the open elements from start on as a list of their own.
func (a *listArena[T]) close(start int) []T {
	stacked := a.room[len(a.room)-a.open : len(a.room)-start]
	n := len(stacked)
	if n == 0 {
		return nil
	}
	slices.Reverse(stacked)
	list := a.room[:n:n]
	copy(list, stacked)
	a.open, a.room = start, a.room[n:]
	return list
}
