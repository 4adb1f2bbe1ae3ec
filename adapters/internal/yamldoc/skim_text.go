package yamldoc

import "bytes"

func (s *skimmer) blankAt(i int) bool {
	return i >= len(s.text) || s.text[i] <= ' '
}

func isFlowMark(c byte) bool { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }

// skipBlank skips white space and comments, and reports whether it came to a new line.
func (s *skimmer) skipBlank() (fresh bool) {
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.lineStart, fresh = s.at+1, true
		case c == '#':
			s.at = s.lineEnd() - 1
		case c > ' ':
			return fresh
		}
	}
	return fresh
}

func (s *skimmer) lineEnd() int {
	if i := bytes.IndexByte(s.text[s.at:], '\n'); i >= 0 {
		return s.at + i
	}
	return len(s.text)
}

// name reads the name of an anchor or an alias.
func (s *skimmer) name() []byte {
	from := s.at + 1
	for s.at++; !s.blankAt(s.at) && !isFlowMark(s.text[s.at]); s.at++ {
		s.stopped = s.stopped || s.text[s.at] == ':' || s.text[s.at] == '?'
	}
	if s.text[from-1] == '&' {
		delete(s.anchors, string(s.text[from:s.at]))
	}
	return s.text[from:s.at]
}

// scalar skips a scalar, and returns no more than the length of its value.
func (s *skimmer) scalar() int {
	switch c := s.text[s.at]; {
	case c == '"' || c == '\'':
		return s.quoted(c)
	case s.flows > 0:
		return s.plain()
	case c == '|' || c == '>':
		s.at = s.lineEnd()
		return s.continuation()
	}
	length := s.plain()
	if s.at < len(s.text) && s.text[s.at] == '\n' {
		length += s.continuation()
	}
	return length
}

func (s *skimmer) quoted(quote byte) (length int) {
	for s.at++; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == quote && (quote == '"' || s.at+1 == len(s.text) || s.text[s.at+1] != quote):
			s.at++
			return length
		case c == quote:
			s.at++
		case c == '\\' && quote == '"' && s.at+1 < len(s.text):
			const longestEscape = 8
			if s.at++; s.text[s.at] == '\n' {
				s.lineStart = s.at + 1
			} else if !s.blankAt(s.at) {
				s.at += hexDigits(s.text[s.at+1:], longestEscape)
			}
		case c == '\n':
			s.lineStart = s.at + 1
		case c > ' ':
			length++
		}
	}
	return length
}

func hexDigits(text []byte, most int) int {
	text = text[:min(len(text), most)]
	return len(text) - len(bytes.TrimLeft(text, "0123456789abcdefABCDEF"))
}

// plain ends with its line, except in a flow collection.
func (s *skimmer) plain() (length int) {
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\n' && s.flows == 0, s.flows > 0 && isFlowMark(c), c == '#' && s.at > 0 && s.blankAt(s.at-1):
			return length
		case c == ':' && (s.blankAt(s.at+1) || s.flows > 0 && isFlowMark(s.text[s.at+1])):
			return length
		case c == '\n':
			s.lineStart = s.at + 1
		case c > ' ':
			length++
		}
	}
	return length
}

// continuation skips the lines that are indented enough to go on with a scalar.
func (s *skimmer) continuation() (length int) {
	for s.at < len(s.text) {
		end := s.at
		s.at++
		line := s.text[s.at:s.lineEnd()]
		content := bytes.TrimLeft(line, " \t\r")
		if len(content) > 0 && len(line)-len(content) <= s.indent() {
			s.at = end
			break
		}
		content, _, _ = bytes.Cut(content, []byte("#"))
		s.at, length = s.at+len(line), length+len(bytes.TrimRight(content, " \t\r"))
	}
	return length
}
