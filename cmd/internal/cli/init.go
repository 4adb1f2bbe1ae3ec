package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/skmcp/skmcp/reconcile"
)

func newInit(a *app) *cobra.Command {
	var request reconcile.ImportRequest
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first manifest from the servers that it finds",
		Long: `Reads every agent's config in this folder, and SkillKeeper's ledgers, and writes
one manifest that gives each agent what it has today. Credentials go to
.skmcp.params.yml, never into the manifest. It edits no agent's config.`,
		Example: `  skmcp init
  skmcp init --agent claude,codex
  skmcp init --global`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := a.addImportFlags(cmd, &request)
	cmd.RunE = interruptible(func(ctx context.Context, _ []string) error {
		project, err := reconcile.OpenHere(a.options())
		if err != nil {
			return err
		}
		imported, err := project.Init(ctx, request)
		if err != nil {
			return err
		}
		return a.showImported(project, imported, f, true)
	})
	return cmd
}
