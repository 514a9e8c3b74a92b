package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// nestedType reads STRUCT<...> or MAP(...), which the parser has respelled with a
// cast for each part. It returns false for any other type.
func (b *binder) nestedType(n *pg.TypeName, name string) (t types.Type, ok bool) {
	if name != "struct" && name != "map" {
		return t, false
	}
	malformed := sqlerr.New(sqlerr.SyntaxError, "invalid %s type", name).WithHint("Write STRUCT<name type, ...> or MAP(key type, value type).")
	parts := n.Typmods
	if len(parts) == 0 || name == "map" && len(parts) != 2 {
		panic(b.fail(n, malformed))
	}
	if name == "struct" && parts[0].GetAConst().GetIsnull() {
		parts = nil
	}
	b.checkWidth(n, len(parts))
	var fields []types.Field
	for _, part := range parts {
		cast := part.GetTypeCast()
		if name == "struct" && bareName(cast.GetArg()) == "" || name == "map" && cast.GetArg().GetAConst() == nil {
			panic(b.fail(at{part}, malformed))
		}
		fields = b.addField(fields, at{part}, bareName(cast.Arg), cast.TypeName)
	}
	var err error
	if name == "map" {
		t, err = types.MapOf(fields[0].Type, fields[1].Type)
	} else {
		t, err = types.StructOf(fields)
	}
	if err == nil {
		t, err = types.Nest(t, len(n.ArrayBounds))
	}
	b.check(n, err)
	return t, true
}

// addField adds a part to a nested type. Those of a map have no names.
func (b *binder) addField(fields []types.Field, where place, name string, typeName *pg.TypeName) []types.Field {
	if name != "" && slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == name }) {
		panic(b.fail(where, mistake.DuplicateColumn(name)))
	}
	t, m := b.typeName(typeName)
	b.refuse(m.Set, typeName, "a length or a precision inside a struct or a map")
	return append(fields, types.Field{Name: name, Type: t})
}

// row binds ROW(...) or (a, b). A star in it stands for all its columns. t is the
// type that it is about to be cast to, if any.
func (b *binder) row(c *clause, n *pg.RowExpr, t types.Type) *expr.Expr {
	var args []*expr.Expr
	for _, arg := range n.Args {
		if ref := arg.GetColumnRef(); isStar(ref) {
			args = append(args, b.columnsOf(c, ref, b.qualifier(c.scope, ref)).Args...)
		} else if fields, ok := b.starredFields(c, arg); ok {
			for _, f := range fields {
				args = append(args, f.value)
			}
		} else if len(args) < len(t.Fields()) {
			args = append(args, b.castOperand(c, arg, t.Part(len(args))))
		} else {
			args = append(args, b.expression(c, arg))
		}
		b.checkWidth(n, len(args))
	}
	e, err := expr.Row(args...)
	b.check(n, err)
	return e
}

// wholeRow binds the name of a table as a value.
func (b *binder) wholeRow(c *clause, where place, name string) *expr.Expr {
	e := b.columnsOf(c, where, name)
	switch t := c.scope.tables[slices.IndexFunc(c.scope.tables, func(t table) bool { return t.key() == name })]; {
	case t.scalar:
		return e.Args[0]
	case t.present != nil:
		present := column{table: name, name: "*", value: t.present}
		if columns := c.scope.visible(name); len(columns) > 0 {
			present.primaryKey = columns[0].primaryKey
		}
		return b.choice(where, []*expr.Expr{c.use(where, &present), e})
	}
	return e
}

// columnsOf returns a struct of a table's columns.
func (b *binder) columnsOf(c *clause, where place, table string) *expr.Expr {
	var names []string
	var values []*expr.Expr
	for _, col := range c.scope.visible(table) {
		names, values = append(names, col.name), append(values, b.repeat(where, c.use(where, col)))
	}
	e, err := expr.Struct(names, values)
	b.check(where, err)
	return e
}

// starredFields expands (s).*, if that is what a node is.
func (b *binder) starredFields(c *clause, node *pg.Node) (fields []output, ok bool) {
	steps := node.GetAIndirection().GetIndirection()
	if len(steps) == 0 || steps[len(steps)-1].GetAStar() == nil {
		return nil, false
	}
	return b.fields(at{node}, b.expression(c, node)), true
}

// fields returns each field of a struct.
func (b *binder) fields(where place, e *expr.Expr) (fields []output) {
	for i, f := range e.Type.Fields() {
		value, err := expr.Field(e, i)
		b.check(where, err)
		fields = append(fields, output{f.Name, b.repeat(where, value)})
	}
	return fields
}

func (b *binder) field(where place, e *expr.Expr, name string) *expr.Expr {
	if !e.Type.IsStruct() {
		panic(b.fail(where, sqlerr.New(sqlerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, e.Type)))
	}
	var names []string
	for _, f := range e.Type.Fields() {
		names = append(names, f.Name)
	}
	i := slices.Index(names, name)
	switch {
	case i < 0:
		panic(b.fail(where, mistake.Suggesting(sqlerr.New(sqlerr.UndefinedColumn, `column "%s" not found in data type %.200s`, name, e.Type), name, names)))
	case slices.Contains(names[i+1:], name):
		panic(b.fail(where, sqlerr.New(sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)))
	}
	e, err := expr.Field(e, i)
	b.check(where, err)
	return e
}

// nullTest binds IS NULL and IS NOT NULL, which ask about every field of a struct.
func (b *binder) nullTest(c *clause, n *pg.NullTest) *expr.Expr {
	arg := b.expression(c, n.Arg)
	switch {
	case !arg.Type.IsStruct():
		return b.call(n, keyword(n.Nulltesttype, ""), arg)
	case n.Nulltesttype == pg.NullTestType_IS_NULL:
		return b.call(n, expr.AllNull, arg)
	}
	return b.call(n, expr.NoneNull, arg)
}

// compareRows writes out the comparison of two row constructors, in which a NULL
// field is unknown. Elsewhere it equals NULL, and follows every value. It returns
// nil for any other call.
func (b *binder) compareRows(where place, operator string, args []*expr.Expr) *expr.Expr {
	if len(args) != 2 || !args[0].IsRow() || !args[1].IsRow() || !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, operator) {
		return nil
	}
	left, right := args[0].Args, args[1].Args
	if len(left) != len(right) {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "unequal number of entries in row expressions")))
	}
	b.refuse(len(left) == 0, where, "comparing rows of zero length")
	pair := func(operator string, i int) *expr.Expr {
		e, err := expr.Call(operator, b.repeat(where, left[i]), b.repeat(where, right[i]))
		b.check(where, err)
		return e
	}
	last := len(left) - 1
	e := pair(operator, last)
	for i := last - 1; i >= 0; i-- {
		switch operator {
		case "=":
			e = expr.And(pair("=", i), e)
		case "<>":
			e = expr.Or(pair("<>", i), e)
		default:
			e = expr.Or(pair(operator[:1], i), expr.And(pair("=", i), e))
		}
	}
	return e
}
