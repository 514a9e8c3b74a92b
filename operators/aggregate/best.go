package aggregate

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// heap holds byte strings that change, without a pointer for each.
type heap []byte

// slot is a string in a heap, with room to change in place.
type slot struct {
	start        int
	length, room int32
}

func (h heap) get(s slot) []byte { return h[s.start : s.start+int(s.length)] }

// set abandons a slot that is too small. The new one is at least half as large
// again, so a string that keeps growing wastes a bounded multiple of its length.
func (h *heap) set(s *slot, value []byte) {
	if len(value) > int(s.room) {
		room := max(len(value), int(s.room)+int(s.room)/2)
		s.start, s.room = len(*h), int32(room)
		*h = append(*h, make([]byte, room)...)
	}
	s.length = int32(len(value))
	copy(h.get(*s), value)
}

// bests is min or max of an append-only input, where the best value so far is all
// that a group needs.
type bests struct {
	states[best]
	heap   heap
	arg    int
	typ    types.Type
	better int // the sign of Compare(candidate, best) when the candidate wins
}

type best struct {
	value slot
	set   bool
}

func newBests(typ types.Type, spec plan.AggregateCall) *bests {
	b := &bests{arg: spec.Args[0], typ: typ, better: -1}
	if spec.Name == "max" {
		b.better = 1
	}
	return b
}

func (s *bests) clear() {
	s.states.clear()
	s.heap = nil
}

func (s *bests) reset() { s.of[0].set = false }

func (s *bests) size() int { return s.states.size() + cap(s.heap) }

func (s *bests) update(b *batch.Batch, rows, groupOf []int32) error {
	column := b.Columns[s.arg]
	for _, row := range rows {
		s.offer(&s.of[groupOf[row]], column.Raw(int(row)))
	}
	return nil
}

func (s *bests) offer(x *best, raw []byte) {
	if !x.set || s.typ.Compare(raw, s.heap.get(x.value)) == s.better {
		s.heap.set(&x.value, raw)
		x.set = true
	}
}

func (s *bests) result(group int32, to *batch.Column) error {
	if x := s.of[group]; x.set {
		to.AppendRaw(s.heap.get(x.value))
	} else {
		to.AppendNull()
	}
	return nil
}

func (s *bests) save(dst []byte, group int32) []byte {
	if x := s.of[group]; x.set {
		return codec.AppendSized(append(dst, 1), s.heap.get(x.value))
	}
	return append(dst, 0)
}

func (s *bests) load(group int32, in *codec.Reader) {
	if in.Uint() != 0 {
		s.offer(&s.of[group], in.Sized())
	}
}
