package reconcile

import (
	"errors"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
)

// mayHaveBlocks reports whether the ledger gives a reason to look into the guidance files.
func (t *target) mayHaveBlocks() bool {
	known := 1 // the ledger itself
	for _, p := range t.places {
		if p.Nested == "" && t.uses(t.paths[p.file]) {
			known++
		}
	}
	return len(t.ledger.Files) > known || t.hasForeignRecords()
}

// readGuidance finds the file for each target's new blocks, and the others in which its blocks may stay.
func (o *observation) readGuidance() error {
	var problems []error
	for _, t := range o.targets {
		guidance := t.agent.Guidance(o.scope, o.view)
		if t.RulesNote = guidance.Note; guidance.Write == "" {
			continue
		}
		write, err := o.rulesFile(t, guidance.Write)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if o.view.hidden(write.file) {
			o.skipRules(t, write.File)
			continue
		}
		t.RulesWrite = &write.RulesFile
		t.RulesKeep, err = o.existingRules(t, guidance.Keep)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// readStaleGuidance adds the files that a target's blocks have to leave. It needs the ledgers.
func (o *observation) readStaleGuidance() error {
	var problems []error
	for _, t := range o.targets {
		guidance := t.agent.Guidance(o.scope, o.view)
		for _, path := range slices.Concat(guidance.Keep, guidance.Stale) {
			if file, err := o.view.Locate(path); err == nil && t.RulesWrite != nil && t.uses(path) && o.view.hidden(file) {
				o.skipRules(t, file.Name)
			}
		}
		// Without a sign that the agent's blocks went there, a block of the same key is somebody else's.
		stale := slices.DeleteFunc(guidance.Stale, func(path string) bool { return !t.uses(path) && !t.hasForeignRecords() })
		var err error
		t.RulesStale, err = o.existingRules(t, stale)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func (o *observation) skipRules(t *target, file string) {
	t.RulesWrite, t.RulesKeep = nil, nil
	o.skipped = append(o.skipped, "the rules of "+t.agent.Name()+" ("+file+")")
}

func (o *observation) existingRules(t *target, paths []string) ([]*plan.RulesFile, error) {
	var files []*plan.RulesFile
	for _, path := range paths {
		if o.view.visible(path) == nil {
			continue
		}
		r, err := o.rulesFile(t, path)
		if err != nil {
			return nil, err
		}
		files = append(files, &r.RulesFile)
	}
	return files, nil
}

func (o *observation) rulesFile(t *target, path string) (*rulesFile, error) {
	file, err := o.view.Locate(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(o.rules, func(r *rulesFile) bool { return r.file == file })
	if i < 0 {
		r := &rulesFile{file: file, RulesFile: plan.RulesFile{File: file.Name, Blocks: map[string][]plan.Block{}}}
		if o.view.hidden(file) {
			return r, nil
		}
		if slices.ContainsFunc(o.places, func(p *place) bool { return p.file == file }) || strings.HasSuffix(file.Path, ".yml") {
			return nil, model.Errorf(model.Position{File: o.scope.Show(path)}, "it is a symlink to a config file, which cannot hold rules").WithHint("point it at a Markdown file")
		}
		if r.guidance, err = o.view.parseGuidance(file); err != nil {
			return nil, err
		}
		for _, block := range r.guidance.Blocks {
			r.Blocks[block.Key] = append(r.Blocks[block.Key], plan.Block{Body: block.Body, Line: block.Line})
		}
		i, o.rules = len(o.rules), append(o.rules, r)
	}
	if t.paths[file] == "" {
		t.paths[file], t.rules = path, append(t.rules, o.rules[i])
		// A file keeps the preamble that it was created with, even once new blocks go elsewhere.
		if fresh := t.agent.Guidance(o.scope, emptyDisk{}); fresh.Write == path && fresh.Preamble != "" {
			o.rules[i].preamble = fresh.Preamble
		}
	}
	return o.rules[i], nil
}

// emptyDisk is a view in which no file exists.
type emptyDisk struct{ existence }

func (emptyDisk) Exists(string) bool  { return false }
func (emptyDisk) OwnText(string) bool { return false }
