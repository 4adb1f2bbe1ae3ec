// Package textpos finds the places in a text that diagnostics name.
package textpos

import (
	"bytes"
	"unicode/utf8"

	"github.com/skmcp/skmcp/model"
)

// At returns the line and column, in characters, of an offset.
func At(file string, text []byte, offset int) model.Position {
	before := text[:offset]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return model.Position{File: file, Line: 1 + bytes.Count(before, []byte("\n")), Column: 1 + column}
}

// Line returns the line of that number, counting from 1, or nil.
func Line(text []byte, number int) []byte {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return nil
}

// FirstInvalid returns the offset of the first byte that is not UTF-8, or the text's length.
func FirstInvalid(text []byte) int {
	offset := 0
	for offset < len(text) {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return offset
}
