package binder

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// array binds ARRAY[...]. Under a cast to an array type t, each element is cast
// on its own, as in PostgreSQL, so that they need no type in common.
func (b *binder) array(c *clause, n *pg.A_ArrayExpr, t types.Type) *expr.Expr {
	if len(n.Elements) == 0 {
		if !t.IsArray() {
			panic(b.fail(n, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
				WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")))
		}
		return expr.Const(types.Value{Type: t})
	}
	elements := make([]*expr.Expr, len(n.Elements))
	for i, node := range n.Elements {
		e := b.castOperand(c, node, t.Elem())
		if t.IsArray() {
			if e.Type != types.Unknown && e.Type.Dimensions() != t.Elem().Dimensions() {
				panic(b.fail(at{node}, t.WrongDimensions(sqlerr.CannotCoerce)))
			}
			e = b.cast(at{node}, e, t.Elem(), types.Modifier{}, expr.Explicit)
		}
		elements[i] = e
	}
	return b.call(n, expr.Array, elements...)
}

// castOperand binds an expression that is about to be cast to t.
func (b *binder) castOperand(c *clause, node *pg.Node, t types.Type) *expr.Expr {
	if n := node.GetAArrayExpr(); n != nil {
		return b.array(c, n, t)
	}
	if f := node.GetFuncCall(); builtin(f.GetFuncname()) == parser.MapLiteral {
		return b.mapLiteral(c, f, t)
	}
	if n := node.GetRowExpr(); n != nil {
		return b.row(c, n, t)
	}
	return b.expression(c, node)
}

// subscripts binds a[i][j] and a[i:j]. As in PostgreSQL, one slice makes slices
// of all, with [j] standing for [1:j].
func (b *binder) subscripts(c *clause, where place, e *expr.Expr, steps []*pg.Node) *expr.Expr {
	if !slices.ContainsFunc(steps, func(step *pg.Node) bool { return step.GetAIndices().IsSlice }) {
		for _, step := range steps {
			e = b.call(where, expr.Subscript, e, b.subscript(c, step.GetAIndices().Uidx, 0))
		}
		return e
	}
	args, first := []*expr.Expr{e}, int32(1)
	if e.Type.IsVector() {
		first = 0
	}
	for _, step := range steps {
		args = append(args, b.subscript(c, step.GetAIndices().Lidx, first), b.subscript(c, step.GetAIndices().Uidx, math.MaxInt32))
	}
	return b.call(where, expr.Slice, args...)
}

func (b *binder) subscript(c *clause, node *pg.Node, omitted int32) *expr.Expr {
	if node == nil {
		return expr.Const(types.ValueOf(types.Int32, omitted))
	}
	e := b.expression(c, node)
	if !expr.CanCast(e.Type, types.Int32, expr.Assignment) {
		panic(b.fail(at{node}, sqlerr.New(sqlerr.DatatypeMismatch, "array subscript must have type integer")))
	}
	return b.cast(at{node}, e, types.Int32, types.Modifier{}, expr.Assignment)
}

// quantified binds "x operator ANY (array)", or the same with ALL.
func (b *binder) quantified(c *clause, n *pg.A_Expr, operator string) *expr.Expr {
	kind := expr.KindAny
	if n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL {
		kind = expr.KindAll
	}
	e, err := expr.Quantified(kind, operator, b.expression(c, n.Lexpr), b.expression(c, n.Rexpr))
	b.check(n, err)
	return e
}
