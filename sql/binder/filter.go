package binder

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// An operand is an uncorrelated scalar subquery or, in a view, a use of now(). It
// stands in an expression as package bounds describes, but numbered within the
// statement, until finish.
type operand struct {
	where place
	query *plan.Node // nil for now()
	// joined is the query as an ordinary subquery, once it is needed as one.
	joined *expr.Expr
}

func (b *binder) operand(o operand, t types.Type) *expr.Expr {
	o.where = position(b.offset(o.where)) // it outlasts the text of a view or a function
	b.operands = append(b.operands, o)
	return bounds.Operand(len(b.operands)-1, t)
}

// filters reports whether the clause's expression ends up in filter.
func (c *clause) filters() bool {
	return c.name == "WHERE" || c.name == "HAVING" || c.name == "JOIN/ON"
}

// now binds now(), from which current_date and its like are derived.
func (b *binder) now(c *clause, where place) *expr.Expr {
	if !b.view {
		return expr.Const(types.ValueOf(types.Timestamptz, b.Now))
	}
	if c.clock != nil {
		return c.clock()
	}
	if !c.filters() {
		panic(b.fail(where, errClockPerRow()))
	}
	return b.operand(operand{where: where}, types.Timestamptz)
}

func errClockPerRow() *sqlerr.Error {
	return sqlerr.Unsupported("in a materialized view or a sink, the current time beside a relation's rows, outside WHERE, HAVING and ON,").
		WithHint("Every row would change all the time. Use it in the query that reads the view, or compare a column with it, as in WHERE t > now() - interval '1 hour'.")
}

// clockIn returns the clock of a clause whose input is OneRow, which its first use makes a Clock.
func clockIn(row *plan.Node) func() *expr.Expr {
	return func() *expr.Expr {
		*row = *plan.NewClock()
		return row.Ref(0)
	}
}

// checkClock refuses a query over a row that has become a Clock, if it is computed for each row of another.
func (b *binder) checkClock(where place, row, query *plan.Node) {
	if len(row.Columns) > 0 && subquery.Correlated(query) {
		panic(b.fail(where, errClockPerRow()))
	}
}

// filter returns the rows of in for which a condition, which may be nil, is true.
func (b *binder) filter(in *plan.Node, condition *expr.Expr) *plan.Node {
	if condition == nil {
		return in
	}
	return plan.Over(in, &plan.Filter{Predicate: condition})
}

// finish returns a statement's tree as the planner takes it. Subqueries have become
// joins, but for the operands that a DynamicFilter can follow.
func (b *binder) finish(root *plan.Node) *plan.Node {
	for more := true; more; more = b.demote(root) {
		// The second pass is for the operands in the joins that the first has made.
		f := b.flattener(nil)
		root = f.Flatten(f.Flatten(root))
	}
	return b.follow(root)
}

// demote makes an ordinary subquery of each operand that stands where no
// DynamicFilter can follow it, and reports whether there was any.
func (b *binder) demote(root *plan.Node) (found bool) {
	joined := func(e *expr.Expr) *expr.Expr {
		return e.Substitute(func(c int, t types.Type) *expr.Expr {
			if c >= 0 || b.operands[bounds.Index(c)].query == nil {
				return expr.Column(c, t)
			}
			o := &b.operands[bounds.Index(c)]
			if found = true; o.joined == nil {
				o.joined = b.subqueries.Scalar(o.query, nil)
			}
			return o.joined
		})
	}
	root.Walk(func(n *plan.Node) {
		for _, place := range n.Expressions() {
			if !bounds.Moves(*place) {
				continue
			}
			if _, computes := n.Op.(*plan.Project); computes {
				*place = joined(*place)
				continue
			}
			conjuncts := expr.Conjuncts(*place)
			for i, e := range conjuncts {
				if bounds.Moves(e) && !b.followable(n, e) {
					conjuncts[i] = joined(e)
				}
			}
			*place = expr.And(conjuncts...)
		}
	})
	return found
}

// followable reports whether a conjunct of a Filter or a Join can be a DynamicFilter.
func (b *binder) followable(n *plan.Node, e *expr.Expr) bool {
	if _, joins := n.Op.(*plan.Join); joins && filteredSide(n, e) < 0 {
		return false
	}
	if !b.view {
		return true
	}
	// The clock is operand 0 here, as it is in the filter.
	_, refusal := bounds.ForView(e.Substitute(func(c int, t types.Type) *expr.Expr {
		switch {
		case c >= 0:
			return expr.Column(c, t)
		case b.operands[bounds.Index(c)].query == nil:
			return bounds.Operand(0, t)
		}
		return bounds.Operand(1+bounds.Index(c), t)
	}))
	return refusal == nil
}

// filteredSide returns the input of a join that a conjunct of its ON could filter instead, or -1.
func filteredSide(n *plan.Node, e *expr.Expr) int {
	width := len(n.Inputs[0].Columns)
	for side := range n.Inputs {
		foreign := func(c int) bool { return c >= 0 && (c >= width) != (side == 1) }
		if !n.Op.(*plan.Join).Kind.Preserves(side) && !slices.ContainsFunc(e.Columns(), foreign) {
			return side
		}
	}
	return -1
}

// follow makes a DynamicFilter of each conjunct that still reads an operand.
func (b *binder) follow(n *plan.Node) *plan.Node {
	for i, in := range n.Inputs {
		n.Inputs[i] = b.follow(in)
	}
	switch op := n.Op.(type) {
	case *plan.Filter:
		fixed, moving := partition(op.Predicate)
		return b.dynamicFilters(b.filter(n.Inputs[0], fixed), moving)
	case *plan.Join:
		var moving []*expr.Expr
		var sides [2][]*expr.Expr
		op.Condition, moving = partition(op.Condition)
		for _, e := range moving {
			side := filteredSide(n, e)
			b.refuseClock(side < 0, e, "in the ON of an outer join or between a subquery and its query, now() together with a column of a side whose rows are all kept")
			sides[side] = append(sides[side], e.Shift(-side*len(n.Inputs[0].Columns)))
		}
		for side, in := range n.Inputs {
			n.Inputs[side] = b.dynamicFilters(in, sides[side])
		}
	case *plan.Project:
		for _, e := range op.Exprs {
			b.refuseClock(bounds.Moves(e), e, "now() other than on one side of a comparison")
		}
	}
	return n
}

func (b *binder) refuseClock(refused bool, e *expr.Expr, feature string) {
	if refused {
		panic(b.fail(b.operands[bounds.Index(e.Columns()[0])].where,
			sqlerr.Unsupported("%s", feature).WithHint("Filter that side in WHERE, or in a subquery in FROM.")))
	}
}

// partition returns the part of a condition that reads no operand, or nil, and
// its other conjuncts.
func partition(condition *expr.Expr) (fixed *expr.Expr, moving []*expr.Expr) {
	if condition == nil || !bounds.Moves(condition) {
		return condition, nil
	}
	var rest []*expr.Expr
	for _, e := range expr.Conjuncts(condition) {
		if bounds.Moves(e) {
			moving = append(moving, e)
		} else {
			rest = append(rest, e)
		}
	}
	if len(rest) > 0 {
		fixed = expr.And(rest...)
	}
	return fixed, moving
}

// dynamicFilters stacks a DynamicFilter for each conjunct. Those that expire
// rows go first, so that the others let go of them too.
func (b *binder) dynamicFilters(in *plan.Node, conjuncts []*expr.Expr) *plan.Node {
	var expiring, others []*plan.Node
	for _, e := range conjuncts {
		if n := b.dynamicFilter(in, e); bounds.Expires(n.Op.(*plan.DynamicFilter)) {
			expiring = append(expiring, n)
		} else {
			others = append(others, n)
		}
	}
	for _, n := range slices.Concat(expiring, others) {
		n.Inputs[0], in = in, n
	}
	return in
}

func (b *binder) dynamicFilter(in *plan.Node, condition *expr.Expr) *plan.Node {
	var subqueries []*plan.Node
	inputs := map[*plan.Node]int{nil: 0}
	places := map[*expr.Expr]place{}
	var last place
	condition = condition.Substitute(func(c int, t types.Type) *expr.Expr {
		if c >= 0 {
			return expr.Column(c, t)
		}
		o := b.operands[bounds.Index(c)]
		if _, seen := inputs[o.query]; !seen {
			subqueries = append(subqueries, b.finish(b.flattener(o.where).Copy(o.query)))
			inputs[o.query] = len(subqueries)
		}
		e := bounds.Operand(inputs[o.query], t)
		places[e], last = o.where, o.where
		b.countOperand(o.where)
		return e
	})
	b.grow(last, len(in.Columns))
	if !b.view {
		return plan.NewDynamicFilter(in, bounds.ForQuery(condition), subqueries)
	}
	op, refusal := bounds.ForView(condition)
	if refusal != nil {
		panic(b.fail(places[refusal.Operand], refusal.Reason))
	}
	for _, bound := range op.Bounds {
		if bound.Horizon != nil { // one that is out of range today is a mistake
			_, err := expr.Constant(bound.Expr.Substitute(func(_ int, t types.Type) *expr.Expr { return expr.Const(types.ValueOf(t, b.Now)) }))
			b.check(last, err)
		}
	}
	return plan.NewDynamicFilter(in, op, subqueries)
}
