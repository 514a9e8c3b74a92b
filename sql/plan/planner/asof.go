package planner

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// CheckAsOf says what is wrong, if anything, with the folded condition of an ASOF join.
func CheckAsOf(n *plan.Node) error {
	j, found := &joinFilters{node: n, width: len(n.Inputs[0].Columns)}, 0
	for _, e := range expr.Conjuncts(n.Op.(*plan.Join).Condition) {
		_, local := j.localize(e, func(int) bool { return true })
		switch {
		case local != nil || j.operands(e) != nil:
		case j.isSeparable(e):
			found++
		default:
			return sqlerr.Unsupported("in an ASOF join, a condition on both sides that does not compare one with the other by =, <, <=, > or >=").
				WithHint("To test the nearest match, put the condition in WHERE.")
		}
	}
	if found != 1 {
		return sqlerr.New(sqlerr.SyntaxError, "an ASOF join needs exactly one inequality between its sides, and this has %d", found).
			WithHint("Write ON a.key = b.key AND a.time >= b.time. To limit the distance of the nearest match, use WHERE.")
	}
	return nil
}

// pushIntoAsOf is pushIntoJoin for an ASOF join. Its ON says which rows compete to be the
// nearest, so all of that runs before the join. No filter above it may reach the right input.
func (j *joinFilters) pushIntoAsOf(op *plan.Join, conjuncts []*expr.Expr) *plan.Node {
	var inequality *expr.Expr
	var guards []*expr.Expr
	for _, e := range expr.Conjuncts(op.Condition) {
		switch side, local := j.localize(e, func(int) bool { return true }); {
		case local != nil && op.Kind.Preserves(side):
			guards = append(guards, local)
		case local != nil:
			j.inputs[side] = append(j.inputs[side], local)
		case isJoinEquality(e):
			j.addKey(op, e, j.operands(e))
		default:
			inequality = e
		}
	}
	for _, e := range conjuncts {
		if _, local := j.localize(e, func(side int) bool { return side == 0 }); local != nil && !e.MayFail() {
			j.inputs[0] = append(j.inputs[0], local)
		} else {
			j.above = append(j.above, e)
		}
	}
	j.shareConstants(op)
	return j.matchNearest(op, inequality, guards)
}

// isSeparable reports whether e is an inequality between a value of each input.
func (j *joinFilters) isSeparable(e *expr.Expr) bool {
	return bounds.IsInequality(e) && !e.Volatile() && j.sidesOf(e) != nil
}

// matchNearest completes a join whose condition is a separable inequality. A left row that
// fails the guards is compared as NULL, and so matches nothing.
func (j *joinFilters) matchNearest(op *plan.Join, inequality *expr.Expr, guards []*expr.Expr) *plan.Node {
	n, compared, operator := j.node, j.sidesOf(inequality), inequality.Name
	if inequality.Args[0].Columns()[0] >= j.width {
		operator = bounds.Mirror(operator)
	}
	if value := compared[0]; len(guards) > 0 {
		compared[0] = &expr.Expr{Kind: expr.KindCase, Type: value.Type, Args: []*expr.Expr{expr.And(guards...), value, expr.Const(types.Null(value.Type))}}
	}
	for side, in := range n.Inputs {
		in, columns := computeKeys(pushDown(in, j.inputs[side], j.poll), append(j.keys[side], compared[side]))
		last := len(columns) - 1
		n.Inputs[side], op.Keys[side], compared[side] = in, columns[:last:last], in.Ref(columns[last])
	}
	leftGrew(n, j.width)
	op.Nearest, op.Condition = true, expr.Test(operator, compared[0], compared[1].Shift(len(n.Inputs[0].Columns)))
	return filter(n, j.above)
}
