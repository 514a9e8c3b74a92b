package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Limit serves queries. It skips the first rows of an append-only input and
// passes a number of the next.
type Limit struct {
	stateless
	skip, left int64 // left is negative if there is no limit
	types      []types.Type
}

// NewLimit returns the operator of a Limit node.
func NewLimit(n *plan.Node, op *plan.Limit) *Limit {
	return &Limit{skip: op.Offset, left: op.Count, types: n.Types()}
}

// Push implements Operator.
func (l *Limit) Push(_ Port, b *batch.Batch, out Output) error {
	skipped := min(l.skip, int64(b.Len()))
	l.skip -= skipped
	taken := int64(b.Len()) - skipped
	if l.left >= 0 {
		taken = min(taken, l.left)
		l.left -= taken
	}
	switch taken {
	case 0:
		return nil
	case int64(b.Len()):
		return out.Emit(b)
	}
	// Only the first batch and the last are cut, so no buffer is worth keeping.
	part := batch.New(l.types)
	for row := skipped; row < skipped+taken; row++ {
		part.AppendRow(batch.Insert, b, int(row))
	}
	return out.Emit(part)
}

// Satisfied reports that no further input can matter.
func (l *Limit) Satisfied() bool { return l.left == 0 }
