package operators_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

// eachBuffered runs a test on the operators that copy their input's text.
func eachBuffered(t *testing.T, mode optest.Mode, test func(t *testing.T, h *optest.Harness)) {
	for _, declaration := range []string{"filter <:id,half", "project id +:id,half upper:v"} {
		t.Run(strings.Fields(declaration)[0], func(t *testing.T) {
			h := optest.Start(t, mode, declare(t, optest.Input(t, "id:int8 half:int8 v:text"), strings.Fields(declaration)...))
			h.Meter()
			test(t, h)
		})
	}
}

func texts(rows, width int) *batch.Batch {
	text := types.TextValue(strings.Repeat("x", width))
	return optest.Batch(batch.Insert, 0, rows, func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(rows / 2), text} })
}

func TestPushAllocatesNothingPerRow(t *testing.T) {
	eachBuffered(t, optest.Warm, func(_ *testing.T, h *optest.Harness) { h.ExpectNoAllocationPerRow(0, texts(batch.MaxRows, 20)) })
}

func TestBudgetKnowsOfBuffers(t *testing.T) {
	eachBuffered(t, optest.Warm, func(_ *testing.T, h *optest.Harness) {
		b := texts(2, 2<<20)
		h.Push(0, b)
		h.ExpectAccounted()
		runtime.KeepAlive(b) // which is its sender's to account for
	})
}

func TestInflatedBuffersGoAtTheBarrier(t *testing.T) {
	eachBuffered(t, optest.Warm, func(t *testing.T, h *optest.Harness) {
		h.Push(0, texts(2, 3<<20))
		before := h.Held()
		if h.Barrier(); before < 3<<20 || h.Held() > 1<<10 {
			t.Errorf("%d bytes were held before the barrier, and %d after", before, h.Held())
		}
		h.ExpectAccounted()
	})
}

func TestBuffersGoAtOnceWhenThePoolIsFull(t *testing.T) {
	eachBuffered(t, optest.Mode{Memory: 32 << 20}, func(t *testing.T, h *optest.Harness) {
		if h.Push(0, texts(2, int(h.Budget.Limit(budget.Flight))+1)); h.Held() > 1<<10 {
			t.Errorf("%d bytes are still held", h.Held())
		}
	})
}
