package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// reporter is what *testing.T and *rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// valueOf reads JSON; the empty text is Absent.
func valueOf(text string) (v model.Value) {
	if text != "" {
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			panic(err)
		}
	}
	return v
}

// changesOf takes names and JSON values in turn.
func changesOf(pairs ...string) (changes []Change) {
	for pair := range slices.Chunk(pairs, 2) {
		changes = append(changes, Change{pair[0], valueOf(pair[1])})
	}
	return changes
}

var schemaSeed = []model.Member{model.Pair("$schema", model.StringValue("s"))}

// nativeFile is a file together with what a ledger would keep about it.
type nativeFile struct {
	src       []byte
	syntax    model.Syntax
	container string
	added     model.Added
	seed      []model.Member
}

func (f *nativeFile) parse(t reporter) *Config {
	t.Helper()
	c, err := ParseConfig("f", f.src, f.syntax, f.container)
	if err != nil {
		t.Fatalf("%v\nin %q", err, f.src)
	}
	return c
}

func (f *nativeFile) comments(t reporter) (found []string) {
	t.Helper()
	out, err := Redact(f.src, f.syntax, func(path []string, _, text string) string {
		if path == nil {
			found = append(found, strings.TrimRight(text, " \t"))
		}
		return text
	})
	if err != nil || !bytes.Equal(out, f.src) {
		t.Fatalf("masking nothing in %q gave %q, %v", f.src, out, err)
	}
	slices.Sort(found)
	return found
}

// apply splices, and checks what holds for every splice.
func (f *nativeFile) apply(t reporter, changes ...Change) {
	t.Helper()
	before, comments := bytes.Clone(f.src), f.comments(t)
	out, added, err := f.parse(t).Splice(changes, f.added, f.seed)
	if err != nil {
		t.Fatalf("%v\nin %q\nwith %v", err, f.src, changes)
	}
	if !bytes.Equal(before, f.src) {
		t.Fatalf("the input %q was overwritten", before)
	}
	if added.File != f.added.File || added.Dirs != f.added.Dirs {
		t.Fatalf("added went from %+v to %+v", f.added, added)
	}
	f.src, f.added = out, added
	if got := f.comments(t); !slices.Equal(got, comments) {
		t.Fatalf("comments changed from %q\nto %q", before, out)
	}
	c := f.parse(t)
	for _, change := range changes {
		if got := (model.Value{Members: c.Entries}).Get(change.Name); !got.Equal(change.Value) {
			t.Fatalf("%q reads as %s in %q", change.Name, got.AppendJSON(nil), out)
		}
	}
	if again, same, err := c.Splice(changes, added, f.seed); err != nil || !bytes.Equal(again, out) || same != added {
		t.Fatalf("a second splice turned %q into %q, %v", out, again, err)
	}
}

const sampleServer = `{"command":"D:\\it's \"x\"\u007f\n","args":["-y","é // # b"],"env":{"A.b":"1"},"n":1.5,"on":true,"none":{},"list":[{"a":[]}]}`

// checkRestores adds, updates and removes entries, in an order and grouping taken from choice.
func checkRestores(t reporter, f nativeFile, choice uint64) {
	t.Helper()
	original, was := f.src, f.added
	names := slices.DeleteFunc([]string{"", "a0", "docs0", "m.n", "~z"}, func(name string) bool {
		return model.Value{Members: f.parse(t).Entries}.Has(name)
	})
	for _, value := range []string{sampleServer, `{"args":["-y"],"headers":{"h":"1"},"n":{"k":1}}`, ""} {
		var batch []Change
		for left := slices.Clone(names); len(left) > 0; choice /= 16 {
			i := int(choice%8) % len(left)
			batch, left = append(batch, Change{left[i], valueOf(value)}), slices.Delete(left, i, i+1)
			if choice&8 == 0 || len(left) == 0 {
				f.apply(t, batch...)
				batch = nil
			}
		}
	}
	if !bytes.Equal(f.src, original) || f.added != was {
		t.Fatalf("%q came back as\n%q with %+v", original, f.src, f.added)
	}
}

func diagnosticOf(t reporter, err error) model.Diagnostic {
	t.Helper()
	d, ok := errors.AsType[model.Diagnostic](err)
	if !ok || d.Hint == "" {
		t.Fatalf("got %v, want a diagnostic with a hint", err)
	}
	return d
}
