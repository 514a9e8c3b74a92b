package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// Values emits constant rows at its first barrier, and has no input.
//
// State: one key in vnode 0, present once the rows are out.
type Values struct {
	env     Env
	node    *plan.Node
	rows    [][]*expr.Expr
	emitted *storage.Table
	done    bool
}

// NewValues returns the operator of a Values node. Its shard must hold vnode 0.
func NewValues(env Env, n *plan.Node, op *plan.Values) *Values {
	return &Values{env: env, node: n, rows: op.Rows, emitted: env.State.Table(op.Emitted)}
}

// Push implements Operator.
func (*Values) Push(Port, *batch.Batch, Output) error { panic("operators: Values has no input") }

// Flush implements Operator.
func (v *Values) Flush(_ Epoch, out Output) error {
	if v.done {
		return nil
	}
	v.done = true
	key := storage.Key{}.Start(0)
	if _, found, err := v.emitted.Get(key); found || err != nil {
		return err
	}
	b := batch.New(v.node.Types())
	for i, row := range v.rows {
		for at, e := range row {
			value, err := expr.Constant(e)
			if err != nil {
				if err := v.env.Fail(batch.Insert, err); err != nil {
					return err
				}
				value = types.Null(e.Type)
			}
			b.Columns[at].AppendValue(value)
		}
		batch.Append(b.Columns[len(row)], types.WrittenID(0, uint64(i)))
		b.Ops = append(b.Ops, batch.Insert)
		if err := DrainFull(b, out); err != nil {
			return err
		}
	}
	if err := Drain(b, out); err != nil {
		return err
	}
	return v.emitted.Put(key, nil)
}

// Close implements Operator.
func (*Values) Close() {}
