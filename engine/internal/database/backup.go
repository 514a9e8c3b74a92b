package database

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// backupLock is the key in the gate that lets one backup run at a time. No relation has it.
	backupLock plan.RelationID = metadata.ReservedIDs
	// keptBackups is how many runs Backups remembers.
	keptBackups = 100
	// progressInterval is the least time between two notices of progress.
	progressInterval = time.Second
)

// BackupRun is a backup that this process has made, failed to make, or is making.
type BackupRun struct {
	// ID is empty, and the numbers are 0, until they are known.
	ID, Destination   string
	Started, Finished time.Time
	Epoch             int64
	// Done counts the Bytes that have been dealt with, and Copied those of them that
	// no earlier backup had.
	Files, Bytes, Done, Copied int64
	// Stall is how long commits were held back.
	Stall time.Duration
	Err   error
}

// backups is what the database remembers of its backups while it is open.
type backups struct {
	mu       sync.Mutex
	runs     []*BackupRun
	failures int64
}

func (b *backups) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// Backups returns the latest runs, the oldest first, and how many have ever failed.
func (db *DB) Backups() (runs []BackupRun, failures int64) {
	db.backups.update(func() {
		for _, run := range db.backups.runs {
			runs = append(runs, *run)
		}
		failures = db.backups.failures
	})
	return runs, failures
}

// backupJob is one run, and what it holds.
type backupJob struct {
	db   *DB
	by   Caller
	pass *waits.Pass
	run  *BackupRun
	// scheduled is set if the run counts for the schedule.
	scheduled bool
}

// Backup copies the last commit to a location, while the dataflow goes on.
func (db *DB) Backup(ctx context.Context, by Caller, to backup.Location) (BackupRun, *backup.Manifest, error) {
	return (&backupJob{db: db, by: by}).do(ctx, to)
}

func (j *backupJob) do(ctx context.Context, to backup.Location) (_ BackupRun, m *backup.Manifest, err error) {
	b, entry := &j.db.backups, j.by.entry()
	entry.Locks[backupLock] = "backups"
	if j.pass, err = j.db.Gate.Enter(ctx, entry); err != nil {
		return BackupRun{}, nil, timedOut(err)
	}
	defer j.pass.Leave()
	memory := j.db.Budget.Open(budget.Queries, "backup")
	defer memory.Close()
	memory.Set(backup.WriteMemory)

	j.run = &BackupRun{Destination: to.String(), Started: time.Now()}
	b.update(func() { b.runs = append(slices.Delete(b.runs, 0, max(0, len(b.runs)+1-keptBackups)), j.run) })
	ctx, end := j.trace(ctx)
	defer func() { end(err) }()
	if m, err = j.write(ctx, to); err == nil {
		j.record(ctx, m)
	}
	b.update(func() {
		if j.run.Finished, j.run.Err = time.Now(), timedOut(err); err != nil {
			b.failures++
		}
	})
	return *j.run, m, j.run.Err
}

func (j *backupJob) write(ctx context.Context, to backup.Location) (*backup.Manifest, error) {
	repository, err := to.Create(ctx)
	if err != nil {
		return nil, err
	}
	defer repository.Close()
	w, err := repository.Begin(ctx, j.db.modes().Lineage, j.db.leaseWait(j.by, to))
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cut, err := j.checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	defer cut.Release()
	taken := time.Now()
	j.db.backups.update(func() {
		j.run.ID = w.ID
		cut.Describe(j.run)
	})
	var m *backup.Manifest
	err = j.db.Telemetry().Step(ctx, "copy", func(context.Context) error {
		parts, err := cut.Copy(w.Context(), w, to, backup.Source{Step: j.step, Progress: j.reporter()})
		if err == nil {
			m, err = w.Finish(uint64(j.run.Epoch), taken, parts...)
		}
		return err
	})
	return m, err
}

// checkpoint takes no permit: it does next to no I/O, and may have to wait for a commit.
func (j *backupJob) checkpoint(ctx context.Context) (c Cut, err error) {
	db, t := j.db, j.db.lead()
	if err := context.Cause(t.ctx); err != nil {
		return nil, err
	}
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: j.by.Name, Kind: "checkpoint", Object: "the store", Holders: db.holdup}))
	err = db.Telemetry().Step(ctx, "checkpoint", func(ctx context.Context) (err error) {
		c, err = t.crew.Checkpoint(ctx)
		return err
	})
	return c, err
}

func (j *backupJob) step(ctx context.Context, io func() error) error {
	return j.pass.Do(ctx, func() error {
		defer j.db.Waits.End(j.db.Waits.Begin(waits.Wait{Waiter: j.by.Name, Kind: "copy", Object: "backup " + j.run.ID, Holders: waits.Fixed(j.run.Destination)}))
		return io()
	})
}

func (j *backupJob) reporter() func(done, copied int64) {
	reported := time.Now()
	return func(done, copied int64) {
		j.db.backups.update(func() { j.run.Done, j.run.Copied = done, copied })
		if time.Since(reported) >= progressInterval {
			reported = time.Now()
			j.by.Notice(sqlerr.Notice{Message: fmt.Sprintf("backing up: %d%% of %d MiB", 100*done/j.run.Bytes, j.run.Bytes>>20)})
		}
	}
}

// record commits the fact of a backup, which is good whether or not that succeeds.
func (j *backupJob) record(ctx context.Context, m *backup.Manifest) {
	err := j.db.submit(ctx, j.by.Name, &request{amend: func(modes *metadata.Modes) {
		modes.Backups.Last, modes.Backups.LastAt = m.ID, m.Taken.UnixMicro()
		if j.scheduled {
			modes.Backups.ScheduledAt = m.Taken.UnixMicro()
		}
	}})
	if err != nil {
		j.by.Notice(sqlerr.Notice{Warning: true, Message: fmt.Sprintf("backup %s is whole, but may not show as the last backup: %v", m.ID, err)})
	}
}

// leaseWait shows a wait for a location's lease in weir.waits, and to the caller.
func (db *DB) leaseWait(by Caller, at backup.Location) backup.Waiting {
	return func(holder string) func() {
		by.Notice(sqlerr.Notice{Message: fmt.Sprintf("waiting for %s in %s", holder, at)})
		wait := db.Waits.Begin(waits.Wait{Waiter: by.Name, Kind: "lease", Object: at.String(), Holders: waits.Fixed(holder)})
		return func() { db.Waits.End(wait) }
	}
}

// modes returns those of the last commit.
func (db *DB) modes() metadata.Modes {
	v := db.Pin()
	defer v.Release()
	return v.Modes
}

// trace begins the span of a backup.
func (j *backupJob) trace(ctx context.Context) (_ context.Context, end func(error)) {
	ctx, span := j.db.Telemetry().Job(ctx, "backup")
	return ctx, func(err error) {
		span.SetAttributes(
			attribute.String("weir.backup.id", j.run.ID), attribute.Bool("weir.backup.scheduled", j.scheduled), attribute.Int64("weir.epoch", j.run.Epoch),
			attribute.Int64("weir.backup.bytes", j.run.Bytes), attribute.Int64("weir.backup.copied_bytes", j.run.Copied))
		telemetry.End(span, err)
	}
}
