package expr

import (
	"fmt"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Quantified builds "x operator ANY (array)" for KindAny, or the same with ALL.
func Quantified(kind Kind, operator string, x, array *Expr) (*Expr, error) {
	if array.Type != types.Unknown && !array.Type.IsArray() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	test, err := Call(operator, x, Column(0, array.Type.Leaf()))
	if err != nil {
		return nil, err
	}
	leaf := test.Args[1].Type
	switch {
	case test.Type != types.Bool:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	case leaf.IsArray():
		return nil, sqlerr.New(sqlerr.UndefinedObject, "could not find array type for data type %s", leaf)
	}
	t, err := types.Nest(leaf, max(array.Type.Dimensions(), 1))
	if err == nil {
		array, err = Cast(array, t, types.Modifier{}, Assignment)
	}
	if err != nil {
		return nil, err
	}
	return &Expr{Kind: kind, Type: types.Bool, Name: operator, Args: []*Expr{test.Args[0], array}}, nil
}

// quantify returns the function of a KindAny or a KindAll.
func quantify(e *Expr) (*fn.Function, error) {
	x, array := e.Args[0].Type, e.Args[1].Type
	test := lookUp(e.Name, []types.Type{x, array.Leaf()}, types.Bool)
	if test == nil {
		return nil, fmt.Errorf("%s", describeCall(e.Name, []types.Type{x, array.Leaf()}, "is not in the table"))
	}
	decisive := e.Kind == KindAny
	f := fn.ScratchBuilder(e.Name, types.Bool, func() fn.RowFunc {
		subject := batch.NewColumn(x)
		m := fn.NewMapper(test, fn.Repeated(subject))
		return func(dst []byte, r fn.Row) ([]byte, error) {
			if r.Null(1) {
				return nil, fn.ErrNull
			}
			subject.Reset()
			subject.AppendElement(r.Element(0))
			var undecided error
			for leaves := array.Leaves(r.Raw(1)); ; {
				results, err := m.Next(&leaves)
				if err != nil {
					return nil, err
				}
				for i, truth := range batch.Values[bool](results) {
					if results.IsNull(i) {
						undecided = fn.ErrNull
					} else if truth == decisive {
						return types.Store(dst, decisive), nil
					}
				}
				if m.Done() {
					return types.Store(dst, !decisive), undecided
				}
			}
		}
	}, x, array).WithNulls()
	f.Total = test.Total
	return f, nil
}
