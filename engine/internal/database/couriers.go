package database

import (
	"context"
	"maps"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/destinations"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// couriers holds the latest courier of each sink that has had one. They follow the
// committed catalog, and know nothing of graphs or their recoveries.
type couriers struct {
	// writer names this process at the destinations.
	writer string

	mu     sync.Mutex
	bySink map[plan.RelationID]*courier
}

type courier struct {
	*sink.Courier
	// cancel is nil once it has been called. Done is closed when the goroutine has ended.
	cancel context.CancelFunc
	done   chan struct{}
}

// delivers reports whether a sink's changes are to leave, as they were declared in r.
func (s state) delivers(r *catalog.Relation) bool {
	now := s.Catalog.Relation(r.ID)
	if now == nil || now.Delivery == nil || now.Replaces != 0 || s.Paused {
		return false
	}
	gathering := now.Creating && now.Outbox().Net
	return !gathering && !now.Delivery.Held && now.Delivery.Claim == r.Delivery.Claim && now.ConnectsLike(r)
}

// followSinks starts and stops couriers to suit the latest commit. It waits for none.
func (db *DB) followSinks(s state) {
	cs := &db.couriers
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.bySink {
		if c.cancel != nil && !s.delivers(c.Sink) {
			c.cancel()
			c.cancel = nil
		}
		if s.Catalog.Relation(id) == nil {
			delete(cs.bySink, id)
		}
	}
	for _, r := range s.Catalog.All() {
		if last := cs.bySink[r.ID]; r.Delivery != nil && s.delivers(r) && (last == nil || last.cancel == nil) {
			cs.bySink[r.ID] = db.dispatch(r, last)
		}
	}
}

// dispatch starts a courier, which sets out once the last has returned.
func (db *DB) dispatch(r *catalog.Relation, last *courier) *courier {
	ctx, cancel := context.WithCancel(db.ctx)
	c := &courier{cancel: cancel, done: make(chan struct{}), Courier: &sink.Courier{
		Sink: r, Writer: db.couriers.writer, Waits: db.Waits, Logger: db.options.Logger,
		Open: func(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
			return destinations.Open(db.reveal(r), account)
		},
		Account: func() *budget.Account { return db.Budget.Open(budget.Flight, r.Name) },
		Await: func(ctx context.Context, test func(*storage.Snapshot) (bool, error)) error {
			return db.await(ctx, func(v *Version) (bool, error) {
				if !v.delivers(r) { // it is about to be canceled, and its outbox may be gone
					return false, nil
				}
				return test(v.Snapshot)
			})
		},
	}}
	db.running.Go(func() {
		defer close(c.done)
		if last != nil {
			<-last.done // which has been canceled
		}
		c.Run(ctx)
	})
	return c
}

// delivered returns, by outbox, the epoch below which it may be trimmed.
func (db *DB) delivered() (epochs map[plan.TableID]barrier.Epoch) {
	if expired := db.expired.Load(); expired != nil {
		epochs = maps.Clone(*expired)
	}
	cs := &db.couriers
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.bySink {
		if epochs == nil {
			epochs = map[plan.TableID]barrier.Epoch{}
		}
		epochs[c.Sink.Outbox().Pages] = c.Status().Delivered
	}
	return epochs
}

// status returns that of a sink's latest courier, if it has had one under this claim.
func (cs *couriers) status(r *catalog.Relation) sink.Status {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.bySink[r.ID]; c != nil && c.Sink.Delivery.Claim == r.Delivery.Claim {
		return c.Status()
	}
	return sink.Status{}
}
