package eventtime

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Hold emits each row once it is final:
//
//	out = { r in input : r.column < the column's watermark }
//
// No later change can be to such a row, so none is ever taken back.
//
// State: the other rows, by (column, stream key).
type Hold struct {
	*operators.Buffers
	column  int
	table   *storage.Table
	sweeper *storage.Sweeper
	hasher  *codec.Hasher
	keys    codec.Keys
	rows    codec.Rows

	key   storage.Key
	value []byte
	out   *batch.Batch
}

// NewHold returns the operator of a Hold node.
func NewHold(env operators.Env, n *plan.Node, op *plan.Hold) *Hold {
	of := n.Types()
	rest := slices.DeleteFunc(slices.Clone(n.Key), func(c int) bool { return c == op.Column })
	h := &Hold{
		column: op.Column, table: env.State.Table(op.State), hasher: codec.NewHasher(op.Distribution),
		keys: codec.NewKeys(of, append([]int{op.Column}, rest...)), rows: codec.WholeRows(of), out: batch.New(of),
	}
	h.sweeper = env.State.Sweeper(op.State)
	h.Buffers = env.Buffers(
		func() int { return cap(h.key) + cap(h.value) + h.out.Capacity() },
		func() { h.key, h.value, h.out = nil, nil, batch.New(of) },
	)
	return h
}

// Push implements operators.Operator.
func (h *Hold) Push(_ operators.Port, b *batch.Batch, _ operators.Output) (err error) {
	defer h.Charge()
	defer h.hasher.Release()
	for row, hash := range h.hasher.Hash(b) {
		if h.key = h.keys.Append(h.key.Start(storage.VnodeOf(hash)), b, row); b.Ops[row].Retracts() {
			err = h.table.Delete(h.key)
		} else {
			h.value = h.rows.Append(h.value[:0], b.Columns, row)
			err = h.table.Put(h.key, h.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Flush implements operators.Operator.
func (h *Hold) Flush(e operators.Epoch, out operators.Output) error {
	err := Sweep(h.sweeper, e.Watermarks[0].Of(h.column), func(row []byte) error {
		if err := h.rows.DecodeRow(batch.Insert, row, h.out); err != nil {
			return err
		}
		return operators.DrainFull(h.out, out)
	})
	if err == nil {
		err = operators.Drain(h.out, out)
	}
	if err != nil {
		return err
	}
	return h.Buffers.Flush(e, out)
}

// Sweep deletes the keys that begin with a time below w, and visits their values.
func Sweep(s *storage.Sweeper, w operators.Watermark, visit func(value []byte) error) error {
	if w == 0 {
		return nil
	}
	var limit [9]byte
	return s.Sweep(codec.AppendInt(limit[:0], w.Int()), visit)
}
