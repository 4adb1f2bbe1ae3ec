package edit

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/skmcp/skmcp/model"
)

func (c *Config) parseTOML() (err error) {
	if c.document, err = readTOML(c.file, c.src); err != nil {
		return err
	}
	container := c.document.root
	if c.container != "" {
		container = container.child(c.container)
	}
	if container == nil || len(c.document.statements) == 0 {
		return nil
	}
	value := container.meaning()
	if value.Kind != model.Object {
		return model.Errorf(value.In(c.file), "%q is not a table", c.container).
			WithHint("give each entry a table of its own, as in [%s.NAME]", c.container)
	}
	c.Entries, c.HasContainer = value.Members, true
	return nil
}

// tomlReader builds a document's tree. It leaves the rules on defining things
// twice to toml.Unmarshal, and only has to survive a document that breaks them.
type tomlReader struct {
	*tomlDocument
	text    string // src again, so that strings are cut from one allocation
	parser  unstable.Parser
	counted int // the offset up to which line is counted
	line    int32
	spare   []tomlNode
	tooDeep bool
}

func readTOML(file string, src []byte) (*tomlDocument, error) {
	_, src = cutBOM(src)
	r := tomlReader{tomlDocument: &tomlDocument{src: src, root: &tomlNode{form: tomlHeaded, own: -1, line: 1}}, text: string(src), line: 1}
	r.parser.Reset(src)
	section := r.root
	for !r.tooDeep && r.parser.NextExpression() {
		if expression := r.parser.Expression(); expression.Kind == unstable.KeyValue {
			r.pair(section, expression, len(r.statements))
			start := int(expression.Raw.Offset)
			r.statements = append(r.statements, tomlStatement{start: start, end: start + int(expression.Raw.Length)})
		} else {
			section = r.header(expression)
		}
	}
	if r.tooDeep {
		return nil, tooDeepError(model.Position{File: file, Line: int(r.line)})
	}
	var meaning map[string]any
	if err := toml.Unmarshal(src, &meaning); err != nil {
		return nil, tomlError(file, err)
	}
	return r.tomlDocument, nil
}

// tomlError words the library's error without what it quotes from the file.
func tomlError(file string, err error) error {
	at := model.Position{File: file, Line: 1}
	if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
		at.Line, at.Column = decoding.Position()
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.HasPrefix(cause, "key ") || strings.HasPrefix(cause, "table "):
		cause = "this key or table is already defined"
	case strings.Contains(cause, "nested more than"):
		return tooDeepError(at)
	case strings.Contains(cause, "at start of value") || strings.HasPrefix(cause, "expected keyword"):
		cause = "expected a value, such as text in quotes"
	case strings.HasPrefix(cause, "invalid escape"):
		cause = `unknown escape in a string; a backslash is written \\`
	}
	for _, quoteFollows := range []string{" but got", ": ", " U+"} {
		cause, _, _ = strings.Cut(cause, quoteFollows)
	}
	return syntaxError(at, "TOML", cause)
}

// lineAt takes offsets in rising order.
func (r *tomlReader) lineAt(offset int) int32 {
	if offset > r.counted {
		r.line += int32(strings.Count(r.text[r.counted:offset], "\n"))
		r.counted = offset
	}
	return r.line
}

// content returns what a key or string means.
func (r *tomlReader) content(node *unstable.Node) string {
	raw := r.text[node.Raw.Offset : node.Raw.Offset+node.Raw.Length]
	if len(raw) == len(node.Data)+2 {
		raw = raw[1 : len(raw)-1]
	}
	if raw == string(node.Data) {
		return raw
	}
	return stringContent(r.parser.Raw(node.Raw), node.Data)
}

// stringContent reads a multi-line string alike whichever line ends git gave the file.
func stringContent(raw, data []byte) string {
	if n := bytes.Count(raw, []byte("\r\n")); n > 0 && (raw[0] == '\'' || !bytes.Contains(raw, []byte(`\r`))) {
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return string(data)
}

func (r *tomlReader) newNode(parent *tomlNode, key string, line int32) *tomlNode {
	if len(r.spare) == 0 {
		r.spare = make([]tomlNode, min(512, 8+len(r.statements)))
	}
	node := &r.spare[0]
	r.spare = r.spare[1:]
	node.key, node.line, node.depth = key, line, parent.depth+1
	node.own, node.first = -1, len(r.statements)
	parent.adopt(node)
	return node
}

// descend returns the node under one part of a key, making it if it is new.
func (r *tomlReader) descend(parent *tomlNode, part *unstable.Node) *tomlNode {
	key, line := r.content(part), r.lineAt(int(part.Raw.Offset))
	if parent.form == tomlTableArray {
		parent = parent.youngest
		parent.last = len(r.statements)
	}
	r.tooDeep = r.tooDeep || parent.depth >= model.MaxDepth
	node := parent.child(key)
	if node == nil {
		node = r.newNode(parent, key, line)
	}
	node.last = len(r.statements)
	return node
}

func (r *tomlReader) header(expression *unstable.Node) *tomlNode {
	node, statement := r.root, tomlStatement{header: true}
	for parts := expression.Key(); parts.Next() && !r.tooDeep; {
		part := parts.Node()
		if node == r.root {
			statement.start = int(part.Raw.Offset)
		}
		statement.end = int(part.Raw.Offset + part.Raw.Length)
		node = r.descend(node, part)
	}
	if expression.Kind == unstable.ArrayTable {
		node.form = tomlTableArray
		node = r.newNode(node, "", r.line)
	}
	r.tooDeep = r.tooDeep || node.depth >= model.MaxDepth
	node.form, node.own, node.last = tomlHeaded, len(r.statements), len(r.statements)
	r.statements = append(r.statements, statement)
	return node
}

func (r *tomlReader) pair(table *tomlNode, pair *unstable.Node, statement int) {
	node := table
	for parts := pair.Key(); parts.Next() && !r.tooDeep; {
		node = r.descend(node, parts.Node())
		node.own = statement
		if node.form != tomlTableArray {
			node.form, node.keyParts = tomlDotted, node.depth-table.depth
		}
	}
	node.form, node.value = tomlValue, r.value(pair.Value(), node.depth)
}

func (r *tomlReader) value(node *unstable.Node, depth int) model.Value {
	v := model.Value{Line: r.lineAt(int(node.Raw.Offset))}
	if node.Kind == unstable.Array || node.Kind == unstable.InlineTable {
		if r.tooDeep = r.tooDeep || depth >= model.MaxDepth; r.tooDeep {
			return v
		}
	}
	switch node.Kind {
	case unstable.Array:
		n := 0
		for items := node.Children(); items.Next(); {
			n++
		}
		v.Kind, v.Items = model.Array, make([]model.Value, 0, n)
		for items := node.Children(); items.Next(); {
			v.Items = append(v.Items, r.value(items.Node(), depth+1))
		}
	case unstable.InlineTable:
		table := tomlNode{line: v.Line, depth: depth}
		for pairs := node.Children(); pairs.Next(); {
			r.pair(&table, pairs.Node(), -1)
		}
		return table.meaning()
	case unstable.String:
		v.Kind, v.Text = model.String, r.content(node)
	case unstable.Bool:
		v.Kind, v.Text = model.Bool, r.content(node)
	case unstable.Integer, unstable.Float:
		v.Kind, v.Text = model.Number, jsonSpelling(r.content(node))
	default:
		v.Kind, v.Text = model.Date, r.content(node)
	}
	return v
}

// jsonSpelling returns a TOML number as JSON spells it; inf and nan stay.
func jsonSpelling(number string) string {
	if n, err := strconv.ParseInt(number, 0, 64); err == nil && strings.ContainsAny(number, "xob") {
		return strconv.FormatInt(n, 10)
	}
	return strings.ReplaceAll(strings.TrimPrefix(number, "+"), "_", "")
}

// pairSpan returns the ranges of all that is in a key-value statement.
func (d *tomlDocument) pairSpan(statement tomlStatement) itemSpan {
	var parser unstable.Parser
	parser.Reset(d.src[statement.start:statement.end])
	parser.NextExpression()
	return d.spanOfPair(parser.Expression(), statement.start)
}

func (d *tomlDocument) spanOfPair(pair *unstable.Node, base int) itemSpan {
	item := itemSpan{start: base + int(pair.Raw.Offset)}
	for parts := pair.Key(); parts.Next(); {
		part := parts.Node()
		item.path = append(item.path, string(part.Data))
		item.keyEnd = base + int(part.Raw.Offset+part.Raw.Length)
	}
	item.value = d.spanOfValue(pair.Value(), base, d.skipGap(item.keyEnd))
	return item
}

// spanOfValue is told where the value starts, as the parser has no range for a list.
func (d *tomlDocument) spanOfValue(node *unstable.Node, base, start int) valueSpan {
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return valueSpan{start: start, end: start + int(node.Raw.Length)}
	}
	span, at := valueSpan{start: start}, d.skipGap(start+1)
	for children := node.Children(); children.Next(); {
		item := itemSpan{start: at, keyEnd: at}
		if node.Kind == unstable.Array {
			item.value = d.spanOfValue(children.Node(), base, at)
		} else {
			item = d.spanOfPair(children.Node(), base)
		}
		span.items = append(span.items, item)
		at = d.skipGap(item.value.end)
	}
	span.end = at + 1
	return span
}

func (d *tomlDocument) skipGap(at int) int {
	for strings.IndexByte(" \t\r\n,=#", d.src[at]) >= 0 {
		at = max(at+1, commentEnd(d.src, at, model.TOML))
	}
	return at
}
