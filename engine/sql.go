package engine

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/session"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Exec runs one or more statements, in a session of their own, and stops at the
// first that fails. Each commits before the next starts, unless BEGIN and COMMIT
// enclose them.
//
// The arguments fill $1, $2 and so on. One may be nil, a bool, int, int16, int32,
// int64, float32, float64, []byte, time.Time or time.Duration, or a string, which
// is read as a literal of whatever type its place calls for.
func (db *DB) Exec(ctx context.Context, sql string, args ...any) error {
	return db.run(ctx, sql, args, func([]types.Field, *batch.Batch) bool { return true })
}

// Query is Exec that yields the rows of the last statement, all from one committed
// epoch. A result without rows is one empty record, which carries the schema.
//
// A record shares the engine's buffers and is valid only until the next is
// yielded. A numeric is a string, since Arrow's decimals cannot hold every one.
func (db *DB) Query(ctx context.Context, sql string, args ...any) iter.Seq2[arrow.Record, error] {
	return func(yield func(arrow.Record, error) bool) {
		err := db.run(ctx, sql, args, func(fields []types.Field, b *batch.Batch) bool {
			record := b.Record(fields)
			defer record.Release()
			return yield(record, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// SQLState returns the PostgreSQL error code of an error from Exec or Query.
func SQLState(err error) string {
	if err == nil {
		return "00000"
	}
	return string(sqlerr.From(err).Code)
}

// run passes the last statement's rows to visit, until that returns false.
func (db *DB) run(ctx context.Context, sql string, args []any, visit func([]types.Field, *batch.Batch) bool) (err error) {
	params := make([]types.Value, len(args))
	for i, arg := range args {
		if params[i], err = parameter(arg); err != nil {
			return fmt.Errorf("argument $%d: %w", i+1, err)
		}
	}
	return db.inSession(ctx, sql, func(ctx context.Context, s pgwire.Session, statements []pgwire.Statement) (err error) {
		wanted := true
		for i := 0; i < len(statements) && err == nil; i++ {
			err = execute(ctx, statements[i], params, s.StatementTimeout(), func(fields []types.Field, b *batch.Batch) bool {
				if i < len(statements)-1 {
					return true
				}
				wanted = visit(fields, b)
				return wanted
			})
		}
		if err == nil && wanted && s.Status() != pgwire.Idle {
			return sqlerr.New(sqlerr.ActiveTransaction, "the statements left a transaction open, and it was rolled back").WithHint("End them with COMMIT.")
		}
		return err
	})
}

// inSession lends use a new session, and the statements of sql in it.
func (db *DB) inSession(ctx context.Context, sql string, use func(context.Context, pgwire.Session, []pgwire.Statement) error) error {
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	s, err := db.backend.Connect(session.DefaultUser, session.Database, nil, pgwire.Detached(db.notice))
	if err != nil {
		return err
	}
	defer s.Close()
	statements, err := s.Parse(sql)
	if err != nil {
		return err
	}
	return use(ctx, s, statements)
}

func execute(ctx context.Context, s pgwire.Statement, params []types.Value, timeout time.Duration, visit func([]types.Field, *batch.Batch) bool) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	result, err := s.Execute(ctx, params)
	if err != nil {
		return err
	}
	defer result.Close()
	fields := result.Fields()
	b, err := result.Next()
	if b == nil && err == nil && fields != nil {
		of := make([]types.Type, len(fields))
		for i, f := range fields {
			of[i] = f.Type
		}
		visit(fields, batch.New(of))
	}
	for b != nil && visit(fields, b) {
		b, err = result.Next()
	}
	return err
}

func parameter(arg any) (types.Value, error) {
	switch v := arg.(type) {
	case nil:
		return types.Null(types.Unknown), nil
	case bool:
		return types.ValueOf(types.Bool, v), nil
	case int:
		return types.ValueOf(types.Int64, int64(v)), nil
	case int16:
		return types.ValueOf(types.Int16, v), nil
	case int32:
		return types.ValueOf(types.Int32, v), nil
	case int64:
		return types.ValueOf(types.Int64, v), nil
	case float32:
		return types.ValueOf(types.Float32, v), nil
	case float64:
		return types.ValueOf(types.Float64, v), nil
	case string:
		raw, err := types.Text.ParseText(nil, []byte(v))
		return types.Value{Type: types.Unknown, Raw: raw}, err
	case []byte:
		return types.Value{Type: types.Bytea, Null: v == nil, Raw: v}, nil
	case time.Time:
		return types.ValueOf(types.Timestamptz, v.UnixMicro()), nil
	case time.Duration:
		return types.ValueOf(types.Interval, types.Span{Micros: v.Microseconds()}), nil
	}
	return types.Value{}, sqlerr.Unsupported("a value of Go type %T", arg)
}

// notice logs what a statement without a connection has to say.
func (db *DB) notice(n sqlerr.Notice) {
	level := slog.LevelInfo
	if n.Warning {
		level = slog.LevelWarn
	}
	db.logger.Log(context.Background(), level, "notice from a statement", "message", n.Message)
}
