package reconcile

import (
	"path/filepath"
	"slices"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
)

// target is a planner's target with the files behind it.
type target struct {
	plan.Target
	agent  *agent.Agent
	layout agent.Layout
	// wanted says that the manifest names the agent; otherwise only its ledger does.
	wanted                 bool
	ledgerFile, paramsFile *store.File
	ledger                 model.Ledger
	places                 []*place
	rules                  []*rulesFile
	// paths has the path by which this agent knows each of its files.
	paths map[*store.File]string
}

// place is a container with its file.
type place struct {
	plan.Container
	agent.Place
	file *store.File
	// layout is that of the first agent that reads it.
	layout *agent.Layout
	config *edit.Config
}

// rulesFile is a guidance file.
type rulesFile struct {
	plan.RulesFile
	file     *store.File
	guidance *edit.Guidance
	preamble string
}

// ledgerKey returns the name under which the ledger lists one of the agent's files.
func (t *target) ledgerKey(path string) string {
	key, err := filepath.Rel(t.layout.LedgerDir, path)
	if err != nil {
		key = path
	}
	return filepath.ToSlash(key)
}

// uses reports whether the ledger says that the file at path holds something of ours.
func (t *target) uses(path string) bool {
	_, listed := t.ledger.Files[t.ledgerKey(path)]
	return listed
}

func (t *target) hasForeignRecords() bool {
	return slices.ContainsFunc(t.ledger.Records, func(r model.Record) bool { return !r.Ours() })
}

// layoutsOf returns each agent's layout. Teams often link their agents' skills
// folders together; all but one agent then keep their ledger in a subfolder,
// since a ledger does not say whose it is.
func layoutsOf(scope model.Scope, v *view) []agent.Layout {
	var layouts []agent.Layout
	owners := map[string]int{}
	for i, a := range agent.All() {
		layout := a.Layout(scope, v)
		layouts = append(layouts, layout)
		resolved, err := v.Resolve(layout.LedgerDir)
		if _, taken := owners[resolved]; err == nil && (!taken || resolved == layout.LedgerDir) {
			owners[resolved] = i
		}
	}
	for i, layout := range layouts {
		if resolved, err := v.Resolve(layout.LedgerDir); err == nil && owners[resolved] != i {
			layouts[i].LedgerDir = filepath.Join(layout.LedgerDir, ".skmcp", agent.All()[i].Name())
		}
	}
	return layouts
}
