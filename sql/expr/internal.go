package expr

import (
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Image returns the raw bytes of e, which tell apart values that are equal: see types.Type.Exact.
func Image(e *Expr) *Expr {
	return &Expr{Kind: KindCall, Type: types.Bytea, Name: builtin.Image, Args: []*Expr{e}}
}

// FromImage undoes Image.
func FromImage(image *Expr, t types.Type) *Expr { return converted(builtin.FromImage, image, t) }

// WithoutImages returns e without the round trips through Image.
func (e *Expr) WithoutImages() *Expr {
	return e.Replace(func(e *Expr) *Expr {
		if e.Kind == KindCall && e.Name == builtin.FromImage && e.Args[0].Kind == KindCall && e.Args[0].Name == builtin.Image {
			return e.Args[0].Args[0]
		}
		return nil
	})
}

// Reshaped converts e as types.Reshape does.
func Reshaped(e *Expr, t types.Type) *Expr { return converted(builtin.Reshape, e, t) }

// PartOf returns the type of what e would take from its first argument, if that had type t
// instead, for which types.Reshapes holds. It returns false if t lacks that part, or if e does
// more than take a field or an element, or reshape.
func (e *Expr) PartOf(t types.Type) (types.Type, bool) {
	switch {
	case e.Kind == KindField:
		for _, f := range t.Fields() {
			if f.Name == e.Args[0].Type.Fields()[e.Column].Name {
				return f.Type, true
			}
		}
	case e.Kind != KindCall:
	case e.Name == Subscript && t.IsArray():
		return t.Elem(), true
	case e.Name == MapSubscript && t.IsMap():
		return t.Value(), true
	case e.Name == builtin.Reshape:
		return t, true
	}
	return t, false
}

func converted(name string, e *Expr, t types.Type) *Expr {
	return &Expr{Kind: KindCall, Type: t, Name: name, Args: []*Expr{e, Const(types.Null(t))}}
}

// Require returns a test that fails where condition is false, and is true elsewhere.
func Require(condition *Expr, code sqlerr.Code, message string) *Expr {
	return Test(builtin.Require, condition, Const(types.TextValue(string(code))), Const(types.TextValue(message)))
}
