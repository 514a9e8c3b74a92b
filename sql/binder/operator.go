package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
)

func (b *binder) logic(c *clause, n *pg.BoolExpr) *expr.Expr {
	name := map[pg.BoolExprType]string{pg.BoolExprType_AND_EXPR: "AND", pg.BoolExprType_OR_EXPR: "OR", pg.BoolExprType_NOT_EXPR: "NOT"}[n.Boolop]
	args := make([]*expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = b.boolean(c, name, arg)
	}
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return expr.And(args...)
	case pg.BoolExprType_OR_EXPR:
		return expr.Or(args...)
	}
	return b.call(n, "not", args...)
}

func (b *binder) operator(c *clause, n *pg.A_Expr) *expr.Expr {
	name := builtin(n.Name)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		name = "is distinct from"
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		name = "is not distinct from"
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		name = "nullif"
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.once(b.expression(c, n.Lexpr), func(subject *expr.Expr) *expr.Expr { return b.in(c, n, name, subject) })
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.once(b.expression(c, n.Lexpr), func(subject *expr.Expr) *expr.Expr { return b.between(c, n, subject) })
	default:
		return b.quantified(c, n, name)
	}
	if n.Lexpr == nil {
		return b.call(n, name, b.expression(c, n.Rexpr))
	}
	if q := n.Rexpr.GetSubLink(); len(n.Lexpr.GetRowExpr().GetArgs()) > 1 && q.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK && n.Kind == pg.A_Expr_Kind_AEXPR_OP {
		return b.call(n, name, b.expression(c, n.Lexpr), b.comparedRow(c, q))
	}
	return b.call(n, name, b.expression(c, n.Lexpr), b.expression(c, n.Rexpr))
}

// comparedRow binds the subquery that a row is compared with, as a row of its columns.
// A lone column is the row itself.
func (b *binder) comparedRow(c *clause, q *pg.SubLink) *expr.Expr {
	var values []*expr.Expr
	for _, f := range b.fields(q, b.rowOf(c, q)) {
		values = append(values, f.value)
	}
	if len(values) == 1 && values[0].Type.IsStruct() {
		return values[0]
	}
	row, err := expr.Row(values...)
	b.check(q, err)
	return row
}

// in writes out IN, whose operator is "=", or NOT IN, whose operator is "<>".
// As in PostgreSQL, two or more constants are first cast to a type that they
// have in common with the subject, if there is one.
func (b *binder) in(c *clause, n *pg.A_Expr, operator string, subject *expr.Expr) *expr.Expr {
	nodes := n.Rexpr.GetList().Items
	items := b.expressions(c, nodes)
	varies := func(e *expr.Expr) bool { return len(e.Columns()) > 0 }
	constants := slices.DeleteFunc(slices.Clone(items), varies)
	common, err := expr.CommonType("IN", append([]*expr.Expr{subject}, constants...)...)
	for i, item := range items {
		if err == nil && len(constants) > 1 && !varies(item) {
			item = b.implicit(at{nodes[i]}, item, common)
		}
		items[i] = b.call(at{nodes[i]}, operator, b.repeat(n, subject), item)
	}
	if operator == "=" {
		return expr.Or(items...)
	}
	return expr.And(items...)
}

func (b *binder) between(c *clause, n *pg.A_Expr, subject *expr.Expr) *expr.Expr {
	bounds := b.expressions(c, n.Rexpr.GetList().Items)
	test := func(low, high *expr.Expr) *expr.Expr {
		return expr.And(b.call(n, ">=", b.repeat(n, subject), b.repeat(n, low)), b.call(n, "<=", b.repeat(n, subject), b.repeat(n, high)))
	}
	e := test(bounds[0], bounds[1])
	if n.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		e = expr.Or(e, test(bounds[1], bounds[0]))
	}
	if n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		e = b.call(n, "not", e)
	}
	return e
}
