// Package optest drives one operator over a real store, as an actor would. It is
// not part of weir's public API.
//
// Transcripts runs the files in testdata. For a test against a naive twin, start
// a Harness in EachMode, feed it from a Stream for each input, and Expect the
// twin's rows after every barrier.
package optest

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Build makes the operator under test: at the start, and after each recovery.
type Build func(env operators.Env) (operators.Operator, error)

// Mode is the memory that an operator runs in.
type Mode struct {
	Memory         int64
	SpillThreshold int
}

var (
	// Warm has room for all that a small test does.
	Warm = Mode{Memory: 256 << 20}
	// Cold spills after a few writes, and lets caches keep nothing.
	Cold = Mode{Memory: 256 << 20, SpillThreshold: 1 << 10}
)

// EachMode runs a test Warm and then Cold.
func EachMode(t *testing.T, test func(t *testing.T, mode Mode)) {
	t.Run("warm", func(t *testing.T) { test(t, Warm) })
	t.Run("cold", func(t *testing.T) { test(t, Cold) })
}

// Harness is an operator, its store, and what it has emitted. Its methods fail
// the test on an error, and on output that breaks the protocol.
type Harness struct {
	Budget   *budget.Budget
	Store    *storage.Store
	Operator operators.Operator
	// Now is the value of now(), for the operator and for the next barrier.
	Now int64
	// Overdue is what a barrier's Epoch.Overdue reports.
	Overdue bool
	// Watermarks is what the next Flush is told of the inputs'.
	Watermarks []operators.Watermarks
	// CaughtUp and Delivered are passed to the next Flush.
	CaughtUp  bool
	Delivered map[plan.TableID]barrier.Epoch
	// Owes is what a barrier's Epoch.Owes reports of every input.
	Owes bool
	// Interrupt is what Env.Interrupted returns.
	Interrupt error
	// Committed is what the last barrier wrote.
	Committed storage.Committed
	// Rows is the sum of the output. Recover takes it back to the last barrier.
	Rows Multiset
	// Output takes the operator's batches. A test of many rows may replace it,
	// and then Rows and Log stand still.
	Output operators.Output

	t         testing.TB
	build     Build
	shard     *storage.Shard
	epoch     barrier.Epoch
	committed Multiset
	log       []string
}

// Start builds an operator over an empty store in memory. When the test ends it
// closes both, and checks that they have returned all of the budget.
func Start(t testing.TB, mode Mode, build Build) *Harness {
	t.Helper()
	h := &Harness{t: t, build: build, Budget: budget.New(mode.Memory), epoch: 1, Rows: Multiset{}, committed: Multiset{}}
	h.Output = operators.OutputFunc(h.record)
	var err error
	h.Store, err = storage.Open("data", storage.Options{
		Budget: h.Budget, SpillThreshold: mode.SpillThreshold, FS: vfs.NewMem(), Logger: slog.New(slog.DiscardHandler),
	})
	h.must(err)
	t.Cleanup(func() {
		h.stop()
		h.must(h.Store.Close())
		for _, u := range h.Budget.Usage() {
			t.Errorf("after Close, %q still has an account of %d bytes in pool %s", u.Owner, u.Bytes, u.Pool)
		}
	})
	h.start()
	return h
}

func (h *Harness) start() {
	h.t.Helper()
	h.shard = h.Store.NewShard("operator", storage.AllVnodes)
	op, err := h.build(operators.Env{
		State:       h.shard,
		Now:         func() int64 { return h.Now },
		Epoch:       func() barrier.Epoch { return h.epoch },
		Interrupted: func() error { return h.Interrupt },
		Fail: func(op batch.Op, err error) error {
			h.log = append(h.log, "failed on "+op.String()+": "+err.Error())
			return nil
		},
	})
	h.must(err)
	h.Operator = op
}

func (h *Harness) stop() {
	if h.Operator != nil {
		h.Operator.Close()
		h.Operator = nil
	}
	h.shard.Close()
	h.Store.Abandon()
}

func (h *Harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Push gives the operator a batch, unless it is empty.
func (h *Harness) Push(in operators.Port, b *batch.Batch) {
	h.t.Helper()
	if b.Len() > 0 {
		h.must(h.Operator.Push(in, b, h.Output))
	}
}

// Epoch describes the epoch that is under way.
func (h *Harness) Epoch() operators.Epoch {
	return operators.Epoch{
		ID: h.epoch, Now: h.Now, Watermarks: h.Watermarks, CaughtUp: h.CaughtUp, Delivered: h.Delivered,
		Overdue: func() bool { return h.Overdue }, Owes: func(operators.Port) bool { return h.Owes },
	}
}

// Barrier ends the epoch: it flushes, seals and commits.
func (h *Harness) Barrier() {
	h.t.Helper()
	h.must(h.Operator.Flush(h.Epoch(), h.Output))
	h.shard.Seal(h.epoch)
	var err error
	h.Committed, err = h.Store.Commit(h.epoch, nil)
	h.must(err)
	h.epoch++
	h.committed = h.Rows.Clone()
}

// Recover abandons the epoch and builds the operator again from the last commit.
func (h *Harness) Recover() {
	h.t.Helper()
	h.stop()
	h.Rows = h.committed.Clone()
	h.start()
}

// Keys returns the number of keys that a table held at the last barrier.
func (h *Harness) Keys(id plan.TableID) (n int) {
	h.t.Helper()
	snapshot := h.Store.Snapshot()
	defer snapshot.Release()
	h.must(snapshot.Each(id, func(storage.Key, []byte) error { n++; return nil }))
	return n
}

// Expect fails the test unless the output so far adds up to want.
func (h *Harness) Expect(want Multiset) {
	h.t.Helper()
	if diff := h.Rows.Diff(want); diff != "" {
		h.t.Fatalf("in epoch %d:\n%s", h.epoch, diff)
	}
}

// Log returns a line for each change and each failure since it was last called.
func (h *Harness) Log() []string {
	log := h.log
	h.log = nil
	return log
}

func (h *Harness) record(b *batch.Batch) error {
	if err := checkShape(b); err != nil {
		return err
	}
	h.log = slices.AppendSeq(h.log, Lines(b))
	return h.Rows.Apply(b)
}
