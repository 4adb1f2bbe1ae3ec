package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

func newRemove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME...",
		Short: "Take an instance out of the manifest",
		Long: `Takes instances out of the manifest, keeping its comments. The next apply
removes their entries, rules and stored values.`,
		Example:           "  skmcp remove docs",
		Args:              arguments(1, -1),
		ValidArgsFunction: a.completeInstances,
		RunE: interruptible(func(ctx context.Context, keys []string) error {
			project, err := a.open()
			if err != nil {
				return err
			}
			if err := project.Remove(ctx, keys); err != nil {
				return err
			}
			a.say("Removed %s from %s.", strings.Join(keys, ", "), project.Scope.Show(project.Manifest))
			a.say("Next: %s", a.command("apply"))
			return nil
		}),
	}
	acceptAutoApprove(cmd)
	return cmd
}
