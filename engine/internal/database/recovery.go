package database

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// The pause before a recovery doubles from the first of these to the second
	// while failures follow one another within that second span of time.
	firstBackoff = 50 * time.Millisecond
	lastBackoff  = 5 * time.Second
	// roomInterval is how often a full disk is looked at.
	roomInterval = 200 * time.Millisecond
	// A relation is suspended at its maxStrikes-th failure, if each came within
	// strikeMemory of the one before, not counting the time its epoch ran.
	maxStrikes   = 3
	strikeMemory = time.Minute
)

// recovery is what the driver remembers of recent failures.
type recovery struct {
	backoff time.Duration
	resumed time.Time
	strikes map[plan.RelationID]strikes
}

type strikes struct {
	count int
	last  time.Time
}

// recover goes back to the last commit, and returns when the next graph may start.
func (d *driver) recover(cause error) {
	db, r := d.db, &d.recovery
	began := time.Now()
	if len(d.open) > 0 {
		began = d.open[0].ended
	}
	forced := d.abandon(cause)
	if d.ctx.Err() != nil {
		finish(forced, context.Cause(d.ctx))
		return
	}
	if time.Since(r.resumed) > lastBackoff || errors.Is(cause, errStuck) {
		r.backoff = 0
	}
	db.options.Logger.Warn("going back to the last commit", "epoch", d.committed.Epoch, "cause", cause, "pause", r.backoff)
	if failure := (*dataflow.Failure)(nil); errors.As(cause, &failure) && r.strike(failure, began) {
		db.options.Logger.Error("suspending a relation that keeps failing", "cause", cause)
		forced, r.backoff = append(forced, suspension(failure)), 0
	}
	d.rest(r.backoff, forced)
	r.backoff, r.resumed = min(max(2*r.backoff, firstBackoff), lastBackoff), time.Now()
}

// strike counts a failure in an epoch that began at the given time, and reports
// whether it is one too many. A disk or a node that is failing is nobody's fault,
// and would otherwise suspend every view in turn.
func (r *recovery) strike(f *dataflow.Failure, began time.Time) bool {
	if code := sqlerr.From(f).Code; code == sqlerr.DiskFull || code == sqlerr.IOError || code == sqlerr.SerializationFailure {
		return false
	}
	for id, s := range r.strikes {
		if began.Sub(s.last) > strikeMemory {
			delete(r.strikes, id)
		}
	}
	id := f.Relation.ID
	if r.strikes[id] = (strikes{r.strikes[id].count + 1, time.Now()}); r.strikes[id].count < maxStrikes {
		return false
	}
	delete(r.strikes, id)
	return true
}

// abandon discards the open epochs of a graph that has stopped. It fails their
// requests, but for the forced ones, which it returns.
func (d *driver) abandon(cause error) (forced []*request) {
	failure := context.Cause(d.ctx)
	if failure == nil {
		d.db.history.setFailure(cause)
		failure = errAbandoned(cause)
	}
	for _, e := range d.open {
		d.db.observeEnd(e, cause)
		for _, r := range e.requests {
			if errors.As(e.outcome, new(Undecided)) {
				r.finish(sqlerr.New(sqlerr.StatementCompletionUnknown, "it is not known whether the statement has committed: %v", e.outcome).
					WithHint("It takes effect wholly or not at all. Look once the cluster is back."))
			} else if r.forced {
				forced = append(forced, r)
			} else {
				r.finish(failure)
			}
		}
	}
	d.open = nil
	return forced
}

// errAbandoned asks for a retry, unless the cause is one that a retry will meet again.
func errAbandoned(cause error) error {
	switch sqlerr.From(cause).Code {
	case sqlerr.DiskFull, sqlerr.InvalidTableDefinition:
		return cause
	}
	return sqlerr.New(sqlerr.SerializationFailure, "the statement's epoch was abandoned: %v", cause).
		WithHint("The statement had no effect, and can be run again.")
}

// rest waits with no graph running, for a time and then for as long as the disk is
// full. Meanwhile it commits forced requests, so that what breaks every graph or
// fills the disk can be dropped.
func (d *driver) rest(duration time.Duration, forced []*request) {
	db := d.db
	for end := time.Now().Add(duration); ; forced = nil {
		for _, r := range append(forced, d.queue.take(func(r *request) bool { return r.forced })...) {
			_ = d.commitAlone(r) // the request has the error
		}
		wait := time.Until(end)
		if full := db.Store.Room(); full != nil {
			db.history.setFailure(full)
			finish(d.queue.take(func(r *request) bool { return !r.forced }), full)
			wait = roomInterval
		} else if wait <= 0 {
			return
		}
		select {
		case <-d.queue.wake:
		case <-time.After(wait):
		case <-d.ctx.Done():
			return
		}
	}
}
