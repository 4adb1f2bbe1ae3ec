package program

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

// batchLine returns the command line on which cmd.exe runs a .cmd or .bat file
// and hands it args unchanged. Windows has no other way to run one, and Go's
// own quoting would let an argument such as a&b start a second command.
func batchLine(script string, args []string) (string, error) {
	const longest = 8191
	var line strings.Builder
	line.WriteString(`cmd.exe /d /e:on /v:off /s /c "`)
	for i, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", fmt.Errorf("argument %d holds a line end, which cmd.exe cannot pass on", i)
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(batchWord(word))
	}
	line.WriteByte('"')
	if len(utf16.Encode([]rune(line.String()))) > longest {
		return "", errors.New("its arguments are longer than the 8191 characters that cmd.exe takes")
	}
	return line.String(), nil
}

func batchWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	var out strings.Builder
	out.WriteByte('"')
	backslashes := 0
	for _, r := range word {
		switch r {
		case '"': // doubled, so that cmd.exe never sees the quotes end
			out.WriteString(strings.Repeat(`\`, backslashes) + `"`)
		case '%': // followed by an empty substring of %cd%, so that it opens no variable
			out.WriteString("%%cd:~,")
		}
		out.WriteRune(r)
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	return out.String() + strings.Repeat(`\`, backslashes) + `"`
}
