package database

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// announceInterval is how often progress goes to the consumer groups, and
	// announceTimeout how long the brokers of one source can delay the others'.
	announceInterval = time.Second
	announceTimeout  = 10 * time.Second
	maxAnnouncements = 16
)

// Steer pauses a connector, gives it its consumer group back, or replays its dead letters.
func (db *DB) Steer(ctx context.Context, by Caller, s *stmt.Steer) error {
	r := s.Relation
	switch s.Action {
	case parser.SteerReplay:
		return db.replay(ctx, by, r)
	case parser.SteerPause:
		return db.alter(ctx, by.entry(r), []*catalog.Relation{r}, steering(r, kafka.Pause{}, func(c *catalog.Connector) { c.Paused = true }))
	}
	return db.alter(ctx, by.entry(r), []*catalog.Relation{r}, &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		return c.With(c.Relation(r.ID).WithConnector(func(c *catalog.Connector) { c.Held = false })), dataflow.Change{}, nil
	}})
}

// steering gives a change to a connector's actors, and edits its entry to match.
func steering(r *catalog.Relation, change any, edit func(*catalog.Connector)) *request {
	return &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		now := c.Relation(r.ID)
		if now == nil {
			return nil, dataflow.Change{}, errDropped(r)
		} else if now.Suspended != "" {
			return nil, dataflow.Change{}, now.ErrSuspended()
		}
		return c.With(now.WithConnector(edit)), dataflow.Change{Source: &dataflow.SourceChange{Relation: r.ID, Change: change}}, nil
	}}
}

// announce tells the consumer groups of what has committed.
func (db *DB) announce(ctx context.Context) {
	for pace := time.Tick(announceInterval); ; {
		select {
		case <-pace:
		case <-ctx.Done():
			return
		}
		var calls []func(context.Context)
		v := db.Pin().Within(ctx)
		for _, r := range v.Catalog.All() {
			if c, ok := db.Connector(r); ok && !r.Connector.Held && !v.Paused {
				if call := c.Announcement(v.Snapshot); call != nil {
					calls = append(calls, call)
				}
			}
		}
		v.Release()
		var round errgroup.Group
		round.SetLimit(maxAnnouncements)
		for _, call := range calls {
			round.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, announceTimeout)
				defer cancel()
				call(ctx)
				return nil
			})
		}
		_ = round.Wait() // each connector keeps its own failure
	}
}

// Peek is kafka.Peek, for a query.
func (db *DB) Peek(ctx context.Context, waiter string, r *catalog.Relation, env operators.Env, columns []int, out operators.Output) (*sqlerr.Notice, error) {
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "fetch", Object: Names(r), Holders: waits.Fixed("Kafka")}))
	return kafka.Peek(ctx, db.reveal(r), db.Budget, env, columns, out)
}
