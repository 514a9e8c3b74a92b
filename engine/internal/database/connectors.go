package database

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

// connectors holds the connector of each relation that has one, from its first
// use until it is dropped. They outlive a recovery, and keep their connections.
type connectors struct {
	budget *budget.Budget
	keys   *keyring.Keyring
	logger *slog.Logger

	mu   sync.Mutex
	open map[plan.RelationID]*kafka.Connector
}

// ensure replaces a connector whose options differ from r's. They change only between
// two graphs, so no actor has the old one.
func (cs *connectors) ensure(r *catalog.Relation) (*kafka.Connector, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	r = r.Revealed(cs.keys.Unseal)
	if old := cs.open[r.ID]; old == nil || !old.Declares(r) {
		c, err := kafka.Open(r, cs.budget, cs.logger)
		if err != nil {
			return nil, err
		}
		if cs.open[r.ID] = c; old != nil {
			old.Close()
		}
	}
	cs.open[r.ID].Redeclare(r)
	return cs.open[r.ID], nil
}

// check returns what would keep a relation's connector from opening. It does no I/O.
func (cs *connectors) check(r *catalog.Relation) error {
	c, err := kafka.Open(r.Revealed(cs.keys.Unseal), cs.budget, cs.logger)
	if err == nil {
		c.Close()
	}
	return err
}

func (cs *connectors) openAll(c *catalog.Catalog) error {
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

func (cs *connectors) newSource(r *catalog.Relation, env operators.Env) (operators.Source, error) {
	c, err := cs.ensure(r)
	if err != nil {
		return nil, err
	}
	return c.NewSource(env)
}

// closeUnless closes the connectors that are not wanted, whose actors have ended.
func (cs *connectors) closeUnless(wanted func(plan.RelationID) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.open {
		if !wanted(id) {
			c.Close()
			delete(cs.open, id)
		}
	}
}

func (cs *connectors) closeAll() { cs.closeUnless(func(plan.RelationID) bool { return false }) }

// Connector returns the connector of a relation that has one, or false if the
// relation has been dropped since the caller's Version.
func (db *DB) Connector(r *catalog.Relation) (*kafka.Connector, bool) {
	db.connectors.mu.Lock()
	defer db.connectors.mu.Unlock()
	c, ok := db.connectors.open[r.ID]
	return c, ok
}
