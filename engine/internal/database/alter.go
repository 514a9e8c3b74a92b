package database

import (
	"context"
	"slices"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
)

// alter commits an edit to some relations under their locks, if they still exist.
func (db *DB) alter(ctx context.Context, entry waits.Entry[plan.RelationID], relations []*catalog.Relation, r *request) error {
	pass, err := db.Gate.Enter(ctx, entry)
	if err != nil {
		return timedOut(err)
	}
	apply := r.edit
	r.release = pass.Leave
	r.edit = func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		for _, relation := range relations {
			if c.Relation(relation.ID) == nil {
				return nil, dataflow.Change{}, errDropped(relation)
			}
		}
		return apply(c)
	}
	return db.submit(ctx, entry.Owner, r)
}

// rewire changes the entries of some relations, and restarts the graph from them.
func (db *DB) rewire(ctx context.Context, by Caller, relations []*catalog.Relation, change func(*catalog.Catalog) (*catalog.Catalog, error)) error {
	return db.alter(ctx, by.entry(relations...), relations, &request{rewires: true, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		after, err := change(c)
		return after, dataflow.Change{}, err
	}})
}

// Amend commits a change to the catalog that starts and ends no relation.
func (db *DB) Amend(ctx context.Context, by Caller, a *stmt.Amend) error {
	if a.Apply == nil {
		return nil
	}
	return db.alter(ctx, by.entry(a.Relations...), a.Relations, &request{rewires: a.Rewires, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		if slices.ContainsFunc(a.Relations, func(r *catalog.Relation) bool { return c.Relation(r.ID) != r }) {
			return nil, dataflow.Change{}, ErrOutdated
		}
		after, err := a.Apply(c)
		for _, r := range a.Relations {
			if err == nil && r.Connector != nil {
				err = db.connectors.Check(after.Relation(r.ID))
			}
		}
		return after, dataflow.Change{}, err
	}})
}

// Rename gives relations new names in one epoch. Whatever reads them goes on reading
// the same relations, and its SQL follows the names.
func (db *DB) Rename(ctx context.Context, by Caller, relations []*catalog.Relation, names []catalog.Name) error {
	if len(relations) == 0 {
		return nil
	}
	return db.rewire(ctx, by, relations, func(c *catalog.Catalog) (*catalog.Catalog, error) {
		changes := map[plan.RelationID]catalog.Name{}
		for i, r := range relations {
			if c.Relation(r.ID).FullName() != r.FullName() {
				return nil, ErrOutdated
			}
			changes[r.ID] = names[i]
		}
		return c.Rename(changes, ddl.Renamed)
	})
}
