package database

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/metadata"
)

// stuckAfter is how long a forced request lets one epoch keep it waiting.
const stuckAfter = 3 * time.Second

var (
	errStuck = errors.New("a DROP or a PAUSE could not wait for it")
	// errRewire ends a graph that has committed all its epochs, for a request that
	// needs a new one.
	errRewire = errors.New("the dataflow is being rewired")
)

// driver is the one goroutine that starts epochs. It runs a graph until that
// fails, abandons the epochs that have not committed, and runs a new graph from
// the last commit. A restart of the process is the same path.
type driver struct {
	db *DB
	*tenure
	committed metadata.State
	// lastID never goes back, so an abandoned CREATE's ids are not used again.
	lastID uint32
	// now is the latest time that an actor may have seen.
	now int64
	// open lists the epochs that have ended and not committed, oldest first.
	open []*epoch
	// quiet is set if the last epoch to commit had nothing to do.
	quiet bool
	// unseen has the requests that have committed, and wait for that to be visible.
	unseen []*request

	recovery recovery
}

func (d *driver) run() {
	defer func() {
		finish(d.unseen, nil)
		d.queue.close(context.Cause(d.ctx))
	}()
	for d.ctx.Err() == nil {
		if err := d.runGraph(); !errors.Is(err, errRewire) {
			d.recover(err)
		}
	}
}

// runGraph returns why the graph had to stop, once it and its committer have.
//
// A request that rewires is applied before the graph starts, and commits with the
// graph's first epoch. So no running actor ever changes its plan or its inputs.
func (d *driver) runGraph() error {
	shift, err := d.begin()
	if err != nil {
		finish(d.queue.take(func(*request) bool { return true }), err)
		return err
	}
	coordinator := barrier.NewCoordinator(d.committed.Epoch, d.db.options.BarrierInterval)
	first := d.endEpoch(coordinator.Inject(time.Now()), d.takeRequests(true), true)
	c := d.startCommitter(shift)
	defer func() {
		shift.Stop()
		for _, e := range c.stop() {
			d.retire(e)
		}
		shift.Close(d.committed)
	}()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for next := first; ; {
		if next != nil {
			if err := shift.Inject(next.step()); err != nil {
				return err
			}
			c.epochs <- next
		}
		var wait time.Duration
		if next, wait, err = d.decide(coordinator, shift, c.crowded.Load()); err != nil {
			return err
		} else if next != nil {
			continue
		}
		timer.Reset(min(wait, stuckAfter/4))
		select {
		case <-timer.C:
		case <-d.queue.wake:
		case e := <-c.committed:
			coordinator.Commit()
			d.retire(e)
		case err := <-c.failed:
			return err
		case <-shift.Failed():
			return shift.Err()
		case <-d.ctx.Done():
			return context.Cause(d.ctx)
		}
	}
}

// begin starts a shift, by when all that has committed is visible.
func (d *driver) begin() (Shift, error) {
	shift, err := d.crew.Begin(d.ctx, d.committed)
	if err == nil {
		d.couriers.Follow(d.ctx, d.committed)
		finish(d.unseen, nil)
		d.unseen = nil
	}
	return shift, err
}

// decide ends an epoch, or says how long to wait, or why the graph must stop.
func (d *driver) decide(coordinator *barrier.Coordinator, shift Shift, crowded bool) (*epoch, time.Duration, error) {
	now, queued := time.Now(), d.queue.list()
	if d.stuck(shift, now, queued) {
		return nil, 0, errStuck
	}
	if edit := slices.IndexFunc(queued, func(r *request) bool { return r.edit != nil }); edit >= 0 && queued[edit].rewires {
		if shift.Throttle(); len(d.open) == 0 {
			return nil, 0, errRewire
		}
		return nil, stuckAfter, nil
	}
	active := shift.Activity()
	action, wait := coordinator.Next(now, barrier.Demand{Awaited: len(queued) > 0, Loaded: active.Behind || crowded, Idle: d.quiet && !active.Restless})
	switch action {
	case barrier.Inject:
		return d.endEpoch(coordinator.Inject(now), d.takeRequests(false), true), 0, nil
	case barrier.Throttle:
		shift.Throttle()
	case barrier.Tick:
		if !d.committed.Paused {
			d.committed.Now = d.readClock(d.committed.Now)
		}
		shift.Tick(d.committed.Now)
	}
	return nil, wait, nil
}

// stuck reports that the oldest epoch has kept a forced request waiting too long.
func (d *driver) stuck(shift Shift, now time.Time, queued []*request) bool {
	if len(d.open) == 0 || now.Sub(d.open[0].ended) < stuckAfter {
		return false
	}
	select {
	case <-shift.Sealed(d.open[0].step()):
		return false // it is committing, which abandoning would not cut short
	default:
	}
	for _, e := range d.open {
		queued = append(queued, e.requests...)
	}
	return slices.ContainsFunc(queued, func(r *request) bool { return r.forced && now.Sub(r.since) >= stuckAfter })
}

// takeRequests takes all but the edits, of which a barrier carries at most one: the
// oldest, if it suits a graph that is starting or one that is running.
//
// Writes wait out an edit that rewires, since it may change the columns of their tables.
func (d *driver) takeRequests(starting bool) []*request {
	edits := 0
	edit := d.queue.take(func(r *request) bool {
		if r.edit != nil {
			edits++
		}
		return r.edit != nil && edits == 1 && r.rewires == starting
	})
	rewiring := starting && len(edit) > 0
	return append(d.queue.take(func(r *request) bool { return r.edit == nil && (r.writes == nil || !rewiring) }), edit...)
}

// retire notes that the oldest open epoch has committed.
func (d *driver) retire(e *epoch) {
	d.committed, d.open, d.quiet = e.after, d.open[1:], !e.wrote && len(e.requests) == 0
	if e.outcome != nil {
		d.unseen = append(d.unseen, e.requests...)
	}
}

// commitAlone commits a forced request while no graph runs.
func (d *driver) commitAlone(r *request) error {
	shift, err := d.begin()
	if err != nil {
		r.finish(err)
		return err
	}
	defer func() {
		shift.Stop()
		shift.Close(d.committed)
	}()
	e := d.endEpoch(d.committed.Epoch+1, []*request{r}, false)
	if e.outcome = shift.Inject(e.step()); e.outcome == nil {
		select {
		case <-shift.Sealed(e.step()):
			if d.db.commit(d.tenure, shift, e) {
				d.retire(e)
				return e.outcome
			}
		case <-shift.Failed():
			e.outcome = shift.Err()
		}
	}
	finish(d.abandon(e.outcome), e.outcome)
	return e.outcome
}
