package database

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// deadlockCheck is how often a wait for a table's rows looks for a cycle.
const deadlockCheck = 250 * time.Millisecond

// Arbiter gives one transaction the locks of its tables' rows, and commits it. It is with
// the driver. It ends with Commit, or with an Unlock that keeps nothing.
type Arbiter interface {
	// Lock returns once the latest Version has all that the last holder wrote.
	Lock(ctx context.Context, by Caller, table *catalog.Relation, mode waits.Mode) error
	// Unlock gives up all but so many of the first locks.
	Unlock(keep int)
	// Commit calls release when the outcome is known, which may be after the caller has given up.
	Commit(ctx context.Context, by Caller, writes []dataflow.Staged, release func()) error
}

// NewArbiter returns one for the present tenure.
func (db *DB) NewArbiter() Arbiter { return &arbiter{db: db, tenure: db.lead()} }

type arbiter struct {
	db *DB
	// tenure is the one that the locks hold for. Another node may have led between two.
	tenure  *tenure
	unlocks []func()
}

func (a *arbiter) Lock(ctx context.Context, by Caller, r *catalog.Relation, mode waits.Mode) error {
	if err := context.Cause(a.tenure.ctx); err != nil {
		return err
	}
	unlock, err := a.db.locks.Acquire(ctx, r.ID, waits.Claim{
		Owner: by.Name, Object: "the rows of " + Names(r), Mode: mode, Timeout: by.LockTimeout, DeadlockCheck: deadlockCheck,
	})
	if deadlock, ok := errors.AsType[*waits.DeadlockError](err); ok {
		return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").WithDetail("%s.", deadlock.Chain).
			WithHint("Run the transaction again. Those that write their tables in the same order seldom deadlock.")
	} else if err != nil {
		return timedOut(err)
	}
	a.unlocks = append(a.unlocks, unlock)
	return nil
}

func (a *arbiter) Unlock(keep int) {
	for _, unlock := range a.unlocks[keep:] {
		unlock()
	}
	a.unlocks = a.unlocks[:keep]
}

func (a *arbiter) Commit(ctx context.Context, by Caller, writes []dataflow.Staged, release func()) error {
	return a.db.submitTo(ctx, a.tenure, by.Name, &request{writes: writes, release: func() { a.Unlock(0); release() }})
}
