package expr

import (
	"github.com/weirdb/weir/sql/expr/builtin/nested"
	"github.com/weirdb/weir/sql/types"
)

// The names of the calls that SQL writes in other ways.
const (
	// MapLiteral takes an array of keys and one of values.
	MapLiteral = nested.MapFromKeyValues
	// MapSubscript is m[k].
	MapSubscript = nested.MapAccess
	// ObjectOfArray is jsonb_build_object(VARIADIC a).
	ObjectOfArray = nested.ObjectOfArray
	// PopulateRecord and PopulateRecordset fill structs from jsonb.
	PopulateRecord, PopulateRecordset = nested.PopulateRecord, nested.PopulateRecordset
	// AllNull and NoneNull are IS NULL and IS NOT NULL of a struct.
	AllNull, NoneNull = nested.AllNull, nested.NoneNull
)

// IsJSON returns the name of the test IS JSON. kind is "", "scalar", "array" or "object".
func IsJSON(kind string, uniqueKeys bool) string { return nested.IsJSON(kind, uniqueKeys) }

// Row builds ROW(...).
func Row(args ...*Expr) (*Expr, error) {
	t, err := types.RowOf(typesOf(args)...)
	return construct(t, args), err
}

// Struct builds a struct whose fields have names.
func Struct(names []string, args []*Expr) (*Expr, error) {
	fields := make([]types.Field, len(args))
	for i, arg := range args {
		fields[i] = types.Field{Name: names[i], Type: arg.Type}
	}
	t, err := types.StructOf(fields)
	return construct(t, args), err
}

func construct(t types.Type, args []*Expr) *Expr { return &Expr{Kind: KindStruct, Type: t, Args: args} }

// IsRow reports whether e is written as ROW(...), which SQL compares field by field.
func (e *Expr) IsRow() bool { return e.Kind == KindStruct && e.Type.IsRow() }

// Field reads field i of a struct. One of no known type is text.
func Field(e *Expr, i int) (*Expr, error) {
	if e.Kind == KindStruct {
		return coerce(e.Args[i], e.Args[i].Type.Known())
	}
	e, err := coerce(e, e.Type.Known())
	if err != nil {
		return nil, err
	}
	return &Expr{Kind: KindField, Type: e.Type.Part(i), Column: i, Args: []*Expr{e}}, nil
}

// castFields casts a struct that is being built by casting its fields, so that
// literals and parameters among them get their types.
func castFields(e *Expr, t types.Type, ctx Context) (_ *Expr, err error) {
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i], err = Cast(arg, t.Part(i), types.Modifier{}, ctx); err != nil {
			return nil, err
		}
	}
	return construct(t, args), nil
}

// widen returns the type at which two types meet, if they can at all. That of two
// nested types is found part by part, and a struct's names are the first's, if it has any.
func widen(a, b types.Type) types.Type {
	wide, err := a, error(nil)
	switch {
	case a == b || b == types.Unknown:
	case a.IsArray() && b.IsArray():
		wide, err = types.Nest(widen(a.Elem(), b.Elem()), 1)
	case a.IsMap() && b.IsMap():
		wide, err = types.MapOf(widen(a.Key(), b.Key()), widen(a.Value(), b.Value()))
	case a.IsStruct() && b.IsStruct() && len(a.Fields()) == len(b.Fields()):
		named := a
		if a.IsRow() {
			named = b
		}
		fields := make([]types.Field, len(a.Fields()))
		for i, f := range named.Fields() {
			fields[i] = types.Field{Name: f.Name, Type: widen(a.Part(i), b.Part(i))}
		}
		wide, err = types.StructOf(fields)
	case CanCast(a, b, Implicit) && !CanCast(b, a, Implicit):
		return b
	}
	if err != nil {
		return a
	}
	return wide
}
