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
}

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
		d.now = max(d.now, e.before.Now, d.db.options.Clock().UnixMicro())
		e.after.Now = d.now
	}
	e.barrier.Now, e.barrier.Paused = e.after.Now, e.after.Paused
	e.barrier.Delivered = d.db.delivered()
	d.db.observeBarrier(e)
	d.open = append(d.open, e)
	return e
}

func (d *driver) apply(e *epoch, r *request) error {
	switch {
	case r.writes != nil:
		for _, w := range r.writes {
			if err := writable(e.before, w.Table); err != nil {
				return err
			}
			if !w.Fits(e.before.Catalog.Relation(w.Table.ID)) {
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
			e.barrier.Writes = append(e.barrier.Writes, r.contents)
		}
		e.after.Catalog, e.barrier.Change = after, change
	}
	return nil
}
