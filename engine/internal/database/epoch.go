package database

import (
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
)

// epoch is what the driver knows of an epoch between its barrier and its commit.
type epoch struct {
	before, after metadata.State
	barrier       *dataflow.Barrier
	requests      []*request
	ended         time.Time
	// running is set if a graph takes part.
	running bool
	// wrote and outcome are the committer's, until it hands the epoch back.
	wrote   bool
	outcome error
}

func (e *epoch) step() Step { return Step{e.before, e.after, e.barrier, e.running} }

// endEpoch makes the barrier that ends an epoch, and finishes the requests that
// are no longer allowed.
func (d *driver) endEpoch(id barrier.Epoch, requests []*request, running bool) *epoch {
	e := &epoch{before: d.committed, barrier: &dataflow.Barrier{Epoch: id}, ended: time.Now(), running: running}
	if n := len(d.open); n > 0 {
		e.before = d.open[n-1].after
	}
	e.after = e.before
	for _, r := range requests {
		if err := d.apply(e, r); err != nil {
			r.finish(err)
		} else {
			e.requests = append(e.requests, r)
		}
	}
	e.after.Epoch, e.after.LastID = id, d.lastID
	// The clock moves only if there are views to follow it.
	if stands := e.before.Paused && e.after.Paused; running && !stands {
		e.after.Now = d.readClock(e.before.Now)
	}
	e.barrier.Now, e.barrier.Paused = e.after.Now, e.after.Paused
	e.barrier.Delivered = d.db.delivered()
	d.db.observeBarrier(e)
	d.open = append(d.open, e)
	return e
}

// readClock returns a value for now() that is no earlier than any before.
func (d *driver) readClock(last int64) int64 {
	d.now = max(d.now, last, d.db.options.Clock().UnixMicro())
	return d.now
}

func (d *driver) apply(e *epoch, r *request) error {
	switch {
	case r.writes != nil:
		for _, w := range r.writes {
			if err := writable(e.before, w.Target()); err != nil {
				return err
			}
			if !dataflow.Fits(w, e.before.Catalog.Relation(w.Target().ID)) {
				return ErrOutdated
			}
		}
		e.barrier.Writes = append(e.barrier.Writes, r.writes...)
	case r.backfill != 0 && !e.before.Paused:
		e.barrier.Backfills = append(e.barrier.Backfills, r.backfill)
	case r.amend != nil:
		r.amend(&e.after.Modes)
	case r.edit != nil:
		after, change, err := r.edit(e.after.Catalog)
		if err != nil {
			return err
		}
		if change.Create != nil {
			change.Create.Number(func() uint32 { d.lastID++; return d.lastID })
			after = after.With(change.Create)
		}
		if r.contents != nil {
			r.contents.Target().ID = change.Create.ID // rows from another node have only an outline of it
			e.barrier.Writes = append(e.barrier.Writes, r.contents)
		}
		e.after.Catalog, e.barrier.Change = after, change
	}
	return nil
}
