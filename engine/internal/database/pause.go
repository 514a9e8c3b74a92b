package database

import (
	"context"

	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// SetPaused stops or starts the sources, the sinks, the backfills and the clock,
// durably. A resume returns once the views have followed the clock's jump.
func (db *DB) SetPaused(ctx context.Context, waiter string, paused bool) error {
	return db.submit(ctx, waiter, pauseRequest(paused))
}

func pauseRequest(paused bool) *request {
	return &request{amend: func(m *metadata.Modes) { m.Paused = paused }, forced: paused, done: make(chan error, 1)}
}

func errPaused(action string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot %s: the database is paused", action).
		WithHint("Run RESUME to go on.")
}

// writable checks that a table takes writes.
func writable(s metadata.State, table *catalog.Relation) error {
	switch now := s.Catalog.Relation(table.ID); {
	case now == nil:
		return errDropped(table)
	case now.Suspended != "":
		return now.ErrSuspended()
	case s.Paused:
		return errPaused("write to " + Names(now))
	}
	return nil
}
