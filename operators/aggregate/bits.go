package aggregate

import (
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// bitwise is AND, OR or XOR, of integers or of booleans, which are one bit wide.
// AND is the complement of the OR of the complements. XOR undoes itself, but OR
// needs a count for each bit if rows can leave.
type bitwise struct {
	states[word]
	arg, bytes int
	mask, flip uint64
	xor        bool
	// ones holds width counts for each group. The width is 0 if none are needed.
	ones  []int64
	width int
}

type word struct {
	count int64
	bits  uint64
}

func newBitwise(s *site, spec plan.AggregateCall) *bitwise {
	t := s.types[spec.Args[0]]
	w := &bitwise{arg: spec.Args[0], bytes: t.Width(), mask: 1<<(8*t.Width()) - 1, xor: spec.Name == "bit_xor"}
	if t == types.Bool {
		w.mask = 1
	}
	if spec.Name == "bit_and" || spec.Name == "bool_and" || spec.Name == "every" {
		w.flip = w.mask
	}
	if !w.xor && !s.appendOnly {
		w.width = bits.Len64(w.mask)
	}
	return w
}

func (w *bitwise) grow() {
	w.states.grow()
	w.ones = append(w.ones, make([]int64, w.width)...)
}

func (w *bitwise) clear()    { w.states, w.ones = states[word]{}, nil }
func (w *bitwise) reset()    { clear(w.of); clear(w.ones) }
func (w *bitwise) size() int { return w.states.size() + keymap.SliceSize(w.ones) }

func (w *bitwise) counts(group int32) []int64 { return w.ones[int(group)*w.width:][:w.width] }

func (w *bitwise) update(b *batch.Batch, rows, groupOf []int32) error {
	column := b.Columns[w.arg]
	for _, row := range rows {
		var raw [8]byte
		copy(raw[:], column.Raw(int(row)))
		v, sign := binary.LittleEndian.Uint64(raw[:])^w.flip, b.Ops[row].Sign()
		if w.width > 0 {
			for ones := w.counts(groupOf[row]); v != 0; v &= v - 1 {
				ones[bits.TrailingZeros64(v)] += sign
			}
		}
		w.combine(groupOf[row], sign, v)
	}
	return nil
}

func (w *bitwise) combine(group int32, count int64, v uint64) {
	x := &w.of[group]
	if x.count += count; w.xor {
		x.bits ^= v
	} else {
		x.bits |= v
	}
}

func (w *bitwise) result(group int32, to *batch.Column) error {
	x := w.of[group]
	if x.count == 0 {
		to.AppendNull()
		return nil
	}
	for bit, n := range w.counts(group) {
		x.bits |= uint64(min(n, 1)) << bit
	}
	var raw [8]byte
	binary.LittleEndian.PutUint64(raw[:], x.bits^w.flip)
	to.AppendRaw(raw[:w.bytes])
	return nil
}

func (w *bitwise) save(dst []byte, group int32) []byte {
	dst = binary.AppendUvarint(binary.AppendVarint(dst, w.of[group].count), w.of[group].bits)
	for _, n := range w.counts(group) {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

func (w *bitwise) load(group int32, in *codec.Reader) {
	w.combine(group, in.Int(), in.Uint())
	for bit := range w.width {
		w.counts(group)[bit] += in.Int()
	}
}
