package session

import (
	"context"
	"slices"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// subscribe opens a cursor whose rows are computed as they are fetched. It belongs to no
// transaction, and sees only what has committed.
func (s *session) subscribe(ctx context.Context, v *database.Version, b *stmt.Subscribe) error {
	if err := s.checkCursorName(b.Cursor); err != nil {
		return err
	}
	follower, err := s.db.Follow(v, b)
	if err != nil {
		return err
	}
	rows, err := s.spool(b.Fields, func(out operators.Output) error {
		if b.Rows == nil {
			return nil
		}
		l := newLabeller(b.Fields)
		return query.Run(ctx, s.inputs(ctx, v), b.Rows, operators.OutputFunc(func(rows *batch.Batch) error {
			return out.Emit(l.label(outbox.Chunk{Batch: rows, Epoch: v.Epoch}))
		}))
	})
	if err == nil {
		s.keepCursor(b.Cursor, &cursor{fields: b.Fields, rows: rows, hold: true, follower: follower, subscription: b.Subscription})
	}
	return err
}

// watch makes the session's own subscription, and has the statement bound again where its client is.
func (s *session) watch(ctx context.Context, b *stmt.Create) (pgwire.Result, error) {
	if err := s.provideSchema(ctx, b.Relation); err != nil {
		return nil, err
	}
	by := s.caller()
	by.Background = false
	if err := s.db.Create(ctx, by, b.Relation); err != nil || s.standsIn {
		return done(""), err
	}
	return nil, database.ErrOutdated
}

// refill gives a subscription cursor the rows that a FETCH asks for, as far as there are any.
func (s *session) refill(ctx context.Context, c *cursor, b *stmt.Fetch) error {
	if b.Last || b.Count < 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a subscription cursor can only scan forward")
	}
	left, patience := c.rows.Len()-c.at, b.Timeout
	if left >= b.Count {
		return nil
	} else if left > 0 {
		patience = 0
	}
	rows, err := s.spool(c.fields, func(out operators.Output) error {
		if err := c.rows.EmitFrom(c.at, out); err != nil {
			return err
		}
		l := newLabeller(c.fields)
		return c.follower.Read(ctx, s.name, b.Count-left, patience, func(chunk outbox.Chunk) error { return out.Emit(l.label(chunk)) })
	})
	if err == nil {
		c.rows.Close()
		c.rows, c.at = rows, 0
	}
	return err
}

var opNames = map[batch.Op][]byte{
	batch.Insert: []byte("Insert"), batch.Delete: []byte("Delete"), batch.UpdateDelete: []byte("UpdateDelete"), batch.UpdateInsert: []byte("UpdateInsert"),
}

// labeller adds catalog.ChangeFields to the first columns of a chunk.
type labeller struct {
	labels *batch.Batch
	width  int
}

func newLabeller(fields []types.Field) labeller {
	var of []types.Type
	for _, f := range catalog.ChangeFields {
		of = append(of, f.Type)
	}
	return labeller{batch.New(of), len(fields) - len(of)}
}

func (l labeller) label(c outbox.Chunk) *batch.Batch {
	l.labels.Reset()
	op, timestamp, epoch := l.labels.Columns[0], l.labels.Columns[1], l.labels.Columns[2]
	for _, change := range c.Ops {
		op.AppendRaw(opNames[change])
		if batch.Append(epoch, int64(c.Epoch)); c.Now == 0 {
			timestamp.AppendNull()
		} else {
			batch.Append(timestamp, c.Now/1000)
		}
	}
	return &batch.Batch{Ops: c.Ops, Columns: slices.Concat(c.Columns[:l.width], l.labels.Columns)}
}
