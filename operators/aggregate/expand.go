package aggregate

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// Expand repeats its input for each grouping set:
//
//	out = { (i, the keys of r with NULL for those not in set i, r) : r in input, i in sets }
//
// The copies share the input's columns.
type Expand struct {
	*operators.Buffers
	op *plan.Expand
	// own has the number of the set, and a column of NULLs for each key.
	own *batch.Batch
	out batch.Batch
}

// NewExpand returns the operator of an Expand node.
func NewExpand(env operators.Env, n *plan.Node, op *plan.Expand) *Expand {
	e := &Expand{op: op}
	renew := func() { e.own = batch.New(n.Types()[:op.Width()]) }
	renew()
	e.Buffers = env.Buffers(func() int { return e.own.Capacity() }, renew)
	return e
}

// Push implements operators.Operator.
func (e *Expand) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	defer e.Charge()
	for _, nulls := range e.own.Columns[1:] {
		nulls.Reset()
		nulls.AppendNulls(b.Len())
	}
	e.out.Ops, e.out.Columns = b.Ops, append(append(e.out.Columns[:0], e.own.Columns...), b.Columns...)
	defer clear(e.out.Columns) // they are only lent
	numbers := batch.Resize[int32](e.own.Columns[0], b.Len())
	for i, set := range e.op.Sets {
		for row := range numbers {
			numbers[row] = int32(i)
		}
		copy(e.out.Columns, e.own.Columns)
		for _, key := range set {
			e.out.Columns[1+key] = b.Columns[e.op.Keys[key]]
		}
		if err := out.Emit(&e.out); err != nil {
			return err
		}
	}
	return nil
}
