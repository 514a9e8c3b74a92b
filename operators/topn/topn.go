// Package topn maintains the first rows of each partition. It is not part of
// weir's public API.
package topn

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Each row in a head has one of these marks, to say whether downstream has it.
const (
	shown = ordered.FirstMark + iota
	hidden
)

const (
	// spareRows is how many rows a head keeps beyond the result, if its input
	// retracts, so that most deletions need no seek. It may hold twice as many.
	spareRows = 4
	// An append-only input is applied within the epoch, to learn the cutoffs, once
	// leastApplied rows wait and rowsPerPartition for each partition of the last time.
	// So few partitions soon reject most rows, and many are written once an epoch.
	leastApplied     = 4 * batch.MaxRows
	rowsPerPartition = 32
)

// TopN emits the rows at some positions of each partition:
//
//	out = { r : Offset < position of r in its partition <= Offset + Count, or r ties with the last of those }
//
// Rows that tie are placed by their stream keys. Push only collects changes, and
// Flush applies them a partition at a time and emits the net difference.
//
// State: a partition's head, from its first row to just past the result, is a
// tree. Its note is the frontier, the key from which rows are in the tail instead:
//
//	partition | order | stream key  →  row
//
// The tail is written blindly, and read only to refill the head, from the frontier
// on. A row of an append-only input can never come back from there, so it is dropped.
// If rows are numbered, the memo of one that downstream has is the number that it has there.
type TopN struct {
	op         *plan.TopN
	types      []types.Type
	rows       codec.Rows
	appendOnly bool
	spare      int

	changes *ordered.Changes
	head    *ordered.Tree
	tail    *storage.Table
	cutoffs cutoffs
	// partitions is how many the last apply met.
	partitions int

	// These are set while a partition is in hand.
	partition storage.Key
	to        operators.Output
	// vacated is set if the last row of out is the deletion of the partition's only
	// one. With its successor, which has the same stream key, it makes an update.
	vacated bool

	buffers *operators.Buffers
	key     storage.Key
	memo    []byte
	out     *batch.Batch
}

// New returns the operator of a TopN node.
func New(env operators.Env, n *plan.Node, op *plan.TopN) operators.Operator {
	input := n.Inputs[0]
	distribution := op.Partition
	if len(op.Spread) > 0 {
		distribution = op.Spread
	}
	changes := ordered.NewChanges(env, input, distribution, n.StateOrder(op.Partition), op.Order)
	if op.KeepFirst {
		return newFirst(env, n, op, changes)
	}
	t := &TopN{
		op: op, types: n.Types(), rows: codec.WholeRows(input.Types()), appendOnly: input.AppendOnly, changes: changes,
		head: ordered.NewTree(env, op.State, ordered.Options{Marks: 2, Peers: op.Ties != plan.NoTies}),
		tail: env.State.Table(op.Tail), cutoffs: newCutoffs(env), out: batch.New(n.Types()),
	}
	if !t.appendOnly {
		t.spare = spareRows
	}
	t.buffers = env.Buffers(t.size, t.release)
	return t
}

func (t *TopN) size() int { return t.changes.Size() + t.head.Size() + cap(t.key) + t.out.Capacity() }

func (t *TopN) release() {
	t.changes.Release()
	t.head.Release()
	t.partition, t.key, t.out = nil, nil, batch.New(t.types)
}

// Push implements operators.Operator.
func (t *TopN) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	if t.op.Count == 0 {
		return nil
	}
	add := (*ordered.Changes).Add
	if t.appendOnly && t.op.Reach() == 1 && t.op.Ties == plan.NoTies {
		add = (*ordered.Changes).AddFirsts
	}
	err := add(t.changes, b, t.cutoffs.admits)
	if err == nil && t.appendOnly && t.changes.Len() >= max(leastApplied, rowsPerPartition*t.partitions) {
		err = t.apply(out)
	}
	t.buffers.Charge()
	return err
}

// Flush implements operators.Operator.
func (t *TopN) Flush(e operators.Epoch, out operators.Output) error {
	if err := t.apply(out); err != nil {
		return err
	}
	return t.buffers.Flush(e, out)
}

func (t *TopN) apply(out operators.Output) error {
	t.to, t.partitions = out, 0
	err := t.changes.Drain(func(partition storage.Key) error {
		t.partition, t.vacated = partition, false
		t.partitions++
		return t.head.Edit(partition, t.update)
	})
	if err != nil {
		return err
	}
	return operators.Drain(t.out, out)
}

// update applies the changes of the partition in hand.
func (t *TopN) update() (err error) {
	changes := 0
	for c, more := t.changes.Next(); more && err == nil; c, more = t.changes.Next() {
		changes++
		if frontier := t.head.Note(); len(frontier) == 0 || bytes.Compare(c.Key, frontier) < 0 {
			err = t.changeHead(c)
		} else if !t.appendOnly {
			err = t.changeTail(c)
		}
	}
	if err == nil {
		err = t.trim()
	}
	if err == nil && !t.appendOnly {
		err = t.refill()
	}
	if err != nil {
		return err
	}
	if frontier := t.head.Note(); t.appendOnly && changes > 1 && len(frontier) > 0 {
		t.cutoffs.set(t.partition, frontier)
	}
	return t.reconcile()
}

func (t *TopN) changeHead(c ordered.Change) error {
	position, found := t.head.Find(c.Key)
	switch {
	case c.Left && found:
		return t.remove(position)
	case c.Left:
		return nil
	case !found:
		// Changes come in order, so no later one can move this row up.
		if t.insert(c) >= t.end()+2*t.spare {
			return t.trim()
		}
		return nil
	}
	old := t.head.At(position)
	if bytes.Equal(old.Row, c.Row) {
		return nil
	}
	if t.head.SetRow(position, c.Row); !old.Marks.Has(shown) {
		return nil
	}
	if err := t.emit(batch.UpdateDelete, old); err != nil {
		return err
	}
	return t.emit(batch.UpdateInsert, t.head.At(position))
}

func (t *TopN) insert(c ordered.Change) int {
	return t.head.Insert(ordered.Entry{Key: c.Key, Row: c.Row, Marks: ordered.Marks(0).With(hidden)}, c.OrderLength)
}

func (t *TopN) remove(position int) error {
	e := t.head.At(position)
	if t.head.Remove(position); e.Marks.Has(shown) {
		return t.emit(batch.Delete, e)
	}
	return nil
}

// end returns the position just after the result.
func (t *TopN) end() int {
	switch limit := int(t.op.Reach()); {
	case limit < 0 || limit >= t.head.Len():
		return t.head.Len()
	case t.op.Ties == plan.WithTies:
		return t.head.GroupStart(t.head.Group(limit-1) + 1)
	case t.op.Ties == plan.DenseTies:
		return t.head.GroupStart(limit)
	default:
		return limit
	}
}

// reconcile takes back the rows that have left the result, and emits those that have entered it.
func (t *TopN) reconcile() error {
	start, end := int(min(t.op.Offset, int64(t.head.Len()))), t.end()
	if err := t.flip(shown, 0, start); err != nil {
		return err
	}
	if err := t.flip(shown, end, t.head.Len()); err != nil {
		return err
	}
	for at := start; at < end && t.op.Numbered; at++ {
		if err := t.number(at); err != nil {
			return err
		}
	}
	return t.flip(hidden, start, end)
}

// number brings the number of the row at a position up to date.
func (t *TopN) number(position int) error {
	old := t.head.At(position)
	if t.memo = binary.AppendUvarint(t.memo[:0], uint64(position+1)); bytes.Equal(old.Memo, t.memo) {
		return nil
	}
	if t.head.SetMemo(position, t.memo); !old.Marks.Has(shown) {
		return nil
	}
	if err := t.emit(batch.UpdateDelete, old); err != nil {
		return err
	}
	return t.emit(batch.UpdateInsert, t.head.At(position))
}

// flip gives the other mark to the rows in [from, to) that have m, and tells downstream.
func (t *TopN) flip(m ordered.Mark, from, to int) error {
	op := batch.Insert
	if m == shown {
		op = batch.Delete
	}
	for ; from < to; from++ {
		if from = t.head.Next(m, from); from >= to {
			break
		}
		t.head.Mark(from, shown, m != shown)
		t.head.Mark(from, hidden, m != hidden)
		if err := t.emit(op, t.head.At(from)); err != nil {
			return err
		}
	}
	return nil
}

func (t *TopN) emit(op batch.Op, e ordered.Entry) error {
	if op == batch.Insert && t.vacated {
		t.out.Ops[t.out.Len()-1], op = batch.UpdateDelete, batch.UpdateInsert
	} else if err := operators.DrainFull(t.out, t.to); err != nil {
		return err
	}
	if t.vacated = op == batch.Delete && t.op.Single(); t.op.Numbered {
		number, _ := binary.Uvarint(e.Memo)
		batch.Append(t.out.Columns[len(t.types)-1], int64(number))
	}
	return t.rows.DecodeRow(op, e.Row, t.out)
}

// Close implements operators.Operator.
func (t *TopN) Close() {
	t.changes.Close()
	t.cutoffs.account.Close()
	t.buffers.Close()
}
