package database

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/sqlerr"
)

// scheduleRetry is the most that the schedule waits after a backup has failed.
const scheduleRetry = time.Minute

// Schedule makes the database back itself up.
type Schedule struct {
	To       backup.Location
	Interval time.Duration
	// Keep, unless it is 0, is how many of its own lineage's backups it leaves there.
	Keep int
}

// Schedule returns the one that the database was opened with, or nil.
func (db *DB) Schedule() *Schedule { return db.options.Schedule }

// SetSchedulePaused turns the schedule off or on, durably. A backup under way goes on.
func (db *DB) SetSchedulePaused(ctx context.Context, by Caller, paused bool) error {
	if !paused && db.Schedule() == nil {
		by.Notice(sqlerr.Notice{Warning: true, Message: "the server has no backup schedule", Hint: "Start it with --backup-to."})
	}
	return db.submit(ctx, by.Name, &request{amend: func(m *metadata.Modes) { m.Backups.Paused = paused }})
}

// followSchedule runs until ctx ends. The interval counts from the last
// scheduled backup, which is stored, so restarts neither hasten nor delay the next.
func (db *DB) followSchedule(ctx context.Context, s *Schedule) {
	logger := db.options.Logger
	by := Caller{Name: "backup schedule", Notice: func(n sqlerr.Notice) {
		level := slog.LevelDebug
		if n.Warning && ctx.Err() == nil {
			level = slog.LevelWarn
		}
		logger.Log(ctx, level, n.Message)
	}}
	if db.modes().Backups.Paused {
		logger.Info("the backup schedule is off: RESUME BACKUPS turns it on")
	}
	// A stored time that lies ahead is from a clock that was wrong.
	wait := min(time.Until(time.UnixMicro(db.modes().Backups.ScheduledAt).Add(s.Interval)), s.Interval)
	for {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if db.await(ctx, func(v *Version) (bool, error) { return !v.Backups.Paused, nil }) != nil {
			return
		}
		began := time.Now()
		run, _, err := (&backupJob{db: db, by: by, scheduled: true}).do(ctx, s.To)
		if wait = min(s.Interval, scheduleRetry); err == nil {
			logger.Info("backed up", "id", run.ID, "to", s.To.String(), "bytes", run.Bytes, "copied", run.Copied)
			err = db.prune(ctx, by, s)
			wait = s.Interval - time.Since(began)
		}
		if err != nil && ctx.Err() == nil {
			logger.Error("a scheduled backup has failed", "error", err)
		}
	}
}

// prune needs no permit, since it neither reads nor writes the store.
func (db *DB) prune(ctx context.Context, by Caller, s *Schedule) error {
	if s.Keep == 0 {
		return nil
	}
	repository, err := s.To.Open(ctx)
	if err == nil {
		defer repository.Close()
		_, err = repository.Prune(ctx, backup.Retention{Keep: s.Keep, Lineage: db.modes().Lineage}, db.leaseWait(by, s.To))
	}
	if err != nil {
		db.backups.update(func() { db.backups.failures++ })
		return fmt.Errorf("pruning after it: %w", err)
	}
	return nil
}
