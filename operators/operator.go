// Package operators defines what an actor runs, and holds the simple operators.
// It is not part of weir's public API.
//
// Operators push. One has no goroutine, channel or clock, and never chooses
// which input is read, so a test can drive it as a transcript. Emit may block:
// that is the backpressure, and it keeps the operator's place on the stack, so
// none needs to hold more than a batch of output.
package operators

import (
	"bytes"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// Port numbers the inputs of an operator.
type Port int

// Output takes an operator's changes. The batch is lent for the call.
type Output interface {
	Emit(b *batch.Batch) error
}

// OutputFunc makes an Output of a function.
type OutputFunc func(b *batch.Batch) error

// Emit calls f.
func (f OutputFunc) Emit(b *batch.Batch) error { return f(b) }

// Epoch is what an operator is told when an epoch ends.
type Epoch struct {
	ID barrier.Epoch
	// Now is the value of now() as of this epoch, in µs since 1970. It never goes back.
	Now int64
	// Overdue reports that work which can wait, such as a backfill, has had its
	// share of this epoch.
	Overdue func() bool
	// Watermarks holds those of each input, if any input has one. No change after this
	// barrier lies below them. After a recovery they may be lower than before, for a while.
	Watermarks []Watermarks
	// Expired says which keys of a node that has an Expiry are deleted after this Flush.
	Expired Expired
	// CaughtUp is set in the epoch that completes the creation of the operator's relation.
	CaughtUp bool
	// Delivered has, by the table of an outbox, the epoch below which it may be emptied.
	Delivered map[plan.TableID]barrier.Epoch
	// Owes reports whether an input has yet to bring rows of this epoch or an earlier
	// one, because a backfill or another Withholder lies somewhere behind it.
	Owes func(in Port) bool
}

// Expired is the keys whose parts are below it. They need not be written.
type Expired []byte

// Has reports whether a key is among them.
func (x Expired) Has(key storage.Key) bool { return bytes.Compare(key.Parts(), x) < 0 }

// Operator turns changes to its inputs into changes to its output. After an
// error it is only closed: the epoch is abandoned, and its state with it.
type Operator interface {
	// Push applies changes on one input. The batch is lent, and not empty.
	Push(in Port, b *batch.Batch, out Output) error
	// Flush follows the last Push of an epoch. The operator emits what it owes
	// and writes what it must remember, for its tables are sealed next.
	Flush(e Epoch, out Output) error
	// Close returns the operator's memory to the budget.
	Close()
}

// Source brings one actor's share of an external stream into the graph, for any
// number of readers. Its methods are called by that actor alone, and none waits
// for the outside world.
type Source interface {
	// Attach starts to emit the listed columns to a reader. A fresh reader
	// begins at the declared start. Any other continues from its committed
	// position; those are all attached before the first Poll.
	Attach(reader plan.TableID, columns []int, fresh bool, out Output) error
	// Detach forgets a reader.
	Detach(reader plan.TableID) error
	// Ready receives when Poll has work to do, and again if work is left after it.
	Ready() <-chan struct{}
	// Poll does a few batches' worth of work and returns, so that a barrier is
	// never kept waiting. Trouble with the stream is a state of the source: an
	// error here comes from an Output or the store, and abandons the epoch.
	Poll() error
	// Behind reports a backlog so large that longer epochs serve better than
	// fresher ones.
	Behind() bool
	// Restless reports that a Flush would have work to do. Without that, barriers may be few.
	Restless() bool
	// Apply carries out a change that the source's own package has planned.
	Apply(change any) error
	// Flush emits what is held and writes the positions that match all that has
	// been emitted. Attach, Detach and Apply come just before it.
	Flush(e barrier.Epoch) error
	// Watermark returns, after a Flush, the event time below which a reader gets no more rows.
	Watermark(reader plan.TableID) Watermark
	// Close ends the source's goroutines and returns its memory to the budget.
	Close()
}
