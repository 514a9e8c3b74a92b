package database

import (
	"context"
	"sync"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/couriers"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// tenure is a stretch of time in which this node drives the epochs, and runs all else that a
// database has one of: the couriers, the schedule and the background jobs. For a server that is
// in no cluster it lasts from Open to Close.
type tenure struct {
	crew     Crew
	queue    queue
	couriers *couriers.Set

	// ctx ends with an error whose code is AdminShutdown, for the next tenure goes on with the jobs.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

// lead returns the latest tenure, which may be over.
func (db *DB) lead() *tenure { return db.tenure.Load() }

func (db *DB) newTenure(ctx context.Context, crew Crew, writer string) *tenure {
	t := &tenure{crew: crew, queue: queue{wake: make(chan struct{}, 1)}}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.couriers = couriers.New(couriers.Env{
		Budget: db.Budget, Keys: db.Keys, Waits: db.Waits, Logger: db.options.Logger, Writer: writer,
		Await: func(ctx context.Context, test func(metadata.State, *storage.Snapshot) (bool, error)) error {
			return db.await(ctx, func(v *Version) (bool, error) { return test(v.State, v.Snapshot) })
		},
	})
	db.tenure.Store(t)
	return t
}

// spawn runs f on a goroutine that the tenure waits for. If the tenure is over it runs
// f at once, which then has only to tidy up.
func (t *tenure) spawn(f func()) {
	t.mu.Lock()
	over := t.ctx.Err() != nil
	if !over {
		t.running.Go(f)
	}
	if t.mu.Unlock(); over {
		f()
	}
}

// end returns once all that the tenure has started is over.
func (t *tenure) end(cause error) {
	t.mu.Lock()
	t.cancel(cause)
	t.mu.Unlock()
	t.running.Wait()
	t.queue.close(context.Cause(t.ctx))
	t.couriers.Wait()
}

// takeOffice starts a tenure from the last commit, which is visible. The caller ends it, even after an error.
func (db *DB) takeOffice(ctx context.Context, crew Crew, last metadata.State, pause bool) (err error) {
	t, o := db.newTenure(ctx, crew, crew.Writer()), db.options
	d := &driver{db: db, tenure: t, committed: last, lastID: last.LastID, recovery: recovery{strikes: map[plan.RelationID]strikes{}}}
	if !pause && !last.Paused {
		v := db.Pin()
		d.now = v.Now
		v.Release()
	}
	if pause && !last.Paused {
		err = d.commitAlone(pauseRequest(true))
	}
	if err == nil {
		err = d.reseal(db.Keys)
	}
	if err == nil {
		err = db.takeUpJobs(d.committed.Catalog)
	}
	if err != nil {
		return err
	}
	if d.committed.Paused {
		o.Logger.Info("the database is paused: RESUME starts it")
	}
	t.couriers.Follow(t.ctx, d.committed)
	t.spawn(d.run)
	t.spawn(func() { db.watchOutboxes(t.ctx) })
	t.spawn(func() { db.announce(t.ctx) })
	if o.Schedule != nil {
		t.spawn(func() { db.followSchedule(t.ctx, o.Schedule) })
	}
	return nil
}

// Lead drives a cluster's epochs from its last commit, which is visible, until ctx ends as
// a tenure's does. It calls ready once it takes requests.
// Options.Paused holds only if the node has not served yet.
func (db *DB) Lead(ctx context.Context, crew Crew, last metadata.State, served bool, ready func()) error {
	defer db.history.setFailure(nil)
	err := db.takeOffice(ctx, crew, last, db.options.Paused && !served)
	if err == nil {
		ready()
		<-ctx.Done()
	}
	db.lead().end(ErrNotLeading)
	return err
}

// Begun returns the state of a database's last commit, completed if it has never had one.
func (db *DB) Begun(last metadata.State) metadata.State {
	if last.Now == 0 {
		last.Now = db.options.Clock().UnixMicro()
	}
	if last.Lineage == "" { // it is stored with the first write
		last.Lineage = backup.NewLineage()
	}
	return last
}

// Rewire lets the open epochs commit, and returns once the first of a new Shift has.
func (db *DB) Rewire(ctx context.Context, by string) error {
	return db.submit(ctx, by, &request{rewires: true, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		return c, dataflow.Change{}, nil
	}})
}
