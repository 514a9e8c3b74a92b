package aggregate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

var small = optest.Mode{Memory: 32 << 20}

func ints(values ...int) (row optest.Row) {
	for _, v := range values {
		row = append(row, optest.Int(v))
	}
	return row
}

func TestPushAllocatesNothingPerRow(t *testing.T) {
	row := func(i int) optest.Row {
		return append(ints(i, i%300), types.ValueOf(types.Float64, float64(i)/7), optest.Value(t, types.Numeric, fmt.Sprint(i, ".25")), types.TextValue(fmt.Sprint(i)))
	}
	inserts, deletes := optest.Batch(batch.Insert, 0, batch.MaxRows, row), optest.Batch(batch.Delete, 0, batch.MaxRows, row)
	const input, calls = "id:int8 g:int8 f:float8 n:numeric s:text", "by=g count(*) sum(id) avg(id) sum(f) avg(f) sum(n) avg(n) min(s) max(n) var_pop(n) corr(f,f) bit_or(id) count(!s) sum(!n) first_value(s;f)"
	start(t, optest.Warm, input, calls).ExpectNoAllocationPerRow(0, inserts, deletes)

	start(t, optest.Warm, input, "by=g array_agg(s) jsonb_object_agg(s,n) mode(s;s) percentile_disc(s,f;s)").ExpectNoAllocationPerRow(0, inserts, deletes)

	// The first change of a group in an epoch computes its result, as does Flush.
	h := start(t, optest.Warm, input+" append-only", calls)
	h.Operator = flushing{h.Operator}
	h.ExpectNoAllocationPerRow(0, inserts)
}

// flushing flushes after each batch.
type flushing struct{ operators.Operator }

func (f flushing) Push(in operators.Port, b *batch.Batch, out operators.Output) error {
	return errors.Join(f.Operator.Push(in, b, out), f.Flush(operators.Epoch{}, out))
}

func TestBudgetKnowsOfAllThatIsHeld(t *testing.T) {
	for _, c := range []struct {
		typ, calls string
		groups     int
		value      string
	}{
		{"int8", "by=id,v count(*) sum(v) min(v)", 30_000, "7"},
		{"float8", "by=id sum(v)", 30_000, "0.1"},
		{"float8", "by=id corr(v,v) percentile_cont(v,v;v) bit_or(id)", 10_000, "0.1"},
		{"int8", "by=v count(!id) mode(id;id)", 30_000, "7"},
		{"numeric", "by=id sum(v)", 2_000, "1e5000"},
		{"text", "by=id max(v)", 500, strings.Repeat("x", 4000)},
	} {
		h, value := start(t, optest.Warm, "id:int8 v:"+c.typ, c.calls), optest.Value(t, optest.Input(t, "v:"+c.typ).Types()[0], c.value)
		h.Meter()
		h.PushRange(0, batch.Insert, 0, c.groups, func(i int) optest.Row { return optest.Row{optest.Int(i), value} })
		h.ExpectAccounted()
	}
}

func TestEpochOfManyGroupsStaysWithinThePool(t *testing.T) {
	const groups = 150_000
	h := start(t, small, "id:int8 g:int8", "by=g count(*) sum(id)")
	m, row := h.Meter(), func(i int) optest.Row { return ints(i, i%groups*7919) }
	h.PushRange(0, batch.Insert, 0, groups+groups/3, row)
	h.Barrier()
	if limit := h.Budget.Limit(budget.Caches); m.Cached > limit || m.Net != groups || h.Keys(groupsTable) != groups {
		t.Errorf("%d bytes of %d were cached for %d rows and %d keys", m.Cached, limit, m.Net, h.Keys(groupsTable))
	}
}

func TestOneHugeGroupStaysWithinThePool(t *testing.T) {
	const rows = 100_000
	h := start(t, small, "id:int8 p:float8", "count(!id) mode(id;-id) percentile_disc(id,p;id)")
	limit := h.Budget.Limit(budget.Caches)
	h.PushRange(0, batch.Insert, 0, rows, func(i int) optest.Row {
		if used := h.Budget.Used(budget.Caches); used > limit {
			t.Fatalf("%d bytes of %d are cached after %d rows", used, limit, i)
		}
		return append(ints(i), types.ValueOf(types.Float64, 0.5))
	})
	h.Barrier()
	h.Expect(optest.Multiset{ints(rows, rows-1, rows/2-1).String(): 1})
}

func TestNarrowBatchOfWideGroupsStaysWithinThePool(t *testing.T) {
	const groups = 400
	wide := strings.Repeat("x", 32<<10)
	row := func(id, g int, v string) optest.Row { return append(ints(id, g), types.TextValue(v)) }
	short := func(i int) optest.Row { return row(groups+i, i, "y") }
	h := start(t, small, "id:int8 g:int8 v:text", "by=g max(v)")
	m := h.Meter()
	h.PushRange(0, batch.Insert, 0, groups, func(i int) optest.Row { return row(i, i, wide) })
	h.Barrier()
	h.PushRange(0, batch.Insert, 0, groups, short) // reads each wide group
	h.Barrier()
	h.Recover()
	h.PushRange(0, batch.Delete, 0, groups, short) // and each wide value, in Flush
	h.Barrier()
	if limit := h.Budget.Limit(budget.Caches); m.Cached > limit+limit/4 || m.Net != groups || m.Changes != 5*groups {
		t.Errorf("%d bytes of %d were cached for %d rows in %d changes", m.Cached, limit, m.Net, m.Changes)
	}
}

func TestWideRunnersUpStayWithinThePool(t *testing.T) {
	const groups = 400
	wide := types.TextValue(strings.Repeat("x", 32<<10))
	short := func(i int) optest.Row { return append(ints(groups+i, i), types.TextValue("a")) }
	h := start(t, small, "id:int8 g:int8 v:text", "by=g min(v)")
	m := h.Meter()
	h.PushRange(0, batch.Insert, 0, groups, short)
	h.PushRange(0, batch.Insert, 0, groups, func(i int) optest.Row { return append(ints(i, i), wide) })
	h.PushRange(0, batch.Delete, 0, groups, short)
	h.Barrier()
	if limit := h.Budget.Limit(budget.Caches); m.Cached > limit+limit/4 || m.Net != groups {
		t.Errorf("%d bytes of %d were cached for %d rows", m.Cached, limit, m.Net)
	}
}

func TestHundredAggregatesShareThePool(t *testing.T) {
	in := optest.Input(t, "id:int8 append-only")
	h := optest.Start(t, small, build(declare(t, in, "count(*)")))
	shard := h.Store.NewTemporary("many")
	defer shard.Close()
	all, meters := make([]*Aggregate, 100), make([]*optest.Meter, 100)
	for i := range all {
		n := declare(t, in, "by=id count(*)")
		all[i], meters[i] = must(New(operators.Env{State: shard}, n, n.Op.(*plan.Aggregate))), h.Meter()
		defer all[i].Close()
	}
	limit := h.Budget.Limit(budget.Caches)
	for round := range 20 {
		// The first aggregate has ten groups, and the others ever more.
		few := optest.Batch(batch.Insert, 0, 10, func(i int) optest.Row { return ints(i) })
		many := optest.Batch(batch.Insert, 100*round, 100*round+100, func(i int) optest.Row { return ints(i) })
		for i, a := range all {
			if err := a.Push(0, []*batch.Batch{few, many}[min(i, 1)], meters[i]); err != nil {
				t.Fatal(err)
			}
			if used := h.Budget.Used(budget.Caches); used > limit+limit/4 {
				t.Fatalf("caches hold %d bytes of %d", used, limit)
			}
		}
	}
	evicted := 0
	for _, m := range meters {
		evicted += min(m.Changes, 1)
	}
	if meters[0].Changes > 0 || evicted < len(all)/2 {
		t.Errorf("%d caches were evicted; the small one emitted %d rows early", evicted, meters[0].Changes)
	}
}

func TestColdCacheKeepsNothing(t *testing.T) {
	for _, calls := range []string{"by=id min(id)", "min(id)"} {
		h := start(t, optest.Cold, "id:int8", calls)
		if h.Push(0, optest.Batch(batch.Insert, 0, 10, func(i int) optest.Row { return ints(i) })); calls == "min(id)" {
			h.Barrier()
		}
		if used := h.Budget.Used(budget.Caches); used != 0 {
			t.Errorf("%s keeps %d bytes", calls, used)
		}
	}
}

func TestHugeValueLeavesNoBufferInflated(t *testing.T) {
	h := start(t, optest.Warm, "id:int8 v:text append-only", "max(v)")
	h.Meter()
	for i, v := range []string{strings.Repeat("x", 4<<20), "y"} {
		h.Push(0, optest.Batch(batch.Insert, i, i+1, func(i int) optest.Row { return append(ints(i), types.TextValue(v)) }))
		h.Barrier()
	}
	h.Barrier()
	if held := h.Held(); held > 1<<20 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestNextBestIsSoughtBeyondTheTombstones(t *testing.T) {
	for name, value := range map[string]func(int) int{"distinct": func(i int) int { return i }, "equal": func(int) int { return 1 }} {
		t.Run(name, func(t *testing.T) {
			optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
				h := start(t, mode, "id:int8 v:int8", "min(v)")
				step := func(op batch.Op, first, end int, row func(int) optest.Row, want string) {
					t.Helper()
					h.PushRange(0, op, first, end, row)
					h.Barrier()
					h.Expect(optest.Multiset{want: 1})
					h.Recover()
				}
				row, early := func(i int) optest.Row { return ints(i, value(i)) }, func(i int) optest.Row { return ints(i, -1) }
				step(batch.Insert, 0, 100, row, fmt.Sprint(value(0)))
				tripwire := optest.Entry{Key: h.Stored(firstValues)[25].Key, Value: types.AppendElement(nil, types.Element{Raw: optest.Int(-999).Raw})}
				h.PushRange(0, batch.Delete, 0, 50, row)
				h.Barrier()
				h.Plant(firstValues, tripwire)
				step(batch.Delete, 50, 51, row, fmt.Sprint(value(51)))
				step(batch.Insert, 200, 201, early, "-1")
				step(batch.Delete, 200, 201, early, fmt.Sprint(value(51)))
				step(batch.Delete, 51, 100, row, "NULL")
				step(batch.Insert, 200, 201, early, "-1")
				step(batch.Delete, 200, 201, early, "NULL")
			})
		})
	}
}

func TestFlushThatEmitsNothingCanBeInterrupted(t *testing.T) {
	const groups = 2 * batch.MaxRows
	h := start(t, optest.Warm, "id:int8 g:int8", "by=g")
	m := h.Meter()
	h.PushRange(0, batch.Insert, 0, groups, func(i int) optest.Row { return ints(i, i) })
	h.Barrier()
	h.PushRange(0, batch.Insert, 0, groups, func(i int) optest.Row { return ints(groups+i, i) })
	h.Interrupt = context.Canceled
	if err := h.Operator.Flush(h.Epoch(), m); !errors.Is(err, context.Canceled) || m.Changes != groups {
		t.Errorf("got %v after %d changes", err, m.Changes)
	}
}
