package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

var errFloatOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")

// census counts the values in a sum. Those that are not finite are kept out of
// the sum itself, from which they could never be subtracted.
type census struct{ count, nans, above, below int64 }

// admit counts a value: kind is 0 if it is finite, else NaN or an infinity.
func (c *census) admit(kind float64, sign int64) (finite bool) {
	c.count += sign
	switch {
	case kind == 0:
		return true
	case kind > 0:
		c.above += sign
	case kind < 0:
		c.below += sign
	default:
		c.nans += sign
	}
	return false
}

// kind is 0 if the sum is finite, or else its value.
func (c census) kind() float64 {
	switch {
	case c.nans > 0 || c.above > 0 && c.below > 0:
		return math.NaN()
	case c.above > 0:
		return math.Inf(1)
	case c.below > 0:
		return math.Inf(-1)
	}
	return 0
}

func (c census) save(dst []byte) []byte {
	for _, v := range [...]int64{c.count, c.nans, c.above, c.below} {
		dst = binary.AppendVarint(dst, v)
	}
	return dst
}

// load adds a saved census.
func (c *census) load(in *codec.Reader) {
	c.count += in.Int()
	c.nans += in.Int()
	c.above += in.Int()
	c.below += in.Int()
}

// floatSum adds floats exactly. Adding in floating point would lose 1 to 1e20 and
// not get it back when 1e20 is deleted, and would make the result depend on the
// order of the rows. This rounds once, at the end.
type floatSum struct {
	census
	sum dyadic
}

// admitFloat counts v, and returns what it adds to a sum: 0 unless it is finite.
func (c *census) admitFloat(v float64, sign int64) float64 {
	if v-v == 0 {
		c.admit(0, sign)
		return v
	}
	c.admit(v, sign)
	return 0
}

// floatSums is sum and avg of a floating-point type.
type floatSums[T float32 | float64] struct {
	states[floatSum]
	arg  int
	mean bool

	calculator
	term dyadic
}

func (s *floatSums[T]) update(b *batch.Batch, rows, groupOf []int32) error {
	values := batch.Values[T](b.Columns[s.arg])
	for _, row := range rows {
		state, sign := &s.of[groupOf[row]], b.Ops[row].Sign()
		s.outside += s.add(&state.sum, s.term.setFloat(state.admitFloat(float64(values[row]), sign)), sign)
	}
	return nil
}

func (s *floatSums[T]) result(group int32, to *batch.Column) error {
	state := &s.of[group]
	if state.count == 0 {
		to.AppendNull()
		return nil
	}
	v, divisor := state.kind(), int64(1)
	if s.mean {
		divisor = state.count
	}
	if v == 0 {
		if v = s.divide(&state.sum, s.term.setInt(divisor), to.Type()); math.IsInf(v, 0) {
			return errFloatOverflow
		}
	}
	if to.Type() == types.Float32 {
		batch.Append(to, float32(v))
	} else {
		batch.Append(to, v)
	}
	return nil
}

func (s *floatSums[T]) save(dst []byte, group int32) []byte {
	state := &s.of[group]
	return state.sum.save(state.save(dst))
}

func (s *floatSums[T]) load(group int32, in *codec.Reader) {
	state := &s.of[group]
	state.load(in)
	s.outside += s.add(&state.sum, s.term.load(in), 1)
}
