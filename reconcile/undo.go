package reconcile

import (
	"context"
	"errors"

	"github.com/skmcp/skmcp/adapters/txn"
	"github.com/skmcp/skmcp/model"
)

// Undoable is what [Project.Undo] would revert.
type Undoable struct {
	// Command is the one that made the changes.
	Command string
	Files   []string
}

// Last returns the changes that Undo would revert.
func (p *Project) Last(ctx context.Context) (undoable Undoable, err error) {
	err = p.locked(ctx, func() error {
		last, found, err := p.writer.Last()
		if err == nil && !found {
			err = model.Errorf(model.Position{}, "there is nothing to undo")
		}
		undoable.Command = last.Label
		for _, path := range last.Paths {
			undoable.Files = append(undoable.Files, p.Scope.Show(path))
		}
		return err
	})
	return undoable, err
}

// Undo reverts the last apply. It changes nothing if that would lose a later edit.
func (p *Project) Undo(ctx context.Context) error {
	return p.locked(ctx, func() error {
		err := p.writer.Undo(ctx)
		if changed := (*txn.ChangedError)(nil); errors.As(err, &changed) {
			return model.Errorf(model.Position{File: p.Scope.Show(changed.Path)}, "it was edited since, and undo would lose that edit, so nothing was changed").
				WithHint("change the manifest back and run skmcp apply instead")
		}
		return err
	})
}
