package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// An aggregateCall is a call of an aggregate or, with no function, of GROUPING.
type aggregateCall struct {
	where    place
	function *aggregates.Function
	distinct bool
	// operands are the arguments, of which there are args, and then what order reads.
	operands []*expr.Expr
	args     int
	order    []plan.SortKey
	filter   *expr.Expr // may be nil
	result   types.Type
}

func (c *aggregateCall) same(o aggregateCall) bool {
	return c.function == o.function && c.distinct == o.distinct && slices.Equal(c.order, o.order) &&
		slices.EqualFunc(c.operands, o.operands, expr.Equal) &&
		(c.filter == o.filter || c.filter != nil && o.filter != nil && expr.Equal(c.filter, o.filter))
}

// direct returns the arguments that stand before WITHIN GROUP.
func (c *aggregateCall) direct() []*expr.Expr {
	if c.function == nil || !c.function.State.WithinGroup() {
		return nil
	}
	return c.operands[1:c.args]
}

// collect returns the column that stands for a call until the query is grouped.
func (b *binder) collect(c *clause, kind string, call aggregateCall) *expr.Expr {
	a := c.aggregates
	if a == nil {
		panic(b.fail(call.where, sqlerr.New(sqlerr.GroupingError, "%s are not allowed in %s", kind, c.name)))
	}
	i := slices.IndexFunc(a.calls, call.same)
	if i < 0 {
		i, a.calls = len(a.calls), append(a.calls, call)
		b.checkWidth(call.where, len(a.calls))
	}
	return expr.Column(a.width+i, call.result)
}

func (b *binder) aggregateCall(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	function := aggregates.Find(name)
	b.checkAggregateSyntax(function, f)
	call := aggregateCall{where: f, function: function}
	inner := &clause{name: "the argument of an aggregate", scope: c.scope}
	b.checkWidth(f, len(f.AggOrder))
	var terms []*expr.Expr
	for _, item := range f.AggOrder {
		terms = append(terms, b.known(b.expression(inner, item.GetSortBy().Node)))
	}
	var args []*expr.Expr
	if f.AggWithinGroup {
		args = slices.Concat(terms, b.directArguments(c, f))
	} else {
		args = b.expressions(inner, f.Args)
	}
	var err error
	call.operands, call.result, err = function.Resolve(args...)
	b.check(f, err)
	call.args = len(args)

	for i, term := range terms {
		// Casts keep the order, so a term that is an argument can go by the cast one.
		column := indexOf(args, term)
		if column < 0 && f.AggDistinct {
			panic(b.fail(at{f.AggOrder[i]}, sqlerr.New(sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")))
		}
		key := b.sortKey(f.AggOrder[i].GetSortBy(), column)
		if !function.State.Ordered() && !f.AggWithinGroup {
			continue
		}
		if column < 0 {
			key.Column, call.operands = len(call.operands), append(call.operands, term)
		}
		call.order = append(call.order, key)
	}
	call.distinct = function.Distinct || f.AggDistinct && !function.Idempotent
	if f.AggFilter != nil {
		call.filter = b.condition(&clause{name: "FILTER", scope: c.scope}, f.AggFilter)
		for i, e := range call.operands {
			if e.MayFail() && (i == 0 || !f.AggWithinGroup) { // it must not fail on a row that FILTER leaves out
				call.operands[i] = b.choice(f, []*expr.Expr{b.repeat(f, call.filter), e, expr.Const(types.Null(e.Type))})
			}
		}
	}
	return b.collect(c, "aggregate functions", call)
}

func (b *binder) checkAggregateSyntax(function *aggregates.Function, f *pg.FuncCall) {
	code, format := sqlerr.WrongObjectType, ""
	switch within := function.State.WithinGroup(); {
	case within && !f.AggWithinGroup:
		format = "WITHIN GROUP is required for ordered-set aggregate %s"
	case !within && f.AggWithinGroup:
		format = "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP"
	case within && len(f.AggOrder) > 1:
		code, format = sqlerr.UndefinedFunction, "function %s orders by exactly one expression"
	case len(f.Args) == 0 && !f.AggStar && len(function.Overloads[0].Params) == 0:
		format = "%s(*) must be used to call a parameterless aggregate function"
	case function.NeedsOrder && len(f.AggOrder) == 0:
		format = "%s requires an ORDER BY among its arguments, or an OVER clause"
	default:
		return
	}
	panic(b.fail(f, sqlerr.New(code, format, function.Name)))
}

// directArguments binds the fractions of a percentile, which may read what is grouped.
func (b *binder) directArguments(c *clause, f *pg.FuncCall) []*expr.Expr {
	args := b.expressions(c, f.Args)
	for i, e := range args {
		if c.aggregates != nil && c.aggregates.within(e) {
			panic(b.fail(at{f.Args[i]}, sqlerr.New(sqlerr.GroupingError, "aggregate function calls cannot be nested")))
		}
		if e.Contains(func(e *expr.Expr) bool { return e.Kind == kindWindow }) {
			panic(b.fail(at{f.Args[i]}, sqlerr.New(sqlerr.GroupingError, "aggregate function calls cannot contain window function calls")))
		}
		if e.Type == types.Unknown {
			to := types.Float64
			if strings.HasPrefix(strings.TrimSpace(f.Args[i].GetAConst().GetSval().GetSval()), "{") {
				to = types.ArrayOf(to)
			}
			args[i] = b.implicit(at{f.Args[i]}, e, to)
		}
	}
	return args
}

// arrayAggregate binds aggregate:name(x ...), which is name(array_agg(x ...)).
func (b *binder) arrayAggregate(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	collected := &pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode("array_agg")}, Location: f.Location, Args: f.Args, Over: f.Over, FuncVariadic: f.FuncVariadic,
		AggOrder: f.AggOrder, AggFilter: f.AggFilter, AggWithinGroup: f.AggWithinGroup, AggStar: f.AggStar, AggDistinct: f.AggDistinct,
	}
	arg := &pg.Node{Node: &pg.Node_FuncCall{FuncCall: collected}}
	return b.function(c, &pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(name)}, Location: f.Location, Args: []*pg.Node{arg}})
}
