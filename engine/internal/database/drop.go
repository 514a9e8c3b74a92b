package database

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Drop removes relations and their state. With cascade it also removes those that
// read them, and returns them. It ends the jobs on them rather than wait, for a job
// may be stalled by the very trouble that the DROP is meant to end.
func (db *DB) Drop(ctx context.Context, by Caller, relations []*catalog.Relation, cascade bool) ([]*catalog.Relation, error) {
	v := db.Pin()
	entry := by.entry(slices.Concat(relations, v.Catalog.Dependants(relations...))...)
	dependants, err := cascades(v.Catalog, relations, cascade)
	if v.Release(); err != nil {
		return nil, err
	}
	entry.Evict = true
	err = db.alter(ctx, entry, relations, &request{forced: true, edit: func(c *catalog.Catalog) (_ *catalog.Catalog, _ dataflow.Change, err error) {
		if dependants, err = cascades(c, relations, cascade); err != nil {
			return nil, dataflow.Change{}, err
		}
		after, change := without(c, relations...)
		return after, change, nil
	}})
	if err != nil {
		return nil, err
	}
	return dependants, nil
}

// cascades returns the relations that a DROP takes with it, if it may. Indexes and
// successors go without saying.
func cascades(c *catalog.Catalog, relations []*catalog.Relation, allowed bool) ([]*catalog.Relation, error) {
	dependants := slices.DeleteFunc(c.Dependants(relations...), goesWithoutSaying)
	if len(dependants) > 0 && !allowed {
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", Names(relations...)).
			WithDetail("It is used by %s.", Names(dependants...)).
			WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	return dependants, nil
}

func goesWithoutSaying(r *catalog.Relation) bool { return r.Replaces != 0 || r.Kind == catalog.Index }

// without drops relations, their dependants, and the successors of all those.
func without(c *catalog.Catalog, relations ...*catalog.Relation) (*catalog.Catalog, dataflow.Change) {
	all := slices.Concat(relations, c.Dependants(relations...))
	for _, r := range all {
		if successor := c.Successor(r); successor != nil {
			all = append(all, successor)
		}
	}
	return c.Without(all...), dataflow.Change{Drop: all}
}

func errDropped(r *catalog.Relation) error {
	return sqlerr.New(sqlerr.UndefinedTable, "%s has been dropped", r)
}

// Names lists relations for a message.
func Names(relations ...*catalog.Relation) string {
	names := make([]string, len(relations))
	for i, r := range relations {
		names[i] = r.String()
	}
	return strings.Join(names, ", ")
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
