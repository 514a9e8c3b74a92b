// Package window maintains window functions. It is not part of weir's public API.
package window

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// touched marks, within a Flush, the rows that are new, changed, or next to where one left.
const touched = ordered.FirstMark

// Window adds to each row functions of its place in its partition:
//
//	out = { (r, f1(r, partition of r), ..., fn(r, partition of r)) }
//
// Push only collects changes. Flush applies them a partition at a time, and then
// reviews the partition for rows whose values differ. So a row is emitted at most
// once in an epoch, in order, and a query sees no retraction.
//
// State: a tree of each partition's rows. A row's memo is
//
//	the values that downstream has | the row that it has, if that is another | witnesses
type Window struct {
	env     operators.Env
	types   []types.Type
	width   int // of the input
	changes *ordered.Changes
	*partition
	inHand     storage.Key // the partition's key
	forgetting *forgetting // nil unless the plan has it

	rows, values codec.Rows

	// These are of the row that was last computed.
	computed  *batch.Batch
	memo      []byte
	witnesses []byte
	failures  []error

	buffers *operators.Buffers
	value   []byte
	out     *batch.Batch
	to      operators.Output
}

// New returns the operator of a Window node.
func New(env operators.Env, n *plan.Node, op *plan.Window) (*Window, error) {
	input := n.Inputs[0]
	p, err := newPartition(env, input.Types(), op)
	if err != nil {
		return nil, err
	}
	w := &Window{env: env, types: n.Types(), width: len(input.Columns), partition: p, changes: ordered.NewChanges(env, input, op.Partition, n.StateOrder(op.Partition), op.Order)}
	w.rows, w.values = codec.WholeRows(w.types[:w.width]), codec.WholeRows(w.types[w.width:])
	if op.Forget != nil {
		if w.forgetting, err = newForgetting(env, n, op); err != nil {
			return nil, err
		}
	}
	w.release()
	w.buffers = env.Buffers(w.size, w.release)
	return w, nil
}

func (w *Window) size() int {
	return w.changes.Size() + w.partition.size() + w.computed.Capacity() + w.out.Capacity() + cap(w.memo) + cap(w.witnesses) + cap(w.value) + cap(w.inHand)
}

func (w *Window) release() {
	w.changes.Release()
	w.partition.release()
	w.computed, w.out = batch.New(w.types[w.width:]), batch.New(w.types)
	w.memo, w.witnesses, w.value, w.inHand = nil, nil, nil, nil
}

// Push implements operators.Operator.
func (w *Window) Push(_ operators.Port, b *batch.Batch, _ operators.Output) error {
	defer w.buffers.Charge()
	return w.changes.Add(b, nil)
}

// Flush implements operators.Operator.
func (w *Window) Flush(e operators.Epoch, out operators.Output) error {
	if w.to = out; w.forgetting != nil {
		w.forgetting.advance(e.Watermarks)
	}
	err := w.changes.Drain(func(key storage.Key) error {
		w.inHand = append(w.inHand[:0], key...)
		return w.Edit(key, w.update)
	})
	if err == nil && w.forgetting != nil {
		err = w.ringAlarms()
	}
	if err != nil {
		return err
	}
	if err := operators.Drain(w.out, out); err != nil {
		return err
	}
	return w.buffers.Flush(e, out)
}

// update applies the changes of the partition in hand. Rows that leave are emitted
// first, for one that has moved comes back under the same stream key.
func (w *Window) update() error {
	for c, more := w.changes.Next(); more; c, more = w.changes.Next() {
		if err := w.apply(c); err != nil {
			return err
		}
	}
	w.begin()
	if err := w.review(); err != nil || w.forgetting == nil {
		return err
	}
	return w.forget()
}

func (w *Window) apply(c ordered.Change) error {
	position, found := w.Find(c.Key)
	var old ordered.Entry
	if found {
		old = w.At(position)
	}
	memo := codec.NewReader(old.Memo)
	switch {
	case c.Left && !found, !c.Left && found && bytes.Equal(old.Row, c.Row):
		return nil
	case c.Left:
		if w.Remove(position); w.Len() > 0 {
			w.Mark(min(position, w.Len()-1), touched, true)
		}
		return w.emit(batch.Delete, old.Row, memo.Sized())
	case found:
		w.memo = codec.AppendSized(codec.AppendSized(w.memo[:0], memo.Sized()), old.Row)
		w.SetMemo(position, w.memo)
		w.SetRow(position, c.Row)
		w.Mark(position, touched, true)
	default:
		w.Insert(ordered.Entry{Key: c.Key, Row: c.Row, Marks: ordered.Marks(0).With(touched)}, c.OrderLength)
	}
	return w.markValues(position, c.Row)
}

// compute sets memo to what it should be for the row at a position.
func (w *Window) compute(position int) (err error) {
	w.computed.Reset()
	w.witnesses, w.failures = w.witnesses[:0], w.failures[:0]
	for i, c := range w.calls {
		result := result{column: w.computed.Columns[i], witnesses: &w.witnesses, failures: &w.failures}
		if err := c.compute(position, result); err != nil {
			return err
		}
	}
	w.value = w.values.Append(w.value[:0], w.computed.Columns, 0)
	w.memo = append(codec.AppendSized(codec.AppendSized(w.memo[:0], w.value), nil), w.witnesses...)
	return nil
}

// refresh brings a row up to date, and reports whether its memo was so already.
func (w *Window) refresh(position int) (same bool, err error) {
	e := w.At(position)
	if err := w.compute(position); err != nil || bytes.Equal(e.Memo, w.memo) {
		return true, err
	}
	w.SetMemo(position, w.memo)
	op := batch.Insert
	if len(e.Memo) > 0 {
		memo := codec.NewReader(e.Memo)
		values, row := memo.Sized(), memo.Sized()
		if len(row) == 0 {
			if row = e.Row; bytes.Equal(values, w.value) {
				return false, nil
			}
		}
		op, err = batch.UpdateInsert, w.emit(batch.UpdateDelete, row, values)
	}
	for _, failure := range w.failures {
		err = cmp.Or(err, w.env.Fail(op, failure))
	}
	if err != nil {
		return false, err
	}
	return false, w.emit(op, e.Row, w.value)
}

func (w *Window) emit(op batch.Op, row, values []byte) error {
	if err := cmp.Or(w.rows.DecodeRow(op, row, w.out), w.values.Decode(values, w.out.Columns[w.width:])); err != nil {
		return err
	}
	return operators.DrainFull(w.out, w.to)
}

// Close implements operators.Operator.
func (w *Window) Close() {
	w.changes.Close()
	w.buffers.Close()
}
