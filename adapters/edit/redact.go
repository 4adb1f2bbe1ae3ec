package edit

import (
	"bytes"
	"slices"

	"github.com/skmcp/skmcp/model"
)

// Redact returns src as it may be shown. mask gets each string's and number's
// key path (arrays add no step), the text of the array item before it, and its
// own text, and returns the text to show. It gets the text of each comment,
// less the delimiters, and of each hook region with a nil path. path is only
// valid during the call. What mask leaves unchanged keeps its bytes.
func Redact(src []byte, syntax model.Syntax, mask func(path []string, previous, text string) string) ([]byte, error) {
	if err := checkEncoding("", src); err != nil {
		return nil, err
	}
	mark, text := cutBOM(src)
	r := &redactor{src: text, out: append(make([]byte, 0, len(src)), mark...), dialect: dialect{syntax: syntax}, mask: mask}
	if syntax == model.TOML {
		document, err := readTOML("", src)
		if err != nil {
			return nil, err
		}
		r.tomlFile(document)
	} else {
		if _, err := scanJSON("", src, ""); err != nil {
			return nil, err
		}
		reader := newJSONReader(text)
		reader.onComment = r.comment
		if reader.next() != 0 {
			r.jsonValue(reader, make([]string, 0, model.MaxDepth), "")
			reader.next()
		}
	}
	return append(r.out, text[r.copied:]...), nil
}

// redactor takes the scalars and comments of a file in order.
type redactor struct {
	dialect
	src, out []byte
	copied   int
	mask     func(path []string, previous, text string) string
}

func (r *redactor) replace(start, end int, text []byte) {
	r.out = append(append(r.out, r.src[r.copied:start]...), text...)
	r.copied = end
}

func (r *redactor) scalar(start, end int, path []string, previous string, v model.Value) {
	if v.Kind != model.String && v.Kind != model.Number {
		return
	}
	if shown := r.mask(path, previous, v.Text); shown != v.Text {
		r.replace(start, end, r.appendString(nil, shown))
	}
}

func (r *redactor) comment(start, end int) {
	switch {
	case r.syntax == model.TOML:
		start++
	case bytes.HasPrefix(r.src[start:], []byte("//")):
		start += 2
	case bytes.HasPrefix(r.src[start:], []byte("/*")):
		start, end = start+2, end-2
	}
	r.replace(start, end, []byte(r.mask(nil, "", string(r.src[start:end]))))
}

// jsonValue returns the value's text if it is a scalar.
func (r *redactor) jsonValue(reader *jsonReader, path []string, previous string) string {
	switch reader.next() {
	case '{':
		for reader.at++; reader.next() != '}'; {
			_, key := reader.scalar()
			r.jsonValue(reader, append(path, key), "")
		}
	case '[':
		previous = ""
		for reader.at++; reader.next() != ']'; {
			previous = r.jsonValue(reader, path, previous)
		}
	default:
		start := reader.at
		kind, text := reader.scalar()
		r.scalar(start, reader.at, path, previous, model.Value{Kind: kind, Text: text})
		return text
	}
	reader.at++
	return ""
}

func (r *redactor) tomlFile(d *tomlDocument) {
	type pair struct {
		path  []string
		value model.Value
	}
	pairs := make([]pair, len(d.statements))
	var collect func(node *tomlNode, path []string)
	collect = func(node *tomlNode, path []string) {
		if node.form == tomlValue {
			pairs[node.own] = pair{path, node.value}
		}
		for child := range node.children() {
			if node.form == tomlTableArray {
				collect(child, path)
			} else {
				collect(child, append(slices.Clip(path), child.key))
			}
		}
	}
	collect(d.root, nil)
	at := 0
	for i, statement := range d.statements {
		r.tomlGap(at, statement.start)
		if at = statement.end; !statement.header {
			r.tomlValue(d.pairSpan(statement).value, pairs[i].path, "", pairs[i].value)
		}
	}
	r.tomlGap(at, len(d.src))
}

func (r *redactor) tomlValue(span valueSpan, path []string, previous string, v model.Value) {
	if !isCompound(v) {
		r.scalar(span.start, span.end, path, previous, v)
		return
	}
	members := differences(model.Value{}, v)
	at, previous := span.start, ""
	for i, item := range span.items {
		r.tomlGap(at, item.start)
		if at = item.value.end; v.Kind == model.Object {
			r.tomlValue(item.value, slices.Concat(path, item.path), "", members[item.path[0]].Get(item.path[1:]...))
		} else {
			r.tomlValue(item.value, path, previous, v.Items[i])
			previous = v.Items[i].Text
		}
	}
	r.tomlGap(at, span.end)
}

func (r *redactor) tomlGap(from, to int) {
	for start, end := range commentRanges(r.src[from:to], model.TOML) {
		r.comment(from+start, from+end)
	}
}
