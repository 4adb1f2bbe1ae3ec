package report

import (
	"strings"
	"unicode/utf8"
)

// Wrap breaks the lines of text between words so that they fit width columns,
// and indents what it moves down. A word that is too long stays whole, and a
// width of 0 changes nothing.
func Wrap(text string, width int) string {
	if width <= 0 {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		out.WriteString(indent)
		column := len(indent)
		for i, word := range strings.Split(words, " ") {
			length := utf8.RuneCountInString(strings.TrimSuffix(word, "\n"))
			switch {
			case i == 0:
			case column+1+length > width:
				out.WriteString("\n  " + indent)
				column = 2 + len(indent)
			default:
				out.WriteByte(' ')
				column++
			}
			out.WriteString(word)
			column += length
		}
	}
	return out.String()
}
