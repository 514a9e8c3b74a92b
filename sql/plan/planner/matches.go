package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// distinctMatches leaves the right input of a semi or an anti join one row for each key, if
// the condition allows. Its other rows then cost a count, and not a visit to all that they match.
//
// For l <> r that row has the key's only value of r, or NULL if there are several.
func distinctMatches(n *plan.Node, op *plan.Join, leftWidth int) {
	e, right := op.Condition, n.Inputs[1]
	if e == nil {
		n.Inputs[1] = groupMatches(right, op, nil)
		return
	}
	if e.Kind != expr.KindCall || e.Name != "<>" || e.Args[0].Type != e.Args[1].Type || e.MayFail() || e.Volatile() {
		return
	}
	compared := (&joinFilters{node: n, width: leftWidth}).sidesOf(e)
	if compared == nil {
		return
	}
	known := plan.Over(right, &plan.Filter{Predicate: expr.Test("is not null", compared[1])})
	groups := groupMatches(known, op, compared[1])
	width, t := len(groups.Key), compared[1].Type
	least, greatest := groups.Ref(width), groups.Ref(width+1)
	sole := plan.Pick(groups, plan.Range(width))
	sole.Key = plan.Range(width)
	sole.Add("_sole", &expr.Expr{Kind: expr.KindCase, Type: t, Args: []*expr.Expr{expr.Test("=", least, greatest), least, expr.Const(types.Null(t))}})
	differs := expr.Test("not", expr.Test(expr.NotDistinct, compared[0], sole.Ref(width).Shift(leftWidth)))
	n.Inputs[1], op.Condition = sole, expr.And(expr.Test("is not null", compared[0]), differs)
}

// groupMatches groups a join's right input by its keys, with the least and the greatest of a value if there is one.
func groupMatches(right *plan.Node, op *plan.Join, value *expr.Expr) *plan.Node {
	keys := plan.NewProject(right)
	op.Keys[1] = mapped(op.Keys[1], func(c int) int { return keys.Ensure(right.Ref(c)) })
	if len(keys.Columns) == 0 {
		keys.Add("_matched", expr.Truth(true))
	}
	aggregate := &plan.Aggregate{Group: plan.Range(len(keys.Columns))}
	var results []types.Type
	if value != nil {
		for _, name := range []string{"min", "max"} {
			aggregate.Calls = append(aggregate.Calls, plan.AggregateCall{Name: name, Args: []int{keys.Ensure(value)}, Filter: -1})
			results = append(results, value.Type)
		}
	}
	keys.Key = mapped(right.Key, func(c int) int { return keys.Ensure(right.Ref(c)) })
	groups := plan.NewAggregate(keys, aggregate, results)
	groups.Key = slices.Clone(aggregate.Group)
	return groups
}
