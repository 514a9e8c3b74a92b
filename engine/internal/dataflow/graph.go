package dataflow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// Config is what a Graph works with.
type Config struct {
	Store     *storage.Store
	Waits     *waits.Registry
	Logger    *slog.Logger
	Progress  *Progress
	Telemetry *telemetry.Recorder
	Site      Site
	// Epoch is that of the first barrier.
	Epoch barrier.Epoch
	// Now and Paused hold until the first barrier.
	Now    int64
	Paused bool
	// NewSource returns one actor's share of a relation's connector.
	NewSource func(r *catalog.Relation, env operators.Env) (operators.Source, error)
}

// Graph is one node's actors of all relations, from one commit until the first failure
// or Stop. It is never repaired: recovery is a new Graph from the last commit.
// One goroutine calls its methods.
type Graph struct {
	Config
	ctx       context.Context
	cancel    context.CancelCauseFunc
	running   sync.WaitGroup
	jobs      map[plan.RelationID]*job
	border    *border
	throttled atomic.Bool
	ticked    atomic.Int64
}

// job is the actors of one relation.
type job struct {
	relation *catalog.Relation
	actors   []*actor
	// roots emit the relation's changes, and sources poll its connector.
	roots, sources team
	// writers has the one actor of a table's Writes.
	writers team
	// timed is set if the relation follows the clock.
	timed bool
	// entries lead to the actors that the coordinator sends barriers to.
	entries []*edge
}

var errStopped = errors.New("the dataflow was stopped")

// Failure is an error in the actors of one relation.
type Failure struct {
	Relation *catalog.Relation
	Err      error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s %q: %v", f.Relation.Kind, f.Relation.Name, f.Err)
}
func (f *Failure) Unwrap() error { return f.Err }

// Start runs the relations of a catalog, but for the suspended ones, from their
// committed state. If there is a switch, the catalog is the one after it.
func Start(config Config, c *catalog.Catalog, switched *Switch) (*Graph, error) {
	g := &Graph{Config: config, jobs: map[plan.RelationID]*job{}, border: newBorder(config.Site)}
	g.ctx, g.cancel = context.WithCancelCause(context.Background())
	var all []*actor
	for _, r := range c.All() {
		if r.Suspended != "" {
			continue
		}
		b, err := g.build(r, false)
		if all = append(all, b.job.actors...); err == nil {
			err = b.attachNow()
		}
		if err != nil {
			g.cancel(err)
			discard(all)
			return nil, &Failure{r, err}
		}
		g.jobs[r.ID] = b.job
	}
	if switched != nil {
		for _, a := range g.jobs[switched.Old.ID].roots.actors {
			a.switched = switched
		}
	}
	g.launch(all)
	return g, nil
}

func discard(actors []*actor) {
	for _, a := range actors {
		a.close()
	}
}

func (g *Graph) launch(actors []*actor) {
	for _, a := range actors {
		g.running.Go(func() {
			if err := a.run(g.ctx); err != nil {
				g.cancel(&Failure{a.relation, err})
			}
		})
	}
}

// Inject sends a barrier into the graph. It never waits. After an error the
// graph can only be stopped.
func (g *Graph) Inject(b *Barrier) error {
	g.Epoch = b.Epoch
	if r := b.Change.Create; r != nil {
		built, err := g.build(r, true)
		if err != nil {
			discard(built.job.actors)
			return &Failure{r, err}
		}
		g.jobs[r.ID], b.attach = built.job, built.upstream
		g.launch(built.job.actors)
	}
	g.Now, g.Paused = b.Now, b.Paused
	b.sealed = make(chan struct{})
	for _, j := range g.jobs {
		b.actors = append(b.actors, j.actors...)
	}
	b.unsealed.Store(int64(len(b.actors)) + 1)
	g.throttled.Store(false)
	g.border.expect(b)
	for _, j := range g.jobs {
		for _, e := range j.entries {
			_ = e.sendBarrier(message{barrier: b}) // which fails only between nodes
		}
	}
	b.acknowledge()
	for _, r := range b.Change.Drop {
		delete(g.jobs, r.ID)
	}
	return nil
}

// Throttle stops the sources until the next barrier.
func (g *Graph) Throttle() { g.throttled.Store(true) }

// Failed is closed when an actor has failed. Err then says how.
func (g *Graph) Failed() <-chan struct{} { return g.ctx.Done() }

// Err returns the first failure of an actor.
func (g *Graph) Err() error { return context.Cause(g.ctx) }

// interrupting fails once the graph has stopped. An operator may feed one that emits
// nothing, as a series does an aggregate, and would not notice otherwise.
func (g *Graph) interrupting(out operators.Output) operators.Output {
	return operators.OutputFunc(func(b *batch.Batch) error {
		if err := g.ctx.Err(); err != nil {
			return err
		}
		return out.Emit(b)
	})
}

// Stop ends all actors wherever they are, and returns once they have discarded
// what they had not sealed.
func (g *Graph) Stop() {
	g.cancel(errStopped)
	g.running.Wait()
}
