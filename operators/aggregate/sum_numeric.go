package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/storage/codec"
)

// numericSum counts its values by scale, because a sum is shown with the largest
// scale among the values that are still in it. Most columns have one scale, which
// takes no allocation.
type numericSum struct {
	census
	sum    decimal.Decimal
	first  scaleCount
	others []scaleCount
	// outside is the most that sum and others have been reckoned to point to.
	outside int
}

type scaleCount struct{ scale, count int64 }

func (n *numericSum) countScale(scale, sign int64) {
	for i := range n.others {
		if n.others[i].scale == scale {
			n.others[i].count += sign
			return
		}
	}
	if n.first.count == 0 || n.first.scale == scale {
		n.first = scaleCount{scale, n.first.count + sign}
	} else {
		n.others = append(n.others, scaleCount{scale, sign})
	}
}

func (n *numericSum) scale() int {
	var scale int64
	if n.first.count > 0 {
		scale = n.first.scale
	}
	for _, other := range n.others {
		if other.count > 0 {
			scale = max(scale, other.scale)
		}
	}
	return int(scale)
}

// add takes in a value of the given packed length, and returns the bytes by which the sum grew.
func (n *numericSum) add(v decimal.Decimal, packed int, sign int64) int {
	kind := 0.0
	if v.IsNaN() {
		kind = math.NaN()
	} else if v.IsInf() {
		kind = math.Inf(v.Sign())
	}
	if !n.admit(kind, sign) {
		return 0
	}
	n.countScale(int64(v.Scale()), sign)
	if sign < 0 {
		v = v.Neg()
	}
	return n.accumulate(v, packed)
}

// accumulate adds to the sum alone, and reckons what that points to. Its digits
// are at most the longest packed value's and those of the largest scale; they
// take no memory of their own up to 128 bits.
func (n *numericSum) accumulate(v decimal.Decimal, packed int) (grown int) {
	const inPlace, header = 16, 64
	n.sum = n.sum.Accumulate(v)
	outside := keymap.SliceSize(n.others)
	if digits := packed + n.sum.Scale()/2; digits > inPlace {
		outside += header + 2*digits
	}
	grown = max(outside-n.outside, 0)
	n.outside += grown
	return grown
}

// total returns the sum of the finite values.
func (n *numericSum) total() decimal.Decimal { return n.sum.Round(n.scale()) }

func (n *numericSum) save(dst []byte) []byte {
	dst = binary.AppendUvarint(n.census.save(dst), uint64(1+len(n.others)))
	dst = binary.AppendVarint(binary.AppendVarint(dst, n.first.scale), n.first.count)
	for _, other := range n.others {
		dst = binary.AppendVarint(binary.AppendVarint(dst, other.scale), other.count)
	}
	var room [32]byte
	return codec.AppendSized(dst, n.sum.Pack(room[:0]))
}

// load adds a saved sum, and returns the bytes by which n grew.
func (n *numericSum) load(in *codec.Reader) int {
	n.census.load(in)
	for scales := in.Uint(); scales > 0 && in.Err() == nil; scales-- {
		if scale, count := in.Int(), in.Int(); count != 0 {
			n.countScale(scale, count)
		}
	}
	packed := in.Sized()
	return n.accumulate(decimal.Unpack(packed), len(packed))
}

// numericSums is sum and avg of numeric.
type numericSums struct {
	states[numericSum]
	arg  int
	mean bool
}

func (s *numericSums) update(b *batch.Batch, rows, groupOf []int32) error {
	values := b.Columns[s.arg]
	for _, row := range rows {
		raw := values.Raw(int(row))
		s.outside += s.of[groupOf[row]].add(decimal.Unpack(raw), len(raw), b.Ops[row].Sign())
	}
	return nil
}

func (s *numericSums) result(group int32, to *batch.Column) error {
	state := &s.of[group]
	switch kind := state.kind(); {
	case state.count == 0:
		to.AppendNull()
	case math.IsNaN(kind):
		to.Finish(decimal.NaN().Pack(to.Buffer()))
	case kind != 0:
		to.Finish(decimal.Inf(int(math.Copysign(1, kind))).Pack(to.Buffer()))
	default:
		return appendNumeric(to, state.total(), state.count, s.mean)
	}
	return nil
}

// appendNumeric appends a finite sum, or the mean of its values.
func appendNumeric(to *batch.Column, sum decimal.Decimal, count int64, mean bool) (err error) {
	if mean {
		sum, err = sum.Div(decimal.FromInt64(count))
	} else {
		sum, err = sum.Checked()
	}
	if err == nil {
		to.Finish(sum.Pack(to.Buffer()))
	}
	return err
}

func (s *numericSums) save(dst []byte, group int32) []byte { return s.of[group].save(dst) }
func (s *numericSums) load(group int32, in *codec.Reader)  { s.outside += s.of[group].load(in) }
