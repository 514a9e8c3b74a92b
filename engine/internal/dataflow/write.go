package dataflow

import (
	"context"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Staged is a Write, on this node or another.
type Staged interface {
	// Target returns the table as it was when the rows were staged.
	Target() *catalog.Relation
	// Len returns how many ids its new rows need.
	Len() int64
	// Replay adds the changes to rows, which it drains when full. The ids of new rows count from first.
	Replay(ctx context.Context, first types.ID, rows *batch.Batch, out operators.Output) error
}

// Write is one transaction's changes to a table, staged before they enter the
// graph, so that a transaction which fails halfway has changed nothing. It spills
// like any state. One goroutine fills it; a barrier then lends it to an actor.
//
// A statement's deletes replay before its inserts. Otherwise SET id = id + 1
// would delete the row that it had just moved.
//
//	key: position of the statement | 0 for a delete, else 1 | position     value: op | row
//
// A position counts changes from 0. A new row of a table without a key gets its id
// from its position, and until it has an epoch that id is of epoch 0. So a later
// statement can change the row.
type Write struct {
	Table *catalog.Relation

	shard  *storage.Shard
	log    *storage.Table
	rows   codec.Rows
	maxRow int
	// statement is the position at which the last statement began, and end the next position.
	statement, end int64
	// live lists the stretches of whole statements that have not been undone.
	live  []stretch
	draft *draft

	key   storage.Key
	value []byte
}

type stretch struct{ from, to int64 }

// NewWrite returns an empty write that owns a temporary shard. It must be closed.
func NewWrite(shard *storage.Shard, table *catalog.Relation, maxRow int) *Write {
	return &Write{Table: table, maxRow: maxRow, shard: shard, log: shard.Table(0), rows: codec.WholeRows(table.Types())}
}

// Target implements Staged.
func (w *Write) Target() *catalog.Relation { return w.Table }

// Len implements Staged.
func (w *Write) Len() int64 { return w.end }

// Replay implements Staged.
func (w *Write) Replay(_ context.Context, first types.ID, rows *batch.Batch, out operators.Output) error {
	return w.emit(0, first, rows, out)
}

// Fits reports whether staged rows still suit their table as it is now defined.
func Fits(w Staged, now *catalog.Relation) bool {
	return slices.Equal(w.Target().Key, now.Key) && slices.EqualFunc(w.Target().Columns, now.Columns, func(a, b catalog.Column) bool {
		return a.ID == b.ID && a.Type == b.Type && a.NotNull == b.NotNull
	})
}

// Mark ends a statement, and returns the position at which the next begins.
func (w *Write) Mark() int64 {
	w.statement = w.end
	return w.end
}

// Add stages a change to one row. An insert may leave out the table's row id.
func (w *Write) Add(op batch.Op, columns []*batch.Column, row int) error {
	phase := byte(1)
	if op == batch.Delete {
		phase = 0
	}
	w.key = codec.AppendInt(append(codec.AppendInt(w.key.Start(0), w.statement), phase), w.end)
	w.value = w.rows.Append(append(w.value[:0], byte(op)), columns, row)
	// A row that was written with more memory can still be deleted.
	if len(w.value) > w.maxRow && !op.Retracts() {
		return storage.ErrRowTooLarge(w.Table.Name, len(w.value), w.maxRow)
	}
	if n := len(w.live); n == 0 || w.live[n-1].to != w.end {
		w.live = append(w.live, stretch{from: w.end})
	}
	w.end++
	w.live[len(w.live)-1].to = w.end
	return w.log.Put(w.key, w.value)
}

// Undo forgets the changes since a Mark. Their space is free once the write is closed.
func (w *Write) Undo(mark int64) {
	w.live = slices.DeleteFunc(w.live, func(s stretch) bool { return s.from >= mark })
	if n := len(w.live); n > 0 {
		w.live[n-1].to = min(w.live[n-1].to, mark)
	}
	if w.draft != nil && w.draft.end > mark {
		w.DropDraft()
	}
}

// Empty reports that nothing is staged.
func (w *Write) Empty() bool { return len(w.live) == 0 }

// Close frees the staged rows.
func (w *Write) Close() {
	w.DropDraft()
	w.shard.Close()
}

// emit adds the changes from a statement's position on to rows, which it drains
// when full. The ids of new rows count from first.
func (w *Write) emit(from int64, first types.ID, rows *batch.Batch, out operators.Output) error {
	ids, pending := rows.Columns[len(rows.Columns)-1], types.WrittenID(0, 0).Stream
	for _, s := range w.live {
		at := max(s.from, from)
		cursor := w.log.ScanFrom(nil, codec.AppendInt(storage.Key{}.Start(0), at))
		for ; at < s.to && cursor.Next(); at++ {
			if err := w.rows.DecodeRow(batch.Op(cursor.Value()[0]), cursor.Value()[1:], rows); err != nil {
				return err
			}
			switch last := rows.Len() - 1; {
			case ids.Type() != types.RowID:
			case ids.IsNull(last):
				ids.Truncate(last)
				batch.Append(ids, types.ID{Stream: first.Stream, Sequence: first.Sequence + uint64(at)})
			case batch.Values[types.ID](ids)[last].Stream == pending:
				id := &batch.Values[types.ID](ids)[last]
				id.Stream, id.Sequence = first.Stream, first.Sequence+id.Sequence
			}
			if err := operators.DrainFull(rows, out); err != nil {
				return err
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return nil
}
