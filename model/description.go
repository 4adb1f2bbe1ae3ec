package model

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// DescriptionLimit is how many visible characters of a description are shown.
const DescriptionLimit = 128

// Span is a run of a description's text, or a link if URL is set.
type Span struct {
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
}

// Description is prose whose only markup is [text](https://...).
type Description []Span

// ParseDescription splits text at its links. Whatever is not clearly a link stays text.
func ParseDescription(text string) Description {
	var spans Description
	literal := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '[' {
			continue
		}
		label, rest, closed := strings.Cut(text[at+1:], "]")
		if !closed {
			break
		}
		if strings.Contains(label, "[") {
			at += len(label) + 1
			continue
		}
		rest, opened := strings.CutPrefix(rest, "(")
		if !opened {
			continue
		}
		end := strings.IndexAny(rest, "()")
		if end < 0 || rest[end] != ')' || strings.TrimSpace(label) == "" || !isLink(rest[:end]) {
			continue
		}
		if literal < at {
			spans = append(spans, Span{Text: text[literal:at]})
		}
		spans = append(spans, Span{Text: label, URL: rest[:end]})
		literal = len(text) - len(rest) + end + 1
		at = literal - 1
	}
	if literal < len(text) {
		spans = append(spans, Span{Text: text[literal:]})
	}
	return spans
}

func isLink(url string) bool {
	scheme, rest, _ := strings.Cut(url, "://")
	return (scheme == "http" || scheme == "https") && rest != "" &&
		!strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// Visible counts the code points that a reader sees; a link's URL is not among them.
func (d Description) Visible() int {
	count := 0
	for _, span := range d {
		count += utf8.RuneCountInString(span.Text)
	}
	return count
}

// Truncate cuts to [DescriptionLimit] and adds three dots if anything went. A link that is cut stays a link.
func (d Description) Truncate() Description {
	var kept Description
	room := DescriptionLimit
	for _, span := range d {
		runes := []rune(span.Text)
		switch {
		case room == 0:
			return append(kept, Span{Text: "..."})
		case len(runes) > room:
			return append(kept, Span{Text: string(runes[:room]) + "...", URL: span.URL})
		}
		kept = append(kept, span)
		room -= len(runes)
	}
	return kept
}

// ShowDescription returns a description as one line for a terminal: truncated,
// with each link as "label (url)" and without control characters.
func ShowDescription(text string) string {
	var line strings.Builder
	for _, span := range ParseDescription(text).Truncate() {
		line.WriteString(span.Text)
		if span.URL != "" {
			line.WriteString(" (" + span.URL + ")")
		}
	}
	return Printable(strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, line.String())))
}
