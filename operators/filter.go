package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// Filter keeps the rows for which a predicate is true:
//
//	out = { r in input : p(r) }
//
// An update of which one half passes becomes an insert or a delete.
type Filter struct {
	*Buffers
	predicate *Expression
	rows      []int32
	kept      *batch.Batch
}

// NewFilter returns the operator of a Filter node.
func NewFilter(env Env, n *plan.Node, op *plan.Filter) (*Filter, error) {
	predicate, err := env.Compile(op.Predicate)
	if err != nil {
		return nil, err
	}
	f := &Filter{predicate: predicate, kept: batch.New(n.Types())}
	f.Buffers = env.Buffers(f.size, func() { f.predicate, f.kept = env.Recompile(op.Predicate), batch.New(n.Types()) })
	return f, nil
}

func (f *Filter) size() int { return f.predicate.Capacity() + f.kept.Capacity() }

// Push implements Operator.
func (f *Filter) Push(_ Port, b *batch.Batch, out Output) (err error) {
	if f.rows, err = f.predicate.Select(b, f.rows); err != nil {
		return err
	}
	if err := emitRows(b, f.rows, f.kept, out); err != nil {
		return err
	}
	f.Charge()
	return nil
}
