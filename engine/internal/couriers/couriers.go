// Package couriers runs a courier for each sink that may deliver. They follow the
// committed catalog, and know nothing of graphs or their recoveries. It is not part of
// weir's public API.
package couriers

import (
	"context"
	"log/slog"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/destinations"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Env is what couriers need of their database.
type Env struct {
	Budget *budget.Budget
	Keys   *keyring.Keyring
	Waits  *waits.Registry
	Logger *slog.Logger
	// Writer names the database at the destinations.
	Writer string
	// Await lends test the latest commit, and then each later one, until one passes.
	Await func(ctx context.Context, test func(metadata.State, *storage.Snapshot) (bool, error)) error
}

// Set holds the latest courier of each sink that has had one. It is safe for concurrent use.
type Set struct {
	env     Env
	running sync.WaitGroup

	mu     sync.Mutex
	bySink map[plan.RelationID]*courier
}

// New returns an empty Set.
func New(env Env) *Set {
	return &Set{env: env, bySink: map[plan.RelationID]*courier{}}
}

type courier struct {
	*sink.Courier
	// cancel is nil once it has been called. Done is closed when the goroutine has ended.
	cancel context.CancelFunc
	done   chan struct{}
}

// delivers reports whether a sink's changes are to leave, as they were declared in r.
func delivers(s metadata.State, r *catalog.Relation) bool {
	now := s.Catalog.Relation(r.ID)
	if now == nil || now.Delivery == nil || now.Replaces != 0 || s.Paused {
		return false
	}
	gathering := now.Creating && now.Outbox().Net
	return !gathering && !now.Delivery.Held && now.Delivery.Claim == r.Delivery.Claim && now.ConnectsLike(r)
}

// Follow starts and stops couriers to suit the latest commit, and waits for none. Those
// that it starts end with ctx at the latest.
func (cs *Set) Follow(ctx context.Context, s metadata.State) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.bySink {
		if c.cancel != nil && !delivers(s, c.Sink) {
			c.cancel()
			c.cancel = nil
		}
		if s.Catalog.Relation(id) == nil {
			delete(cs.bySink, id)
		}
	}
	for _, r := range s.Catalog.All() {
		if last := cs.bySink[r.ID]; r.Delivery != nil && delivers(s, r) && (last == nil || last.cancel == nil) {
			cs.bySink[r.ID] = cs.dispatch(ctx, r, last)
		}
	}
}

// dispatch starts a courier, which sets out once the last has returned.
func (cs *Set) dispatch(ctx context.Context, r *catalog.Relation, last *courier) *courier {
	ctx, cancel := context.WithCancel(ctx)
	c := &courier{cancel: cancel, done: make(chan struct{}), Courier: &sink.Courier{
		Sink: r, Writer: cs.env.Writer, Waits: cs.env.Waits, Logger: cs.env.Logger,
		Open: func(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
			return destinations.Open(r.Revealed(cs.env.Keys.Unseal), account)
		},
		Account: func() *budget.Account { return cs.env.Budget.Open(budget.Flight, r.Name) },
		Await: func(ctx context.Context, test func(*storage.Snapshot) (bool, error)) error {
			return cs.env.Await(ctx, func(s metadata.State, snapshot *storage.Snapshot) (bool, error) {
				if !delivers(s, r) { // it is about to be canceled, and its outbox may be gone
					return false, nil
				}
				return test(snapshot)
			})
		},
	}}
	cs.running.Go(func() {
		defer close(c.done)
		if last != nil {
			<-last.done // which has been canceled
		}
		c.Run(ctx)
	})
	return c
}

// Wait returns once all couriers have ended. No call of Follow may be under way, or come.
func (cs *Set) Wait() { cs.running.Wait() }

// Delivered returns, by outbox, the epoch below which it may be trimmed.
func (cs *Set) Delivered() map[plan.TableID]barrier.Epoch {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	epochs := make(map[plan.TableID]barrier.Epoch, len(cs.bySink))
	for _, c := range cs.bySink {
		epochs[c.Sink.Outbox().Pages] = c.Status().Delivered
	}
	return epochs
}

// Status returns that of a sink's latest courier, if it has had one under this claim.
func (cs *Set) Status(r *catalog.Relation) sink.Status {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.bySink[r.ID]; c != nil && c.Sink.Delivery.Claim == r.Delivery.Claim {
		return c.Status()
	}
	return sink.Status{}
}
