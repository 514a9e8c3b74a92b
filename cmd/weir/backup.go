package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
	"github.com/weirdb/weir/engine"
)

const locationForms = "a directory, file:///directory or s3://bucket/prefix?endpoint=https://host"

func backupCommand() *cobra.Command {
	var to string
	var client *clientFlags
	cmd := &cobra.Command{
		Use:   "backup --to URL",
		Short: "Back up a running server; list, verify or prune backups",
		RunE:  untilSignal(func(ctx context.Context, cmd *cobra.Command) error { return backUp(ctx, cmd, client, to) }),
	}
	cmd.Flags().StringVar(&to, "to", "", "`URL` that the server writes to: "+locationForms)
	client = addClientFlags(cmd)
	cmd.AddCommand(listCommand(), verifyCommand(), pruneCommand())
	return cmd
}

func backUp(ctx context.Context, cmd *cobra.Command, client *clientFlags, to string) (err error) {
	if to == "" {
		return errors.New("backup needs a place to write to: add --to with " + locationForms)
	}
	if !strings.Contains(to, ":") { // the server has a working directory of its own
		if to, err = filepath.Abs(to); err != nil {
			return err
		}
	}
	target, err := client.target(cmd)
	if err != nil {
		return err
	}
	status := newStatusLine(cmd.ErrOrStderr())
	conn, err := shell.Dial(ctx, target, func(_ *pgconn.PgConn, n *pgconn.Notice) { status.show(n.Message, n.Severity == "WARNING") })
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	results, err := conn.Exec(ctx, "BACKUP TO '"+strings.ReplaceAll(to, "'", "''")+"'").ReadAll()
	status.clear()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(strings.TrimSpace(failure.Message + "\n" + failure.Hint))
	} else if err != nil {
		return fmt.Errorf("the connection was lost; \"weir backup list\" shows whether the backup was finished: %w", err)
	}
	row := map[string]string{}
	for i, field := range results[0].FieldDescriptions {
		row[field.Name] = string(results[0].Rows[0][i])
	}
	var size, copied config.Size
	if err := errors.Join(size.Set(row["bytes"]), copied.Set(row["copied_bytes"])); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "backup %s is in %s: epoch %s, %v, of which %v copied\n", row["id"], row["destination"], row["epoch"], size, copied)
	return err
}

// locationCommand returns a command that works on a location, without a server.
func locationCommand(use, short string, run func(context.Context, *cobra.Command, *engine.Backups) error) *cobra.Command {
	var from string
	cmd := &cobra.Command{Use: use, Short: short, RunE: untilSignal(func(ctx context.Context, cmd *cobra.Command) error {
		if from == "" {
			return errors.New("say where the backups are: add --from with " + locationForms)
		}
		backups, err := engine.OpenBackups(ctx, from)
		if err != nil {
			return err
		}
		defer backups.Close()
		return run(ctx, cmd, backups)
	})}
	cmd.Flags().StringVar(&from, "from", "", "`URL` of the backups: "+locationForms)
	return cmd
}

func listCommand() *cobra.Command {
	return locationCommand("list --from URL", "List the backups, the oldest first", func(ctx context.Context, cmd *cobra.Command, backups *engine.Backups) error {
		list, err := backups.List(ctx)
		if err != nil {
			return err
		}
		out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(out, "ID\tLINEAGE\tAGE\tEPOCH\tSIZE\tCOPIED")
		var faults error
		for _, b := range list {
			if faults = errors.Join(faults, b.Err); b.Err == nil {
				fmt.Fprintf(out, "%s\t%s\t%v\t%d\t%v\t%v\n", b.ID, b.Lineage, time.Since(b.Taken).Round(time.Second), b.Epoch, config.Size(b.Bytes), config.Size(b.Copied))
			}
		}
		return errors.Join(out.Flush(), faults)
	})
}

func verifyCommand() *cobra.Command {
	var id string
	cmd := locationCommand("verify --from URL [--id ID]", "Read backups through and check every file", func(ctx context.Context, cmd *cobra.Command, backups *engine.Backups) error {
		status := newStatusLine(cmd.ErrOrStderr())
		list, err := backups.Verify(ctx, id, status.progress("verifying"))
		status.clear()
		for _, b := range list {
			if err = errors.Join(err, b.Err); b.Err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "backup %s is whole: %d files, %v\n", b.ID, b.Files, config.Size(b.Bytes))
			}
		}
		return err
	})
	cmd.Flags().StringVar(&id, "id", "", "`ID` of the backup; by default all are verified")
	return cmd
}

func pruneCommand() *cobra.Command {
	var keep config.Count
	var lineage string
	cmd := locationCommand("prune --from URL --keep N", "Delete old backups, and the files that only they need", func(ctx context.Context, cmd *cobra.Command, backups *engine.Backups) error {
		if keep == 0 && !cmd.Flags().Changed("keep") {
			return errors.New("say how many backups to keep: add --keep N")
		}
		pruned, err := backups.Prune(ctx, engine.PruneOptions{Keep: int(keep), Lineage: lineage, Logger: logger(cmd)})
		for _, id := range pruned.Backups {
			fmt.Fprintln(cmd.OutOrStdout(), "deleted backup", id)
		}
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "freed %v in %d files\n", config.Size(pruned.Bytes), pruned.Files)
		}
		return err
	})
	cmd.Flags().Var(&keep, "keep", "newest backups of each lineage to keep")
	cmd.Flags().StringVar(&lineage, "lineage", "", "prune only this `lineage`, of which --keep 0 deletes all")
	registerLogFlags(cmd.Flags())
	return cmd
}
