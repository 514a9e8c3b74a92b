// Package pgsink delivers changes to a table of PostgreSQL, whole epochs in each
// transaction. It is not part of weir's public API.
package pgsink

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// copyBytes is how much goes in one COPY, which takes a round trip.
	copyBytes = 1 << 20
	// gatherTime is how long a transaction takes in further epochs of a backlog.
	gatherTime = time.Second
)

// Destination is a table. Any error ends its connection, and with that its transaction.
type Destination struct {
	table   *table
	ledger  *ledger
	locate  func() (server, error)
	create  bool
	account *budget.Account

	conn *pgconn.PgConn
	// begun is set in a transaction. Of its changes, so many are deletes.
	begun            bool
	changes, deletes int64
	// lines have yet to be copied.
	lines []byte
}

// do runs a step on the connection, which it makes if there is none.
func (d *Destination) do(ctx context.Context, step func() error) (err error) {
	if d.conn == nil {
		var s server
		if s, err = d.locate(); err != nil {
			return err
		}
		d.conn, err = s.connect(ctx)
	}
	if err == nil {
		err = step()
	}
	if err == nil {
		return nil
	}
	if d.Close(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := explain(err)
	failure.Message = "cannot write to table " + d.table.name + " of PostgreSQL: " + failure.Message
	return failure
}

// Prepare implements sink.Destination. Only here may the table be created, so one that has
// been dropped is never quietly made again. If it fails, it leaves nothing behind.
func (d *Destination) Prepare(ctx context.Context) error {
	defer d.Close()
	return d.do(ctx, func() error {
		_, err := run(ctx, d.conn, sql(beginSQL), sql(patienceSQL))
		if err == nil && d.create {
			err = ensure(ctx, d.conn, d.table.name, d.table.definition())
		}
		if err == nil {
			err = d.table.inspect(ctx, d.conn)
		}
		if err == nil {
			err = d.ledger.ensure(ctx, d.conn)
		}
		if err == nil {
			err = d.rehearse(ctx)
		}
		if err == nil {
			_, err = run(ctx, d.conn, sql("ROLLBACK TO rehearsal"), sql("COMMIT"))
		}
		return err
	})
}

// rehearse has the server judge the privileges and the key, by a transaction's statements without rows.
func (d *Destination) rehearse(ctx context.Context) error {
	claim := d.ledger.claim()
	claim.sql = "EXPLAIN " + claim.sql
	_, err := run(ctx, d.conn, sql("SAVEPOINT rehearsal"), sql("LOCK TABLE "+d.table.name+" IN ROW EXCLUSIVE MODE"), claim)
	if err == nil {
		_, err = d.conn.CopyFrom(ctx, bytes.NewReader(nil), d.table.copySQL())
	}
	if err == nil && d.table.key != nil {
		_, err = run(ctx, d.conn, d.table.apply(true, true)...)
	}
	if err != nil && explain(err).Code == sqlerr.InvalidColumnReference {
		return sqlerr.New(sqlerr.InvalidColumnReference, "it has no primary key or unique index on exactly (%s), the sink's key", d.table.list(d.table.key, "%s", ", ")).
			WithHint("Add one, or name the table's key in the option primary_key.")
	}
	return err
}

// Progress implements sink.Destination.
func (d *Destination) Progress(ctx context.Context) (found *sink.Progress, err error) {
	d.Close()
	err = d.do(ctx, func() (err error) {
		found, err = d.ledger.read(ctx, d.conn)
		return err
	})
	return found, err
}

// Fence implements sink.Destination.
func (d *Destination) Fence(ctx context.Context) (found *sink.Progress, err error) {
	d.Close()
	err = d.do(ctx, func() (err error) {
		if err = d.table.inspect(ctx, d.conn); err == nil {
			found, err = d.ledger.fence(ctx, d.conn)
		}
		return err
	})
	return found, err
}

// Write implements sink.Destination.
func (d *Destination) Write(ctx context.Context, changes outbox.Chunk) error {
	return d.do(ctx, func() (err error) {
		for row, op := range changes.Ops {
			if op == batch.UpdateDelete {
				continue
			}
			if d.changes++; op == batch.Delete {
				d.deletes++
			}
			if d.lines, err = d.table.appendLine(d.lines, changes.Batch, row, d.changes); err != nil {
				return sink.InRow(err, d.table.columns, changes.Batch, row)
			}
		}
		room := d.account.Keep(int64(cap(d.lines) + cap(d.table.value)))
		if !room || len(d.lines) >= copyBytes {
			err = d.send(ctx)
		}
		if !room {
			d.release()
		}
		return err
	})
}

func (d *Destination) send(ctx context.Context) (err error) {
	if !d.begun {
		d.begun, err = true, d.ledger.begin(ctx, d.conn, d.table.shape)
	}
	if err == nil && len(d.lines) > 0 {
		_, err = d.conn.CopyFrom(ctx, bytes.NewReader(d.lines), d.table.copySQL())
	}
	d.lines = d.lines[:0]
	return err
}

func (d *Destination) release() {
	d.lines, d.table.value = nil, nil
	d.account.Set(0)
}

// Due implements sink.Destination. No epoch is split, however large.
func (d *Destination) Due(m sink.Moment) bool { return m.Whole && (m.Drained || m.Age >= gatherTime) }

// Commit implements sink.Destination.
func (d *Destination) Commit(ctx context.Context, p sink.Progress) error {
	return d.do(ctx, func() error {
		err := d.send(ctx)
		if err == nil {
			_, err = run(ctx, d.conn, append(d.table.apply(d.deletes > 0, d.changes > d.deletes), d.ledger.store(p), sql("COMMIT"))...)
		}
		d.begun, d.changes, d.deletes = false, 0, 0
		return err
	})
}

// Close implements sink.Destination.
func (d *Destination) Close() {
	if d.conn != nil {
		hangUp(d.conn)
	}
	d.conn, d.begun, d.changes, d.deletes = nil, false, 0, 0
	d.release()
}
