package query

import (
	"cmp"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Spool keeps rows in their order, numbered from 0, and spills like any state.
type Spool struct {
	Types []types.Type

	state *storage.Shard
	table *storage.Table
	rows  codec.Rows

	count int64
	key   storage.Key
	value []byte
}

// NewSpool returns a Spool of the leading columns of what it is given. It owns a
// temporary shard, and must be closed.
func NewSpool(state *storage.Shard, of []types.Type) *Spool {
	return &Spool{Types: of, state: state, table: state.Table(0), rows: codec.WholeRows(of)}
}

// Emit implements operators.Output.
func (s *Spool) Emit(b *batch.Batch) (err error) {
	for row := 0; row < b.Len() && err == nil; row++ {
		err = s.add(b, row)
	}
	return err
}

func (s *Spool) add(b *batch.Batch, row int) error {
	s.key, s.value = codec.AppendInt(s.key.Start(0), s.count), s.rows.Append(s.value[:0], b.Columns, row)
	s.count++
	return s.table.Put(s.key, s.value)
}

// Len returns the number of rows.
func (s *Spool) Len() int64 { return s.count }

// Read fills b with as many of the rows in [from, to) as it takes.
func (s *Spool) Read(b *batch.Batch, from, to int64) error {
	b.Reset()
	s.key = codec.AppendInt(s.key.Start(0), from)
	for cursor := s.table.ScanFrom(nil, s.key); from < to && !b.Full(); from++ {
		if !cursor.Next() {
			return cmp.Or[error](cursor.Err(), sqlerr.New(sqlerr.InvalidCursorState, "the cursor was closed while it was being read"))
		}
		if err := s.rows.DecodeRow(batch.Insert, cursor.Value(), b); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the rows.
func (s *Spool) Close() { s.state.Close() }

// replay emits the rows of a Share, which it computes at their first use.
func (q *query) replay(n *plan.Node, id int, out operators.Output) error {
	s := q.spools[id]
	if s == nil {
		s = NewSpool(q.Store.NewTemporary(q.By.Name).Within(q.Scratch), n.Types())
		q.spools[id] = s
		if err := q.run(q.shared[id], s); err != nil {
			return err
		}
	}
	return s.EmitFrom(0, out)
}

// EmitFrom emits the rows from a number on.
func (s *Spool) EmitFrom(at int64, out operators.Output) error {
	for b := batch.New(s.Types); at < s.count; at += int64(b.Len()) {
		if err := s.Read(b, at, s.count); err != nil {
			return err
		}
		if err := out.Emit(b); err != nil {
			return err
		}
	}
	return nil
}
