package reconcile

import (
	"strings"

	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
)

// FileChange is a native or guidance file before and after, with whatever may be a secret masked in both.
type FileChange struct {
	File          string
	Before, After string
}

// FileChanges returns the files that applying would change, for showing.
func (r *Run) FileChanges() ([]FileChange, error) {
	s, err := r.draftFiles()
	if err != nil {
		return nil, err
	}
	var mask plan.Mask
	for _, t := range r.seen.targets {
		for _, stored := range []model.Stored{t.Stored, r.work.Stored[&t.Target]} {
			for _, values := range stored {
				for _, value := range values {
					mask.Secrets = append(mask.Secrets, value)
				}
			}
		}
	}
	var changes []FileChange
	for _, d := range s.changedDrafts() {
		if !d.changed {
			continue
		}
		before, _ := d.file.Read(model.MaxNativeBytes) // read when it was parsed
		redact := r.redactor(d, mask)
		change := FileChange{File: d.file.Name}
		if change.Before, err = redact(before); err != nil {
			return nil, err
		}
		if change.After, err = redact(d.after); err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// exposure says what may be shown of one native file.
type exposure struct {
	mask plan.Mask
	// public has the path and text of each wanted scalar, and hashes the launch hashes among them.
	public, hashes map[string]bool
	// ours has the entries that are or become ours, and opaque those that may hold stored values anywhere.
	ours, opaque map[string]bool
}

// redactor shows what the manifest gives as it is, and masks the rest.
func (r *Run) redactor(d *draft, mask plan.Mask) func([]byte) (string, error) {
	var syntax *model.Syntax
	e := exposure{mask, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, t := range r.seen.targets {
		for _, p := range t.places {
			if p.file == d.file {
				syntax = &p.layout.Syntax
				e.learn(p, r.desired.Wants(&t.Target), t.Records)
			}
		}
	}
	return func(src []byte) (string, error) {
		if syntax == nil {
			var out strings.Builder
			for line := range strings.Lines(string(src)) {
				out.WriteString(mask.Old(nil, "", line))
			}
			return out.String(), nil
		}
		out, err := edit.Redact(src, *syntax, e.show)
		return string(out), err
	}
}

func (e *exposure) learn(p *place, wants []plan.Want, records []model.Record) {
	prefix := p.Place.Container + "\x00"
	if p.Nested != "" {
		prefix += p.Nested + "\x00"
	}
	for _, w := range wants {
		entry := prefix + w.Instance.Name
		collectScalars(e.public, entry, w.Entry)
		e.ours[entry], e.opaque[entry] = true, e.opaque[entry] || w.Instance.Delivery == model.Inline
		if w.Launcher {
			e.hashes[w.Instance.LaunchHash()] = true
		}
	}
	for _, record := range records {
		entry := prefix + record.Name
		e.ours[entry], e.opaque[entry] = true, e.opaque[entry] || record.Inline
	}
}

func (e *exposure) show(path []string, previous, text string) string {
	within := func(entries map[string]bool) bool {
		return len(path) > 2 && entries[strings.Join(path[:2], "\x00")] || len(path) > 3 && entries[strings.Join(path[:3], "\x00")]
	}
	switch {
	case e.hashes[text]:
		return text
	case len(path) > 0 && e.public[strings.Join(path, "\x00")+"\x00"+text]:
		return model.MaskCredentials(path[len(path)-1], previous, text)
	case within(e.opaque):
		return model.Masked
	case within(e.ours) || len(path) == 0:
		return e.mask.Old(path, previous, text)
	}
	return e.mask.Foreign(path, previous, text)
}

func collectScalars(into map[string]bool, path string, v model.Value) {
	into[path+"\x00"+v.Text] = true
	for _, item := range v.Items {
		collectScalars(into, path, item)
	}
	for _, m := range v.Members {
		collectScalars(into, path+"\x00"+m.Key, m.Value)
	}
}
