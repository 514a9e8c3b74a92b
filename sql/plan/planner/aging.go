package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// A floor says that a change to one input of a join reaches only those rows of the other
// whose value is at least the watermark from.
type floor struct {
	value *expr.Expr
	from  plan.Origin
}

// floors returns those on the rows of one input.
func floors(n *plan.Node, side int) (all []floor) {
	for _, q := range inequalities(n, side) {
		if from := rising(q.Bound); from != nil && !q.Upper() && plan.CanHaveWatermark(q.Value.Type) {
			if from[0].Input = 1 - side; hasAll(n, from) {
				all = append(all, floor{q.Value, from[0]})
			}
		}
	}
	return all
}

// deriveAging has a join that does not expire by its key delete the rows below a floor.
func deriveAging(n *plan.Node, op *plan.Join) {
	for side := 0; side < 2 && !op.Kind.Temporal() && !op.Nearest; side++ {
		if all := floors(n, side); len(all) > 0 {
			op.Aging[side] = plan.Aging{Value: all[0].value, From: []plan.Origin{all[0].from}}
		}
	}
}

// joinOrigins is originsOf for a Join.
func joinOrigins(n *plan.Node, op *plan.Join, c int) []plan.Origin {
	side, column := 0, op.Output[c]
	if width := len(n.Inputs[0].Columns); column >= width {
		side, column = 1, column-width
	}
	own := plan.Origin{Input: side, Column: column}
	switch {
	case op.Kind.Preserves(1 - side): // a padded side has NULLs, which no watermark would ever pass
		return nil
	case op.Kind.Temporal() && side == 0:
		return []plan.Origin{own}
	case op.Kind.Temporal():
		return nil
	}
	if k := slices.Index(op.Keys[side], column); k >= 0 && hasAll(n, stateKey(n)[k]) {
		return stateKey(n)[k]
	}
	for _, f := range floors(n, side) {
		if f.value.Kind == expr.KindColumn && f.value.Column == column {
			return []plan.Origin{own, f.from}
		}
	}
	return nil
}
