package builtin

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/builtin/numbers"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func comparisonFamily() fn.Family {
	var fs []*fn.Function
	for _, t := range append(slices.Concat(UserTypes, systemTypes), types.RowID) {
		fs = append(fs, comparisons(t)...)
	}
	fs = append(fs, fn.Generic(func(t types.Type) []*fn.Function { return comparisons(types.ArrayOf(t)) })...)
	fs = append(fs, fn.GenericOver(func(t types.Type) bool { return t.IsStruct() || t.IsMap() }, comparisons)...)
	return fn.NewFamily("Comparison", "Text compares by its bytes, as under `COLLATE \"C\"`. NaN equals itself and exceeds every number. "+
		"Arrays, structs and maps compare part by part, with NULL equal to NULL and after every value.", fs)
}

func comparisons(t types.Type) []*fn.Function {
	var fs []*fn.Function
	less, equal := comparators(t)
	for _, f := range []*fn.Function{
		comparison("=", t, equal, true),
		comparison("<>", t, equal, false),
		comparison("<", t, less, true),
		comparison(">", t, less, true).Commuted(),
		comparison("<=", t, less, false).Commuted(),
		comparison(">=", t, less, false),
	} {
		fs = append(fs, numbers.WithMixedFloats(f)...)
	}
	return append(fs,
		distinctness("is distinct from", t, true),
		distinctness("is not distinct from", t, false),
		fn.Builder("nullif", t, nullIf(t), t, t).WithNulls().NeverFails(),
		fn.Builder("greatest", t, extreme(t, +1), t).WithNulls().NeverFails().Repeating(),
		fn.Builder("least", t, extreme(t, -1), t).WithNulls().NeverFails().Repeating(),
	)
}

// comparator sets out[i], for each of rows, to whether its test of a and b came
// out as wanted. Two tests, negated or commuted, make the six operators.
type comparator func(out []bool, a, b fn.Vector, rows []int32, wanted bool)

func comparison(name string, t types.Type, test comparator, wanted bool) *fn.Function {
	return fn.Predicate(name, func(c *fn.Call, out []bool) { test(out, c.Args[0], c.Args[1], c.Rows, wanted) }, t, t)
}

func comparators(t types.Type) (less, equal comparator) {
	switch t {
	case types.Int16:
		return lessNumbers[int16], equalNumbers[int16]
	case types.Int32, types.Date:
		return lessNumbers[int32], equalNumbers[int32]
	case types.Int64, types.Time, types.Timestamp, types.Timestamptz:
		return lessNumbers[int64], equalNumbers[int64]
	case types.Float32:
		return lessNumbers[float32], equalNumbers[float32]
	case types.Float64:
		return lessNumbers[float64], equalNumbers[float64]
	case types.Text, types.Bytea:
		return ordering(bytes.Compare, -1), equalBytes
	}
	return ordering(t.Compare, -1), ordering(t.Compare, 0)
}

// The tests for NaN in these two loops compile to nothing where T is an integer.

func lessNumbers[T int16 | int32 | int64 | float32 | float64](out []bool, a, b fn.Vector, rows []int32, wanted bool) {
	xs, ys := batch.Values[T](a.Column), batch.Values[T](b.Column)
	for _, i := range rows {
		x, y := xs[i&a.Mask], ys[i&b.Mask]
		out[i] = (x < y || y != y && x == x) == wanted
	}
}

func equalNumbers[T int16 | int32 | int64 | float32 | float64](out []bool, a, b fn.Vector, rows []int32, wanted bool) {
	xs, ys := batch.Values[T](a.Column), batch.Values[T](b.Column)
	for _, i := range rows {
		x, y := xs[i&a.Mask], ys[i&b.Mask]
		out[i] = (x == y || x != x && y != y) == wanted
	}
}

func equalBytes(out []bool, a, b fn.Vector, rows []int32, wanted bool) {
	if b.Mask == 0 {
		constant := b.Raw(0)
		for _, i := range rows {
			out[i] = sameBytes(a.At(i), constant) == wanted
		}
		return
	}
	for _, i := range rows {
		out[i] = sameBytes(a.At(i), b.At(i)) == wanted
	}
}

// sameBytes looks at the last byte first, which spares most unequal values a call.
func sameBytes(a, b []byte) bool {
	n := len(a)
	return n == len(b) && (n == 0 || a[n-1] == b[n-1] && string(a) == string(b))
}

func ordering(compare func(a, b []byte) int, outcome int) comparator {
	return func(out []bool, a, b fn.Vector, rows []int32, wanted bool) {
		for _, i := range rows {
			out[i] = (compare(a.At(i), b.At(i)) == outcome) == wanted
		}
	}
}

func distinctness(name string, t types.Type, wanted bool) *fn.Function {
	return fn.Predicate(name, func(c *fn.Call, out []bool) {
		a, b := c.Args[0], c.Args[1]
		for _, i := range c.Rows {
			out[i] = (a.Null(i) != b.Null(i) || !a.Null(i) && t.Compare(a.At(i), b.At(i)) != 0) == wanted
		}
	}, t, t).WithNulls()
}

func nullIf(t types.Type) func([]byte, fn.Row) ([]byte, error) {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Args[0].Null(r.I) || !r.Args[1].Null(r.I) && t.Compare(r.Raw(0), r.Raw(1)) == 0 {
			return nil, fn.ErrNull
		}
		return append(dst, r.Raw(0)...), nil
	}
}

// extreme picks the first argument that none exceeds in the given direction.
func extreme(t types.Type, direction int) func([]byte, fn.Row) ([]byte, error) {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		best := -1
		for at, arg := range r.Args {
			if !arg.Null(r.I) && (best < 0 || t.Compare(r.Raw(at), r.Raw(best)) == direction) {
				best = at
			}
		}
		if best < 0 {
			return nil, fn.ErrNull
		}
		return append(dst, r.Raw(best)...), nil
	}
}

func logicFamily() fn.Family {
	return fn.NewFamily("Logic", "`AND`, `OR`, `CASE` and `COALESCE` evaluate from left to right, and stop on each row once its result is known.", []*fn.Function{
		fn.Total1("not", fn.Boolean, fn.Boolean, func(b bool) bool { return !b }),
		comparison("booleq", types.Bool, ordering(types.Bool.Compare, 0), true),
		comparison("boolne", types.Bool, ordering(types.Bool.Compare, 0), false),
		nullTest("is null", fn.Any, true),
		nullTest("is not null", fn.Any, false),
		nullTest("is unknown", types.Bool, true),
		nullTest("is not unknown", types.Bool, false),
		truthTest("is true", true, true),
		truthTest("is not true", true, false),
		truthTest("is false", false, true),
		truthTest("is not false", false, false),
		fn.Unary("is at most one row", fn.Bigint, fn.Boolean, atMostOne),
	})
}

var errManyRows = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func atMostOne(rows int64) (bool, error) {
	if rows > 1 {
		return false, errManyRows
	}
	return true, nil
}

func nullTest(name string, t types.Type, wanted bool) *fn.Function {
	return fn.Predicate(name, func(c *fn.Call, out []bool) {
		for _, i := range c.Rows {
			out[i] = c.Args[0].Null(i) == wanted
		}
	}, t).WithNulls()
}

func truthTest(name string, truth, wanted bool) *fn.Function {
	return fn.Predicate(name, func(c *fn.Call, out []bool) {
		v, values := c.Args[0], batch.Values[bool](c.Args[0].Column)
		for _, i := range c.Rows {
			out[i] = (!v.Null(i) && values[i&v.Mask] == truth) == wanted
		}
	}, types.Bool).WithNulls()
}

// maxScannedMembers is the size up to which scanning a list beats hashing.
const maxScannedMembers = 8

// SetOf returns the test of whether being one of members is as wanted, or nil if t has none.
func SetOf(t types.Type, members [][]byte, wanted bool) *fn.Function {
	if len(members) == 0 { // then even NULL has an answer
		return nil
	}
	switch t {
	case types.Int16:
		return integerSet[int16](t, members, wanted)
	case types.Int32, types.Date:
		return integerSet[int32](t, members, wanted)
	case types.Int64, types.Time, types.Timestamp, types.Timestamptz:
		return integerSet[int64](t, members, wanted)
	case types.Text, types.Bytea:
		return bytesSet(t, members, wanted)
	}
	return nil
}

func integerSet[T int16 | int32 | int64](t types.Type, members [][]byte, wanted bool) *fn.Function {
	list, set := make([]T, len(members)), map[T]bool{}
	for i, raw := range members {
		list[i] = types.Load[T](raw)
		set[list[i]] = true
	}
	return fn.Predicate("in", func(c *fn.Call, out []bool) {
		values, mask := batch.Values[T](c.Args[0].Column), c.Args[0].Mask
		for _, i := range c.Rows {
			if len(list) <= maxScannedMembers {
				out[i] = slices.Contains(list, values[i&mask]) == wanted
			} else {
				out[i] = set[values[i&mask]] == wanted
			}
		}
	}, t)
}

func bytesSet(t types.Type, members [][]byte, wanted bool) *fn.Function {
	set := map[string]bool{}
	for _, raw := range members {
		set[string(raw)] = true
	}
	return fn.Predicate("in", func(c *fn.Call, out []bool) {
		for _, i := range c.Rows {
			if value := c.Args[0].At(i); len(members) <= maxScannedMembers {
				out[i] = slices.ContainsFunc(members, func(raw []byte) bool { return sameBytes(raw, value) }) == wanted
			} else {
				out[i] = set[string(value)] == wanted
			}
		}
	}, t)
}
