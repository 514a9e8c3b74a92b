package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/format/pgcopy"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

// copyBatchBytes keeps the batches of a COPY small, for any number may run at once.
const copyBatchBytes = 16 << 10

// copyReturning sends the rows of a write, which commits only if they could all be sent.
func (s *session) copyReturning(ctx context.Context, b *stmt.Copy) (result pgwire.Result, err error) {
	if s.block == nil {
		if err := s.begin(nil); err != nil {
			return nil, err
		}
		committed := false
		defer func() { s.end(committed) }()
		if result, err = s.copyReturning(ctx, b); err == nil {
			err = once(s.block.writes.Commit(ctx, s.caller()))
		}
		committed = err == nil
		return result, err
	}
	return s.copyOut(ctx, b, func() (pgwire.Result, error) { return s.writeReturning(ctx, b.Out.(*stmt.Write)) })
}

func (s *session) copyIn(ctx context.Context, b *stmt.Copy) (pgwire.Result, error) {
	format, err := pgcopy.ForInput(b.Columns, b.Options, b.Forced, s.Zone())
	if err != nil {
		return nil, err
	}
	asked := false
	count, err := s.write(ctx, b.In, nil, func(v *database.Version, to operators.Output) error {
		in := s.inputs(ctx, v)
		in.System = func(_ string, out operators.Output) error {
			asked = true
			return s.receive(ctx, b, format, out)
		}
		return query.Run(ctx, in, b.In.Plan, to)
	})
	if asked {
		err = once(err)
	}
	return done(fmt.Sprint("COPY ", count)), err
}

// receive emits the client's rows, as a SystemScan does.
func (s *session) receive(ctx context.Context, b *stmt.Copy, format *pgcopy.Format, out operators.Output) error {
	data, err := s.client.CopyIn(ctx, format.Binary, len(b.Columns))
	if err != nil {
		return err
	}
	defer data.Close()
	s.copying = true
	defer func() { s.copying = false }()
	account := s.db.Budget.Open(budget.Queries, s.name)
	defer account.Close()

	var of []types.Type
	for _, c := range b.Columns {
		of = append(of, c.Type)
	}
	rows, reader := batch.New(append(of, types.RowID)), format.NewReader(data, b.In.Table.Name, s.db.Budget.MaxWrittenRow(), s.notice)
	for ended := false; !ended; {
		first := 0
		for rows.Len() < batch.MaxRows && rows.Size() < copyBatchBytes {
			if err := reader.Read(rows.Columns); errors.Is(err, io.EOF) {
				ended = true
				break
			} else if err != nil {
				return err
			}
			rows.Ops, first = append(rows.Ops, batch.Insert), cmp.Or(first, reader.Line())
			rows.Columns[len(b.Columns)].AppendNull() // no row needs an id to be inserted
		}
		account.Set(int64(reader.Capacity() + rows.Capacity()))
		if err := operators.Drain(rows, out); err != nil {
			return sqlerr.From(err).WithContext("COPY %s, lines %d to %d", b.In.Table.Name, first, reader.Line())
		}
	}
	return nil
}

// copyOut sends the rows of the result that start returns.
func (s *session) copyOut(ctx context.Context, b *stmt.Copy, start func() (pgwire.Result, error)) (pgwire.Result, error) {
	format, err := pgcopy.ForOutput(b.Columns, b.Options, b.Forced, s.Zone())
	if err != nil {
		return nil, err
	}
	result, err := start()
	if err != nil {
		return nil, err
	}
	defer result.Close()
	data, err := s.client.CopyOut(format.Binary, len(b.Columns))
	if err != nil {
		return nil, err
	}
	writer, count := format.NewWriter(data), 0
	for err = writer.Begin(); err == nil; err = context.Cause(ctx) {
		rows, err := result.Next()
		if err != nil {
			return nil, err
		}
		if rows == nil {
			return done(fmt.Sprint("COPY ", count)), cmp.Or(writer.End(), data.Close())
		}
		if err := writer.Write(rows); err != nil {
			return nil, err
		}
		count += rows.Len()
	}
	return nil, err
}
