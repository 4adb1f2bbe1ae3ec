package edit

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skmcp/skmcp/model"
)

// A block's markers are one of these, its key, and markerClose, alone on a line.
const (
	startMarker = "<!-- SKILLKEEPER_START: "
	endMarker   = "<!-- SKILLKEEPER_END: "
	markerClose = " -->"
)

// Block is the rules of one instance in a guidance file.
type Block struct {
	// Body has LF line ends, whichever the file has.
	Key, Body string
	// Line is that of the start marker.
	Line int
}

// Guidance is a parsed file of instructions for an agent, such as AGENTS.md.
// It refers to the bytes that it was parsed from, which must not change.
type Guidance struct {
	// Blocks are in file order, repeated keys included.
	Blocks []Block
	// OwnText reports anything but blocks, front matter and white space.
	OwnText bool
	// FrontMatter includes its "---" lines, and has LF after each line.
	FrontMatter string

	file     string
	src      []byte
	rows     []row
	lastRows []int // by block, the row of its end marker
}

// ParseGuidance finds the rules blocks in src. An error is a [model.Diagnostic].
func ParseGuidance(file string, src []byte) (*Guidance, error) {
	if err := checkEncoding(file, src); err != nil {
		return nil, err
	}
	_, text := cutBOM(src)
	g := &Guidance{file: file, src: src, rows: splitRows(text)}
	var (
		fence    codeFence
		conflict conflictFinder
		unclosed int
	)
	bodyStart := g.readFrontMatter()
	for i := range bodyStart {
		conflict.see(g.rows[i].text, i+1)
	}
	for i := bodyStart; i < len(g.rows); i++ {
		line := g.rows[i].text
		if key, ok := markerKey(line, startMarker); ok {
			if last := g.blockEnd(i, key); last >= 0 {
				g.readBlock(key, i, last, &conflict)
				i = last
				continue
			}
			if unclosed == 0 && fence == nil {
				unclosed = i + 1
			}
		}
		g.OwnText = g.OwnText || !isBlank(line)
		if fence.see(line); fence == nil {
			conflict.see(line, i+1)
		}
	}
	switch {
	case conflict.complete:
		return nil, conflictError(file, conflict.line)
	case unclosed > 0:
		return nil, model.Errorf(model.Position{File: file, Line: unclosed}, "this rules block is never closed").
			WithHint("put its SKILLKEEPER_END line back after its rules, or delete the block, then run skmcp apply")
	}
	return g, nil
}

// readFrontMatter returns how many rows the front matter takes.
func (g *Guidance) readFrontMatter() int {
	for i, r := range g.rows {
		isRule := string(trimSpacesRight(r.text)) == "---"
		if _, isBlock := markerKey(r.text, startMarker); isBlock || i == 0 && !isRule {
			break
		}
		if i > 0 && isRule {
			g.FrontMatter = textOfRows(g.rows[:i+1]) + "\n"
			return i + 1
		}
	}
	return 0
}

func markerKey(line []byte, marker string) (key []byte, ok bool) {
	if key, ok = bytes.CutPrefix(line, []byte(marker)); !ok {
		return nil, false
	}
	return bytes.CutSuffix(trimSpacesRight(key), []byte(markerClose))
}

// blockEnd returns the row that closes the block opened in row first, or -1.
// It looks no further than the next marker, so that a block which has lost its
// end never takes in the user's text.
func (g *Guidance) blockEnd(first int, key []byte) int {
	for i := first + 1; i < len(g.rows); i++ {
		found, isEnd := markerKey(g.rows[i].text, endMarker)
		if isEnd && bytes.Equal(found, key) {
			return i
		}
		if _, isStart := markerKey(g.rows[i].text, startMarker); isStart || isEnd {
			break
		}
	}
	return -1
}

func (g *Guidance) readBlock(key []byte, first, last int, conflict *conflictFinder) {
	var fence codeFence
	for i := first + 1; i < last; i++ {
		if fence.see(g.rows[i].text); fence == nil {
			conflict.see(g.rows[i].text, i+1)
		}
	}
	g.Blocks = append(g.Blocks, Block{Key: string(key), Body: textOfRows(g.rows[first+1 : last]), Line: first + 1})
	g.lastRows = append(g.lastRows, last)
}

func textOfRows(rows []row) string {
	var text strings.Builder
	for i, r := range rows {
		if i > 0 {
			text.WriteByte('\n')
		}
		text.Write(r.text)
	}
	return text.String()
}

// codeFence is the run of backticks or tildes that opened the current code block, or nil.
type codeFence []byte

func (f *codeFence) see(line []byte) {
	line = trimSpacesLeft(line)
	if len(line) < 3 || line[0] != '`' && line[0] != '~' {
		return
	}
	rest := bytes.TrimLeft(line, string(line[:1]))
	switch run := line[:len(line)-len(rest)]; {
	case *f == nil && len(run) >= 3 && !bytes.Contains(rest, []byte("`")):
		*f = run
	case *f != nil && bytes.HasPrefix(run, *f) && isBlank(rest):
		*f = nil
	}
}

// conflictFinder wants both ends of a conflict, since either alone may be Markdown.
type conflictFinder struct {
	line     int
	complete bool
}

func (c *conflictFinder) see(line []byte, number int) {
	if c.line == 0 && isConflictMarker(line, "<") {
		c.line = number
	} else if c.line > 0 && isConflictMarker(line, ">") {
		c.complete = true
	}
}

var markerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<!--[\s\v\p{Z}\x{feff}]*SKILLKEEPER_(START|END):`)
})

// BlockBody returns rules as they are written and read back: with LF line
// ends, and without any line that holds a marker.
func BlockBody(rules string) string {
	rules = withLF(rules)
	if !strings.Contains(rules, "<!--") {
		return rules
	}
	return strings.Join(slices.DeleteFunc(strings.Split(rules, "\n"), markerPattern().MatchString), "\n")
}

func withLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
