package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	defaultBackupInterval = time.Hour
	minBackupInterval     = time.Second
)

// BackupSchedule makes a DB back itself up. In a restored database it stays off until
// RESUME BACKUPS is run.
type BackupSchedule struct {
	// To is a location, as for [DB.Backup]. If it is empty there is no schedule.
	To string
	// Interval is an hour by default.
	Interval time.Duration
	// Keep is how many of this database's backups stay in the location. By default all do.
	Keep int
}

func (s BackupSchedule) resolve() (*database.Schedule, error) {
	switch {
	case s == BackupSchedule{}:
		return nil, nil
	case s.To == "":
		return nil, errors.New("a backup schedule needs a location to back up to")
	case s.Interval != 0 && s.Interval < minBackupInterval:
		return nil, fmt.Errorf("the backup interval must be at least %v, not %v", minBackupInterval, s.Interval)
	case s.Keep < 0:
		return nil, fmt.Errorf("the number of backups to keep must not be negative, and is %d", s.Keep)
	}
	to, err := backup.ParseLocation(s.To)
	return &database.Schedule{To: to, Interval: cmp.Or(s.Interval, defaultBackupInterval), Keep: s.Keep}, err
}

// Backup describes one committed epoch of a database, which restores by itself.
type Backup struct {
	ID string
	// Lineage is the same for all backups of one database. A restored one has another.
	Lineage string
	Epoch   int64
	Taken   time.Time
	Files   int
	// Copied counts the Bytes that it does not share with an earlier backup.
	Bytes, Copied int64
	// Err, in a list, says why the backup cannot be restored. The fields after Lineage
	// may then be unset.
	Err error
}

func describe(m *backup.Manifest) Backup {
	b := Backup{ID: m.ID, Lineage: backup.Lineage(m.ID), Epoch: int64(m.Epoch), Taken: m.Taken, Files: len(m.Files())}
	b.Bytes, b.Copied = m.Size()
	return b
}

// Backup copies the last commit to a location while the views go on. That is a path,
// file:///directory or s3://bucket/prefix?endpoint=https://host. S3's keys come from the
// URL, from WEIR_S3_ACCESS_KEY_ID and WEIR_S3_SECRET_ACCESS_KEY, or from AWS_ and the same.
func (db *DB) Backup(ctx context.Context, to string) (Backup, error) {
	location, err := backup.ParseLocation(to)
	if err != nil {
		return Backup{}, err
	}
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return Backup{}, err
	}
	defer leave()
	_, m, err := db.backend.DB.Backup(ctx, database.Caller{Name: "backup", Notice: db.notice}, location)
	if err != nil {
		return Backup{}, err
	}
	return describe(m), nil
}

// Backups is a location that holds backups. It is safe for concurrent use.
type Backups struct{ repository *backup.Repository }

// OpenBackups opens a location, written as for [DB.Backup]. The caller closes it.
func OpenBackups(ctx context.Context, location string) (*Backups, error) {
	parsed, err := backup.ParseLocation(location)
	if err != nil {
		return nil, err
	}
	repository, err := parsed.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Backups{repository}, nil
}

// Close drops the connections.
func (b *Backups) Close() { b.repository.Close() }

// String returns the location without its credentials.
func (b *Backups) String() string { return b.repository.String() }

// List describes the backups, the oldest first, from their manifests alone.
func (b *Backups) List(ctx context.Context) ([]Backup, error) {
	ids, err := b.repository.IDs(ctx)
	if err != nil {
		return nil, err
	}
	return b.examine(ctx, ids, func(*backup.Manifest) error { return nil })
}

// Verify is List that reads every file of the backup with that id, or of all if id is
// empty. It calls progress, unless that is nil, as it reads each backup.
func (b *Backups) Verify(ctx context.Context, id string, progress func(done, total int64)) ([]Backup, error) {
	_, ids, err := b.repository.Choose(ctx, id)
	if err != nil {
		return nil, err
	}
	if id != "" {
		ids = []string{id}
	}
	verifier := b.repository.NewVerifier()
	return b.examine(ctx, ids, func(m *backup.Manifest) error { return verifier.Verify(ctx, m, orIgnored(progress)) })
}

func orIgnored(progress func(done, total int64)) backup.Progress {
	if progress == nil {
		return func(int64, int64) {}
	}
	return progress
}

// examine tells a backup that is at fault from a location that cannot be read.
func (b *Backups) examine(ctx context.Context, ids []string, check func(*backup.Manifest) error) ([]Backup, error) {
	list := make([]Backup, len(ids))
	for i, id := range ids {
		list[i] = Backup{ID: id, Lineage: backup.Lineage(id)}
		m, err := b.repository.Manifest(ctx, id)
		if err == nil {
			list[i], err = describe(m), check(m)
		}
		if list[i].Err = err; err != nil && sqlerr.From(err).Code != sqlerr.DataCorrupted && sqlerr.From(err).Code != sqlerr.FeatureNotSupported {
			return nil, err
		}
	}
	return list, context.Cause(ctx)
}

// PruneOptions say which backups stay.
type PruneOptions struct {
	// Keep is how many of each lineage's newest backups do. It can be 0 only with a Lineage.
	Keep int
	// Lineage, if set, is the only one that loses any.
	Lineage string
	// Logger hears of a wait for a backup that is under way. It defaults to slog's.
	Logger *slog.Logger
}

// Pruned is what a prune has deleted.
type Pruned struct {
	Backups []string
	Files   int
	Bytes   int64
}

// Prune deletes old backups, and the files that no other needs.
func (b *Backups) Prune(ctx context.Context, o PruneOptions) (Pruned, error) {
	pruned, err := b.repository.Prune(ctx, backup.Retention{Keep: o.Keep, Lineage: o.Lineage}, func(holder string) func() {
		cmp.Or(o.Logger, slog.Default()).Info("waiting for " + holder)
		return func() {}
	})
	return Pruned(pruned), err
}
