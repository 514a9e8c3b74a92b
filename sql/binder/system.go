package binder

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func init() {
	for _, name := range []string{"pg_get_keywords", "pg_options_to_table", "pg_partition_ancestors"} {
		setFunctions[name] = setFunction{bind: func(b *binder, where place, args []*expr.Expr) *expr.Expr {
			return members(b.systemCall(where, name, args...))
		}}
	}
	expand := setFunction{bind: elementsOf(expr.ExpandArray)}
	setFunctions[expr.ExpandArray], setFunctions[qualified(catalog.Information, expr.ExpandArray)] = expand, expand
}

// isSystemFunction reports whether a function reads the catalog.
func (b *binder) isSystemFunction(name string) bool {
	return b.SystemFunctions != nil && b.SystemFunctions(name) != nil
}

// systemCall binds a call of such a function.
func (b *binder) systemCall(where place, name string, args ...*expr.Expr) *expr.Expr {
	b.refuse(!b.isSystemFunction(name), where, name+"()")
	b.checkSession(where, name)
	e, err := expr.CallLocal(name, b.SystemFunctions(name), args)
	b.check(where, err)
	if e.Type.Leaf().IsReference() && args[0].Kind == expr.KindConst { // a name that finds nothing fails at once
		v, err := expr.Constant(e)
		b.check(where, err)
		return expr.Const(v)
	}
	return b.tied(e)
}

// castToReference also casts to an array of them. It goes by the function that has the name of the type.
func (b *binder) castToReference(where place, e *expr.Expr, t types.Type) *expr.Expr {
	if t.IsArray() && (e.Type == types.Unknown || e.Type.Leaf() == types.Text) {
		e = b.implicit(where, e, types.ArrayOf(types.Text))
	}
	return b.systemCall(where, t.String(), e)
}

// checkStorable refuses a column of references, whose names would not follow a rename.
func (b *binder) checkStorable(where place, r *catalog.Relation, c catalog.Column) {
	if r.Kind != catalog.View && holdsReference(c.Type) {
		panic(b.fail(where, sqlerr.Unsupported("a stored column of type %s", c.Type).WithHint("Use oid or text.")))
	}
}

func holdsReference(t types.Type) bool {
	switch t = t.Leaf(); {
	case t.IsStruct():
		return slices.ContainsFunc(t.Fields(), func(f types.Field) bool { return holdsReference(f.Type) })
	case t.IsMap():
		return holdsReference(t.Key()) || holdsReference(t.Value())
	}
	return t.IsReference()
}
