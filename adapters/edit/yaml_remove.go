package edit

import (
	"slices"
	"strings"
)

func (e *yamlEditor) remove(parent, member yamlPlace) {
	index := slices.Index(parent.node.Content, member.key)
	if member.inFlow {
		e.removeFromFlow(parent, member, index)
		return
	}
	indent := e.indentOf(member.key)
	start, end := e.lineStart(e.start(member.key)), e.below(e.memberEnd(member), indent)
	first, last := index == 0, index == len(parent.node.Content)-2
	kept := ""
	if e.cautious {
		// Blank lines and deep comments could join a block of text above.
		for ; end < len(e.text); end = e.nextLine(end) {
			if _, content := e.lineAt(end); strings.HasPrefix(content, "#") {
				kept += strings.Repeat(" ", indent) + content + "\n"
			} else if content != "" {
				break
			}
		}
	} else if blankBelow := e.isBlankLine(end); e.isBlankLine(start-1) && (last || blankBelow) {
		start = e.lineStart(start - 1)
	} else if first && !last && blankBelow {
		end = e.nextLine(end)
	}
	switch {
	case !first || !last:
	case parent.key == nil:
		kept = "{}\n" + kept
	default:
		after, _ := e.afterColon(parent.key)
		if e.start(parent.node) < e.start(member.key) { // it has an anchor or a tag
			after = e.afterProperties(parent.node)
		}
		e.splice(after, after, " {}")
	}
	e.splice(start, end, kept)
}

func (e *yamlEditor) isBlankLine(offset int) bool {
	if offset < 0 || offset >= len(e.text) {
		return false
	}
	_, content := e.lineAt(offset)
	return content == ""
}

func (e *yamlEditor) removeFromFlow(parent, member yamlPlace, index int) {
	n := parent.node
	start, end := e.memberStart(member.key), e.memberEnd(member)
	if open, closed := e.content(n), e.end(n); len(n.Content) == 2 && !strings.Contains(e.text[open:start]+e.text[end:closed], "#") {
		e.splice(open, closed, "{}")
		return
	}
	switch comma := e.token(end); {
	case e.at(comma) == ',' && comma == e.skip(end, " \t"):
		end = comma + 1
	case e.at(comma) == ',':
		e.splice(comma, comma+1, "")
	case index > 0: // the last member takes the comma before it
		comma = e.token(e.memberEnd(yamlPlace{key: n.Content[index-2], node: n.Content[index-1]}))
		if e.skip(comma+1, " \t") == start {
			e.splice(comma, end, "")
			return
		}
		e.splice(comma, comma+1, "")
	}
	if e.startsLine(start) && e.endsLine(end) {
		e.splice(e.lineStart(start), e.nextLine(end), "")
	} else {
		e.splice(start, e.skip(end, " \t"), "")
	}
}
