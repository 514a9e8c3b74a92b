package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// An aggregation collects the aggregate calls of one SELECT. Until it is known
// whether and how the query groups, its expressions are bound over the input's
// columns, with call i standing as an extra column, width+i.
type aggregation struct {
	width int
	calls []aggregateCall
	// sets are the grouping sets, which index the groups. Plain GROUP BY has one.
	sets [][]int
	// uses records, for each reference to an input column, where it came from.
	uses map[*expr.Expr]use
}

type use struct {
	where  place
	column *column
}

func newAggregation(s *scope) *aggregation {
	return &aggregation{width: len(s.node.Columns), uses: map[*expr.Expr]use{}}
}

// use returns the value of a column, traceable to this place.
func (c *clause) use(where place, col *column) *expr.Expr {
	if col.markRead(); c.aggregates == nil {
		return col.value
	}
	return col.value.Substitute(func(i int, t types.Type) *expr.Expr {
		e := expr.Column(i, t)
		c.aggregates.uses[e] = use{where, col}
		return e
	})
}

// within reports whether e holds a call.
func (a *aggregation) within(e *expr.Expr) bool {
	return slices.ContainsFunc(e.Columns(), func(c int) bool { return c >= a.width })
}

// group binds a term of GROUP BY. Unlike in ORDER BY, a bare name is an input
// column before it is an output.
func (b *binder) group(list *selectList, term *pg.Node) *expr.Expr {
	i := -1
	if b.find(at{term}, list.scope, "", bareName(term)) == nil {
		i = b.reference(list, "GROUP BY", term)
	}
	if i < 0 {
		return b.known(b.expression(&clause{name: "GROUP BY", scope: list.scope}, term))
	}
	o := &list.outputs[i]
	if o.value.Contains(isWindow) {
		panic(b.fail(at{term}, sqlerr.New(sqlerr.WindowingError, "window functions are not allowed in GROUP BY")))
	}
	if list.aggregates.within(o.value) {
		panic(b.fail(at{term}, sqlerr.New(sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY")))
	}
	o.value = b.known(o.value)
	return b.repeat(at{term}, o.value)
}

// aggregate groups the rows of in and filters them by having, which may be nil.
// It rewrites the select list to read the result.
func (b *binder) aggregate(in *plan.Node, list *selectList, groups []*expr.Expr, having *expr.Expr) *plan.Node {
	g := &grouping{binder: b, aggregation: list.aggregates, input: plan.NewProject(in), written: len(groups)}
	for _, e := range groups {
		g.input.Ensure(e)
	}
	places := make([]**expr.Expr, len(list.outputs))
	for i := range list.outputs {
		places[i] = &list.outputs[i].value
	}
	if having != nil {
		places = append(places, &having)
	}
	for _, e := range places {
		g.admit(*e)
	}
	for _, call := range g.calls {
		for _, e := range call.direct() {
			g.admit(e)
			b.refuse(len(g.sets) > 1 && slices.ContainsFunc(e.Columns(), func(c int) bool { return c >= 0 }), call.where, "with grouping sets, a fraction that reads a column")
		}
	}
	g.groups = slices.Clone(g.input.Op.(*plan.Project).Exprs)
	node := g.build()
	for _, e := range places {
		*e = g.rewrite(*e)
	}
	return b.filter(node, having)
}

// build returns the Aggregate, and sets the values.
func (g *grouping) build() *plan.Node {
	op := &plan.Aggregate{Group: plan.Range(len(g.groups))}
	var results []types.Type
	for _, call := range g.calls {
		if call.function != nil {
			op.Calls, results = append(op.Calls, g.lower(call)), append(results, call.result)
		}
	}
	input := g.input
	if len(g.sets) > 1 {
		input = g.expand(op)
	}
	node, next := plan.NewAggregate(input, op, results), len(op.Group)
	for _, call := range g.calls {
		if call.function == nil {
			g.values = append(g.values, g.mask(call, expr.Column(len(g.groups), types.Int32)))
		} else {
			g.values = append(g.values, node.Ref(next))
			next++
		}
	}
	return node
}

// grouping builds an Aggregate, whose input holds the groups and then the
// operands of the calls.
type grouping struct {
	*binder
	*aggregation
	input *plan.Node
	// groups are those that are written, and then those that follow from them.
	groups  []*expr.Expr
	written int
	// values holds each call's value, over the Aggregate.
	values []*expr.Expr
}

func indexOf(list []*expr.Expr, e *expr.Expr) int {
	return slices.IndexFunc(list, func(x *expr.Expr) bool { return expr.Equal(x, e) })
}

// admit checks that e has one value per group. A column whose table's primary
// key is grouped does, and becomes a group itself.
func (g *grouping) admit(e *expr.Expr) {
	grouped := func(e *expr.Expr) bool { return indexOf(g.input.Op.(*plan.Project).Exprs, e) >= 0 }
	if grouped(e) {
		return
	}
	for _, arg := range e.Args {
		g.admit(arg)
	}
	if e.Kind != expr.KindColumn || e.Column >= g.width || bounds.Moves(e) {
		return
	}
	u := g.uses[e]
	key := u.column.primaryKey
	if len(key) == 0 || slices.ContainsFunc(key, func(k int) bool { return !g.inEverySet(g.input.Inputs[0].Ref(k)) }) {
		panic(g.fail(u.where, sqlerr.New(sqlerr.GroupingError,
			`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, qualified(u.column.table, u.column.name))))
	}
	g.input.Ensure(e)
}

func (g *grouping) inEverySet(e *expr.Expr) bool {
	i := indexOf(g.input.Op.(*plan.Project).Exprs, e)
	return i >= g.written || !slices.ContainsFunc(g.sets, func(set []int) bool { return !slices.Contains(set, i) })
}

// rewrite returns an admitted expression as one over the Aggregate.
func (g *grouping) rewrite(e *expr.Expr) *expr.Expr {
	if e.Kind == expr.KindColumn && e.Column >= g.width {
		return g.values[e.Column-g.width]
	}
	// A constant is a group only if GROUP BY names that very output.
	if len(e.Args) == 0 && e.Kind != expr.KindColumn && (len(g.sets) == 1 || !slices.Contains(g.groups, e)) {
		return e
	}
	if i := indexOf(g.groups, e); i >= 0 {
		return expr.Column(i, e.Type)
	}
	rewritten := *e
	rewritten.Args = make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		rewritten.Args[i] = g.rewrite(arg)
	}
	return &rewritten
}

// lower adds a call's operands to the input.
func (g *grouping) lower(call aggregateCall) plan.AggregateCall {
	out := plan.AggregateCall{Name: call.function.Name, Distinct: call.distinct, Filter: -1}
	for _, e := range call.operands[:call.args] {
		out.Args = append(out.Args, g.input.Ensure(e))
	}
	for _, key := range call.order {
		key.Column = g.input.Ensure(call.operands[key.Column])
		out.Order = append(out.Order, key)
	}
	if call.filter != nil {
		out.Filter = g.input.Ensure(call.filter)
	}
	return out
}
