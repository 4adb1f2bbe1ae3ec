package mcp

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// shown returns err as people may see it. The result wraps nothing, so that no
// secret can be unwrapped from it.
func shown(err error, secrets model.Secrets) error {
	if err == nil {
		return nil
	}
	const longest = 1000
	// Masking comes first: a secret that was cut or escaped would not be found.
	text := oneLine(secrets.Mask(err.Error()))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return errors.New(model.Printable(text))
}

func oneLine(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " | ")
}

// copyMasked copies a server's standard error by whole lines, so that no secret
// slips through in two halves. It reads to the end even if out fails.
func copyMasked(out io.Writer, in io.Reader, secrets model.Secrets) {
	const longestLine = 1 << 20
	var held []byte
	skipping := false
	for chunk := make([]byte, 32<<10); ; {
		n, err := in.Read(chunk)
		fresh := chunk[:n]
		if skipping {
			var ended bool
			_, fresh, ended = bytes.Cut(fresh, []byte("\n"))
			skipping = !ended
		}
		whole := bytes.LastIndexByte(fresh, '\n') + 1
		if err != nil {
			whole = len(fresh)
		}
		if whole > 0 || err != nil && len(held) > 0 {
			_, _ = io.WriteString(out, secrets.Mask(string(append(held, fresh[:whole]...))))
			held = held[:0]
		}
		if err != nil {
			return
		}
		if held = append(held, fresh[whole:]...); len(held) > longestLine {
			_, _ = io.WriteString(out, "<a line of over 1 MB is left out>\n")
			held, skipping = held[:0], true
		}
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 600
	if t.data = append(t.data, p...); len(t.data) > kept {
		t.data, t.cut = append(t.data[:0], t.data[len(t.data)-kept:]...), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	text := oneLine(strings.ToValidUTF8(string(t.data), ""))
	if t.cut {
		return "..." + text
	}
	return text
}
