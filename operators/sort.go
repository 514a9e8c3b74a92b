package operators

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Sort serves queries, which are a single epoch. It applies its input's changes
// to a temporary table and at the end emits what remains, in order. A table
// spills as sorted runs, which makes this an external sort.
//
// State: rows by (order, stream key).
type Sort struct {
	*Buffers
	keys  codec.Keys
	rows  codec.Rows
	table *storage.Table
	key   storage.Key
	value []byte
	out   *batch.Batch
}

// NewSort returns the operator of a Sort node.
func NewSort(env Env, n *plan.Node, op *plan.Sort) *Sort {
	order := slices.Clone(op.Order)
	for _, c := range n.Inputs[0].Key {
		order = append(order, plan.SortKey{Column: c})
	}
	of := n.Types()
	s := &Sort{keys: codec.NewOrderedKeys(of, order), rows: codec.WholeRows(of), table: env.State.Table(0), out: batch.New(of)}
	s.Buffers = env.Buffers(s.size, func() { s.key, s.value, s.out = nil, nil, batch.New(of) })
	return s
}

func (s *Sort) size() int { return cap(s.key) + cap(s.value) + s.out.Capacity() }

// Push implements Operator.
func (s *Sort) Push(_ Port, b *batch.Batch, _ Output) (err error) {
	for row := 0; row < b.Len() && err == nil; row++ {
		s.key = s.keys.Append(s.key.Start(0), b, row)
		if b.Ops[row].Retracts() {
			err = s.table.Delete(s.key)
		} else {
			s.value = s.rows.Append(s.value[:0], b.Columns, row)
			err = s.table.Put(s.key, s.value)
		}
	}
	s.Charge()
	return err
}

// Flush implements Operator.
func (s *Sort) Flush(_ Epoch, out Output) error {
	cursor := s.table.Scan(nil)
	for cursor.Next() {
		if err := s.rows.DecodeRow(batch.Insert, cursor.Value(), s.out); err != nil {
			return err
		}
		if !s.out.Full() {
			continue
		}
		if err := Drain(s.out, out); err != nil {
			return err
		}
		s.Charge()
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return Drain(s.out, out)
}
