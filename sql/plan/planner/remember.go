package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// rememberVolatile moves the volatile expressions of a view into Remember nodes, wherever a
// row can be taken back. Elsewhere they are evaluated once anyway.
func rememberVolatile(n *plan.Node) error {
	for _, in := range n.Inputs {
		if err := rememberVolatile(in); err != nil {
			return err
		}
	}
	places := slices.DeleteFunc(n.Expressions(), func(e **expr.Expr) bool { return !(*e).Volatile() })
	if len(places) == 0 || n.AppendOnly {
		return nil
	}
	_, filters := n.Op.(*plan.Filter)
	if _, computes := n.Op.(*plan.Project); !computes && !filters {
		return sqlerr.Unsupported("in a materialized view or a sink, a volatile function in a join's condition or beside a moving bound").
			WithHint("Compute it in the select list of a subquery, and compare that column.")
	}
	op, width := &plan.Remember{}, len(n.Inputs[0].Columns)
	in := plan.Over(n.Inputs[0], op)
	for i, place := range places {
		in.Columns = append(in.Columns, types.Field{Name: plan.Label(*place, in.Columns), Type: (*place).Type})
		op.Exprs, *place = append(op.Exprs, *place), in.Ref(width+i)
	}
	if n.Inputs[0] = in; filters {
		*n = *plan.Pick(plan.Over(in, n.Op), plan.Range(width))
		n.Key = slices.Clone(in.Key)
	}
	return nil
}
