package expr

import (
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Context says where a cast occurs. Each allows the casts of those before it.
type Context = fn.Context

// The contexts of a cast.
const (
	Implicit   = fn.Implicit
	Assignment = fn.Assignment
	Explicit   = fn.Explicit
)

// The names of a KindCast.
const (
	impliedCast = "implied"
	writtenCast = "written"
)

// Cast converts e to type t and narrows it by m. An Unknown constant is read as
// a t at once, so that a bad literal fails its statement.
func Cast(e *Expr, t types.Type, m types.Modifier, ctx Context) (*Expr, error) {
	if e.Type == types.Unknown && t != types.Unknown && e.isConst() {
		v := types.Value{Type: t, Null: e.Value.Null}
		if e.onResolve != nil {
			e.onResolve(t)
		}
		if !v.Null {
			zone, err := datetime.SettingZone(e.Zone)
			if err == nil {
				v.Raw, err = t.InZone(zone).ParseText(nil, e.Value.Raw)
			}
			if err != nil {
				return nil, err
			}
		}
		e = Const(v)
	}
	if !CanCast(e.Type, t, ctx) {
		if ctx == Explicit || !CanCast(e.Type, t, Explicit) {
			return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type, t)
		}
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "expression is of type %s, not %s", e.Type, t).
			WithHint("You will need to rewrite or cast the expression.")
	}
	if e.Kind == KindStruct && t.IsStruct() && e.Type != t {
		return castFields(e, t, ctx)
	}
	if e.Type == t && !m.Set {
		return e, nil
	}
	name := impliedCast
	if ctx == Explicit {
		name = writtenCast
	}
	return &Expr{Kind: KindCast, Type: t, Name: name, Modifier: m, Args: []*Expr{e}}, nil
}

// CanCast reports whether a context allows a cast between two types.
func CanCast(from, to types.Type, ctx Context) bool {
	c := builtin.CastBetween(from, to)
	return from == to || c != nil && c.Context <= ctx
}

func coerce(e *Expr, t types.Type) (*Expr, error) { return Cast(e, t, types.Modifier{}, Implicit) }

// category groups the types that may stand in for each other.
type category uint8

const (
	others category = iota
	booleans
	numbers
	texts
	moments
	spans
	arrays
)

func categoryOf(t types.Type) category {
	switch t {
	case types.Bool:
		return booleans
	case types.Int16, types.Int32, types.Int64, types.Numeric, types.Float32, types.Float64:
		return numbers
	case types.Text, types.Char:
		return texts
	case types.Date, types.Time, types.Timestamp, types.Timestamptz:
		return moments
	case types.Interval:
		return spans
	}
	switch {
	case t.IsArray():
		return arrays
	case t == types.ObjectID || t.IsReference():
		return numbers
	case t == types.Letter:
		return texts
	}
	return others
}

// preferred reports whether t wins a tie within its category.
func preferred(t types.Type) bool {
	return t == types.Bool || t == types.Float64 || t == types.Text || t == types.Timestamptz || t == types.Interval
}

// CommonType returns the type to which all of exprs are cast when they meet in
// one column. what names the construct for errors: "UNION", "CASE" and so on.
func CommonType(what string, exprs ...*Expr) (types.Type, error) {
	return commonType(what, typesOf(exprs))
}

func commonType(what string, given []types.Type) (types.Type, error) {
	common := types.Unknown
	for _, t := range given {
		switch {
		case t == common || t == types.Unknown:
		case common == types.Unknown:
			common = t
		case categoryOf(t) != categoryOf(common):
			return types.Unknown, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", what, common, t)
		default:
			common = widen(common, t)
		}
	}
	if common == types.Unknown {
		return types.Text, nil
	}
	for _, t := range given {
		if !CanCast(t, common, Implicit) {
			return types.Unknown, sqlerr.New(sqlerr.CannotCoerce, "%s could not convert type %s to %s", what, t, common)
		}
	}
	return common, nil
}

// unify casts exprs to their common type.
func unify(what string, exprs []*Expr) ([]*Expr, error) {
	if len(exprs) == 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "%s needs an argument", what)
	}
	t, err := CommonType(what, exprs...)
	out := make([]*Expr, len(exprs))
	for i := 0; err == nil && i < len(exprs); i++ {
		out[i], err = coerce(exprs[i], t)
	}
	return out, err
}

// Condition returns e as the boolean argument of a construct such as "WHERE".
func Condition(what string, e *Expr) (*Expr, error) {
	if !CanCast(e.Type, types.Bool, Implicit) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type boolean, not type %s", what, e.Type)
	}
	return coerce(e, types.Bool)
}

// Case builds CASE from when, then, ..., and an else that may be left out.
func Case(args ...*Expr) (*Expr, error) {
	otherwise := Const(types.Null(types.Unknown))
	if len(args)%2 == 1 {
		otherwise = args[len(args)-1]
	}
	results := []*Expr{otherwise} // it comes first in PostgreSQL's errors
	for i := 1; i < len(args); i += 2 {
		results = append(results, args[i])
	}
	results, err := unify("CASE", results)
	if err != nil {
		return nil, err
	}
	e := &Expr{Kind: KindCase, Type: results[0].Type}
	for i, then := range results[1:] {
		when, err := Condition("CASE/WHEN", args[2*i])
		if err != nil {
			return nil, err
		}
		e.Args = append(e.Args, when, then)
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}

// Coalesce builds COALESCE.
func Coalesce(args ...*Expr) (*Expr, error) {
	args, err := unify("COALESCE", args)
	if err != nil {
		return nil, err
	}
	return &Expr{Kind: KindCoalesce, Type: args[0].Type, Args: args}, nil
}
