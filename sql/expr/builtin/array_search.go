package builtin

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/expr/builtin/numbers"
	"github.com/weirdb/weir/sql/expr/builtin/temporal"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

var errNullStart = sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")

// arraySearches has the functions that compare an array's elements.
func arraySearches(t types.Type) []*fn.Function {
	a, n, b := types.ArrayOf(t), types.Int32, types.Bool
	return append(containment(a, a),
		fn.Builder("array_position", n, firstPosition(t), a, t).WithNulls().NeverFails(),
		fn.Builder("array_position", n, firstPosition(t), a, t, n).WithNulls(),
		fn.Builder("array_positions", types.ArrayOf(n), allPositions(t), a, t).WithNulls(),
		fn.Builder("array_remove", a, replaceElements(t), a, t).WithNulls(),
		fn.Builder("array_replace", a, replaceElements(t), a, t, t).WithNulls(),
		fn.ScratchBuilder("array_sort", a, sortArray(t), a).NeverFails(),
		fn.ScratchBuilder("array_sort", a, sortArray(t), a, b).NeverFails(),
		fn.ScratchBuilder("array_sort", a, sortArray(t), a, b, b).NeverFails(),
		fn.ScratchBuilder("array_distinct", a, distinctElements(t), a).NeverFails(),
		fn.Builder("array_min", t, extremeElement(t, -1), a).NeverFails(),
		fn.Builder("array_max", t, extremeElement(t, +1), a).NeverFails(),
	)
}

func firstPosition(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		from := 1
		if len(r.Args) > 2 && len(r.List(0)) > 0 {
			if r.Null(2) {
				return nil, errNullStart
			}
			from = max(r.Integer(2), 1)
		}
		_, rest := r.List(0).Cut(from - 1)
		for at := from; len(rest) > 0; at++ {
			if t.CompareElements(rest.Next(), r.Element(1)) == 0 {
				return fn.StoreInt(dst, at)
			}
		}
		return nil, fn.ErrNull
	}
}

func allPositions(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		if r.Null(0) {
			return nil, fn.ErrNull
		}
		var raw [4]byte
		start := len(dst)
		for at, rest := int32(1), r.List(0); len(rest) > 0 && err == nil; at++ {
			if t.CompareElements(rest.Next(), r.Element(1)) == 0 {
				dst, err = fn.AddElement(dst, start, types.Element{Raw: types.Store(raw[:0], at)})
			}
		}
		return dst, err
	}
}

// replaceElements removes the elements that match, unless it has a replacement.
func replaceElements(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		if r.Null(0) {
			return nil, fn.ErrNull
		}
		for start, rest := len(dst), r.List(0); len(rest) > 0 && err == nil; {
			if e := rest.Next(); t.CompareElements(e, r.Element(1)) != 0 {
				dst, err = fn.AddElement(dst, start, e)
			} else if len(r.Args) > 2 {
				dst, err = fn.AddElement(dst, start, r.Element(2))
			}
		}
		return dst, err
	}
}

func extremeElement(t types.Type, direction int) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		best := types.Element{Null: true}
		for rest := r.List(0); len(rest) > 0; {
			if e := rest.Next(); !e.Null && (best.Null || t.Compare(e.Raw, best.Raw) == direction) {
				best = e
			}
		}
		return fn.StoreElement(dst, best)
	}
}

// index orders the elements of a list without moving them.
type index struct {
	list   types.List
	starts []uint32
}

func (x *index) at(start uint32) types.Element {
	rest := x.list[start:]
	return rest.Next()
}

// sort keeps equal elements in the order that they have in the list.
func (x *index) sort(list types.List, compare func(a, b types.Element) int) {
	x.list, x.starts = list, slices.Grow(x.starts[:0], list.Len())
	for rest := list; len(rest) > 0; rest.Next() {
		x.starts = append(x.starts, uint32(len(list)-len(rest)))
	}
	slices.SortFunc(x.starts, func(i, j uint32) int { return cmp.Or(compare(x.at(i), x.at(j)), cmp.Compare(i, j)) })
}

func (x *index) appendTo(dst []byte) []byte {
	dst = slices.Grow(dst, len(x.list))
	for _, start := range x.starts {
		dst = types.AppendElement(dst, x.at(start))
	}
	return dst
}

func sortArray(t types.Type) func() fn.RowFunc {
	return func() fn.RowFunc {
		var x index
		return func(dst []byte, r fn.Row) ([]byte, error) {
			// Without nulls_first, the last argument is descending, which implies it.
			descending := len(r.Args) > 1 && types.Load[bool](r.Raw(1))
			nullsFirst := len(r.Args) > 1 && types.Load[bool](r.Raw(len(r.Args)-1))
			x.sort(r.List(0), func(a, b types.Element) int {
				if null := a.Null || b.Null; null && nullsFirst || !null && descending {
					a, b = b, a
				}
				return t.CompareElements(a, b)
			})
			return x.appendTo(dst), nil
		}
	}
}

func distinctElements(t types.Type) func() fn.RowFunc {
	return func() fn.RowFunc {
		var x index
		return func(dst []byte, r fn.Row) ([]byte, error) {
			x.sort(r.List(0), t.CompareElements)
			x.starts = slices.CompactFunc(x.starts, func(i, j uint32) bool { return t.CompareElements(x.at(i), x.at(j)) == 0 })
			slices.Sort(x.starts)
			return x.appendTo(dst), nil
		}
	}
}

func containment(a, b types.Type) []*fn.Function {
	contains := fn.ScratchBuilder("@>", types.Bool, findLeaves(a, b, false), a, b).NeverFails()
	overlaps := fn.ScratchBuilder("&&", types.Bool, findLeaves(a, b, true), a, b).NeverFails()
	return []*fn.Function{
		contains, contains.Named("array_contains"), contains.Named("<@").Commuted(), contains.Named("array_contained").Commuted(),
		overlaps, overlaps.Named("array_overlaps"),
	}
}

// findLeaves looks for each leaf of the second array in the first, until whether
// one is there comes out as decisive, which is then the result. NULL is never there.
func findLeaves(first, second types.Type, decisive bool) func() fn.RowFunc {
	return func() fn.RowFunc {
		var x index
		leaf := first.Leaf()
		indexOf := fn.Remembering(func(raw []byte) (*index, error) {
			flat, leaves := x.list[:0], first.Leaves(raw)
			for e, ok := leaves.Next(); ok; e, ok = leaves.Next() {
				if !e.Null {
					flat = types.AppendElement(flat, e)
				}
			}
			x.sort(flat, leaf.CompareElements)
			return &x, nil
		})
		return func(dst []byte, r fn.Row) ([]byte, error) {
			x, err := indexOf(r.Raw(0))
			leaves := second.Leaves(r.Raw(1))
			for e, ok := leaves.Next(); ok; e, ok = leaves.Next() {
				_, found := slices.BinarySearchFunc(x.starts, e, func(i uint32, e types.Element) int { return leaf.CompareElements(x.at(i), e) })
				if found == decisive {
					return types.Store(dst, decisive), err
				}
			}
			return types.Store(dst, !decisive), err
		}
	}
}

// arraySums have the result types of the aggregate sum.
func arraySums() []*fn.Function {
	integers := summing(types.Int32, types.Int64, func(raw []byte) int64 { return int64(types.Load[int32](raw)) },
		func(x, y int64) (int64, error) { return x + y, nil }, types.Store) // an array has too few elements to overflow
	numerics := summing(types.Numeric, types.Numeric, decimal.Unpack, decimal.Decimal.Add,
		func(dst []byte, d decimal.Decimal) []byte { return d.Pack(dst) })
	return []*fn.Function{
		integers.Taking(types.ArrayOf(types.Int16)), integers, numerics.Taking(types.ArrayOf(types.Int64)), numerics,
		summing(types.Float32, types.Float32, types.Load[float32], numbers.AddFloats[float32], types.Store),
		summing(types.Float64, types.Float64, types.Load[float64], numbers.AddFloats[float64], types.Store),
		summing(types.Interval, types.Interval, types.Load[types.Span], temporal.AddSpans, types.Store),
	}
}

func summing[T any](elem, result types.Type, load func([]byte) T, add func(T, T) (T, error), store func([]byte, T) []byte) *fn.Function {
	return fn.Builder("array_sum", result, func(dst []byte, r fn.Row) (_ []byte, err error) {
		var sum T
		seen := false
		for rest := r.List(0); len(rest) > 0 && err == nil; {
			switch e := rest.Next(); {
			case e.Null:
			case seen:
				sum, err = add(sum, load(e.Raw))
			default:
				sum, seen = load(e.Raw), true
			}
		}
		if !seen {
			return nil, fn.ErrNull
		}
		return store(dst, sum), err
	}, types.ArrayOf(elem))
}
