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

// redactor shows what the manifest gives as it is, and masks the rest.
func (r *Run) redactor(d *draft, mask plan.Mask) func([]byte) (string, error) {
	var syntax *model.Syntax
	// public has the path and text of each wanted scalar; opaque the entries that may hold stored values anywhere.
	public, opaque := map[string]bool{}, map[string]bool{}
	for _, t := range r.seen.targets {
		for _, p := range t.places {
			if p.file != d.file {
				continue
			}
			syntax = &p.layout.Syntax
			for _, w := range r.desired.Wants(&t.Target) {
				collectScalars(public, p.Place.Container+"\x00"+w.Instance.Name, w.Entry)
				opaque[w.Instance.Name] = opaque[w.Instance.Name] || w.Instance.Delivery == model.Inline
			}
			for _, record := range t.Records {
				opaque[record.Name] = opaque[record.Name] || record.Inline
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
		out, err := edit.Redact(src, *syntax, func(path []string, previous, text string) string {
			switch {
			case len(path) > 0 && public[strings.Join(path, "\x00")+"\x00"+text]:
				return model.MaskCredentials(path[len(path)-1], previous, text)
			case len(path) > 2 && opaque[path[1]]:
				return model.Masked
			}
			return mask.Old(path, previous, text)
		})
		return string(out), err
	}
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
