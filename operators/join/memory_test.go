package join

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

const left, right = 0, 1

var small = optest.Mode{Memory: 32 << 20}

// start joins two inputs of an id, a key and a text, on the key.
func start(t testing.TB, mode optest.Mode, declaration string) (*optest.Harness, *optest.Meter) {
	t.Helper()
	n := declare(t, optest.Input(t, "l:int8 lk:int8 x:text"), optest.Input(t, "r:int8 rk:int8 y:text"), declaration+" on=lk:rk")
	h := optest.Start(t, mode, build(n))
	return h, h.Meter()
}

// spread numbers rows over the given number of keys.
func spread(keys, width int) func(int) optest.Row {
	text := types.TextValue(strings.Repeat("x", width))
	return func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i % keys), text} }
}

func expectNet(t *testing.T, m *optest.Meter, want int) {
	t.Helper()
	if m.Net != want {
		t.Fatalf("the output has %d rows, want %d", m.Net, want)
	}
}

func TestPushAllocatesNothingPerRow(t *testing.T) {
	for _, kind := range kinds {
		h, _ := start(t, optest.Warm, kind+" if=l<r")
		row := spread(500, 10)
		h.PushRange(right, batch.Insert, 0, 1000, row)
		h.ExpectNoAllocationPerRow(left, optest.Batch(batch.Insert, 0, batch.MaxRows, row), optest.Batch(batch.Delete, 0, batch.MaxRows, row))
	}
}

func TestBudgetKnowsOfAllThatIsHeld(t *testing.T) {
	for _, c := range []struct{ rows, width int }{{30_000, 10}, {2, 1 << 20}} {
		h, _ := start(t, optest.Warm, "full")
		h.PushRange(left, batch.Insert, 0, c.rows, spread(c.rows, c.width))
		h.PushRange(right, batch.Insert, 0, c.rows, spread(c.rows, c.width))
		h.ExpectAccounted()
	}
}

func TestHotKeyIsStreamed(t *testing.T) {
	const rows = 40_000
	for _, kind := range []string{"inner", "full"} {
		h, m := start(t, small, kind)
		row := spread(1, 100)
		h.PushRange(left, batch.Insert, 0, rows, row)
		h.Barrier()
		h.PushRange(right, batch.Insert, 0, 2, row)
		expectNet(t, m, 2*rows)
		h.PushRange(right, batch.Delete, 0, 2, row)
		expectNet(t, m, map[string]int{"full": rows}[kind])
		if m.Cached > 2*largeGroupBytes || m.Widest > 2*batch.MaxBytes {
			t.Errorf("%s: %d bytes were cached, and a batch had %d", kind, m.Cached, m.Widest)
		}
	}
}

func TestManyKeysStayWithinThePool(t *testing.T) {
	for _, c := range []struct{ keys, width int }{{60_000, 50}, {500, 32 << 10}} {
		h, m := start(t, small, "inner")
		h.PushRange(left, batch.Insert, 0, c.keys, spread(c.keys, c.width))
		h.Barrier()
		h.PushRange(right, batch.Insert, 0, c.keys, spread(c.keys, 0))
		expectNet(t, m, c.keys)
		if limit := h.Budget.Limit(budget.Caches); m.Cached > limit {
			t.Errorf("%d bytes of %d were cached", m.Cached, limit)
		}
	}
}

func TestSmallSideThatKeepsChangingStaysSmall(t *testing.T) {
	const window = 500
	h, m := start(t, optest.Warm, "inner")
	row := spread(1<<30, 200)
	h.PushRange(left, batch.Insert, 0, window, row)
	for first := 0; first < 40*window; first += window {
		h.PushRange(left, batch.Insert, first+window, first+2*window, row)
		h.PushRange(left, batch.Delete, first, first+window, row)
	}
	if used := h.Budget.Used(budget.Caches); used > 2<<20 {
		t.Errorf("%d bytes are cached for %d rows", used, window)
	}
	h.PushRange(right, batch.Insert, 39*window, 42*window, row)
	expectNet(t, m, window)
}

func TestSideThatIsWhollyCachedIsNotRead(t *testing.T) {
	h, m := start(t, optest.Warm, "inner")
	row := spread(2, 0)
	other, _ := start(t, optest.Warm, "inner")
	other.PushRange(left, batch.Insert, 1, 2, row)
	other.Barrier()

	h.PushRange(left, batch.Insert, 0, 1, row)
	h.Barrier()
	h.Plant(leftTable, other.Stored(leftTable)...)
	h.PushRange(right, batch.Insert, 0, 2, row)
	expectNet(t, m, 1)
	h.Recover()
	h.PushRange(right, batch.Insert, 0, 2, row)
	expectNet(t, m, 1+2)
}

func TestProbesStayOutOfTheTombstonesAtEitherEnd(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		h, _ := start(t, mode, "inner output=l")
		row := spread(1, 0)
		probe := func(first, end int) {
			t.Helper()
			got, want := optest.Multiset{}, optest.Multiset{}
			for i := first; i < end; i++ {
				want.Add(optest.Row{optest.Int(i)})
			}
			h.Output = operators.OutputFunc(got.Apply)
			h.PushRange(right, batch.Insert, 0, 1, row)
			if diff := got.Diff(want); diff != "" {
				t.Fatal(diff)
			}
			h.PushRange(right, batch.Delete, 0, 1, row)
		}
		h.PushRange(left, batch.Insert, 0, 600, row)
		h.Barrier()
		stored := h.Stored(leftTable)
		h.PushRange(left, batch.Delete, 0, 200, row)
		h.PushRange(left, batch.Delete, 400, 600, row)
		probe(200, 400)
		h.Barrier()
		h.Plant(leftTable, stored[100], stored[500])
		probe(200, 400)
		h.PushRange(left, batch.Insert, 199, 200, row)
		probe(199, 400)
		h.PushRange(left, batch.Delete, 199, 390, row)
		probe(390, 400)
		probe(390, 400)
		h.PushRange(left, batch.Delete, 390, 400, row)
		probe(0, 0)
		h.PushRange(left, batch.Insert, 700, 701, row)
		probe(700, 701)
	})
}

func TestColdCacheKeepsNothing(t *testing.T) {
	h, _ := start(t, optest.Cold, "inner")
	h.PushRange(left, batch.Insert, 0, 10, spread(5, 0))
	h.PushRange(right, batch.Insert, 0, 10, spread(5, 0))
	if used := h.Budget.Used(budget.Caches); used != 0 {
		t.Errorf("%d bytes are kept", used)
	}
}

func TestHugeValueLeavesNoBufferInflated(t *testing.T) {
	h, m := start(t, optest.Warm, "full if=y<x")
	h.PushRange(left, batch.Insert, 0, 1, spread(1, 4<<20))
	h.PushRange(right, batch.Insert, 0, 1, spread(1, 0))
	h.Barrier()
	if held := h.Held(); held > 1<<20 {
		t.Errorf("%d bytes are still held", held)
	}
	h.PushRange(right, batch.Insert, 1, 2, spread(1, 0))
	expectNet(t, m, 2)
}

func TestProbeThatMatchesNothingCanBeInterrupted(t *testing.T) {
	h, m := start(t, optest.Warm, "inner if=x<y")
	h.PushRange(left, batch.Insert, 0, 2*batch.MaxRows, spread(1, 0))
	h.Interrupt = context.Canceled
	if err := h.Operator.Push(right, optest.Batch(batch.Insert, 0, 1, spread(1, 0)), m); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
