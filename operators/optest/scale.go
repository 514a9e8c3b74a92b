package optest

import (
	"testing"

	"github.com/weirdb/weir/sql/batch"
)

// ExpectFlatReads fails the test if the reads of a few small changes grow three
// times as a partition grows from 10,000 rows to many more.
func ExpectFlatReads(t *testing.T, reads func(rows int) int64) {
	t.Helper()
	const fewRows = 10_000
	few, many := reads(fewRows), reads(manyRows)
	if t.Logf("%d reads among %d rows, and %d among %d", few, fewRows, many, manyRows); few == 0 || many >= 3*few {
		t.Fail()
	}
}

// ExpectNoAllocationInEpoch is ExpectNoAllocationPerRow for an operator that works
// at the barrier. It inserts the rows and flushes them.
func (h *Harness) ExpectNoAllocationInEpoch(rows int, row func(i int) Row) {
	h.t.Helper()
	h.Meter()
	var batches []*batch.Batch
	for first := 0; first < 2*rows; first += batch.MaxRows {
		batches = append(batches, Batch(batch.Insert, first, first+batch.MaxRows, row))
	}
	half := len(batches) / 2
	allocations := testing.AllocsPerRun(1, func() {
		for _, b := range batches[:half] {
			h.Push(0, b)
		}
		h.must(h.Operator.Flush(h.Epoch(), h.Output))
		batches = batches[half:]
	})
	if allocations > float64(rows/32) {
		h.t.Errorf("%d rows take %.0f allocations", rows, allocations)
	}
}
