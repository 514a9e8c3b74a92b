package operators_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

func startChangelog(t *testing.T, mode optest.Mode) *optest.Harness {
	return optest.Start(t, mode, func(env operators.Env) (operators.Operator, error) {
		return operators.NewChangelog(env, &plan.Changelog{Counted: 1})
	})
}

func TestChangelogNumbersEachCommittedChangeOnce(t *testing.T) {
	codes := map[string]int16{"+": 1, "-": 2, "U+": 3, "U-": 4}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		random := rand.New(rand.NewPCG(1, 2))
		stream := optest.NewStream(random, optest.Input(t, "id:int8 v:int8"), func() optest.Row { return optest.Row{optest.Int(random.IntN(5))} })
		h, want := startChangelog(t, mode), optest.Multiset{}
		for range 40 {
			b := stream.Next(1 + random.IntN(20))
			if h.Push(0, b); random.IntN(4) == 0 {
				h.Recover() // and the same changes come again
				h.Push(0, b)
			}
			h.Barrier()
			for row, op := range b.Ops {
				want.Add(slices.Concat(optest.RowOf(b, row), optest.Row{types.ValueOf(types.Int16, codes[op.String()]), optest.Int(len(want) + 1)}))
			}
			h.Expect(want)
		}
	})
}

func TestChangelogReadsNoStateForAChange(t *testing.T) {
	row := func(i int) optest.Row { return optest.Row{optest.Int(i)} }
	h := startChangelog(t, optest.Warm)
	h.Meter()
	h.PushRange(0, batch.Insert, 0, 10_000, row)
	h.Barrier()
	h.Recover()
	if reads := h.Reads(func() { h.Push(0, optest.Batch(batch.Delete, 0, 1, row)); h.Barrier() }); reads > 0 || h.Keys(1) != 1 {
		t.Errorf("a change takes %d reads of %d keys", reads, h.Keys(1))
	}
	h.ExpectNoAllocationPerRow(0, optest.Batch(batch.Insert, 0, batch.MaxRows, row))
}
