package builtin

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// The names of the calls that SQL writes with brackets.
const (
	// Array is ARRAY[a, b, ...].
	Array = "array"
	// Subscript is a[i].
	Subscript = "[]"
	// Slice is a[from:to], with a further pair of bounds for each inner dimension.
	Slice = "[:]"
)

var errRagged = sqlerr.New(sqlerr.ArraySubscriptError, "the inner arrays are NULL or differ in length, so the array has no such dimension")

func arrayFamily() fn.Family {
	t, texts := types.Text, types.ArrayOf(types.Text)
	return fn.NewFamily("Arrays", "`T` is any type, an array too; arguments that differ in it are cast to a common one. `[]` is a subscript, `[:]` a slice, "+
		"and `array` is `ARRAY[…]`. `cardinality`, `array_to_string`, `@>`, `<@`, `&&`, `ANY` and `ALL` read the innermost elements, and the rest the outermost. "+
		"A NULL array counts as empty when it is joined to something, and a NULL element can be added, found, removed and replaced. "+
		"`array_sort` takes `descending` and `nulls_first`. `array_distinct` keeps first occurrences. `array_min`, `array_max` and `array_sum` skip NULLs. "+
		"`generate_subscripts` returns a set.",
		slices.Concat(fn.Generic(arrayAccessors), fn.Generic(arrayJoiners), fn.Generic(arraySearches), fn.Generic(mixedDimensions),
			fn.Generic(arrayMakers), fn.Generic(flattening), arraySums(), []*fn.Function{
				fn.Builder("string_to_array", texts, splitText, t, t).WithNulls(),
				fn.Builder("string_to_array", texts, splitText, t, t, t).WithNulls(),
			}))
}

func arrayAccessors(t types.Type) []*fn.Function {
	a, n, s := types.ArrayOf(t), types.Int32, types.Text
	length := func(dst []byte, r fn.Row) ([]byte, error) {
		size, err := dimension(a, r.Raw(0), r.Integer(1))
		return types.Store(dst, int32(size)), err
	}
	joiner := func(params ...types.Type) *fn.Function {
		return fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
			return fn.Builder("array_to_string", s, joinLeaves(a.InZone(zone)), params...).WithNulls()
		})
	}
	join, joinNulls := joiner(a, s), joiner(a, s, s)
	return []*fn.Function{
		fn.Builder(Array, a, construct, t).WithNulls().Repeating(),
		fn.Builder(Subscript, t, subscript, a, n).NeverFails(),
		fn.Builder(Slice, a, slice(a), a, n, n).NeverFails().Repeating(),
		fn.Builder("array_length", n, func(dst []byte, r fn.Row) ([]byte, error) { return fn.StoreInt(dst, r.List(0).Len()) }, a).NeverFails(),
		fn.Builder("array_length", n, length, a, n),
		fn.Builder("array_upper", n, length, a, n),
		fn.Builder("array_lower", n, func(dst []byte, r fn.Row) ([]byte, error) {
			if d := r.Integer(1); len(r.Raw(0)) == 0 || d < 1 || d > a.Dimensions() {
				return nil, fn.ErrNull
			}
			return fn.StoreInt(dst, 1)
		}, a, n).NeverFails(),
		fn.Builder("array_ndims", n, func(dst []byte, r fn.Row) ([]byte, error) {
			if len(r.Raw(0)) == 0 {
				return nil, fn.ErrNull
			}
			return fn.StoreInt(dst, a.Dimensions())
		}, a).NeverFails(),
		fn.Builder("cardinality", n, func(dst []byte, r fn.Row) ([]byte, error) { return fn.StoreInt(dst, countLeaves(a, r.Raw(0))) }, a).NeverFails(),
		fn.Builder("array_dims", s, func(dst []byte, r fn.Row) ([]byte, error) {
			for d := range a.Dimensions() {
				size, err := dimension(a, r.Raw(0), d+1)
				if err != nil {
					return nil, err
				}
				dst = append(strconv.AppendInt(append(dst, "[1:"...), int64(size), 10), ']')
			}
			return dst, nil
		}, a),
		fn.Builder("trim_array", a, trimArray, a, n),
		fn.Builder("array_reverse", a, reverseArray, a).NeverFails(),
		join, joinNulls, join.Named("array_join"), joinNulls.Named("array_join"),
	}
}

// dimension returns the length of the arrays at a depth, counted from 1.
func dimension(t types.Type, list types.List, d int) (int, error) {
	switch {
	case len(list) == 0 || d < 1 || d > t.Dimensions():
		return 0, fn.ErrNull
	case d == 1:
		return list.Len(), nil
	}
	shape, regular := t.Shape(list)
	if !regular {
		return 0, errRagged
	}
	return shape[d-1], nil
}

func countLeaves(t types.Type, raw []byte) int {
	n, leaves := 0, t.Leaves(raw)
	for _, ok := leaves.Next(); ok; _, ok = leaves.Next() {
		n++
	}
	return n
}

func construct(dst []byte, r fn.Row) (_ []byte, err error) {
	start := len(dst)
	for arg := 0; arg < len(r.Args) && err == nil; arg++ {
		dst, err = fn.AddElement(dst, start, r.Element(arg))
	}
	return dst, err
}

func subscript(dst []byte, r fn.Row) ([]byte, error) {
	_, rest := r.List(0).Cut(r.Integer(1) - 1)
	if r.Integer(1) < 1 || len(rest) == 0 {
		return nil, fn.ErrNull
	}
	return fn.StoreElement(dst, rest.Next())
}

func slice(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		out := appendSlice(dst, r.List(0), r.From(1))
		if len(r.Args) > 3 && countLeaves(t, out[len(dst):]) == 0 {
			return dst, nil // as in PostgreSQL, where an empty array has no dimensions
		}
		return out, nil
	}
}

func appendSlice(dst []byte, list types.List, bounds fn.Row) []byte {
	list, _ = list.Cut(bounds.Integer(1))
	_, list = list.Cut(bounds.Integer(0) - 1)
	if len(bounds.Args) < 4 {
		return append(dst, list...)
	}
	for len(list) > 0 {
		if inner := list.Next(); inner.Null {
			dst = types.AppendElement(dst, inner)
		} else {
			dst = types.FinishElement(appendSlice(dst, inner.Raw, bounds.From(2)), len(dst))
		}
	}
	return dst
}

func trimArray(dst []byte, r fn.Row) ([]byte, error) {
	length, n := r.List(0).Len(), r.Integer(1)
	if n < 0 || n > length {
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", length)
	}
	kept, _ := r.List(0).Cut(length - n)
	return append(dst, kept...), nil
}

func reverseArray(dst []byte, r fn.Row) ([]byte, error) {
	rest, start := r.List(0), len(dst)
	dst = append(dst, rest...)
	for len(rest) > 0 {
		var first types.List
		first, rest = rest.Cut(1)
		copy(dst[start+len(rest):], first)
	}
	return dst, nil
}

func joinLeaves(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		if r.Null(0) || r.Null(1) {
			return nil, fn.ErrNull
		}
		var before []byte
		start, leaves := len(dst), t.Leaves(r.Raw(0))
		for e, ok := leaves.Next(); ok && err == nil; e, ok = leaves.Next() {
			of := t.Leaf()
			if e.Null && len(r.Args) > 2 {
				of, e = types.Text, r.Element(2)
			}
			if !e.Null {
				dst, err = fn.AppendPrinted(append(dst, before...), start, of, e.Raw)
				before = r.Raw(1)
			}
		}
		return dst, err
	}
}

// splitText splits at a delimiter, or between characters if that is NULL.
func splitText(dst []byte, r fn.Row) (_ []byte, err error) {
	if r.Null(0) {
		return nil, fn.ErrNull
	}
	s, start := r.Raw(0), len(dst)
	for more := len(s) > 0; more && err == nil; {
		part := s
		switch {
		case r.Null(1):
			_, size := utf8.DecodeRune(s)
			part, s, more = s[:size], s[size:], size < len(s)
		case len(r.Raw(1)) == 0:
			more = false
		default:
			part, s, more = bytes.Cut(s, r.Raw(1))
		}
		null := len(r.Args) > 2 && !r.Null(2) && bytes.Equal(part, r.Raw(2))
		dst, err = fn.AddElement(dst, start, types.Element{Raw: part, Null: null})
	}
	return dst, err
}

func arrayJoiners(t types.Type) []*fn.Function {
	a := types.ArrayOf(t)
	after, before := joining(asList, asElement), joining(asElement, asList)
	if t.IsArray() {
		after, before = joining(asList, asInner), joining(asInner, asList)
	}
	return []*fn.Function{
		fn.Builder("||", a, joining(asList, asList), a, a).WithNulls(),
		fn.Builder("||", a, after, a, t).WithNulls(),
		fn.Builder("||", a, before, t, a).WithNulls(),
		fn.Builder("array_append", a, joining(asList, asElement), a, t).WithNulls(),
		fn.Builder("array_prepend", a, joining(asElement, asList), t, a).WithNulls(),
		fn.Builder("array_cat", a, joining(asList, asList), a, a).WithNulls(),
	}
}

// mixedDimensions has the rows whose arrays differ by one dimension.
func mixedDimensions(t types.Type) []*fn.Function {
	a, nested := types.ArrayOf(t), types.ArrayOf(types.ArrayOf(t))
	return slices.Concat(containment(nested, a), containment(a, nested), []*fn.Function{
		fn.Builder("array_cat", nested, joining(asList, asInner), nested, a).WithNulls(),
		fn.Builder("array_cat", nested, joining(asInner, asList), a, nested).WithNulls(),
	})
}

// joinRole says what an argument adds to a joined array.
type joinRole uint8

const (
	asList    joinRole = iota // its elements
	asElement                 // itself
	asInner                   // itself, unless it is a NULL or empty array
)

func joining(roles ...joinRole) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Null(0) && r.Null(1) && !slices.Contains(roles, asElement) {
			return nil, fn.ErrNull
		}
		dst, err := fn.Reserve(dst, len(dst), len(r.List(0))+len(r.List(1)))
		if err != nil {
			return nil, err
		}
		for arg, role := range roles {
			if role == asList {
				dst = append(dst, r.List(arg)...)
			} else if role == asElement || len(r.List(arg)) > 0 {
				dst = types.AppendElement(dst, r.Element(arg))
			}
		}
		return dst, nil
	}
}
