package topn

import (
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage/budget"
)

func TestReadsFollowTheChange(t *testing.T) {
	for _, declaration := range []string{"by=v count=10", "by=-v count=10 offset=5000", "by=v count=-1 offset=3", "by=same count=1 ties=with"} {
		t.Run(declaration, func(t *testing.T) {
			optest.ExpectFlatReads(t, func(rows int) (reads int64) {
				row := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i), optest.Int(0)} }
				h := start(t, optest.Warm, "id:int8 v:int8 same:int8", declaration)
				h.Meter()
				h.PushRange(0, batch.Insert, 0, rows, row)
				h.Barrier()
				h.Recover()
				for _, i := range []int{0, 1, 2, 3, 4, 5, rows / 2, rows - 1} {
					reads += h.Reads(func() { h.Push(0, optest.Batch(batch.Delete, i, i+1, row)); h.Barrier() })
				}
				return reads + h.Reads(func() { h.Push(0, optest.Batch(batch.Insert, 0, 1, row)); h.Barrier() })
			})
		})
	}
}

func bid(i int) optest.Row {
	return optest.Row{optest.Int(i), optest.Int(i % 7), optest.Int(i * 7919 % 100_003)}
}

func TestAppendOnlyInputKeepsJustTheResult(t *testing.T) {
	h := start(t, optest.Warm, "id:int8 p:int8 v:int8 append-only", "per=p by=-v count=10")
	meter := h.Meter()
	h.PushRange(0, batch.Insert, 0, 100_000, bid)
	if staged := h.Budget.Used(budget.Segments); staged > 256<<10 {
		t.Errorf("rows that cannot be in the result take %d bytes", staged)
	}
	h.Barrier()
	if meter.Net != 70 || h.Keys(headTable) != 7 || h.Keys(tailTable) != 0 {
		t.Errorf("%d rows are kept in %d and %d keys; want 70 in one for each partition", meter.Net, h.Keys(headTable), h.Keys(tailTable))
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	const rows = 20 * batch.MaxRows
	for _, kind := range []string{"", " append-only"} {
		h := start(t, optest.Warm, "id:int8 p:int8 v:int8"+kind, "per=p by=-v count=3")
		h.ExpectNoAllocationInEpoch(rows, func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i / 5), optest.Int(i % 11)} })
	}
}

func TestHugeResultStaysInTheBudget(t *testing.T) {
	const rows = 60_000
	h := start(t, optest.Mode{Memory: 32 << 20}, "id:int8 p:int8 v:int8", "by=v count=50000")
	meter := h.Meter()
	h.PushRange(0, batch.Insert, 0, rows, bid)
	h.Barrier()
	h.PushRange(0, batch.Delete, 0, rows/2, bid)
	h.Barrier()
	if meter.Net != rows/2 || h.Held() > 3<<20 {
		t.Errorf("%d rows remain, and the operator holds %d bytes", meter.Net, h.Held())
	}
	h.ExpectAccounted()
}
