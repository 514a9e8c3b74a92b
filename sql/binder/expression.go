package binder

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A clause is the setting in which an expression is bound.
type clause struct {
	name  string // for errors
	scope *scope
	// aggregates and windows are nil where none is allowed.
	aggregates *aggregation
	windows    *windowing
	// clock, if set, gives a view now() as a column.
	clock func() *expr.Expr
}

func (b *binder) expression(c *clause, node *pg.Node) *expr.Expr { return b.tied(b.untied(c, node)) }

// tied has e follow the session's time zone, and end with the statement.
func (b *binder) tied(e *expr.Expr) *expr.Expr { return expr.Within(e, &b.Setting) }

func (b *binder) untied(c *clause, node *pg.Node) *expr.Expr {
	b.poll()
	where := at{node}
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		if len(b.inlining) > 0 {
			return b.argument(c, n.ParamRef)
		}
		return b.parameter(n.ParamRef)
	case *pg.Node_CollateClause:
		return b.collate(c, n.CollateClause)
	case *pg.Node_ColumnRef:
		return b.columnRef(c, n.ColumnRef)
	case *pg.Node_TypeCast:
		return b.typeCast(c, n.TypeCast)
	case *pg.Node_AExpr:
		return b.operator(c, n.AExpr)
	case *pg.Node_BoolExpr:
		return b.logic(c, n.BoolExpr)
	case *pg.Node_FuncCall:
		return b.function(c, n.FuncCall)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(c, n.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return b.groupingCall(c, n.GroupingFunc)
	case *pg.Node_SubLink:
		return b.subLink(c, n.SubLink)
	case *pg.Node_CaseExpr:
		return b.caseExpression(c, n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(where, b.expressions(c, n.CoalesceExpr.Args))
	case *pg.Node_MinMaxExpr:
		return b.call(where, keyword(n.MinMaxExpr.Op, "IS_"), b.expressions(c, n.MinMaxExpr.Args)...)
	case *pg.Node_NullTest:
		return b.nullTest(c, n.NullTest)
	case *pg.Node_BooleanTest:
		return b.call(where, keyword(n.BooleanTest.Booltesttype, ""), b.expression(c, n.BooleanTest.Arg))
	case *pg.Node_AArrayExpr:
		return b.array(c, n.AArrayExpr, types.Unknown)
	case *pg.Node_AIndirection:
		return b.indirection(c, n.AIndirection)
	case *pg.Node_RowExpr:
		return b.row(c, n.RowExpr, types.Unknown)
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(c, n.JsonIsPredicate)
	case *pg.Node_SetToDefault:
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "DEFAULT is not allowed in this context")))
	}
	panic(b.unsupportedNode(node))
}

func (b *binder) expressions(c *clause, nodes []*pg.Node) []*expr.Expr {
	exprs := make([]*expr.Expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = b.expression(c, n)
	}
	return exprs
}

// condition binds the boolean expression of a clause.
func (b *binder) condition(c *clause, n *pg.Node) *expr.Expr {
	return b.boolean(c, c.name, n)
}

func (b *binder) boolean(c *clause, construct string, n *pg.Node) *expr.Expr {
	e, err := expr.Condition(construct, b.expression(c, n))
	b.check(at{n}, err)
	return e
}

func (b *binder) literal(n *pg.A_Const) *expr.Expr {
	switch v := n.Val.(type) {
	case *pg.A_Const_Ival:
		return expr.Const(types.ValueOf(types.Int32, v.Ival.Ival))
	case *pg.A_Const_Fval:
		return b.number(n, v.Fval.Fval)
	case *pg.A_Const_Boolval:
		return expr.Const(types.ValueOf(types.Bool, v.Boolval.Boolval))
	case *pg.A_Const_Sval:
		return untyped(v.Sval.Sval)
	}
	b.refuse(!n.Isnull, n, "a bit string")
	return expr.Const(types.Null(types.Unknown))
}

func untyped(text string) *expr.Expr {
	return expr.Const(types.Value{Type: types.Unknown, Raw: []byte(text)})
}

// number reads a literal that the grammar did not take for a small integer.
// It is of the first of integer, bigint and numeric that holds it.
func (b *binder) number(where place, text string) *expr.Expr {
	digits, base := strings.ReplaceAll(text, "_", ""), 10
	if strings.ContainsAny(text, "xXoObB") {
		base = 0
	}
	n, err := strconv.ParseInt(digits, base, 64)
	switch {
	case err != nil:
		return b.implicit(where, untyped(digits), types.Numeric)
	case int64(int32(n)) == n:
		return expr.Const(types.ValueOf(types.Int32, int32(n)))
	}
	return expr.Const(types.ValueOf(types.Int64, n))
}

func (b *binder) caseExpression(c *clause, n *pg.CaseExpr) *expr.Expr {
	if n.Arg == nil {
		return b.branches(c, n, nil)
	}
	return b.once(b.known(b.expression(c, n.Arg)), func(subject *expr.Expr) *expr.Expr { return b.branches(c, n, subject) })
}

func (b *binder) branches(c *clause, n *pg.CaseExpr, subject *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	for _, item := range n.Args {
		branch := item.GetCaseWhen()
		if subject == nil {
			args = append(args, b.boolean(c, "CASE/WHEN", branch.Expr))
		} else {
			args = append(args, b.call(branch, "=", b.repeat(branch, subject), b.expression(c, branch.Expr)))
		}
		args = append(args, b.expression(c, branch.Result))
	}
	if n.Defresult != nil {
		args = append(args, b.expression(c, n.Defresult))
	}
	return b.choice(n, args)
}

// The rest are package expr's constructors, with a place for their errors.

func (b *binder) call(where place, name string, args ...*expr.Expr) *expr.Expr {
	if e := b.compareRows(where, name, args); e != nil {
		return e
	}
	e, err := expr.Call(name, args...)
	b.check(where, err)
	return b.tied(e)
}

func (b *binder) choice(where place, args []*expr.Expr) *expr.Expr {
	e, err := expr.Case(args...)
	b.check(where, err)
	return b.tied(e)
}

func (b *binder) coalesce(where place, args []*expr.Expr) *expr.Expr {
	e, err := expr.Coalesce(args...)
	b.check(where, err)
	return b.tied(e)
}

func (b *binder) cast(where place, e *expr.Expr, t types.Type, m types.Modifier, context expr.Context) *expr.Expr {
	if t.Leaf().IsReference() && e.Type != t {
		return b.castToReference(where, e, t)
	}
	e, err := expr.Cast(e, t, m, context)
	b.check(where, err)
	return b.tied(e)
}

func (b *binder) implicit(where place, e *expr.Expr, t types.Type) *expr.Expr {
	return b.cast(where, e, t, types.Modifier{}, expr.Implicit)
}

// known makes text of an expression, or of its fields, that has no type yet.
func (b *binder) known(e *expr.Expr) *expr.Expr { return b.implicit(nil, e, e.Type.Known()) }

func (b *binder) commonType(where place, construct string, exprs []*expr.Expr) types.Type {
	t, err := expr.CommonType(construct, exprs...)
	b.check(where, err)
	return t
}
