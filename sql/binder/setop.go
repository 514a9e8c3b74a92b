package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var setOperations = map[pg.SetOperation]string{
	pg.SetOperation_SETOP_UNION: "UNION", pg.SetOperation_SETOP_INTERSECT: "INTERSECT", pg.SetOperation_SETOP_EXCEPT: "EXCEPT",
}

func (b *binder) setOperation(s *pg.SelectStmt) *plan.Node {
	where, name := startOf(s.Rarg), setOperations[s.Op]
	sides := b.sides(s)
	if len(sides[0].Columns) != len(sides[1].Columns) {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "each %s query must have the same number of columns", name)))
	}
	columns := slices.Clone(sides[0].Columns)
	for i := range columns {
		columns[i].Type = b.commonType(where, name, []*expr.Expr{sides[0].Ref(i), sides[1].Ref(i)})
	}
	b.refuse(len(columns) == 0 && (!s.All || s.Op != pg.SetOperation_SETOP_UNION), where, name+" of no columns")
	if s.Op != pg.SetOperation_SETOP_UNION {
		return b.countSides(where, s, columns, sides)
	}
	node := &plan.Node{Op: &plan.Union{}, Columns: columns}
	for _, side := range sides {
		branches := []*plan.Node{side}
		if _, nested := side.Op.(*plan.Union); nested {
			branches = side.Inputs
		}
		for _, branch := range branches {
			node.Inputs = append(node.Inputs, b.conform(where, branch, columns))
		}
	}
	if s.All {
		return node
	}
	return plan.Distinct(node)
}

func (b *binder) conform(where place, n *plan.Node, to []types.Field) *plan.Node {
	if slices.EqualFunc(n.Columns, to, func(a, b types.Field) bool { return a.Type == b.Type }) {
		return n
	}
	return convert(n, func(i int, e *expr.Expr) *expr.Expr { return b.implicit(where, e, to[i].Type) })
}

// countSides binds INTERSECT and EXCEPT. It counts how often each side has each row,
// and repeats the row as often as the two counts say.
func (b *binder) countSides(where place, s *pg.SelectStmt, columns []types.Field, sides []*plan.Node) *plan.Node {
	width, both := len(columns), &plan.Node{Op: &plan.Union{}}
	for i, side := range sides {
		tagged := plan.Pick(b.conform(where, side, columns), plan.Range(width))
		tagged.Add("_left", expr.Truth(i == 0))
		tagged.Add("_right", expr.Truth(i == 1))
		both.Inputs = append(both.Inputs, tagged)
	}
	both.Columns = slices.Clone(both.Inputs[0].Columns)
	counts := plan.NewAggregate(both, &plan.Aggregate{
		Group: plan.Range(width),
		Calls: []plan.AggregateCall{{Name: "count", Filter: width}, {Name: "count", Filter: width + 1}},
	}, []types.Type{types.Int64, types.Int64})
	left, right := counts.Ref(width), counts.Ref(width+1)

	intersects := s.Op == pg.SetOperation_SETOP_INTERSECT
	if !s.All {
		inRight := map[bool]string{true: ">", false: "="}[intersects]
		return plan.Over(counts, &plan.Filter{Predicate: expr.And(expr.Test(">", left, bigint(0)), expr.Test(inRight, right, bigint(0)))}).Narrow(width)
	}
	repeated := plan.Pick(counts, plan.Range(width))
	copies := b.call(where, map[bool]string{true: "least", false: "-"}[intersects], left, right)
	repeated.Add("copy", subquery.Series(bigint(1), copies, bigint(1), nil, false))
	return repeated.Narrow(width)
}
