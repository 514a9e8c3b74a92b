package database

import (
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/dataflow"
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
	db        *DB
	committed metadata.State
	// lastID never goes back, so an abandoned CREATE's ids are not used again.
	lastID uint32
	// now is the latest time that an actor may have seen.
	now int64
	// open lists the epochs that have ended and not committed, oldest first.
	open []*epoch

	recovery recovery
}

func (d *driver) run() {
	defer d.db.queue.close()
	for d.db.ctx.Err() == nil {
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
	db := d.db
	coordinator := barrier.NewCoordinator(d.committed.Epoch, db.options.BarrierInterval)
	first := d.endEpoch(coordinator.Inject(time.Now()), d.takeRequests(true), true)
	graph, err := dataflow.Start(dataflow.Config{
		Store: db.Store, Waits: db.Waits, Logger: db.options.Logger, Progress: &db.Progress, Telemetry: db.Telemetry(),
		Parallelism: db.options.Parallelism, NewSource: db.connectors.NewSource,
		Epoch: first.after.Epoch, Now: first.after.Now, Paused: first.after.Paused,
	}, first.after.Catalog, first.barrier.Change.Switch)
	if err != nil {
		return err
	}
	c := startCommitter(db)
	defer func() {
		graph.Stop()
		for _, e := range c.stop() {
			d.retire(e)
		}
	}()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for next := first; ; {
		if next != nil {
			if err := graph.Inject(next.barrier); err != nil {
				return err
			}
			c.epochs <- next
		}
		var wait time.Duration
		if next, wait, err = d.decide(coordinator, graph, c.crowded.Load()); err != nil {
			return err
		} else if next != nil {
			continue
		}
		timer.Reset(min(wait, stuckAfter/4))
		select {
		case <-timer.C:
		case <-db.queue.wake:
		case e := <-c.committed:
			coordinator.Commit()
			d.retire(e)
		case err := <-c.failed:
			return err
		case <-graph.Failed():
			return graph.Err()
		case <-db.ctx.Done():
			return ErrClosed
		}
	}
}

// decide ends an epoch, or says how long to wait, or why the graph must stop.
func (d *driver) decide(coordinator *barrier.Coordinator, graph *dataflow.Graph, crowded bool) (*epoch, time.Duration, error) {
	now, queued := time.Now(), d.db.queue.list()
	if d.stuck(now, queued) {
		return nil, 0, errStuck
	}
	if edit := slices.IndexFunc(queued, func(r *request) bool { return r.edit != nil }); edit >= 0 && queued[edit].rewires {
		if graph.Throttle(); len(d.open) == 0 {
			return nil, 0, errRewire
		}
		return nil, stuckAfter, nil
	}
	action, wait := coordinator.Next(now, barrier.Demand{Awaited: len(queued) > 0, Loaded: graph.Behind() || crowded})
	switch action {
	case barrier.Inject:
		return d.endEpoch(coordinator.Inject(now), d.takeRequests(false), true), 0, nil
	case barrier.Throttle:
		graph.Throttle()
	}
	return nil, wait, nil
}

// stuck reports that the oldest epoch has kept a forced request waiting too long.
func (d *driver) stuck(now time.Time, queued []*request) bool {
	if len(d.open) == 0 || now.Sub(d.open[0].ended) < stuckAfter {
		return false
	}
	select {
	case <-d.open[0].barrier.Sealed():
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
	edit := d.db.queue.take(func(r *request) bool {
		if r.edit != nil {
			edits++
		}
		return r.edit != nil && edits == 1 && r.rewires == starting
	})
	rewiring := starting && len(edit) > 0
	return append(d.db.queue.take(func(r *request) bool { return r.edit == nil && (r.writes == nil || !rewiring) }), edit...)
}

// retire notes that the oldest open epoch has committed.
func (d *driver) retire(e *epoch) {
	d.committed, d.open = e.after, d.open[1:]
}

// commitAlone commits a forced request while no graph runs.
func (d *driver) commitAlone(r *request) error {
	e := d.endEpoch(d.committed.Epoch+1, []*request{r}, false)
	if _, err := d.db.commit(e); err != nil {
		finish(d.abandon(err), err)
		return err
	}
	d.retire(e)
	return nil
}
