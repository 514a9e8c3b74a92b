package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A windowSignature is the arguments that a window function takes, and its
// result. That is Unknown for those that pick their first argument from some row.
type windowSignature struct {
	least, most int
	result      types.Type
}

var windowFunctions = map[string]windowSignature{
	plan.RowNumber: {0, 0, types.Int64}, plan.Rank: {0, 0, types.Int64}, plan.DenseRank: {0, 0, types.Int64},
	plan.PercentRank: {0, 0, types.Float64}, plan.CumeDist: {0, 0, types.Float64}, plan.Ntile: {1, 1, types.Int32},
	"first_value": {1, 1, types.Unknown}, "last_value": {1, 1, types.Unknown}, "nth_value": {2, 2, types.Unknown},
	"lag": {1, 3, types.Unknown}, "lead": {1, 3, types.Unknown},
}

// requireOver fails if a call without OVER is of a window function.
func (b *binder) requireOver(name string, f *pg.FuncCall) {
	if _, is := windowFunctions[name]; is {
		panic(b.fail(f, sqlerr.New(sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)))
	}
}

// windowFunction binds the function of a call, and reports whether it is always NULL.
func (b *binder) windowFunction(w *windowCall) (result types.Type, null bool) {
	f, name := w.syntax, w.call.Name
	b.refuse(f.AggDistinct, f, "DISTINCT in a window function")
	b.refuse(len(f.AggOrder) > 0, f, "ORDER BY or WITHIN GROUP in a window function's arguments")
	b.refuse(f.FuncVariadic, f, "VARIADIC")
	signature, own := windowFunctions[name]
	ignore, treated := b.source.IgnoresNulls[b.source.Origin+int(f.Over.Location)]
	b.refuse(treated && (!own || signature.result != types.Unknown), f, "IGNORE NULLS or RESPECT NULLS with "+name)
	if w.call.IgnoreNulls = ignore; !own {
		return b.windowAggregate(w), false
	}
	b.refuse(f.AggFilter != nil, f, "FILTER with a window function that is not an aggregate")
	if len(f.Args) < signature.least || len(f.Args) > signature.most {
		panic(b.fail(f, sqlerr.New(sqlerr.UndefinedFunction, "window function %s does not take %d arguments", name, len(f.Args))))
	}
	if signature.result == types.Unknown {
		return b.pick(w)
	}
	if w.call.Frame = (plan.Frame{}); name == plan.Ntile {
		w.call.Buckets, null = b.positiveArgument(w, 0, sqlerr.InvalidArgumentForNtile)
	}
	return signature.result, null
}

// pick binds a function whose value is its first argument in some row.
func (b *binder) pick(w *windowCall) (result types.Type, null bool) {
	f, call := w.syntax, &w.call
	args := []*expr.Expr{b.expression(w.clause, f.Args[0])}
	if len(f.Args) == 3 {
		args = append(args, b.expression(w.clause, f.Args[2]))
	}
	result = b.commonType(f, call.Name, args)
	for _, arg := range args {
		call.Args = append(call.Args, w.operand(b.implicit(f, arg, result)))
	}
	switch call.Nth = 1; call.Name {
	case "last_value":
		call.Nth = -1
	case "nth_value":
		call.Nth, null = b.positiveArgument(w, 1, sqlerr.InvalidArgumentForNthValue)
	case "lag", "lead":
		if len(f.Args) > 1 {
			call.Nth, null = b.integerArgument(w, 1)
		}
		if call.Name == "lag" {
			call.Nth = -call.Nth
		}
		shift(call)
	}
	return result, null
}

// shift gives lag or lead the frame in which Nth counts from the current row.
func shift(call *plan.WindowCall) {
	switch call.Frame = (plan.Frame{Unit: plan.RowsFrame}); {
	case call.Nth < 0:
		call.Frame = plan.RowsBefore()
	case call.Nth > 0:
		call.Frame = plan.RowsAfter()
	default:
		call.Nth, call.IgnoreNulls = 1, false
	}
}

// integerArgument computes an argument that is the same for every row.
func (b *binder) integerArgument(w *windowCall, i int) (n int64, null bool) {
	where := at{w.syntax.Args[i]}
	e := b.expression(w.clause, where.node)
	b.refuse(len(e.Columns()) > 0, where, w.call.Name+" with an offset or a count that is not constant")
	if !slices.Contains([]types.Type{types.Unknown, types.Int16, types.Int32, types.Int64}, e.Type) {
		panic(b.fail(where, sqlerr.New(sqlerr.UndefinedFunction, "argument %d of %s must be an integer, not type %s", i+1, w.call.Name, e.Type)))
	}
	value := b.constant(where, e, types.Int32)
	if value.Null {
		return 0, true
	}
	return int64(types.Load[int32](value.Raw)), false
}

func (b *binder) positiveArgument(w *windowCall, i int, otherwise sqlerr.Code) (n int64, null bool) {
	if n, null = b.integerArgument(w, i); n <= 0 && !null {
		panic(b.fail(at{w.syntax.Args[i]}, sqlerr.New(otherwise, "argument of %s must be greater than zero", w.call.Name)))
	}
	return n, null
}

// constant computes an expression that reads no column, as a value of type t.
func (b *binder) constant(where place, e *expr.Expr, t types.Type) types.Value {
	b.refuse(e.Contains(func(e *expr.Expr) bool { return e.Kind == kindWindow }), where, "a window function in the place of a constant")
	value, err := expr.Constant(b.cast(where, e, t, types.Modifier{}, expr.Assignment))
	b.check(where, err)
	return value
}

func (b *binder) windowAggregate(w *windowCall) types.Type {
	f, name := w.syntax, w.call.Name
	args := b.expressions(w.clause, f.Args)
	function := aggregates.Find(name)
	if function == nil {
		b.call(f, name, args...) // it may not exist at all
		panic(b.fail(f, sqlerr.New(sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)))
	}
	b.refuse(function.Distinct || function.State.WithinGroup(), f, name+" as a window function")
	args, result, err := function.Resolve(args...)
	if b.check(f, err); len(args) == 0 && !f.AggStar {
		panic(b.fail(f, sqlerr.New(sqlerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)))
	}
	var filter *expr.Expr
	if f.AggFilter != nil {
		filter = b.condition(w.clause, f.AggFilter)
		w.call.Filter = w.operand(filter)
	}
	for _, arg := range args {
		if filter != nil && arg.MayFail() { // not on a row that FILTER leaves out
			arg = b.choice(f, []*expr.Expr{filter, arg, expr.Const(types.Null(arg.Type))})
		}
		w.call.Args = append(w.call.Args, w.operand(arg))
	}
	return result
}
