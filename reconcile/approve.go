package reconcile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/adapters/txn"
	"github.com/skmcp/skmcp/model"
)

func (p *Project) approvalsPath() string {
	return filepath.Join(p.Scope.StateDir(), store.ApprovalsFile)
}

// approvals returns the launch hashes that were approved on this machine, for this project.
func (p *Project) approvals() (map[string]bool, error) {
	// Without a home the path would be relative, and a repository could bring its own approvals.
	if !filepath.IsAbs(p.approvalsPath()) {
		return map[string]bool{}, nil
	}
	data, err := os.ReadFile(p.approvalsPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return store.ParseApprovals(p.approvalsPath(), data)
}

// Unapproved returns those of the instances that were not approved as they are now.
func (p *Project) Unapproved(instances []*model.Instance) ([]*model.Instance, error) {
	approved, err := p.approvals()
	return slices.DeleteFunc(slices.Clone(instances), func(instance *model.Instance) bool { return approved[instance.LaunchHash()] }), err
}

// Approve records that the instances may be started as they are now. The
// caller has shown them. Approvals accumulate, so that switching branches breaks nothing.
func (p *Project) Approve(ctx context.Context, instances []*model.Instance) error {
	return p.locked(ctx, func() error {
		approved, err := p.approvals()
		if err != nil {
			return err
		}
		before := len(approved)
		for _, instance := range instances {
			approved[instance.LaunchHash()] = true
		}
		if len(approved) == before {
			return nil
		}
		data, err := store.FormatApprovals(p.Scope.Root, approved)
		if err != nil {
			return err
		}
		return txn.WriteFile(p.approvalsPath(), data, privateMode)
	})
}

// approvable splits the selected instances by whether the plan shows all that they start.
func (r *Run) approvable() (whole, others []*model.Instance) {
	if r.seen.shared || r.request.Destroy {
		return nil, nil
	}
	shown := map[string]bool{}
	for i := range r.Plan.Changes {
		if change := &r.Plan.Changes[i]; change.Whole {
			shown[change.Instance] = true
		}
	}
	for i := range r.instances {
		switch instance := &r.instances[i]; {
		case shown[instance.Key]:
			whole = append(whole, instance)
		case r.options.Selects(instance.Key, instance.Name):
			others = append(others, instance)
		}
	}
	return whole, others
}

// Unapproved returns the instances that applying does not approve, because the
// plan does not show them whole. Show them, and pass them to [Project.Approve].
func (r *Run) Unapproved() ([]*model.Instance, error) {
	if _, others := r.approvable(); len(others) > 0 {
		return r.project.Unapproved(others)
	}
	return nil, nil
}
