package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/engine"
)

type restoreFlags struct {
	from, data, id string
	keyFile        string
	dryRun         bool
	clockOffset    config.Duration
	cluster        clusterFlags
}

func restoreCommand() *cobra.Command {
	f := &restoreFlags{}
	cmd := &cobra.Command{Use: "restore --from URL (--data DIR | --etcd ENDPOINTS --store URL)", Short: "Make a data directory of a backup", RunE: untilSignal(f.restore)}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "`URL` of the backups: "+locationForms)
	flags.StringVar(&f.data, "data", "", "empty or missing `directory` to restore into, or for a cluster to work in")
	flags.StringVar(&f.id, "id", "", "`ID` of the backup; by default the newest")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the backup, and say what RESUME would meet")
	flags.Var(&f.clockOffset, "clock-offset", "with --dry-run, count rows for a restore this much later")
	flags.StringVar(&f.keyFile, "secret-key-file", "", "`file` of the keys with which --dry-run reads credentials")
	registerLogFlags(flags)
	f.cluster.register(flags)
	return cmd
}

func (f *restoreFlags) now() time.Time { return time.Now().Add(time.Duration(f.clockOffset)) }

func (f *restoreFlags) restore(ctx context.Context, cmd *cobra.Command) error {
	status := newStatusLine(cmd.ErrOrStderr())
	defer status.clear()
	keys, err := config.SecretKeys(f.keyFile)
	if err != nil {
		return err
	}
	cluster, err := f.cluster.resolve()
	if err != nil {
		return err
	}
	options := engine.RestoreOptions{ID: f.id, SecretKeys: keys, Progress: status.progress("fetching"), Logger: logger(cmd)}
	var report string
	switch {
	case f.from == "":
		return errors.New("restore needs a backup: add --from with " + locationForms)
	case f.dryRun && cluster != nil:
		return errors.New("--dry-run checks the backup alone: leave out the flags of the cluster")
	case f.dryRun:
		options.Clock = f.now
		forecast, err := engine.DryRun(ctx, f.from, f.data, options)
		if err != nil {
			return err
		}
		report = f.describe(forecast)
	case f.data == "" && cluster == nil:
		return errors.New("restore needs an empty directory or a new cluster: add --data DIR, or --etcd and --store")
	case cmd.Flags().Changed("clock-offset"):
		return errors.New("--clock-offset is for --dry-run: to rehearse with a restored database, give it to \"weir serve\"")
	default:
		restored, into, err := f.make(ctx, cluster, options)
		if err != nil {
			return err
		}
		report = fmt.Sprintf("restored backup %s (%v) into %s, as lineage %s\n"+
			"The database starts paused. RESUME starts it, and RESUME BACKUPS its backup schedule.\n"+
			"Nothing is written to a sink or a consumer group until ALTER SINK or ALTER SOURCE ... TAKE OVER.\n",
			restored.From.ID, config.Size(restored.From.Bytes), into, restored.Lineage)
	}
	status.clear()
	_, err = fmt.Fprint(cmd.OutOrStdout(), report)
	return err
}

// make also returns the name of what it has made.
func (f *restoreFlags) make(ctx context.Context, cluster *engine.Cluster, options engine.RestoreOptions) (engine.Restored, string, error) {
	if cluster == nil {
		restored, err := engine.Restore(ctx, f.from, f.data, options)
		return restored, f.data, err
	}
	restored, err := engine.RestoreCluster(ctx, f.from, *cluster, f.data, options)
	return restored, "a new cluster", err
}

func (f *restoreFlags) describe(forecast engine.Forecast) string {
	var out strings.Builder
	b := forecast.From
	fmt.Fprintf(&out, "backup %s is whole: %v old, %v in %d files\n", b.ID, f.now().Sub(b.Taken).Round(time.Second), config.Size(b.Bytes), b.Files)
	for _, s := range forecast.Sources {
		if s.Err != nil {
			fmt.Fprintf(&out, "cannot go on: %v\n", s.Err)
		} else {
			fmt.Fprintf(&out, "source %q: Kafka still has its offsets, and %d more to read\n", s.Relation, s.Backlog)
		}
	}
	for _, filter := range forecast.Filters {
		fmt.Fprintf(&out, "view %q: %s will retract about %d rows", filter.Relation, filter.Condition, filter.Retracted)
		if filter.Admitted > 0 {
			fmt.Fprintf(&out, " and admit about %d", filter.Admitted)
		}
		out.WriteString("\n")
	}
	for _, s := range forecast.Sinks {
		if s.Err != nil {
			fmt.Fprintf(&out, "sink %q: %v\n", s.Relation, s.Err)
		} else {
			fmt.Fprintf(&out, "sink %q: once taken over, it will send %d changes that wait in the backup, and about %d again that were sent after it\n", s.Relation, s.Waiting, s.Again)
		}
	}
	return out.String() + "This was a dry run: nothing has been restored.\n"
}
