package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// IntoOptions are the choices that the statement of a sink into a table makes.
type IntoOptions struct {
	// Forced leaves out retractions, and ChangesOnly the rows that the query has at first.
	OnClose, Forced, ChangesOnly bool
}

// Into is View for a sink into a table. Root is a Project of the columns that r.Into lists.
func Into(r *catalog.Relation, root *plan.Node, c *catalog.Catalog, o IntoOptions, poll Poll) error {
	table, width := c.Relation(r.Into.Table), len(root.Columns)
	op := &plan.Deliver{Forced: o.Forced}
	root = plan.Pick(root, plan.Range(width))
	row := r.Into.Row(table)
	for _, k := range table.Key {
		if table.Keyed() {
			op.Target = append(op.Target, root.Ensure(row[k]))
		}
	}
	op.NotNull = slices.Clone(op.Target)
	for i, id := range r.Into.Columns {
		if table.Columns[table.Position(id)].NotNull {
			op.NotNull = including(op.NotNull, i)
		}
	}
	root, err := stream(root, c, o.OnClose, poll)
	if err != nil {
		return err
	}
	if !root.AppendOnly && !o.Forced && (table.AppendOnly || !table.Keyed() || r.Into.AppendOnly) {
		why := "it is declared append-only"
		if table.AppendOnly {
			why = table.String() + " is APPEND ONLY"
		} else if !table.Keyed() {
			why = table.String() + " has no primary key"
		}
		return sqlerr.New(sqlerr.InvalidTableDefinition, "the query of %s can change or take back a row, but %s", r, why).
			WithHint("To add every version of a row and delete none, end the statement with WITH (type = 'append-only', force_append_only = true).")
	}
	r.Plan = &plan.Node{Op: op, Inputs: []*plan.Node{root}, Columns: fields(r), AppendOnly: root.AppendOnly || o.Forced}
	if table.Keyed() {
		require(r.Plan, 0, op.Target, c)
	} else {
		distributeInput(r.Plan, 0, c)
	}
	if o.ChangesOnly {
		if !isStateless(r.Plan.Inputs[0]) {
			return sqlerr.Unsupported("snapshot = false for a sink into a table, unless its query only filters and computes from one table or materialized view,").
				WithHint("Make the query a materialized view, and create the sink FROM that.")
		}
		skipBackfills(r.Plan, true)
	}
	finish(r, c)
	return nil
}
