package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan/report"
	"github.com/skmcp/skmcp/reconcile"
)

type planOptions struct {
	request                   reconcile.Request
	format                    *format
	detailed, diff, recursive bool
	out                       string
}

func newPlan(a *app) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change",
		Long: `Compares the manifest with each agent's ledger and files, and shows what apply
would change. It writes nothing, runs nothing that the manifest names, and
needs neither network nor secrets.`,
		Example: `  skmcp plan --diff
  skmcp plan --ci --format github
  skmcp plan --base origin/main --format markdown`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return runPlan(cmd.Context(), a, &o) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.detailed, "detailed-exitcode", false, "exit with 2 if changes are pending")
	flags.BoolVar(&o.request.CI, "ci", false, "judge only what git could commit; 2 if pending")
	flags.BoolVar(&o.diff, "diff", false, "show unified diffs of the files, masked")
	flags.StringVar(&o.request.Base, "base", "", "compare with the files at the commit `REF`")
	flags.StringVar(&o.out, "out", "", "save the plan to `FILE`, for apply")
	o.format = addFormat(cmd, markdownFormat, githubFormat)
	addRecursive(cmd, &o.recursive)
	a.addSelection(cmd, &o.request)
	a.addSteering(cmd, &o.request)
	return cmd
}

func runPlan(ctx context.Context, a *app, o *planOptions) error {
	if o.out != "" && (o.recursive || o.request.Base != "") {
		return usagef("--out saves one project's plan for apply, so it goes with neither --recursive nor --base")
	}
	b, err := a.openBatch(o.recursive)
	if err != nil {
		return err
	}
	if b.plan(ctx, o.request); o.diff {
		b.each(b.addDiffs)
	}
	if err := a.showPlans(b, o.format); err != nil {
		return err
	}
	switch {
	case b.failed():
		return b.errors()
	case slices.ContainsFunc(b.members, func(m *member) bool { return m.run.Plan.Blocked() }):
		return exitFailed
	case o.out != "":
		if err := b.members[0].run.Save(a.options().Path(o.out)); err != nil {
			return err
		}
		fmt.Fprintln(a.err, model.Printable("Saved. skmcp apply "+o.out+" applies exactly this plan."))
	}
	if (o.detailed || o.request.CI) && slices.ContainsFunc(b.members, func(m *member) bool { return m.run.Plan.Pending() }) {
		return exitPending
	}
	return nil
}

func (b *batch) addDiffs(_ int, m *member) error {
	changes, err := m.run.FileChanges()
	for _, change := range changes {
		m.diffs = append(m.diffs, report.Unified(b.named(m, change.File), change.Before, change.After))
	}
	return err
}
