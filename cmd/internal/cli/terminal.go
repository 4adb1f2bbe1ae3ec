package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/skmcp/skmcp/plan/report"
)

// colour reports whether results may be coloured.
func colour() bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(os.Stdout.Fd()))
}

// width returns the columns of the terminal that w is, or else 0: scripts get whole lines.
func width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil {
			return columns
		}
	}
	return 0
}

// printProse prints sentences, which a terminal would break inside words.
func printProse(w io.Writer, text string) { fmt.Fprint(w, report.Wrap(text, width(w))) }
