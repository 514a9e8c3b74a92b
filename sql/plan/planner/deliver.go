package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Into is View for a sink into a table. Root is a Project of the columns that r.Into lists.
func Into(r *catalog.Relation, root *plan.Node, c *catalog.Catalog, onClose, forced bool) error {
	table, width := c.Relation(r.Into.Table), len(root.Columns)
	op := &plan.Deliver{Forced: forced}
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
	root, err := stream(root, c, onClose)
	if err != nil {
		return err
	}
	if !root.AppendOnly && !forced && (table.AppendOnly || !table.Keyed() || r.Into.AppendOnly) {
		why := "it is declared append-only"
		if table.AppendOnly {
			why = table.String() + " is APPEND ONLY"
		} else if !table.Keyed() {
			why = table.String() + " has no primary key"
		}
		return sqlerr.New(sqlerr.InvalidTableDefinition, "the query of %s can change or take back a row, but %s", r, why).
			WithHint("To add every version of a row and delete none, end the statement with WITH (type = 'append-only', force_append_only = true).")
	}
	r.Plan = &plan.Node{Op: op, Inputs: []*plan.Node{root}, Columns: fields(r), AppendOnly: root.AppendOnly || forced}
	if table.Keyed() {
		require(r.Plan, 0, op.Target, c)
	} else {
		distributeInput(r.Plan, 0, c)
	}
	finish(r, c)
	return nil
}
