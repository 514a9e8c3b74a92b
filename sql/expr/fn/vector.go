package fn

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Node is a compiled expression.
type Node interface {
	// Eval computes the listed rows, which ascend. The result is lent until the
	// next call, and its other rows mean nothing.
	Eval(rows []int32) (Vector, error)
}

// Vector is a column as long as the batch, or a constant that is stored once.
// Row i of either lies at i&mask, so one loop serves both without a branch.
type Vector struct {
	*batch.Column
	Mask int32
}

// Varying returns the vector of a whole column.
func Varying(c *batch.Column) Vector { return Vector{c, -1} }

// Repeated returns the vector that has the first value of c in every row.
func Repeated(c *batch.Column) Vector { return Vector{c, 0} }

// Eval makes a vector the node whose result it is.
func (v Vector) Eval([]int32) (Vector, error) { return v, nil }

// At returns row i.
func (v Vector) At(i int32) []byte { return v.Raw(int(i & v.Mask)) }

// Null reports whether row i is NULL.
func (v Vector) Null(i int32) bool { return v.IsNull(int(i & v.Mask)) }

// CopyNulls makes those of the listed rows NULL in c that are NULL in v.
func CopyNulls(c *batch.Column, v Vector, rows []int32) {
	if !v.MayHaveNulls() {
		return
	}
	for _, i := range rows {
		if v.Null(i) {
			c.SetNull(int(i))
		}
	}
}

// The filters on lists of rows overwrite dst, which may be the list itself.
// They count instead of branching, because real predicates are unpredictable.

// KeepWhere keeps the rows on which "v IS truth" is as wanted.
func KeepWhere(dst, rows []int32, v Vector, truth, wanted bool) []int32 {
	dst = Sized(dst, len(rows))
	values, n := batch.Values[bool](v.Column), 0
	if v.MayHaveNulls() {
		for _, i := range rows {
			dst[n] = i
			n += Count((!v.Null(i) && values[i&v.Mask] == truth) == wanted)
		}
		return dst[:n]
	}
	keep := truth == wanted
	for _, i := range rows {
		dst[n] = i
		n += Count(values[i&v.Mask] == keep)
	}
	return dst[:n]
}

// KeepNull keeps the rows on which "v IS NULL" is as wanted.
func KeepNull(dst, rows []int32, v Vector, wanted bool) []int32 {
	dst = Sized(dst, len(rows))
	n := 0
	for _, i := range rows {
		dst[n] = i
		n += Count(v.Null(i) == wanted)
	}
	return dst[:n]
}

// Count is 1 for true and 0 for false.
func Count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Sized returns s with length n, and whatever its buffer held.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Pad brings a column that is built by appending up to n rows. The rows that it
// adds were not asked for, or are NULL.
func Pad(c *batch.Column, n int) {
	var zeros [16]byte
	for filler := zeros[:c.Type().Width()]; c.Len() < n; {
		c.AppendRaw(filler)
	}
}

// Scatter copies the listed rows of a fixed-width vector to the same rows of c.
func Scatter[T types.Fixed](c *batch.Column, v Vector, rows []int32) {
	in, out := batch.Values[T](v.Column), batch.Values[T](c)
	for _, i := range rows {
		out[i] = in[i&v.Mask]
	}
}
