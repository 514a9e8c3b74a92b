package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// ModifierOf returns the length or precision of a column of a binder's tree: that of the
// stored column or the cast that it shows, if it shows only that.
func (c *Catalog) ModifierOf(n *plan.Node, column int) (m types.Modifier) {
	var all []types.Modifier
	switch op := n.Op.(type) {
	case *plan.Scan:
		return c.Relation(op.Relation).Columns[op.Columns[column]].Modifier
	case *plan.Filter, *plan.Sort, *plan.TopN, *plan.Share, *plan.Window:
		if column < len(n.Inputs[0].Columns) {
			return c.ModifierOf(n.Inputs[0], column)
		}
	case *plan.Project:
		if e := op.Exprs[column]; e.Kind == expr.KindColumn && e.Column >= 0 {
			return c.ModifierOf(n.Inputs[0], e.Column)
		}
		return op.Exprs[column].Modifier
	case *plan.Aggregate:
		if column < len(op.Group) {
			return c.ModifierOf(n.Inputs[0], op.Group[column])
		}
	case *plan.Join:
		if width := len(n.Inputs[0].Columns); op.Output[column] >= width {
			return c.ModifierOf(n.Inputs[1], op.Output[column]-width)
		}
		return c.ModifierOf(n.Inputs[0], op.Output[column])
	case *plan.Union:
		for _, in := range n.Inputs {
			all = append(all, c.ModifierOf(in, column))
		}
	case *plan.Values:
		for _, row := range op.Rows {
			all = append(all, row[column].Modifier)
		}
	}
	if all = slices.Compact(all); len(all) == 1 {
		return all[0]
	}
	return m
}
