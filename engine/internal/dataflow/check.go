package dataflow

import (
	"bytes"
	"fmt"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/codec"
)

// checker asserts what the planner claims of a node, on one actor's output. It
// remembers every row, outside the budget, so only builds with the invariants
// tag have one.
type checker struct {
	node *plan.Node
	out  operators.Output
	keys codec.Keys
	rows codec.Rows
	// live holds the row of each key, or nil once it has been retracted.
	live map[string][]byte
	// whole is set if live has seen the stream from its start. Then it also
	// catches a retraction that took another path than its insert.
	whole bool
}

// checked wraps the output of n's operator.
func (b *builder) checked(n *plan.Node, out operators.Output) operators.Output {
	// What flows into a table that upserts is requests, not changes.
	root, isStored := b.job.relation.Plan.Op.(*plan.Materialize)
	_, requests := n.Op.(*plan.Deliver)
	if !invariants || n.CarriesSums() || requests || isStored && root.Upsert && n != b.job.relation.Plan {
		return out
	}
	of, whole := n.Types(), b.fresh
	n.Walk(func(below *plan.Node) {
		scan, ok := below.Op.(*plan.Scan)
		whole = whole && (!ok || !scan.ChangesOnly)
	})
	return &checker{node: n, out: out, keys: codec.NewKeys(of, n.Key), rows: codec.WholeRows(of), live: map[string][]byte{}, whole: whole}
}

func (c *checker) Emit(b *batch.Batch) error {
	if fault := c.inspect(b); fault != "" {
		panic(fmt.Sprintf("dataflow: %T emitted %s", c.node.Op, fault))
	}
	return c.out.Emit(b)
}

func (c *checker) inspect(b *batch.Batch) string {
	if b.Len() == 0 || len(b.Columns) != len(c.node.Columns) {
		return fmt.Sprintf("%d rows of %d columns", b.Len(), len(b.Columns))
	}
	for i, column := range b.Columns {
		if column.Type() != c.node.Columns[i].Type || column.Len() != b.Len() {
			return fmt.Sprintf("%d values of %s as column %d of %d rows", column.Len(), column.Type(), i, b.Len())
		}
	}
	var previous string
	for row, op := range b.Ops {
		key, value := string(c.keys.Append(nil, b, row)), c.rows.Append([]byte{}, b.Columns, row)
		stored, known := c.live[key]
		switch {
		case op == batch.UpdateDelete && (row+1 == b.Len() || b.Ops[row+1] != batch.UpdateInsert),
			op == batch.UpdateInsert && (row == 0 || b.Ops[row-1] != batch.UpdateDelete || key != previous):
			return "half an update"
		case op.Retracts() && c.node.AppendOnly:
			return "a retraction, though it is append-only"
		case op.Retracts() && (known || c.whole) && (stored == nil || !bytes.Equal(stored, value)):
			return fmt.Sprintf("a retraction of %x under key %x, which holds %x", value, key, stored)
		case !op.Retracts() && stored != nil:
			return fmt.Sprintf("a second row under key %x", key)
		}
		if op.Retracts() {
			value = nil
		}
		c.live[key], previous = value, key
	}
	return ""
}
