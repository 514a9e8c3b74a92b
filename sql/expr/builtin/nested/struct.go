// Package nested holds the functions and casts of structs, maps and jsonb. It is
// not part of weir's public API.
package nested

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// The tests that IS NULL and IS NOT NULL stand for when their argument is a struct.
const (
	AllNull  = "is null in every field"
	NoneNull = "is null in no field"
)

var anyStruct = types.Placeholder("struct")

// StructFamily returns the functions of structs.
func StructFamily() fn.Family {
	return fn.NewFamily("Structs", "`IS NULL` and `IS NOT NULL` stand for these two tests when their argument is a struct, so both can be false.",
		[]*fn.Function{fieldTest(AllNull, true), fieldTest(NoneNull, false)})
}

// fieldTest asks whether the NULLness of every field is as wanted.
func fieldTest(name string, wanted bool) *fn.Function {
	test := func(dst []byte, r fn.Row) ([]byte, error) {
		holds := wanted || !r.Null(0)
		for rest := r.List(0); holds && len(rest) > 0; {
			holds = rest.Next().Null == wanted
		}
		return types.Store(dst, holds), nil
	}
	return fn.Derived(name, types.Bool, []types.Type{anyStruct}, func(given []types.Type) (*fn.Function, error) {
		if !given[0].IsStruct() {
			return nil, fn.ErrNoMatch
		}
		return fn.Builder(name, types.Bool, test, given...).WithNulls().NeverFails(), nil
	})
}

// Field returns the function that reads field i of a struct of type t.
func Field(t types.Type, i int) *fn.Function {
	return fn.Builder("", t.Part(i), func(dst []byte, r fn.Row) ([]byte, error) {
		_, rest := r.List(0).Cut(i)
		return fn.StoreElement(dst, rest.Next())
	}, t).NeverFails()
}

// Construct returns the function that makes a struct of type t from its fields.
func Construct(t types.Type) *fn.Function {
	return fn.Builder("", t, func(dst []byte, r fn.Row) (_ []byte, err error) {
		start := len(dst)
		for arg := 0; arg < len(r.Args) && err == nil; arg++ {
			dst, err = fn.AddElement(dst, start, r.Element(arg))
		}
		return dst, err
	}).WithNulls()
}
