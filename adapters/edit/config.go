// Package edit changes files that people wrote, and keeps every byte that it
// was not asked to change. It parses to find byte ranges, splices the original
// bytes, and parses again to verify. It does no I/O.
package edit

import (
	"bytes"
	"slices"

	"github.com/skmcp/skmcp/model"
)

// Config is a parsed native file. It refers to the bytes that it was parsed
// from, which must not change.
type Config struct {
	// Entries are the container's members in file order, repeated keys included.
	Entries      []model.Member
	HasContainer bool
	// CommentLine and TrailingCommaLine are those of the first comment and
	// trailing comma in a JSON file, or 0. A hook region counts as a comment.
	CommentLine, TrailingCommaLine int

	file      string
	src       []byte
	syntax    model.Syntax
	container string
	outline   jsonOutline
	document  *tomlDocument
}

// ParseConfig reads the entries under one top-level key, or those of the root
// itself if container is empty. A file that holds no value has no entries.
// An error is a [model.Diagnostic].
func ParseConfig(file string, src []byte, syntax model.Syntax, container string) (*Config, error) {
	if err := checkEncoding(file, src); err != nil {
		return nil, err
	}
	c := &Config{file: file, src: src, syntax: syntax, container: container}
	parse := c.parseJSON
	if syntax == model.TOML {
		parse = c.parseTOML
	}
	if err := parse(); err != nil {
		if line := firstConflictLine(src); line > 0 {
			return nil, conflictError(file, line)
		}
		return nil, withUnseenCause(err, src, syntax)
	}
	return c, nil
}

// Change gives an entry its whole new value. An Absent one removes it.
type Change struct {
	Name  string
	Value model.Value
}

// changeSet holds the new value of each key of an object that differs.
type changeSet map[string]model.Value

// Splice returns the file with all changes made, having checked that it means
// what was asked and that every other entry means what it did. Of several
// changes to one name the last counts.
//
// added is what the previous call returned for this file. seed holds further
// root members for a JSON file that has no value yet; given again, they go
// when nothing else is left.
func (c *Config) Splice(changes []Change, added model.Added, seed []model.Member) (out []byte, now model.Added, err error) {
	pending, err := c.pending(changes)
	if err != nil {
		return nil, added, err
	}
	if len(pending) == 0 {
		return c.src, added, nil
	}
	now = withBlankGap(added)
	if c.syntax == model.TOML {
		out = c.spliceTOML(pending, &now)
	} else if out, err = c.spliceJSON(pending, &now, seed); err != nil {
		return nil, added, err
	}
	if err := checkSize(c.file, out); err != nil {
		return nil, added, err
	}
	if !c.verify(out, pending) {
		return nil, added, unsafeEditError(c.file)
	}
	return out, now, nil
}

// pending returns the changes that make a difference, and refuses those that
// are ambiguous or cannot be written.
func (c *Config) pending(changes []Change) (changeSet, error) {
	at := model.Position{File: c.file}
	if c.container == "" {
		return nil, model.Errorf(at, "entries can only be written under a key")
	}
	pending := make(changeSet, len(changes))
	for _, change := range changes {
		pending[change.Name] = change.Value
	}
	present := make(map[string]*model.Value, min(len(pending), len(c.Entries)))
	for i := range c.Entries {
		entry := &c.Entries[i]
		want, changed := pending[entry.Key]
		if !changed {
			continue
		}
		if present[entry.Key] != nil {
			return nil, repeatedKeyError(entry.In(c.file), entry.Key)
		}
		if inner, repeated := entry.Value.Repeated(); repeated && want.Kind != model.Absent {
			return nil, repeatedKeyError(inner.In(c.file), inner.Key)
		}
		present[entry.Key] = &entry.Value
	}
	for _, name := range model.SortedKeys(pending) {
		old, want := present[name], pending[name]
		if old == nil && want.Kind == model.Absent || old != nil && old.Equal(want) {
			delete(pending, name)
		} else if obstacle := entryObstacle(name, want, c.syntax); obstacle != "" {
			return nil, model.Errorf(at, "entry %q cannot be written: %s", name, obstacle).
				WithHint("change or remove that value where the server is defined")
		}
	}
	return pending, nil
}

func (c *Config) verify(out []byte, changes changeSet) bool {
	after, err := ParseConfig(c.file, out, c.syntax, c.container)
	if err != nil {
		return false
	}
	changed := func(m model.Member) bool { _, ok := changes[m.Key]; return ok }
	missing := 0
	for _, want := range changes {
		if want.Kind != model.Absent {
			missing++
		}
	}
	others := c.Entries
	for _, entry := range after.Entries {
		if changed(entry) {
			if !entry.Value.Equal(changes[entry.Key]) {
				return false
			}
			missing--
			continue
		}
		i := slices.IndexFunc(others, func(m model.Member) bool { return !changed(m) })
		if i < 0 || others[i].Key != entry.Key || !others[i].Value.Equal(entry.Value) {
			return false
		}
		others = others[i+1:]
	}
	if missing != 0 || slices.ContainsFunc(others, func(m model.Member) bool { return !changed(m) }) {
		return false
	}
	// A TOML header changes the meaning of the lines below it, wherever they belong.
	return c.syntax != model.TOML || c.document.root.without(c.container).Equal(after.document.root.without(c.container))
}

// withBlankGap drops a Gap that is not white space: the ledger may have been edited.
func withBlankGap(added model.Added) model.Added {
	if !isBlank([]byte(added.Gap)) {
		added.Gap = ""
	}
	return added
}

// callersPart returns added less all that this package records.
func callersPart(added model.Added) model.Added {
	return model.Added{File: added.File, Dirs: added.Dirs}
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }
