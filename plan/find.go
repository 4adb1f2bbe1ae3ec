package plan

import (
	"slices"
	"sync"

	"github.com/skmcp/skmcp/model"
)

// finding is what a target has under the name of one want.
type finding struct {
	// member and record are nil where there is none.
	member    *model.Member
	container *Container
	record    *model.Record
	// settled says that the entry is unambiguous and as wanted.
	settled bool
}

// findEntries returns a finding for each want of each target. This is most of
// the work of an empty plan, and it only reads, so the targets go side by side.
func (c *comparison) findEntries() [][]finding {
	found := make([][]finding, len(c.targets))
	var finding sync.WaitGroup
	for i, t := range c.targets {
		if c.options.selectsAgent(t) {
			finding.Go(func() { found[i] = c.findIn(t) })
		}
	}
	finding.Wait()
	return found
}

// makeRoom sizes the plan and the work for the entries that are missing, so that neither grows step by step.
func (c *comparison) makeRoom(found [][]finding) {
	total := 0
	for n, t := range c.targets {
		missing := 0
		for i := range found[n] {
			if found[n][i].member == nil {
				missing++
			}
		}
		if total += missing; missing > 0 {
			c.work.Entries[t.Write] = make(map[string]model.Value, missing)
		}
	}
	c.plan.Changes = slices.Grow(c.plan.Changes, total)
}

func (c *comparison) findIn(t *Target) []finding {
	wants := c.wants[t]
	found := make([]finding, len(wants))
	for i := range wants {
		w, f := &wants[i], &found[i]
		f.member, f.container = t.Find(w.Instance.Name)
		f.record = t.record(w.Instance.Name)
		if f.member == nil || !w.installed() || w.inline || len(f.container.repeated) > 0 {
			continue
		}
		if _, repeated := f.member.Value.Repeated(); !repeated {
			f.settled = c.compareEntry(&observation{target: t, want: w, finding: *f, wanted: w.meaning})
		}
	}
	return found
}
