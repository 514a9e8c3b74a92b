package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/dormant"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// RestoreOptions configure a restore. The zero value of each field is its default.
type RestoreOptions struct {
	// ID names the backup. The default is the newest.
	ID string
	// Progress hears how many of the backup's bytes have been fetched.
	Progress func(done, total int64)
	// Clock tells the time for which a dry run counts rows. The default is [time.Now].
	Clock func() time.Time
	// SecretKeys let a dry run reach the brokers and destinations that need credentials.
	SecretKeys []string
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Restored is the outcome of a restore.
type Restored struct {
	From Backup
	// Lineage is that of the new database.
	Lineage string
}

// Restore makes a data directory of a backup in a location, checking each file as it
// reads it. The directory must be empty or missing, and if Restore fails or is killed
// it cannot be opened. The database starts paused, with its backup schedule off and
// its sinks held.
func Restore(ctx context.Context, from, dir string, o RestoreOptions) (restored Restored, err error) {
	into, err := fetch(ctx, from, dir, o, func(b Backup, d *dormant.DB) (err error) {
		restored.From = b
		restored.Lineage, err = d.Adopt(b.ID)
		return err
	})
	if err == nil {
		err = into.Finish()
	}
	return restored, err
}

// fetch stages a backup in dir, and lends it to use. If both succeed, the caller
// finishes or aborts the restoration.
func fetch(ctx context.Context, from, dir string, o RestoreOptions, use func(Backup, *dormant.DB) error) (*storage.Restoration, error) {
	options, err := Options{Memory: MinMemory, Clock: o.Clock, SecretKeys: o.SecretKeys, Logger: o.Logger}.resolve()
	if err != nil {
		return nil, err
	}
	backups, err := OpenBackups(ctx, from)
	if err != nil {
		return nil, err
	}
	defer backups.Close()
	id, all, err := backups.repository.Choose(ctx, o.ID)
	if err != nil {
		return nil, err
	}
	if o.ID == "" && slices.ContainsFunc(all, func(other string) bool { return backup.Lineage(other) != backup.Lineage(id) }) {
		options.Logger.Warn("the location holds backups of more than one database, and the newest of all is taken", "id", id)
	}
	m, err := backups.repository.Manifest(ctx, id)
	if err != nil {
		return nil, err
	}
	into, err := storage.BeginRestoration(dir)
	if err != nil {
		return nil, err
	}
	// The first part is taken whole, and the others' vnodes are then copied into it.
	first, progress := m.Parts[0], orIgnored(o.Progress)
	total, _ := m.Size()
	if err = backups.repository.Fetch(ctx, m, first, into.Files(), func(done, _ int64) { progress(done, total) }); err == nil {
		opening := dormant.Options{Memory: options.Memory, Clock: options.Clock, Logger: options.Logger, SecretKeys: options.SecretKeys}
		opening.Complete = func(store *storage.Store) error {
			return backups.repository.Import(ctx, m, store, ^first.Vnodes, func(done, _ int64) { progress(m.SizeOf(first.Vnodes)+done, total) })
		}
		err = dormant.With(into.Staged(), opening, func(d *dormant.DB) error { return use(describe(m), d) })
	}
	if err != nil {
		return nil, errors.Join(err, into.Abort())
	}
	return into, nil
}

// Forecast is what RESUME would meet after a restore.
type Forecast struct {
	From    Backup
	Sources []SourceForecast
	Filters []FilterForecast
	Sinks   []SinkForecast
}

// SinkForecast is what a sink would send once it had been told to take its destination over.
type SinkForecast struct {
	Relation string
	// Waiting counts the changes in the backup that the destination lacks. Again counts
	// those that it has had since: as the sources are read again, they or others to the
	// same effect are sent a second time.
	Waiting, Again int64
	// Err is set if the destination cannot be reached, or does not tell.
	Err error
}

// SourceForecast is what Kafka holds for a source, or for a table with a connector.
type SourceForecast struct {
	Relation string
	// Backlog is how many offsets wait to be read.
	Backlog int64
	// Err is set if the brokers cannot be reached, or no longer have the offsets.
	Err error
}

// FilterForecast is what the jump of the clock does to a temporal filter. It counts the
// rows that the filter holds: not those in Kafka, nor what follows in later operators.
type FilterForecast struct {
	Relation, Condition string
	Retracted, Admitted int64
}

// DryRun says what [Restore] would lead to. It fetches and checks the whole backup, in
// a temporary directory that it removes. If dir is not empty, it checks that too.
func DryRun(ctx context.Context, from, dir string, o RestoreOptions) (f Forecast, err error) {
	if dir != "" {
		if err := storage.CheckVacant(dir); err != nil {
			return f, err
		}
	}
	temporary, err := os.MkdirTemp("", "weir-dry-run-")
	if err != nil {
		return f, err
	}
	defer os.RemoveAll(temporary)
	into, err := fetch(ctx, from, temporary, o, func(b Backup, d *dormant.DB) error {
		f.From = b
		for _, r := range d.Catalog.All() {
			if err := f.add(ctx, d, r); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return f, err
	}
	return f, into.Abort()
}

func (f *Forecast) add(ctx context.Context, d *dormant.DB, r *catalog.Relation) error {
	if r.Connector != nil {
		backlog, err := d.Outlook(ctx, r)
		if err != nil && sqlerr.From(err).Hint != "" {
			err = fmt.Errorf("%w. %s", err, sqlerr.From(err).Hint)
		}
		f.Sources = append(f.Sources, SourceForecast{Relation: r.Name, Backlog: backlog, Err: err})
	}
	if r.Delivery != nil && r.Replaces == 0 {
		waiting, again, err := d.Resending(ctx, r)
		f.Sinks = append(f.Sinks, SinkForecast{Relation: r.Name, Waiting: waiting, Again: again, Err: err})
	}
	expiries, err := d.Expiries(ctx, r)
	for _, e := range expiries {
		f.Filters = append(f.Filters, FilterForecast{Relation: r.Name, Condition: e.Condition, Retracted: e.Retracted, Admitted: e.Admitted})
	}
	return err
}
