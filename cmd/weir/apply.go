package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/apply"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
)

type applyFlags struct {
	apply.Options
	client      *clientFlags
	dryRun, yes bool
}

func applyCommand() *cobra.Command {
	f := &applyFlags{}
	cmd := &cobra.Command{
		Use:   "apply FILE.sql...",
		Short: "Make a server match files of definitions",
		Long: "Make a server match files of CREATE statements, which may be in any order. It prints the plan first,\n" +
			"changes only what differs, and asks before it does anything that loses data.",
		Args:              someFiles,
		ValidArgsFunction: cobra.FixedCompletions([]string{"sql"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              untilSignal(f.run),
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan, and change nothing")
	flags.BoolVar(&f.Prune, "prune", false, "drop what the files neither define nor need")
	flags.BoolVarP(&f.yes, "yes", "y", false, "take steps that lose data without asking")
	flags.BoolVar(&f.AllowHistoryLoss, "allow-history-loss", false, "replace a view even if Kafka no longer has all its records")
	flags.BoolVar(&f.Unrehearsed, "no-rehearsal", false, "do not try the plan in a local database first")
	f.client = addClientFlags(cmd)
	return cmd
}

func (f *applyFlags) run(ctx context.Context, cmd *cobra.Command) error {
	files, err := apply.Read(cmd.Flags().Args())
	if err != nil {
		return err
	}
	target, err := f.client.target(cmd)
	if err != nil {
		return err
	}
	status, out := newStatusLine(cmd.ErrOrStderr()), cmd.OutOrStdout()
	conn, err := shell.Dial(ctx, target, func(_ *pgconn.PgConn, n *pgconn.Notice) { status.show(n.Severity+":  "+n.Message, true) })
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	plan, err := files.Plan(ctx, conn, f.Options)
	if err != nil {
		return err
	}
	switch plan.Print(out); {
	case plan.Len() == 0:
		_, err = fmt.Fprintln(out, "Nothing to change.")
		return err
	case f.dryRun:
		_, err = fmt.Fprintln(out, "This was a dry run: nothing has been changed.")
		return err
	case plan.LosesData() && !f.yes:
		if err := confirm(cmd, target.Addr); err != nil {
			return err
		}
	}
	err = plan.Run(ctx, conn, func(text string) { status.show(text, false) })
	if status.clear(); err == nil {
		_, err = fmt.Fprintf(out, "Applied to %s.\n", target.Addr)
	}
	return err
}

func confirm(cmd *cobra.Command, addr string) error {
	if terminal(cmd.InOrStdin()) == nil || terminal(cmd.OutOrStdout()) == nil {
		return errors.New("the plan loses data, so nothing was applied: add --yes to go ahead")
	}
	answer, err := ask(fmt.Sprintf("This loses data on %s. Type yes to go ahead: ", addr), false)
	if err == nil && !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		err = errors.New("nothing was applied")
	}
	return err
}
