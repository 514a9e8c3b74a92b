package database

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// maxReason bounds the text kept of a failure, which may quote a value.
const maxReason = 1 << 10

// suspension takes a relation that keeps failing out of the graph, with its
// dependants. Their state stays as it was at the last commit.
func suspension(f *dataflow.Failure) *request {
	return &request{forced: true, done: make(chan error, 1), edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		culprit := c.Relation(f.Relation.ID)
		if culprit == nil {
			return c, dataflow.Change{}, nil
		}
		all := slices.DeleteFunc(append(c.Dependants(culprit), culprit), func(r *catalog.Relation) bool { return r.Suspended != "" || r.Kind == catalog.View })
		runsOn := func(id plan.RelationID) bool { return !slices.Contains(all, c.Relation(id)) }
		after := c
		for _, r := range all {
			suspended := *r
			suspended.Suspended = fmt.Sprintf("it depends on %s, which was suspended", Names(culprit))
			if r == culprit {
				suspended.Suspended = fmt.Sprintf("%.*s", maxReason, f.Err)
			}
			suspended.Outrun = slices.ContainsFunc(r.Reads(), runsOn)
			after = after.With(&suspended)
		}
		return after, dataflow.Change{}, nil
	}}
}

// Revive runs a suspended relation again, and then its dependants as far as their
// other inputs allow. Those that have missed nothing go on where they stopped. The
// others are refreshed.
func (db *DB) Revive(ctx context.Context, by Caller, r *catalog.Relation) error {
	var outrun []*catalog.Relation
	err := db.rewire(ctx, by, []*catalog.Relation{r}, func(c *catalog.Catalog) (*catalog.Catalog, error) {
		root := c.Relation(r.ID)
		if err := inputsRun(c, root); err != nil {
			return nil, err
		}
		for _, next := range append([]*catalog.Relation{root}, c.Dependants(root)...) {
			if next.Suspended == "" || next.Replaces != 0 {
				continue
			}
			revived := *next
			if next.Outrun || inputsRun(c, next) != nil {
				revived.Outrun, outrun = true, append(outrun, next)
			} else {
				revived.Suspended = ""
			}
			c = c.With(&revived)
		}
		return c, nil
	})
	if err != nil {
		return err
	}
	by.Background = false // each needs the one before
	for _, next := range outrun {
		v := db.Pin()
		blocked := inputsRun(v.Catalog, next)
		if next.Into != nil {
			blocked = errors.New("it has missed changes, and to repeat the others would write them twice: drop it and create it again")
		}
		if v.Release(); blocked != nil {
			by.Notice(sqlerr.Notice{Warning: true, Message: fmt.Sprintf("%s stays suspended: %v", Names(next), blocked)})
		} else if err := db.Refresh(ctx, by, next); err != nil {
			return err
		}
	}
	return nil
}

// inputsRun checks that all that r reads or writes is there and running.
func inputsRun(c *catalog.Catalog, r *catalog.Relation) error {
	ids := r.Reads()
	if r.Into != nil {
		ids = append(ids, r.Into.Table)
	}
	for _, id := range ids {
		if input := c.Relation(id); input == nil {
			return sqlerr.New(sqlerr.UndefinedTable, "a relation that %q uses has been dropped", r.Name)
		} else if input.Suspended != "" {
			return input.ErrSuspended()
		}
	}
	return nil
}
