package join

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/types"
)

// The twin keeps each left row's output from the first barrier at which the right side was whole.
func TestTemporalJoinsAgreeWithTheirTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range []string{"temporal", "left-temporal"} {
			for j, shape := range []string{"on=lk:rk", "on=lk:rk if=x<y bands", "if=x>=y", "on=lk:rk nullsafe=first", "on=x:r"} {
				t.Run(kind+" "+shape, func(t *testing.T) {
					lookUp(t, mode, rand.New(rand.NewPCG(uint64(i), uint64(j))), kind+" "+shape, (i+j)%3 == 0)
				})
			}
		}
	})
}

func lookUp(t *testing.T, mode optest.Mode, random *rand.Rand, declaration string, appendOnly bool) {
	n := timed(t, types.Int64, declaration)
	n.Inputs[0].AppendOnly = appendOnly
	draw := func() optest.Row {
		row := optest.Row{optest.Int(random.IntN(3)), optest.Int(random.IntN(20))}
		if i := random.IntN(12); i < len(row) {
			row[i] = types.Null(types.Int64)
		}
		return row
	}
	streams := []*optest.Stream{optest.NewStream(random, n.Inputs[0], draw), optest.NewStream(random, n.Inputs[1], draw)}
	h, emitted := optest.Start(t, mode, build(n)), map[string]optest.Multiset{}
	for epoch := range 30 {
		for range random.IntN(5) {
			in := random.IntN(2)
			b := streams[in].Next(1 + random.IntN(12))
			for row := 0; in == left && row < b.Len(); row++ {
				delete(emitted, optest.RowOf(b, row)[0].String())
			}
			h.Push(operators.Port(in), b)
		}
		h.Owes = epoch < 8
		want := optest.Multiset{}
		for _, l := range streams[left].Rows {
			if emitted[l[0].String()] == nil && !h.Owes {
				emitted[l[0].String()] = twin(n, []optest.Row{l}, streams[right].Rows)
			}
			maps.Copy(want, emitted[l[0].String()])
		}
		h.Barrier()
		if h.Expect(want); h.Operator.(operators.Withholder).Withholds() != h.Owes {
			t.Fatalf("epoch %d: watermarks must be withheld just while rows wait", epoch)
		}
		if random.IntN(5) == 0 {
			h.Recover()
		}
	}
	if !appendOnly {
		h.Push(left, streams[left].Clear())
		h.Barrier()
		h.Expect(nil)
	}
	if kept := slices.Concat(h.Stored(leftTable), h.Stored(waitingTable), h.Stored(emittedTable)); len(kept) > 0 {
		t.Errorf("%d keys are left of the left side", len(kept))
	}
}
