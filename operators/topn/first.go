package topn

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// first deduplicates an append-only input, and never takes a row back:
//
//	out = { the first row of each partition, in the first epoch that has any }
//
// It waits for the barrier because exchanges mix the rows of an epoch, and their
// stream keys put them back in the order of their Kafka partitions.
//
// State: the keys of the partitions that have had a row.
type first struct {
	changes *ordered.Changes
	seen    *storage.Table
	cutoffs cutoffs
	rows    codec.Rows
	buffers *operators.Buffers
	out     *batch.Batch
}

func newFirst(env operators.Env, n *plan.Node, op *plan.TopN, changes *ordered.Changes) *first {
	of := n.Types()
	f := &first{changes: changes, seen: env.State.Table(op.State), cutoffs: newCutoffs(env), rows: codec.WholeRows(of), out: batch.New(of)}
	f.buffers = env.Buffers(
		func() int { return changes.Size() + f.out.Capacity() },
		func() { changes.Release(); f.out = batch.New(of) },
	)
	return f
}

// Push implements operators.Operator.
func (f *first) Push(_ operators.Port, b *batch.Batch, _ operators.Output) error {
	defer f.buffers.Charge()
	return f.changes.AddFirsts(b, f.cutoffs.admits)
}

// Flush implements operators.Operator.
func (f *first) Flush(e operators.Epoch, out operators.Output) error {
	if err := f.changes.Drain(func(partition storage.Key) error { return f.admit(partition, out) }); err != nil {
		return err
	}
	if err := operators.Drain(f.out, out); err != nil {
		return err
	}
	return f.buffers.Flush(e, out)
}

func (f *first) admit(partition storage.Key, out operators.Output) error {
	_, seen, err := f.seen.Get(partition)
	if err != nil {
		return err
	}
	if seen {
		f.cutoffs.set(partition, []byte{0}) // no key is lower
		return nil
	}
	c, _ := f.changes.Next()
	if err := f.rows.DecodeRow(batch.Insert, c.Row, f.out); err != nil {
		return err
	}
	if err := f.seen.Put(partition, nil); err != nil {
		return err
	}
	return operators.DrainFull(f.out, out)
}

// Close implements operators.Operator.
func (f *first) Close() {
	f.changes.Close()
	f.cutoffs.account.Close()
	f.buffers.Close()
}
