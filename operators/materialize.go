package operators

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Materialize stores a relation and passes its changes on:
//
//	rows[key(r)] = r for each insert, and no row for each delete
//
// Its input is exact, so its writes are blind. That of a table with a primary
// key is not, and goes to package upsert.
type Materialize struct {
	stateless
	layout *Layout
	table  *storage.Table
	value  []byte
	// rekeys is set for an index, whose rows an update may move.
	rekeys bool
}

// NewMaterialize returns the operator at the root of r's plan.
func NewMaterialize(env Env, r *catalog.Relation) *Materialize {
	return &Materialize{layout: NewLayout(r, codec.Leading(len(r.Columns))), table: env.State.Table(r.Rows), rekeys: r.Kind == catalog.Index}
}

// Push implements Operator.
func (m *Materialize) Push(_ Port, b *batch.Batch, out Output) error {
	m.layout.Prepare(b)
	for row, op := range b.Ops {
		var err error
		switch {
		case op == batch.UpdateDelete && !m.rekeys: // the other half replaces the row
		case op.Retracts():
			err = m.table.Delete(m.layout.KeyOf(b, row))
		default:
			m.value = m.layout.Rows.Append(m.value[:0], b.Columns, row)
			err = m.table.Put(m.layout.KeyOf(b, row), m.value)
		}
		if err != nil {
			return err
		}
	}
	return out.Emit(b)
}
