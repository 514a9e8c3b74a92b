package upsert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// The tables of every relation in these tests.
const (
	rowsTable plan.TableID = iota + 1
	tombstonesTable
	expiriesTable
)

// declare returns the table that CREATE TABLE t followed by definition makes.
func declare(t testing.TB, definition string) *catalog.Relation {
	t.Helper()
	statements, err := parser.Parse("CREATE TABLE t " + definition)
	if err != nil {
		t.Fatal(err)
	}
	bound, err := binder.Bind(statements[0], binder.Context{Catalog: catalog.New()})
	if err != nil {
		t.Fatal(err)
	}
	r := bound.(*stmt.Create).Relation
	r.Rows, r.Upsert.Tombstones, r.Upsert.Expiries = rowsTable, tombstonesTable, expiriesTable
	return r
}

func build(r *catalog.Relation) optest.Build {
	return func(env operators.Env) (operators.Operator, error) { return New(env, r) }
}

// The words after operator are the clauses of a table that has the input's
// columns, and the first as its key. Table 1 is its rows, 2 its tombstones and 3
// its expiries.
func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
		var columns strings.Builder
		for _, f := range inputs[0].Columns {
			fmt.Fprintf(&columns, "%s %s, ", f.Name, f.Type)
		}
		return build(declare(t, fmt.Sprintf("(%sPRIMARY KEY (%s)) %s", &columns, inputs[0].Columns[0].Name, strings.Join(c.Args, " "))))
	}})
}

const expiring = "(k bigint PRIMARY KEY, v bigint, gone bool) WITH VERSION COLUMN (v) WITH (key.ttl = '100 us', deleted.column = gone)"

// keys returns a row of table expiring for each of n keys.
func keys(first, n int, version int64, gone bool) *batch.Batch {
	b := batch.New([]types.Type{types.Int64, types.Int64, types.Bool})
	for k := range n {
		b.AppendValues(batch.Insert, types.ValueOf(types.Int64, int64(first+k)), types.ValueOf(types.Int64, version), types.ValueOf(types.Bool, gone))
	}
	return b
}

func expectNoState(t *testing.T, h *optest.Harness) {
	t.Helper()
	for _, id := range []plan.TableID{rowsTable, tombstonesTable, expiriesTable} {
		if n := h.Keys(id); n != 0 {
			t.Errorf("table %d still has %d keys", id, n)
		}
	}
}

func TestExpiryStreamsItsKeys(t *testing.T) {
	const batches = 40
	h := optest.Start(t, optest.Mode{Memory: 256 << 20, SpillThreshold: 256 << 10}, build(declare(t, expiring)))
	live, largest := 0, 0
	h.Output = operators.OutputFunc(func(b *batch.Batch) error {
		for _, op := range b.Ops {
			live += int(op.Sign())
		}
		largest = max(largest, b.Len())
		return nil
	})
	for i := range batches {
		h.Push(0, keys(i*batch.MaxRows, batch.MaxRows, 1, i%4 == 0))
	}
	if h.Barrier(); live != batches*3/4*batch.MaxRows {
		t.Fatalf("%d rows before the expiry", live)
	}
	h.Now = 100
	if h.Barrier(); live != 0 || largest > batch.MaxRows {
		t.Errorf("%d rows after the expiry, which came in batches of up to %d", live, largest)
	}
	expectNoState(t, h)
}

func TestASweepReadsNothingUntilAKeyIsDue(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(declare(t, expiring)))
	h.Push(0, keys(0, 500, 1, false))
	h.Now = 50
	h.Push(0, keys(500, 500, 1, false))
	h.Now = 100
	h.Barrier()
	for range 2 {
		h.Operator.(*Upsert).expiry.table = nil // a read would panic
		h.Now = 149
		if h.Barrier(); len(h.Rows) != 500 {
			t.Fatalf("%d rows, want the later 500", len(h.Rows))
		}
		h.Recover()
	}
}

func TestASweepNeverGoesBelowTheLastOne(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(declare(t, expiring)))
	for _, h.Now = range []int64{0, 10, 20} {
		h.Push(0, keys(int(h.Now)*100, 1000, 1, false))
	}
	h.Now = 100
	h.Barrier()
	// A sweep that read one of these would fail: they are too short.
	x := h.Operator.(*Upsert).expiry
	for v := range storage.AllVnodes.All() {
		if err := x.table.Put(append(storage.Key{}.Start(v), 0), nil); err != nil {
			t.Fatal(err)
		}
	}
	h.Now = 110
	h.Barrier()
	h.Recover()
	h.Now = 120
	h.Barrier()
	h.Expect(optest.Multiset{})
}

func TestTheExpiryOfTombstonesCanBeInterrupted(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(declare(t, expiring)))
	h.Push(0, keys(0, 10, 1, true))
	h.Now, h.Interrupt = 100, errors.New("dropped")
	if err := h.Operator.Flush(h.Epoch(), h.Output); !errors.Is(err, h.Interrupt) {
		t.Errorf("Flush returned %v", err)
	}
}

func TestAMergedValueStopsGrowingAtItsLimit(t *testing.T) {
	r := declare(t, "(k int PRIMARY KEY, trail text) WITH (merge.append = trail)")
	h := optest.Start(t, optest.Warm, build(r))
	half := strings.Repeat("x", maxMergedBytes/2)
	h.Push(0, optest.Parse(t, r.Types(), "+ 1 "+half, "+ 1 "+half))
	h.Log()
	h.Push(0, optest.Parse(t, r.Types(), "+ 1 y"))
	if log := h.Log(); !slices.Equal(log, []string{`failed on +: merging column "trail": the value would exceed 1 MiB`}) {
		t.Errorf("%.200q", log)
	}
	h.Expect(optest.Multiset{"1 " + half + half: 1})
}

func TestRowsCostNoAllocation(t *testing.T) {
	r := declare(t, `(k bigint PRIMARY KEY, v bigint, gone bool, n numeric, top text, tags int[], twice AS n * 2)
		ON CONFLICT DO UPDATE IF NOT NULL WITH VERSION COLUMN (v)
		WITH (key.ttl = '1 day', deleted.column = gone, merge.increment = n, merge.max = top, merge.union = tags)`)
	h := optest.Start(t, optest.Warm, build(r))
	h.Output = operators.OutputFunc(func(*batch.Batch) error { return nil })
	var lines []string
	for k := range batch.MaxRows {
		lines = append(lines, fmt.Sprintf("+ %d 1 %t 1.5 abc {2,1} 3.0", k/2, k%10 == 0))
	}
	b := optest.Parse(t, r.Types(), lines...)
	// What there is comes from the growth of the store's arenas.
	if allocations := testing.AllocsPerRun(20, func() { h.Now++; h.Push(0, b) }); allocations > batch.MaxRows/50 {
		t.Errorf("%v allocations for a batch of %d", allocations, b.Len())
	}
}
