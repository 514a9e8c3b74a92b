package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Remember adds to each row values that cannot be computed a second time:
//
//	out = { (r, e1(r), ..., en(r)) : r in input }, with each e evaluated when r arrived
//
// State: stream key → the values.
type Remember struct {
	*Buffers
	exprs  *Expression
	table  *storage.Table
	hasher *codec.Hasher
	keys   codec.Keys
	rows   codec.Rows

	key   storage.Key
	value []byte
	// arrival is the row in hand, and values has the values of the rows that wait in changes.
	arrival, changes, values *batch.Batch
	out                      batch.Batch
}

// NewRemember returns the operator of a Remember node.
func NewRemember(env Env, n *plan.Node, op *plan.Remember) (*Remember, error) {
	input := n.Inputs[0].Types()
	added := n.Types()[len(input):]
	if _, err := env.CompileAll(op.Exprs); err != nil {
		return nil, err
	}
	r := &Remember{table: env.State.Table(op.State), hasher: codec.NewHasher(op.Distribution), keys: codec.NewKeys(input, n.Key), rows: codec.WholeRows(added)}
	renew := func() {
		r.exprs, r.key, r.value = env.Recompile(op.Exprs...), nil, nil
		r.arrival, r.changes, r.values = batch.New(input), batch.New(input), batch.New(added)
	}
	renew()
	r.Buffers = env.Buffers(func() int {
		return r.exprs.Capacity() + cap(r.key) + cap(r.value) + r.arrival.Capacity() + r.changes.Capacity() + r.values.Capacity()
	}, renew)
	return r, nil
}

// Push implements Operator. It goes row by row, since the values may be of any size, and
// a retraction may be of a row that has just arrived.
func (r *Remember) Push(_ Port, b *batch.Batch, out Output) error {
	defer r.Charge()
	for row, hash := range r.hasher.Hash(b) {
		r.key = r.keys.Append(r.key.Start(storage.VnodeOf(hash)), b, row)
		op, settle := b.Ops[row], r.draw
		if op.Retracts() {
			settle = r.recall
		}
		if err := settle(b, row); err != nil {
			return err
		}
		if err := r.rows.DecodeRow(op, r.value, r.values); err != nil {
			return err
		}
		if r.changes.AppendRow(op, b, row); r.values.Full() || row == b.Len()-1 {
			if err := r.emit(out); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Remember) draw(b *batch.Batch, row int) error {
	r.arrival.Reset()
	r.arrival.AppendRow(batch.Insert, b, row)
	return r.exprs.Each(r.arrival, func(_ *batch.Batch, values []*batch.Column) error {
		r.value = r.rows.Append(r.value[:0], values, 0)
		return r.table.Put(r.key, r.value)
	})
}

func (r *Remember) recall(*batch.Batch, int) error {
	stored, found, err := r.table.Get(r.key)
	if err != nil {
		return err
	}
	if !found {
		return codec.ErrCorrupt
	}
	r.value = append(r.value[:0], stored...)
	return r.table.Delete(r.key)
}

func (r *Remember) emit(out Output) error {
	defer r.changes.Reset()
	defer r.values.Reset()
	r.out.Ops, r.out.Columns = r.changes.Ops, append(append(r.out.Columns[:0], r.changes.Columns...), r.values.Columns...)
	defer clear(r.out.Columns)
	return out.Emit(&r.out)
}
