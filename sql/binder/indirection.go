package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// indirection binds a chain of fields and subscripts.
func (b *binder) indirection(c *clause, n *pg.A_Indirection) *expr.Expr {
	where, e := at{n.Arg}, b.expression(c, n.Arg)
	for steps := n.Indirection; len(steps) > 0; {
		taken := 1
		switch step := steps[0]; {
		case step.GetAStar() != nil:
			// Where it is not expanded, (s).* is s.
			if !e.Type.IsStruct() {
				panic(b.fail(where, sqlerr.New(sqlerr.WrongObjectType, "type %s is not composite", e.Type)))
			}
		case step.GetAIndices() == nil:
			e = b.field(where, e, step.GetString_().GetSval())
		case e.Type.IsArray():
			for taken < min(len(steps), e.Type.Dimensions()) && steps[taken].GetAIndices() != nil {
				taken++
			}
			if leaf := e.Type.Leaf(); taken < len(steps) && steps[taken].GetAIndices() != nil && !leaf.IsMap() && leaf != types.JSONB {
				panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, "too many subscripts for type %s", e.Type)))
			}
			e = b.subscripts(c, where, e, steps[:taken])
		default:
			e = b.lookUpKey(c, where, e, step.GetAIndices())
		}
		steps = steps[taken:]
	}
	return e
}

// lookUpKey binds a subscript of a map or of jsonb.
func (b *binder) lookUpKey(c *clause, where place, e *expr.Expr, step *pg.A_Indices) *expr.Expr {
	switch {
	case !e.Type.IsMap() && e.Type != types.JSONB:
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type)))
	case step.IsSlice:
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, "%s subscript does not support slices", e.Type)))
	}
	key := b.expression(c, step.Uidx)
	switch {
	case e.Type.IsMap():
		return b.call(at{step.Uidx}, expr.MapSubscript, e, key)
	case !expr.CanCast(key.Type, types.Text, expr.Implicit) && !expr.CanCast(key.Type, types.Int64, expr.Implicit):
		panic(b.fail(at{step.Uidx}, sqlerr.New(sqlerr.DatatypeMismatch, "subscript type %s is not supported", key.Type).
			WithHint("jsonb subscript must be coercible to either integer or text.")))
	}
	return b.call(where, "#>", e, b.call(where, expr.Array, b.cast(where, key, types.Text, types.Modifier{}, expr.Assignment)))
}

// indirectionName is the name of the last field in a chain, or "" if it has none.
func indirectionName(n *pg.A_Indirection) (name string) {
	for _, step := range n.Indirection {
		if step.GetString_() != nil {
			name = step.GetString_().Sval
		}
	}
	return name
}
