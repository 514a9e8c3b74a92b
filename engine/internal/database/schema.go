package database

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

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

// DropSchemas removes schemas. With cascade it also removes all that they hold and
// all that depends on that, and returns those relations.
func (db *DB) DropSchemas(ctx context.Context, by Caller, names []string, cascade bool) (dropped []*catalog.Relation, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	if err := checkDropSchemas(by.Bound, names, cascade); err != nil {
		return nil, err
	}
	held := by.Bound.In(names...)
	entry := by.entry(slices.Concat(held, by.Bound.Dependants(held...))...)
	entry.Evict = true
	err = db.alter(ctx, entry, nil, &request{forced: true, edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		if err := checkDropSchemas(c, names, cascade); err != nil {
			return nil, dataflow.Change{}, err
		}
		after, change := without(c, c.In(names...)...)
		dropped = slices.DeleteFunc(slices.Clone(change.Drop), goesWithoutSaying)
		return after.WithoutSchemas(names...), change, nil
	}})
	if err != nil {
		return nil, err
	}
	return dropped, nil
}

func checkDropSchemas(c *catalog.Catalog, names []string, cascade bool) error {
	for _, name := range names {
		if err := c.CheckSchema(name); err != nil {
			return err
		}
		content := ""
		if held := c.In(name); len(held) > 0 {
			content = Names(held[0])
		}
		for _, signature := range slices.Sorted(maps.Keys(c.Functions())) {
			if content == "" && c.Functions()[signature].Schema == name {
				content = "function " + signature
			}
		}
		if content != "" && !cascade {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %q because other objects depend on it", name).
				WithDetail("It holds %s.", content).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
		}
	}
	return nil
}
