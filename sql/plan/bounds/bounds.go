// Package bounds finds the bounds of a condition that reads now() or scalar
// subqueries, and says why if a view could not maintain it. It is not part of
// weir's public API.
//
// In such a condition, columns from 0 up are the row's. The negative ones are
// operands, which are the same for every row and change over time.
package bounds

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Operand returns a reference to operand i: now() for 0, and otherwise the
// subquery that is input i of the filter.
func Operand(i int, t types.Type) *expr.Expr { return expr.Column(-1-i, t) }

// Index undoes Operand for a negative column.
func Index(column int) int { return -1 - column }

// Moves reports whether e reads an operand.
func Moves(e *expr.Expr) bool { return firstOperand(e) != nil }

func firstOperand(e *expr.Expr) *expr.Expr {
	if e.Kind == expr.KindColumn && e.Column < 0 {
		return e
	}
	for _, arg := range e.Args {
		if operand := firstOperand(arg); operand != nil {
			return operand
		}
	}
	return nil
}

func readsRow(e *expr.Expr) bool {
	return slices.ContainsFunc(e.Columns(), func(c int) bool { return c >= 0 })
}

func readsClock(e *expr.Expr) bool { return slices.Contains(e.Columns(), Index(0)) }

// Refusal says why a view cannot maintain a condition.
type Refusal struct {
	// Operand is the very reference, within the condition, that is to blame.
	Operand *expr.Expr
	Reason  *sqlerr.Error
}

// mirrored maps each comparison to the one that takes its sides the other way round.
var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "<>": "<>"}

// Mirror returns the comparison that takes its sides the other way round.
func Mirror(operator string) string { return mirrored[operator] }

// ForQuery returns the filter of a condition whose operands stand still, and so
// may be used in any way.
func ForQuery(condition *expr.Expr) *plan.DynamicFilter {
	f := &finder{}
	return f.filter(condition.Substitute(func(c int, t types.Type) *expr.Expr {
		if c >= 0 {
			return expr.Column(c, t)
		}
		return f.add(plan.Bound{Expr: expr.Column(Index(c), t)})
	}))
}

// ForView returns the filter of a folded condition.
func ForView(condition *expr.Expr) (*plan.DynamicFilter, *Refusal) {
	f := &finder{}
	predicate := f.rewrite(condition)
	if f.refusal != nil {
		return nil, f.refusal
	}
	return f.filter(predicate), nil
}

// Expires reports whether a filter is one comparison that rows fail for good as
// time passes.
func Expires(op *plan.DynamicFilter) bool {
	e := op.Predicate
	return op.Bounds[0].Horizon != nil && (e.Name == ">" || e.Name == ">=" || e.Name == "=")
}

// Delays reports whether a filter is one comparison that rows come to pass as time does.
func Delays(op *plan.DynamicFilter) bool {
	e := op.Predicate
	return op.Bounds[0].Horizon != nil && (e.Name == "<" || e.Name == "<=")
}

// finder collects the bounds of a condition, in which bound i then takes the
// place of operand i.
type finder struct {
	bounds  []plan.Bound
	refusal *Refusal
}

func (f *finder) add(b plan.Bound) *expr.Expr {
	i := slices.IndexFunc(f.bounds, func(o plan.Bound) bool { return expr.Equal(o.Expr, b.Expr) && expr.Equal(o.Value, b.Value) })
	if i < 0 {
		i, f.bounds = len(f.bounds), append(f.bounds, b)
	}
	return Operand(i, b.Expr.Type)
}

func (f *finder) filter(predicate *expr.Expr) *plan.DynamicFilter {
	return &plan.DynamicFilter{Bounds: f.bounds, Predicate: predicate.Substitute(func(c int, t types.Type) *expr.Expr {
		if c < 0 {
			return expr.Column(Index(c), t)
		}
		return expr.Column(len(f.bounds)+c, t)
	})}
}

// rewrite turns each comparison of a value with operands into one with a bound.
// What is built on the comparisons does not matter: its result for a row can
// change only when one of theirs does.
func (f *finder) rewrite(e *expr.Expr) *expr.Expr {
	if f.refusal != nil || !Moves(e) {
		return e
	}
	if c, ok := separate(e); ok {
		return f.compare(c)
	}
	switch {
	case e.Type == types.Bool && !readsRow(e) && !readsClock(e):
		return f.compare(comparison{expr.Const(types.ValueOf(types.Bool, true)), "=", e})
	case e.Kind == expr.KindColumn && readsClock(e):
		return f.refuse(e, "now() other than on one side of a comparison", "Put the columns on one side of <, <=, >, >= or = and now() on the other, as in t + lifetime > now().")
	case e.Kind == expr.KindColumn:
		return f.refuse(e, "a subquery other than on one side of a comparison", "Put the columns on one side of <, <=, >, >= or = and the subquery on the other.")
	}
	rewritten := *e
	rewritten.Args = make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		rewritten.Args[i] = f.rewrite(arg)
	}
	return &rewritten
}

func (f *finder) compare(c comparison) *expr.Expr {
	b := plan.Bound{Value: c.value, Expr: c.bound.Renumber(Index)}
	if readsClock(c.bound) {
		if len(b.Expr.Columns()) > 1 {
			return f.refuse(c.bound, "a bound computed from both now() and a subquery", "Compare with each of them separately.")
		}
		if b.Horizon = Horizon(b.Expr); b.Horizon == nil {
			return f.refuse(c.bound, "an expression of now() that may go back as time passes",
				"Rows that have expired are not kept. Use now() with constant intervals, casts to date or timestamp, date_trunc or extract(epoch).")
		}
	}
	return call(c.operator, types.Bool, c.value, f.add(b))
}

func (f *finder) refuse(e *expr.Expr, feature, hint string) *expr.Expr {
	f.refusal = &Refusal{firstOperand(e), sqlerr.Unsupported("in a materialized view or a sink, %s", feature).WithHint("%s", hint)}
	return e
}

// call applies a function to arguments that have its parameters' types already.
func call(name string, result types.Type, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Kind: expr.KindCall, Type: result, Name: name, Args: args}
}
