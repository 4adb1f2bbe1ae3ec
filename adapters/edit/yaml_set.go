package edit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/skmcp/skmcp/adapters/internal/yamldoc"
	"github.com/skmcp/skmcp/model"
)

// set gives the members to the mapping at place, whose value is current.
func (e *yamlEditor) set(place yamlPlace, current model.Value, members []model.Member) {
	n, added := place.node, model.ObjectValue(members...)
	switch {
	case n == nil:
		e.insertLines(len(e.text), e.block(added, 0))
	case n.Kind == yaml.AliasNode && current.Kind == model.Object:
		e.splice(e.start(n), e.end(n), "{<<: *"+n.Value+", "+yamlEntries(added)+"}")
	case place.key == nil && n.Kind != yaml.MappingNode:
		e.splice(e.start(n), e.end(n), yamlFlow(added))
	case n.Kind != yaml.MappingNode, len(n.Content) == 0 && place.key != nil && !place.inFlow:
		e.replace(place, added)
	default:
		e.setInMapping(place, current, members)
	}
}

func (e *yamlEditor) setInMapping(place yamlPlace, current model.Value, members []model.Member) {
	written := yamlMembers(place.node)
	values := make(map[string]model.Value, len(current.Members))
	for _, m := range current.Members {
		values[m.Key] = m.Value
	}
	var added []model.Member
	for _, m := range members {
		switch old, found := written[m.Key]; {
		case values[m.Key].Equal(m.Value):
		case !found:
			added = append(added, m)
		case !e.changeList(old.node, values[m.Key].Items, m.Value.Items):
			e.replace(old, m.Value)
		}
	}
	n := place.node
	if yamlIsFlow(n) {
		var entries []string
		for _, m := range added {
			entries = append(entries, yamlEntries(model.ObjectValue(m)))
		}
		e.appendFlow(n, entries)
		return
	}
	indent, gap := e.indentOf(n.Content[0]), ""
	if last := len(n.Content) - 2; last > 0 && !e.cautious && e.spacedAbove(e.start(n.Content[last])) {
		gap = "\n"
	}
	var lines strings.Builder
	for _, m := range added {
		lines.WriteString(gap + e.block(model.ObjectValue(m), indent))
	}
	e.insertLines(e.below(e.lastEnd(n), indent), lines.String())
}

// spacedAbove reports whether a blank line stands above a line and its comments.
func (e *yamlEditor) spacedAbove(offset int) bool {
	for offset = e.lineStart(offset); offset > 0; offset = e.lineStart(offset - 1) {
		if _, content := e.lineAt(offset - 1); !strings.HasPrefix(content, "#") {
			return content == ""
		}
	}
	return false
}

// replace gives a member another value. Comments inside the old one move above it.
func (e *yamlEditor) replace(m yamlPlace, value model.Value) {
	start, hasColon := e.afterColon(m.key)
	end, indent := e.memberEnd(m), e.indentOf(m.key)
	comments := e.comments(start, m.node)

	head, body := " "+yamlFlow(value), ""
	if staysFlow := m.inFlow || yamlIsFlow(m.node) && len(m.node.Content) > 0; !staysFlow {
		const key = "k"
		head, body, _ = strings.Cut(e.block(model.ObjectValue(model.Pair(key, value)), indent)[indent+len(key+":"):], "\n")
	}
	if style := m.node.Style; value.Kind == model.String && body == "" && style&yaml.DoubleQuotedStyle != 0 {
		head = string(yamldoc.AppendQuoted([]byte(" "), value.Text))
	}
	if m.node.Anchor != "" {
		head = " &" + m.node.Anchor + head
	}
	if aligned := e.skip(start, " \t"); head != "" && aligned > start && aligned < end && !e.endsLine(start) {
		start, head = aligned, head[1:]
	}
	switch {
	case !hasColon && m.inFlow:
		head = ":" + head
	case !hasColon:
		head = "\n" + strings.Repeat(" ", indent) + ":" + head
	}
	if len(comments) > 0 {
		margin := "\n" + strings.Repeat(" ", indent)
		if at := e.memberStart(m.key); e.startsLine(at) {
			e.splice(at, at, strings.Join(comments, margin)+margin)
		} else {
			head = " " + strings.Join(comments, margin+" ") + margin + " " + head
		}
	}
	e.splice(start, end, head)
	e.insertLines(e.below(end, indent), body)
}

// changeList turns a list into another item by item, so that the items which
// stay keep their lines and comments. It reports false where it cannot.
func (e *yamlEditor) changeList(n *yaml.Node, old, items []model.Value) bool {
	if n.Kind != yaml.SequenceNode || len(old) == 0 || len(items) == 0 || e.cautious {
		return false
	}
	if yamlIsFlow(n) {
		if len(items) < len(old) || !slices.EqualFunc(old, items[:len(old)], model.Value.Equal) {
			return false
		}
		var entries []string
		for _, item := range items[len(old):] {
			entries = append(entries, yamlFlow(item))
		}
		e.appendFlow(n, entries)
		return true
	}
	if slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return e.at(e.skip(e.lineStart(e.start(item)), " ")) != '-' }) {
		return false
	}
	indent := e.indentOf(n.Content[0])
	insert := func(offset int, added []model.Value) {
		if len(added) > 0 {
			e.insertLines(offset, e.block(model.ArrayValue(added...), indent))
		}
	}
	next := e.lineStart(e.start(n.Content[0]))
	for i, item := range n.Content {
		start, end := e.lineStart(e.start(item)), e.nextLine(e.end(item))
		if kept := slices.IndexFunc(items, old[i].Equal); kept >= 0 {
			insert(next, items[:kept])
			items = items[kept+1:]
		} else {
			e.splice(start, end, "")
		}
		next = end
	}
	insert(next, items)
	return true
}

// appendFlow adds entries to [...] or {...}, each on its own line if the last one is.
func (e *yamlEditor) appendFlow(n *yaml.Node, entries []string) {
	if len(entries) == 0 {
		return
	}
	if len(n.Content) == 0 {
		open := e.content(n) + 1
		e.splice(open, open, strings.Join(entries, ", "))
		return
	}
	last := n.Content[len(n.Content)-1]
	if n.Kind == yaml.MappingNode {
		last = n.Content[len(n.Content)-2]
	}
	start, end := e.start(last), e.lastEnd(n)
	comma, separator := ",", " "
	if e.at(end-1) == ':' {
		comma = " ,"
	}
	if e.startsLine(start) {
		separator = "\n" + e.text[e.lineStart(start):start]
	}
	added := separator + strings.Join(entries, ","+separator)
	switch after := e.skip(end, " \t"); {
	case separator != " " && e.at(after) == ',' && e.endsLine(after+1):
		e.splice(e.lineEnd(end), e.lineEnd(end), added+",")
	case separator != " " && e.endsLine(end) && e.at(e.token(end)) != ',':
		e.splice(end, end, comma)
		e.splice(e.lineEnd(end), e.lineEnd(end), added)
	default:
		e.splice(end, end, comma+added)
	}
}

// below returns the start of the line after end, past the comments that are
// indented under a key and so belong to it.
func (e *yamlEditor) below(end, keyIndent int) int {
	below := e.nextLine(end)
	for below < len(e.text) {
		if indent, content := e.lineAt(below); indent <= keyIndent || !strings.HasPrefix(content, "#") {
			break
		}
		below = e.nextLine(below)
	}
	return below
}

// insertLines inserts whole lines at the start of a line or the end of the file.
func (e *yamlEditor) insertLines(offset int, lines string) {
	if lines == "" {
		return
	}
	if offset != e.lineStart(offset) && !e.lastLineGone() {
		e.stripLastBlockText()
		lines = "\n" + lines
	}
	e.splice(offset, offset, lines)
}

// lastLineGone reports whether a splice has already removed or ended a last
// line that has no line end.
func (e *yamlEditor) lastLineGone() bool {
	return slices.ContainsFunc(e.splices, func(s yamlSplice) bool {
		return s.end == len(e.text) && (strings.HasSuffix(s.text, "\n") || s.text == "" && s.start == e.lineStart(s.start))
	})
}

// stripLastBlockText turns | into |- on text that ends the file without a line
// end, since it would otherwise gain the one that is added.
func (e *yamlEditor) stripLastBlockText() {
	last := e.doc.Syntax
	for last != nil && len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	if last == nil || !yamlIsBlockText(last) || last.Value == "" || strings.HasSuffix(last.Value, "\n") {
		return
	}
	start := e.content(last) + 1
	end := e.skip(start, "+-123456789")
	replaced := slices.ContainsFunc(e.splices, func(s yamlSplice) bool { return s.start < start && s.end >= end })
	if !replaced && !strings.Contains(e.text[start:end], "-") {
		e.splice(start, end, strings.Trim(e.text[start:end], "+")+"-")
	}
}

// block returns a mapping or list as lines, in the file's own steps of indentation.
func (e *yamlEditor) block(v model.Value, indent int) string {
	if !e.cautious || len(v.Members) == 0 {
		return string(yamldoc.Append(nil, v, yamldoc.Layout{Indent: indent, Step: e.step}))
	}
	var out []byte
	for _, m := range v.Members {
		out = yamldoc.AppendKey(append(out, strings.Repeat(" ", indent)...), m.Key, indent)
		out = append(yamldoc.AppendFlow(append(out, ": "...), m.Value), '\n')
	}
	return string(out)
}

// findStep returns how far the first mapping in a mapping is indented, or 0.
func (e *yamlEditor) findStep() int {
	if root := e.doc.Syntax; root != nil && root.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(root.Content, 2) {
			if inner := pair[1]; inner.Kind == yaml.MappingNode && !yamlIsFlow(inner) {
				return max(0, e.indentOf(inner.Content[0])-e.indentOf(pair[0]))
			}
		}
	}
	return 0
}

func yamlFlow(v model.Value) string { return string(yamldoc.AppendFlow(nil, v)) }

// yamlEntries returns a mapping in flow style, less its braces.
func yamlEntries(v model.Value) string {
	flow := yamlFlow(v)
	return flow[1 : len(flow)-1]
}
