package yamldoc

import (
	"bytes"

	"github.com/skmcp/skmcp/adapters/internal/textpos"
	"github.com/skmcp/skmcp/model"
)

// skimFrom is the size from which a file is skimmed before it is parsed.
const skimFrom = 256 << 10

// A skimmer finds what is past the limits without building anything. The
// library needs a hundred times the size of a file of tiny nodes, and many
// seconds, before it can say so. Skimming counts no more than a [measurer]
// does, and leaves whatever it does not understand to that.
type skimmer struct {
	text           []byte
	at, lineStart  int
	open           []collection
	flows, deepest int
	// size is the sum of all nodes so far, and expanded the file's size with aliases.
	size, expanded int
	anchors        map[string]extent
	// anchor waits for its node; it stands on the line that starts at anchorLine.
	anchor     []byte
	anchorLine int
	// start is the column of the node that may turn out to be a key, or -1.
	start   int
	problem func(model.Position) model.Diagnostic
	stopped bool
}

type collection struct {
	column, sizeBefore, depth int
	sequence                  bool
	anchor                    []byte
}

func skim(file string, text []byte) error {
	if s := skimmed(text); s.problem != nil {
		return s.problem(textpos.At(file, text, s.at))
	}
	return nil
}

func skimmed(text []byte) *skimmer {
	s := &skimmer{text: text, expanded: len(text), anchors: map[string]extent{}, start: -1, stopped: hasOddLineEnds(text)}
	for s.problem == nil && !s.stopped {
		fresh := s.skipBlank()
		if s.at == len(text) {
			break
		}
		if fresh && s.flows == 0 {
			s.beginLine()
		}
		s.token()
	}
	return s
}

func hasOddLineEnds(text []byte) bool {
	return bytes.Count(text, []byte("\r")) != bytes.Count(text, []byte("\r\n")) ||
		bytes.Contains(text, []byte("\u0085")) || bytes.Contains(text, []byte("\u2028")) || bytes.Contains(text, []byte("\u2029"))
}

// beginLine ends the block collections that the line's indentation leaves.
func (s *skimmer) beginLine() {
	column, dash := s.at-s.lineStart, s.text[s.at] == '-' && s.blankAt(s.at+1)
	if n := len(s.open); s.anchor != nil && n > 0 && column <= s.indent() && (column < s.indent() || !dash || s.open[n-1].sequence) {
		s.leaf(extent{}) // it names an empty value
	}
	for n := len(s.open); n > 0 && (column < s.indent() || column == s.indent() && s.open[n-1].sequence && !dash); n-- {
		s.pop()
	}
	s.start = -1
}

func (s *skimmer) indent() int {
	if len(s.open) == 0 {
		return -1
	}
	return s.open[len(s.open)-1].column
}

func (s *skimmer) token() {
	c, column := s.text[s.at], s.at-s.lineStart
	if s.start < 0 {
		s.start = column
	}
	switch {
	case c == '[' || c == '{':
		s.flows++
		s.push(s.indent(), false, true)
	case s.flows > 0 && (c == ']' || c == '}'):
		s.leaf(extent{})
		s.flows--
		s.pop()
	case s.flows > 0 && (c == ',' || c == ':' || c == '?'):
		s.leaf(extent{})
	case column == 0 && s.size == 0 && s.blankAt(s.at+3) && bytes.HasPrefix(s.text[s.at:], []byte("---")):
		s.at += 2
	case c == '-' && s.flows == 0 && s.blankAt(s.at+1):
		if column > s.indent() || !s.open[len(s.open)-1].sequence {
			s.push(column, true, true)
		}
		s.start = -1
	case c == ':' && s.start < column && s.blankAt(s.at+1):
		s.key()
	default:
		s.node(c)
		return
	}
	if s.problem == nil {
		s.at++
	}
}

// key opens the mapping, if any, that begins with the node before a colon.
func (s *skimmer) key() {
	if s.start > s.indent() {
		s.push(s.start, false, s.anchorLine != s.lineStart)
	}
	s.start = -1
}

func (s *skimmer) node(c byte) {
	switch {
	case c == '&':
		s.leaf(extent{})
		s.anchor, s.anchorLine = s.name(), s.lineStart
	case c == '*':
		s.alias()
	case c == '!' && s.flows == 0:
		for !s.blankAt(s.at) {
			s.at++
		}
	case c == '!' || c == '%' || (c == '?' || c == ':') && s.blankAt(s.at+1):
		s.stopped = true
	default:
		from := s.at
		size := extent{bytes: s.scalar() + punctuation}
		if s.at == from {
			s.stopped = true
		} else if s.flows == 0 && s.anchorLine != s.lineStart && s.at < len(s.text) && s.text[s.at] == ':' {
			s.key() // an anchor on the line above names the mapping, not this key
			s.at++
		}
		s.leaf(size)
	}
}

func (s *skimmer) alias() {
	at := s.at
	size := s.anchors[string(s.name())]
	s.leaf(size)
	switch s.expanded += size.bytes; {
	case s.expanded > model.MaxYAMLBytes:
		s.at, s.problem = at, tooLargeExpanded
	case len(s.open)+size.depth > model.MaxDepth:
		s.at, s.problem = at, tooDeep
	}
}

// leaf counts a node that has ended.
func (s *skimmer) leaf(size extent) {
	if s.size += size.bytes; s.anchor != nil {
		s.anchors[string(s.anchor)], s.anchor = size, nil
	}
	if n := len(s.open); n > 0 && size.depth >= s.open[n-1].depth {
		s.open[n-1].depth = size.depth + 1
	}
}

func (s *skimmer) push(column int, sequence, anchored bool) {
	if s.deepest = max(s.deepest, len(s.open)+1); s.deepest > model.MaxDepth {
		s.problem = tooDeep
	}
	c := collection{column: column, sizeBefore: s.size, depth: 1, sequence: sequence}
	if anchored {
		c.anchor, s.anchor = s.anchor, nil
	}
	s.open, s.size = append(s.open, c), s.size+punctuation
}

func (s *skimmer) pop() {
	c := &s.open[len(s.open)-1]
	if s.open = s.open[:len(s.open)-1]; c.anchor != nil {
		// An anchor of the same name inside it is the later one.
		if _, redefined := s.anchors[string(c.anchor)]; !redefined {
			s.anchors[string(c.anchor)] = extent{s.size - c.sizeBefore, c.depth}
		}
	}
	s.leaf(extent{depth: c.depth})
}
