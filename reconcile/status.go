package reconcile

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
)

// State is where one instance stands with one agent.
type State string

// The states.
const (
	Current   State = "current"
	Pending   State = "pending" // an apply would change it
	Drifted   State = "drifted"
	Conflict  State = "conflict"
	Skipped   State = "skipped"
	RunOnly   State = "run-only"
	Unmanaged State = "unmanaged"
)

// Status is one instance, or one unmanaged entry, for one agent.
type Status struct {
	Instance string `json:"instance"`
	Agent    string `json:"agent"`
	State    State  `json:"state"`
	// Action and Reason are those of the plan's change, if there is one.
	Action   plan.Action `json:"action,omitempty"`
	Reason   plan.Reason `json:"reason,omitempty"`
	File     string      `json:"file,omitempty"`
	Preset   string      `json:"preset,omitempty"`
	Launcher bool        `json:"launcher,omitempty"`
}

// Statuses returns the state of everything that the run selects, sorted by instance.
func (r *Run) Statuses() []Status {
	statuses := []Status{}
	changed := map[[2]string]bool{}
	for _, c := range r.Plan.Changes {
		state := Pending
		if c.Action == plan.Conflict {
			state = Conflict
		} else if c.Reason == plan.Drift || c.Reason == plan.Missing {
			state = Drifted
		}
		changed[[2]string{c.Instance, c.Agent}] = true
		statuses = append(statuses, Status{c.Instance, c.Agent, state, c.Action, c.Reason, c.File, c.Preset, c.Launcher})
	}
	r.eachWant(func(t *target, w *plan.Want) {
		_, container := t.Find(w.Instance.Name)
		status := Status{Instance: w.Instance.Key, Agent: t.agent.Name(), State: Current, File: container.File, Preset: w.Instance.Preset, Launcher: w.Launcher}
		if w.Instance.RunOnly {
			status.State, status.File = RunOnly, ""
		} else if w.Skip != "" {
			status.State, status.File = Skipped, ""
		}
		if !changed[[2]string{status.Instance, status.Agent}] {
			statuses = append(statuses, status)
		}
	})
	for _, stray := range r.Plan.Strays {
		if stray.Key == "" {
			statuses = append(statuses, Status{Instance: stray.Name, Agent: stray.Agent, State: Unmanaged, File: stray.File})
		}
	}
	byAgent := agentOrder()
	slices.SortStableFunc(statuses, func(a, b Status) int {
		return cmp.Or(strings.Compare(a.Instance, b.Instance), byAgent(a.Agent, b.Agent))
	})
	return statuses
}

// Agents returns the name of every agent, in the order in which plans list them.
func Agents() []string { return agent.Names() }

// agentOrder compares the names of agents by their place in [Agents].
func agentOrder() func(a, b string) int {
	agents := Agents()
	return func(a, b string) int { return slices.Index(agents, a) - slices.Index(agents, b) }
}

// CheckAgents returns an error for the first name that is no agent's.
func CheckAgents(names []string) error {
	for _, name := range names {
		if _, err := agent.Find(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) eachWant(visit func(*target, *plan.Want)) {
	for _, t := range r.seen.targets {
		if _, selected := r.work.Records[&t.Target]; !selected {
			continue
		}
		wants := r.desired.Wants(&t.Target)
		for i := range wants {
			if w := &wants[i]; r.options.Selects(w.Instance.Key, w.Instance.Name) {
				visit(t, w)
			}
		}
	}
}

func pathProblem() string {
	if _, err := exec.LookPath(model.Program); err != nil {
		return "skmcp is not on PATH, where agents look for it to start a launcher entry"
	}
	return ""
}

// PathWarning warns if the plan has launcher entries that agents could not start.
func (r *Run) PathWarning() model.Diagnostics {
	if r.request.CI || !slices.ContainsFunc(r.Plan.Changes, func(c plan.Change) bool { return c.Launcher }) || pathProblem() == "" {
		return nil
	}
	return model.Diagnostics{model.Warnf(model.Position{}, "%s", pathProblem()).WithHint("install it in a folder on PATH")}
}

// Hints say why entries that are as they should be may still not work on this
// machine. They are never drift. A hint without an instance is about a whole agent.
func (r *Run) Hints(onlyChanged bool) []plan.Note {
	changed := map[[2]string]bool{}
	for _, c := range r.Plan.Changes {
		changed[[2]string{c.Instance, c.Agent}] = true
	}
	// The agents' own settings lie outside the project, often behind a dotfiles manager's links.
	scope := r.project.Scope
	files := newView(store.NewSnapshot(scope, true))
	hints := []plan.Note{}
	add := func(instance string, t *target, message string) {
		if message != "" {
			hints = append(hints, plan.Note{Kind: plan.DetailNote, Instance: instance, Agent: t.agent.Name(), Message: message})
		}
	}
	advisors := map[*target]*agent.Advisor{}
	launched := map[*target]bool{}
	r.eachWant(func(t *target, w *plan.Want) {
		if w.Skip != "" || w.Instance.RunOnly || onlyChanged && !changed[[2]string{w.Instance.Key, t.agent.Name()}] {
			return
		}
		if advisors[t] == nil {
			advisors[t] = t.agent.Advisor(scope, files)
			add("", t, advisors[t].Gate())
		}
		if w.Launcher && !launched[t] && !onlyChanged {
			launched[t] = true
			add("", t, pathProblem())
		}
		entry := w.Entry
		if member, _ := t.Find(w.Instance.Name); member != nil {
			entry = t.agent.Owned().Strip(member.Value).Overlay(entry)
		}
		for _, hint := range advisors[t].Hints(w.Instance, entry, w.Launcher) {
			add(w.Instance.Key, t, hint)
		}
	})
	slices.SortStableFunc(hints, func(a, b plan.Note) int { return strings.Compare(a.Instance, b.Instance) })
	return hints
}
