// Package connectors keeps the Kafka connectors of a database open. It is not part of
// weir's public API.
package connectors

import (
	"log/slog"
	"sync"

	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
)

// Set holds the connector of each relation that has one, from its first
// use until it is dropped. They outlive a recovery, and keep their connections.
type Set struct {
	budget *budget.Budget
	keys   *keyring.Keyring
	logger *slog.Logger
	spread bool

	mu   sync.Mutex
	open map[plan.RelationID]*kafka.Connector
}

// New returns an empty Set, which is safe for concurrent use.
func New(b *budget.Budget, keys *keyring.Keyring, logger *slog.Logger) *Set {
	return &Set{budget: b, keys: keys, logger: logger, open: map[plan.RelationID]*kafka.Connector{}}
}

// Spread says that other nodes have the same connectors. It comes before any other call.
func (cs *Set) Spread() { cs.spread = true }

// Get returns false if a relation's connector is not open.
func (cs *Set) Get(id plan.RelationID) (*kafka.Connector, bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, ok := cs.open[id]
	return c, ok
}

// Open returns a relation's connector, which it opens unless there is one.
func (cs *Set) Open(r *catalog.Relation) (*kafka.Connector, error) {
	if c, ok := cs.Get(r.ID); ok {
		return c, nil
	}
	return cs.ensure(r)
}

// ensure replaces a connector whose options differ from r's. They change only between
// two graphs, so no actor has the old one.
func (cs *Set) ensure(r *catalog.Relation) (*kafka.Connector, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	r = r.Revealed(cs.keys.Unseal)
	if old := cs.open[r.ID]; old == nil || !old.Declares(r) {
		c, err := kafka.Open(r, cs.budget, cs.logger)
		if err != nil {
			return nil, err
		}
		if cs.spread {
			c.Spread()
		}
		if cs.open[r.ID] = c; old != nil {
			old.Close()
		}
	}
	cs.open[r.ID].Redeclare(r)
	return cs.open[r.ID], nil
}

// Check returns what would keep a relation's connector from opening. It does no I/O.
func (cs *Set) Check(r *catalog.Relation) error {
	c, err := kafka.Open(r.Revealed(cs.keys.Unseal), cs.budget, cs.logger)
	if err == nil {
		c.Close()
	}
	return err
}

// OpenAll opens those of a catalog.
func (cs *Set) OpenAll(c *catalog.Catalog) error {
	for _, r := range c.All() {
		if r.Connector == nil {
			continue
		}
		if _, err := cs.ensure(r); err != nil {
			return err
		}
	}
	return nil
}

// NewSource returns one actor's reader of a relation's topic.
func (cs *Set) NewSource(r *catalog.Relation, env operators.Env) (operators.Source, error) {
	c, err := cs.ensure(r)
	if err != nil {
		return nil, err
	}
	return c.NewSource(env)
}

// CloseUnless closes the connectors that are not wanted, whose actors have ended.
func (cs *Set) CloseUnless(wanted func(plan.RelationID) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.open {
		if !wanted(id) {
			c.Close()
			delete(cs.open, id)
		}
	}
}

// Close closes them all.
func (cs *Set) Close() { cs.CloseUnless(func(plan.RelationID) bool { return false }) }
