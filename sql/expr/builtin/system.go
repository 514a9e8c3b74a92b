package builtin

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// systemTypes are those of PostgreSQL's system catalogs. What reads the catalog itself,
// such as a cast to regclass, is not in the table: the statement brings it.
var systemTypes = slices.Concat([]types.Type{types.ObjectID, types.Letter}, types.References, types.Vectors)

// ExpandArray numbers the elements of an array.
const ExpandArray = "_pg_expandarray"

func systemCasts() []*fn.Function {
	oid := fn.Fixed[int32](types.ObjectID)
	fs := []*fn.Function{
		fn.Total1("", fn.Smallint, oid, func(x int16) int32 { return int32(x) }),
		fn.Total1("", fn.Integer, oid, fn.Identity),
		fn.Unary("", fn.Bigint, oid, func(x int64) (int32, error) {
			if x < 0 || x > math.MaxUint32 {
				return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
			}
			return int32(x), nil
		}),
		fn.Total1("", oid, fn.Integer, fn.Identity).In(fn.Assignment),
		fn.Total1("", oid, fn.Bigint, func(x int32) int64 { return int64(uint32(x)) }).In(fn.Assignment),
		fromText(types.Unknown, types.ObjectID), fromText(types.Text, types.ObjectID).In(fn.Explicit), toText(types.ObjectID, types.Text),
		fromText(types.Unknown, types.Letter), fromText(types.Text, types.Letter).In(fn.Assignment), toText(types.Letter, types.Text).In(fn.Implicit),
	}
	for _, t := range types.References {
		fs = append(fs, fromText(types.Unknown, t), toText(t, types.Text),
			referent(t, oid), referent(t, fn.Integer).In(fn.Assignment), referent(t, fn.Bigint).In(fn.Assignment))
	}
	return fs
}

func referent[T int32 | int64](from types.Type, to fn.Typed[T]) *fn.Function {
	return fn.Scalar("", to, func(r fn.Row) (T, error) { return T(types.Referent(r.Raw(0))), nil }, from).NeverFails()
}

// vectorAsArray is the cast of a vector to an array of the same elements.
func vectorAsArray(from, to types.Type) *fn.Function {
	return fn.Builder("", to, func(dst []byte, r fn.Row) ([]byte, error) { return append(dst, r.Raw(0)...), nil }, from).NeverFails()
}

func systemFamily() fn.Family {
	fs := []*fn.Function{fn.Derived(ExpandArray, types.Placeholder("struct<x T, n integer>[]"), []types.Type{types.ArrayOf(types.Variable)}, expandArray)}
	for _, t := range types.Vectors {
		fs = append(fs, vectorAccessors(t)...)
	}
	return fn.NewFamily("Vectors", "The first subscript of the system catalogs' `int2vector` and `oidvector` is 0. Every other function takes them as arrays. "+
		"`_pg_expandarray` returns a set. The functions that read the catalog are in [Clients](clients.md#functions).", fs)
}

func vectorAccessors(t types.Type) []*fn.Function {
	n := types.Int32
	bound := func(name string, of func(length int) int) *fn.Function {
		return fn.Builder(name, n, func(dst []byte, r fn.Row) ([]byte, error) {
			if r.Integer(1) != 1 {
				return nil, fn.ErrNull
			}
			return fn.StoreInt(dst, of(r.List(0).Len()))
		}, t, n).NeverFails()
	}
	return []*fn.Function{
		fn.Builder(Subscript, t.Elem(), func(dst []byte, r fn.Row) ([]byte, error) {
			_, rest := r.List(0).Cut(r.Integer(1))
			if r.Integer(1) < 0 || len(rest) == 0 {
				return nil, fn.ErrNull
			}
			return fn.StoreElement(dst, rest.Next())
		}, t, n).NeverFails(),
		fn.Builder(Slice, types.ArrayOf(t.Elem()), func(dst []byte, r fn.Row) ([]byte, error) {
			list, _ := r.List(0).Cut(r.Integer(2) + 1)
			_, list = list.Cut(r.Integer(1))
			return append(dst, list...), nil
		}, t, n, n).NeverFails(),
		bound("array_lower", func(int) int { return 0 }),
		bound("array_upper", func(length int) int { return length - 1 }),
		fn.Builder("generate_subscripts", types.ArrayOf(n), subscripts(t), t, n),
		fn.Builder("generate_subscripts", types.ArrayOf(n), subscripts(t), t, n, types.Bool),
	}
}

func expandArray(given []types.Type) (*fn.Function, error) {
	if !given[0].IsArray() {
		return nil, fn.ErrNoMatch
	}
	pair, err := types.StructOf([]types.Field{{Name: "x", Type: given[0].Elem()}, {Name: "n", Type: types.Int32}})
	if err != nil {
		return nil, err
	}
	return fn.Builder(ExpandArray, types.ArrayOf(pair), func(dst []byte, r fn.Row) ([]byte, error) {
		var raw [4]byte
		for n, rest := int32(1), r.List(0); len(rest) > 0; n++ {
			from := len(dst)
			dst = types.AppendElement(types.AppendElement(dst, rest.Next()), types.Element{Raw: types.Store(raw[:0], n)})
			dst = types.FinishElement(dst, from)
		}
		return dst, nil
	}, given[0]), nil
}
