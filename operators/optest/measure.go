package optest

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Meter is an Output for more rows than are worth keeping.
type Meter struct {
	// Net is the inserts less the deletes, and Changes is both.
	Net, Changes int
	// Widest is the size of the largest batch, and Cached the most that the Caches
	// pool has held during an Emit.
	Widest int
	Cached int64

	budget *budget.Budget
}

// Meter makes a Meter the Output.
func (h *Harness) Meter() *Meter {
	m := &Meter{budget: h.Budget}
	h.Output = m
	return m
}

// Emit implements operators.Output.
func (m *Meter) Emit(b *batch.Batch) error {
	if b.Len() > batch.MaxRows+1 {
		return fmt.Errorf("a batch of %d rows was emitted", b.Len())
	}
	for _, op := range b.Ops {
		m.Net += int(op.Sign())
	}
	m.Changes += b.Len()
	m.Widest, m.Cached = max(m.Widest, b.Size()), max(m.Cached, m.budget.Used(budget.Caches))
	return checkShape(b)
}

// Reads returns how many state keys the operator reads during work, which must
// not recover.
func (h *Harness) Reads(work func()) int64 {
	before := h.shard.Reads()
	work()
	return h.shard.Reads() - before
}

// Int returns a bigint.
func Int(v int) types.Value { return types.ValueOf(types.Int64, int64(v)) }

// Batch returns the rows that are numbered from first up to end, all under op.
func Batch(op batch.Op, first, end int, row func(i int) Row) *batch.Batch {
	var of []types.Type
	for _, v := range row(first) {
		of = append(of, v.Type)
	}
	b := batch.New(of)
	for i := first; i < end; i++ {
		b.AppendValues(op, row(i)...)
	}
	return b
}

// PushRange pushes the rows that Batch would return, a full batch at a time.
func (h *Harness) PushRange(in operators.Port, op batch.Op, first, end int, row func(i int) Row) {
	h.t.Helper()
	b := Batch(op, first, first, row)
	for i := first; i < end; i++ {
		if b.AppendValues(op, row(i)...); b.Full() || i == end-1 {
			h.Push(in, b)
			b.Reset()
		}
	}
}

// ExpectNoAllocationPerRow pushes full batches in turn, over and over. It allows
// for the few allocations that growing logs and slices take.
func (h *Harness) ExpectNoAllocationPerRow(in operators.Port, batches ...*batch.Batch) {
	h.t.Helper()
	const runs, allowed = 20, batch.MaxRows / 64
	h.Meter()
	allocations := testing.AllocsPerRun(runs, func() {
		for _, b := range batches {
			if err := h.Operator.Push(in, b, h.Output); err != nil {
				h.t.Fatal(err)
			}
		}
	})
	if each := allocations / float64(len(batches)); each > allowed {
		h.t.Errorf("a batch takes %.0f allocations", each)
	}
}

// ExpectAccounted closes the operator, and fails the test if that frees more of
// the heap than the budget knew of. The store must not have spilled or committed,
// or its own work would blur the measurement.
func (h *Harness) ExpectAccounted() {
	h.t.Helper()
	const slack = 256 << 10
	known, before := h.Held(), liveHeap()
	h.Operator.Close()
	h.Operator = nil
	if freed := before - liveHeap(); freed > known+slack {
		h.t.Errorf("the operator held %d bytes, and the budget knew of %d", freed, known)
	}
}

// Held returns the bytes of caches and buffers that the budget knows of.
func (h *Harness) Held() int64 { return h.Budget.Used(budget.Caches) + h.Budget.Used(budget.Flight) }

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only moves pooled objects aside
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Entry is a key of a table, and its value.
type Entry struct {
	Key   storage.Key
	Value []byte
}

// Stored returns what a table held at the last barrier, in order.
func (h *Harness) Stored(id plan.TableID) (entries []Entry) {
	h.t.Helper()
	snapshot := h.Store.Snapshot()
	defer snapshot.Release()
	h.must(snapshot.Each(id, func(key storage.Key, value []byte) error {
		entries = append(entries, Entry{bytes.Clone(key), bytes.Clone(value)})
		return nil
	}))
	return entries
}

// Plant commits entries behind the operator's back, just after a barrier. One
// that is planted where the operator should have no need to read is a tripwire:
// it shows in the output if the operator reads there, which tests the amount of
// work without timing it.
func (h *Harness) Plant(id plan.TableID, entries ...Entry) {
	h.t.Helper()
	shard := h.Store.NewShard("tripwire", storage.AllVnodes)
	defer shard.Close()
	table := shard.Table(id)
	for _, e := range entries {
		h.must(table.Put(e.Key, e.Value))
	}
	shard.Seal(h.epoch)
	_, err := h.Store.Commit(h.epoch, nil)
	h.must(err)
	h.epoch++
}
