package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// factored returns the conjuncts of e, with those that all the arms of an OR share
// taken out in front of it: among them may be the equality that keys a join.
func factored(e *expr.Expr) (conjuncts []*expr.Expr) {
	for _, c := range expr.Conjuncts(e) {
		if c.Kind != expr.KindOr {
			conjuncts = append(conjuncts, c)
			continue
		}
		among := func(list []*expr.Expr) func(*expr.Expr) bool {
			return func(x *expr.Expr) bool {
				return slices.ContainsFunc(list, func(y *expr.Expr) bool { return expr.Equal(x, y) })
			}
		}
		common, _ := bySafety(expr.Conjuncts(c.Args[0]))
		for _, arm := range c.Args[1:] {
			has := among(expr.Conjuncts(arm))
			common = slices.DeleteFunc(common, func(x *expr.Expr) bool { return !has(x) })
		}
		if len(common) > 0 {
			arms := make([]*expr.Expr, len(c.Args))
			for i, arm := range c.Args {
				arms[i] = expr.And(slices.DeleteFunc(expr.Conjuncts(arm), among(common))...)
			}
			c = expr.Fold(expr.Or(arms...))
		}
		conjuncts = append(append(conjuncts, common...), expr.Conjuncts(c)...)
	}
	return conjuncts
}

// strictOperators give NULL for a NULL operand.
var strictOperators = []string{"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "~~", "not"}

// rejects reports whether e cannot be true where all the padded columns are NULL.
func rejects(e *expr.Expr, padded func(column int) bool) bool {
	each := func(arg *expr.Expr) bool { return rejects(arg, padded) }
	switch {
	case e.Kind == expr.KindAnd:
		return slices.ContainsFunc(e.Args, each)
	case e.Kind == expr.KindOr:
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !each(arg) })
	case e.Kind == expr.KindCall && e.Name == "is not null":
		return nulled(e.Args[0], padded)
	}
	return nulled(e, padded)
}

// nulled reports whether e is NULL where all the padded columns are.
func nulled(e *expr.Expr, padded func(column int) bool) bool {
	if e.Kind == expr.KindCast || e.Kind == expr.KindCall && slices.Contains(strictOperators, e.Name) {
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return nulled(arg, padded) })
	}
	return e.Kind == expr.KindColumn && padded(e.Column)
}

func isEquality(e *expr.Expr) bool { return e.Kind == expr.KindCall && e.Name == "=" }

func isJoinEquality(e *expr.Expr) bool {
	return e.Kind == expr.KindCall && (e.Name == "=" || e.Name == expr.NotDistinct) && e.Args[0].Type == e.Args[1].Type
}
