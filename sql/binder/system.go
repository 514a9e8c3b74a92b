package binder

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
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

// systemCall binds a call of such a function. A cast to a reference is one, under the name of the type.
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

// checkStorable refuses a column of references, whose names would not follow a rename.
func (b *binder) checkStorable(where place, r *catalog.Relation, c catalog.Column) {
	if r.Kind != catalog.View && c.Type.Leaf().IsReference() {
		panic(b.fail(where, sqlerr.Unsupported("a stored column of type %s", c.Type).WithHint("Use oid or text.")))
	}
}

// checkTemporary keeps what outlasts the session from needing what does not.
func (b *binder) checkTemporary(where place, r *catalog.Relation) {
	for _, in := range r.Inputs {
		b.refuse(catalog.IsTemporary(in.Found.Schema), where, withArticle(r.Kind)+" over a temporary table")
	}
}

// ownSchema resolves pg_temp, and refuses the temporary tables of others.
func (b *binder) ownSchema(where place, schema string) string {
	if schema == catalog.OwnTemporary {
		return b.Temporary
	}
	b.refuse(catalog.IsTemporary(schema) && schema != b.Temporary, where, "using the temporary tables of another session")
	return schema
}
