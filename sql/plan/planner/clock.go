package planner

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
)

// growSeries makes a Clock of an Unnest that counts from a fixed time up to the present. The
// Unnest would emit all of its series again whenever the end moves.
func growSeries(n *plan.Node) {
	op, ok := n.Op.(*plan.Unnest)
	if !ok || op.Outer || len(op.Keep) > 0 || len(op.Sets) != 1 || op.Sets[0].Next == nil {
		return
	}
	in, set := n.Inputs[0], op.Sets[0]
	arguments, ok := in.Op.(*plan.Project)
	if !ok {
		return
	}
	if clock, ok := in.Inputs[0].Op.(*plan.Clock); !ok || clock.Series != nil {
		return
	}
	first, last, step := arguments.Exprs[set.Args[0]], arguments.Exprs[set.Args[1]], arguments.Exprs[set.Args[2]]
	if first.Kind != expr.KindConst || first.Value.Null || !isForward(in, set.Args[2]) || last.Volatile() {
		return
	}
	if low := bounds.Horizon(last); low != nil && expr.Equal(low, last) {
		n.Op, n.Inputs = &plan.Clock{Series: &plan.ClockSeries{First: *first.Value, Step: *step.Value, Last: last, Next: set.Next, Open: set.Open}}, nil
	}
}
