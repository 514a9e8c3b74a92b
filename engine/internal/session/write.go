package session

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/codec"
)

// writeReturning runs INSERT, UPDATE or DELETE. The rows of RETURNING are held back
// until the write has committed or, in a transaction block, has been staged.
func (s *session) writeReturning(ctx context.Context, b *stmt.Write) (pgwire.Result, error) {
	var count int
	write := func(returned operators.Output) (err error) {
		count, err = s.write(ctx, b, returned, func(v *database.Version, to operators.Output) error { return s.run(ctx, v, b.Plan, to) })
		return err
	}
	if b.Returning == nil {
		err := write(nil)
		return done(writeTag(b.Verb, count)), err
	}
	spool, err := s.spool(b.Returning, write)
	if err != nil {
		return nil, err
	}
	result := wholeSpool(writeTag(b.Verb, count), b.Returning, spool)
	if s.block == nil {
		return pgwire.Committed{Result: result}, nil
	}
	return result, nil
}

func writeTag(verb stmt.Verb, count int) string {
	if verb == stmt.Insert {
		return fmt.Sprint("INSERT 0 ", count) // PostgreSQL once put an object id there
	}
	return fmt.Sprintf("%s %d", verb, count)
}

// write stages as changes the rows that run gets from a write's plan, and outside a
// transaction block commits them.
func (s *session) write(ctx context.Context, b *stmt.Write, returned operators.Output, run func(*database.Version, operators.Output) error) (count int, err error) {
	err = s.transact(ctx, string(b.Verb), func(t *database.Transaction) (err error) {
		count, err = s.stage(ctx, t, b, returned, run)
		return err
	})
	return count, err
}

func (s *session) truncate(ctx context.Context, b *stmt.Truncate) error {
	return s.transact(ctx, "TRUNCATE", func(t *database.Transaction) error {
		for _, w := range b.Writes {
			if _, err := s.stage(ctx, t, w, nil, func(v *database.Version, to operators.Output) error { return s.run(ctx, v, w.Plan, to) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// transact lends a command the transaction of the block, or one of its own that then commits.
func (s *session) transact(ctx context.Context, command string, work func(*database.Transaction) error) error {
	if err := s.checkWritable(command); err != nil {
		return err
	}
	if s.block != nil {
		return work(s.block.writes)
	}
	t := s.db.Begin()
	defer t.Rollback()
	if err := work(t); err != nil {
		return err
	}
	return t.Commit(ctx, s.caller())
}

func (s *session) stage(ctx context.Context, t *database.Transaction, b *stmt.Write, returned operators.Output, run func(*database.Version, operators.Output) error) (count int, err error) {
	blind := b.Verb == stmt.Insert && !slices.Contains((&catalog.Relation{Plan: b.Plan}).Reads(), b.Table.ID)
	st := &stager{Write: b, keys: codec.NewKeys(b.Table.Types(), b.Table.Key), returned: returned}
	err = t.Write(ctx, s.caller(), b.Table, blind, func(v *database.Version, w *dataflow.Write) error {
		if err := s.caller().Unchanged(v.Catalog, b.Plan); err != nil {
			return err
		}
		st.to = w
		return run(v, st)
	})
	return st.count, err
}

// stager checks the rows of a write's plan and turns them into changes.
type stager struct {
	*stmt.Write
	keys codec.Keys
	to   *dataflow.Write
	// returned, if set, takes the columns of RETURNING.
	returned operators.Output
	count    int

	oldKey, newKey []byte
}

// Emit implements operators.Output.
func (s *stager) Emit(b *batch.Batch) error {
	s.count += b.Len()
	if s.returned != nil {
		if err := s.returned.Emit(&batch.Batch{Ops: b.Ops, Columns: b.Columns[s.Width():]}); err != nil {
			return err
		}
	}
	switch width := len(s.Table.Columns); s.Verb {
	case stmt.Insert:
		return s.insert(b)
	case stmt.Delete:
		return s.addAll(batch.Delete, b.Columns, b.Len())
	default:
		return s.update(b, &batch.Batch{Ops: b.Ops, Columns: b.Columns[width:]})
	}
}

func (s *stager) insert(b *batch.Batch) error {
	if err := s.checkNotNull(b.Columns); err != nil {
		return err
	}
	return s.addAll(batch.Insert, b.Columns, b.Len())
}

func (s *stager) addAll(op batch.Op, columns []*batch.Column, rows int) error {
	for row := range rows {
		if err := s.to.Add(op, columns, row); err != nil {
			return err
		}
	}
	return nil
}

func (s *stager) update(before, after *batch.Batch) error {
	if err := s.checkNotNull(after.Columns); err != nil {
		return err
	}
	for row := range before.Ops {
		s.oldKey, s.newKey = s.keys.Append(s.oldKey[:0], before, row), s.keys.Append(s.newKey[:0], after, row)
		remove, add := batch.UpdateDelete, batch.UpdateInsert
		if !bytes.Equal(s.oldKey, s.newKey) {
			remove, add = batch.Delete, batch.Insert
		}
		if err := s.to.Add(remove, before.Columns, row); err != nil {
			return err
		}
		if err := s.to.Add(add, after.Columns, row); err != nil {
			return err
		}
	}
	return nil
}

func (s *stager) checkNotNull(columns []*batch.Column) error {
	for i, declared := range s.Table.Visible() {
		if !declared.NotNull || !columns[i].MayHaveNulls() {
			continue
		}
		for row := range columns[i].Len() {
			if columns[i].IsNull(row) {
				return sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", declared.Name, s.Table.Name)
			}
		}
	}
	return nil
}
