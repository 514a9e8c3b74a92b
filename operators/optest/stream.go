package optest

import (
	"math/rand/v2"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Stream makes random changes to an input whose stream key is its first column,
// a bigint.
type Stream struct {
	// Rows is the input as it stands, for the twin to read.
	Rows []Row

	input     *plan.Node
	random    *rand.Rand
	draw      func() Row
	ids       int64
	committed []Row
}

// NewStream returns an empty input. Draw picks the columns after the first.
func NewStream(random *rand.Rand, input *plan.Node, draw func() Row) *Stream {
	return &Stream{input: input, random: random, draw: draw}
}

// Next returns n changes: inserts and, unless the input is append-only, updates
// and deletes.
func (s *Stream) Next(n int) *batch.Batch {
	b := batch.New(s.input.Types())
	for range n {
		kind := s.random.IntN(10)
		if kind < 4 || s.input.AppendOnly || len(s.Rows) == 0 {
			s.ids++
			s.Rows = append(s.Rows, append(Row{types.ValueOf(types.Int64, s.ids)}, s.draw()...))
			b.AppendValues(batch.Insert, s.Rows[len(s.Rows)-1]...)
			continue
		}
		at := s.random.IntN(len(s.Rows))
		if old := s.Rows[at]; kind < 7 {
			s.Rows[at] = append(Row{old[0]}, s.draw()...)
			b.AppendValues(batch.UpdateDelete, old...)
			b.AppendValues(batch.UpdateInsert, s.Rows[at]...)
		} else {
			b.AppendValues(batch.Delete, old...)
			s.Rows = slices.Delete(s.Rows, at, at+1)
		}
	}
	return b
}

// Clear returns the deletion of every row.
func (s *Stream) Clear() *batch.Batch {
	b := batch.New(s.input.Types())
	for _, row := range s.Rows {
		b.AppendValues(batch.Delete, row...)
	}
	s.Rows = nil
	return b
}

// Churn runs epochs of random changes to the inputs, and expects the twin's rows
// after each. It recovers after some barriers, and abandons some epochs.
func (h *Harness) Churn(random *rand.Rand, epochs int, inputs []*Stream, twin func() Multiset) {
	h.t.Helper()
	for range epochs {
		for _, s := range inputs {
			s.committed = slices.Clone(s.Rows)
		}
		for range random.IntN(5) {
			in := random.IntN(len(inputs))
			h.Push(operators.Port(in), inputs[in].Next(1+random.IntN(12)))
		}
		if random.IntN(10) == 0 {
			h.Recover()
			for _, s := range inputs {
				s.Rows = s.committed
			}
		}
		h.Barrier()
		h.Expect(twin())
		if h.Log(); random.IntN(6) == 0 {
			h.Recover()
		}
	}
}
