package yamldoc

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/skmcp/skmcp/adapters/internal/textpos"
	"github.com/skmcp/skmcp/model"
)

// unquotedBraces match a line with ${X} inside a flow collection, and one
// with a value that starts with {x}.
var unquotedBraces = sync.OnceValues(func() (variable, placeholder *regexp.Regexp) {
	return regexp.MustCompile(`(^|[\[{,]|: )[^"'\[{,]*\$\{`), regexp.MustCompile(`(^|[\[,]|: |- )\s*\{\w+\}`)
})

// syntaxError words the library's error, leaving out whatever it quotes of the file.
func syntaxError(file string, text []byte, err error) model.Diagnostic {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return model.Errorf(model.Position{File: file}, "the file is not valid YAML")
	}
	where := model.Position{File: file, Line: failure.Mark.Line, Column: failure.Mark.Column}
	message := failure.Message
	switch {
	case failure.Stage == yaml.ReaderStage:
		return model.Errorf(textpos.At(file, text, max(0, bytes.IndexFunc(text, forbidden))), "the file holds a control character").
			WithHint(`save it as UTF-8, and write such a character as an escape in double quotes, like "\e"`)
	case strings.Contains(message, "max depth"):
		return tooDeep(where)
	case strings.HasPrefix(message, "unknown anchor"):
		return model.Errorf(where, "this alias names no anchor above it").WithHint("put a value that starts with * in quotes")
	case strings.HasPrefix(message, "found character '"):
		message = "found a character that is not allowed in a tag"
	}
	// What was left open is where the mistake is; the library stops later.
	if context := failure.ContextMark; context.Line > 0 && context.Line < where.Line && leftOpen(failure) {
		where.Line, where.Column = context.Line, context.Column
	}
	invalid := model.Errorf(where, "invalid YAML: %s", message)
	for _, line := range []int{failure.Mark.Line, failure.Mark.Line - 1} { // a key without its space runs on into the next line
		if bytes.ContainsRune(textpos.Line(text, line), '\u00a0') {
			return invalid.WithHint("line %d has a no-break space, which looks like a space: type a plain one", line)
		}
	}
	return invalid.WithHint("%s", syntaxHint(failure, textpos.Line(text, failure.Mark.Line)))
}

func leftOpen(failure *yaml.LoadError) bool {
	return strings.Contains(failure.ContextMsg, "quoted scalar") && strings.Contains(failure.Message, "found unexpected") ||
		strings.Contains(failure.ContextMsg, "simple key")
}

func syntaxHint(failure *yaml.LoadError, line []byte) string {
	indentation := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	inFlow := strings.Contains(failure.ContextMsg, "flow")
	variable, placeholder := unquotedBraces()
	switch {
	case bytes.ContainsRune(indentation, '\t') && !inFlow:
		return "indent with spaces: YAML does not allow tabs there"
	case inFlow && variable.Match(line):
		return `inside [...] or {...}, put a value with ${NAME} in quotes: "${NAME}"`
	case placeholder.Match(line):
		return `put a value that starts with {name} in quotes: "{name}"`
	case strings.Contains(failure.Message, "escape") || strings.Contains(failure.Message, "hex"):
		return `in double quotes a backslash starts an escape: write \\, or use single quotes`
	case strings.Contains(failure.ContextMsg, "quoted scalar"):
		return "close the quotes that open here"
	case inFlow:
		return "look for a missing comma or closing bracket here or above, and quote values that hold , [ ] { } or ?"
	case strings.Contains(failure.Message, "cannot start any token"):
		return "put a value that starts with @, % or ` in quotes"
	}
	return `check the indentation, write "key: value" with a space, and quote a value that holds ": "`
}

// forbidden reports whether YAML allows r only as an escape.
func forbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
}
