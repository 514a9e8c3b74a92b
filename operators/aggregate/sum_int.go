package aggregate

import (
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/storage/codec"
)

// int128 is a sum of 64-bit integers, which no number of rows can overflow. So a
// sum that leaves its type's range comes back once the rows at fault are gone.
type int128 struct {
	hi int64
	lo uint64
}

func (s *int128) add(v int64, op batch.Op) {
	var carry uint64
	if op.Retracts() {
		s.lo, carry = bits.Sub64(s.lo, uint64(v), 0)
		s.hi -= v>>63 + int64(carry)
	} else {
		s.lo, carry = bits.Add64(s.lo, uint64(v), 0)
		s.hi += v>>63 + int64(carry)
	}
}

func (s int128) int64() (v int64, fits bool) { return int64(s.lo), s.hi == int64(s.lo)>>63 }

func (s int128) save(dst []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, s.hi), int64(s.lo))
}

// load adds a saved sum.
func (s *int128) load(in *codec.Reader) {
	hi := in.Int()
	lo, carry := bits.Add64(s.lo, uint64(in.Int()), 0)
	s.hi, s.lo = s.hi+hi+int64(carry), lo
}

type intSum struct {
	count int64
	sum   int128
}

// intSums is sum and avg of an integer type.
type intSums[T int16 | int32 | int64] struct {
	states[intSum]
	arg  int
	mean bool
}

func (s *intSums[T]) update(b *batch.Batch, rows, groupOf []int32) error {
	values := batch.Values[T](b.Columns[s.arg])
	for _, row := range rows {
		state := &s.of[groupOf[row]]
		state.count += b.Ops[row].Sign()
		state.sum.add(int64(values[row]), b.Ops[row])
	}
	return nil
}

func (s *intSums[T]) result(group int32, to *batch.Column) error {
	state := s.of[group]
	if state.count == 0 {
		to.AppendNull()
		return nil
	}
	if to.Type() == types.Numeric {
		return appendNumeric(to, decimal.FromInt128(state.sum.hi, state.sum.lo), state.count, s.mean)
	}
	sum, fits := state.sum.int64()
	if !fits {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "bigint out of range")
	}
	batch.Append(to, sum)
	return nil
}

func (s *intSums[T]) save(dst []byte, group int32) []byte {
	return s.of[group].sum.save(binary.AppendVarint(dst, s.of[group].count))
}

func (s *intSums[T]) load(group int32, in *codec.Reader) {
	s.of[group].count += in.Int()
	s.of[group].sum.load(in)
}

type intervalSum struct {
	count, months, days int64
	micros              int128
}

// intervalSums is sum and avg of intervals, whose three parts add separately.
type intervalSums struct {
	states[intervalSum]
	arg  int
	mean bool
}

func (s *intervalSums) update(b *batch.Batch, rows, groupOf []int32) error {
	values := batch.Values[types.Span](b.Columns[s.arg])
	for _, row := range rows {
		state, sign := &s.of[groupOf[row]], b.Ops[row].Sign()
		state.count += sign
		state.months += sign * int64(values[row].Months)
		state.days += sign * int64(values[row].Days)
		state.micros.add(values[row].Micros, b.Ops[row])
	}
	return nil
}

func (s *intervalSums) result(group int32, to *batch.Column) (err error) {
	state := s.of[group]
	if state.count == 0 {
		to.AppendNull()
		return nil
	}
	micros, fits := state.micros.int64()
	sum := types.Span{Months: int32(state.months), Days: int32(state.days), Micros: micros}
	if !fits || int64(sum.Months) != state.months || int64(sum.Days) != state.days {
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	if s.mean {
		if sum, err = expr.DivideSpan(sum, float64(state.count)); err != nil {
			return err
		}
	}
	batch.Append(to, sum)
	return nil
}

func (s *intervalSums) save(dst []byte, group int32) []byte {
	state := s.of[group]
	for _, v := range [...]int64{state.count, state.months, state.days} {
		dst = binary.AppendVarint(dst, v)
	}
	return state.micros.save(dst)
}

func (s *intervalSums) load(group int32, in *codec.Reader) {
	state := &s.of[group]
	state.count += in.Int()
	state.months += in.Int()
	state.days += in.Int()
	state.micros.load(in)
}
