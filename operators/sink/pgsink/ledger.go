package pgsink

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	ledgerName = "weir_sink_progress"
	// lockClass is the first half of the advisory locks' keys: "weir" in ASCII.
	lockClass = "2003134834"
	lockSQL   = "SELECT pg_advisory_xact_lock(" + lockClass + ", $1)"
	beginSQL  = "BEGIN ISOLATION LEVEL READ COMMITTED"
	// patienceSQL bounds the wait for a writer that could not be ended, until the next try.
	patienceSQL = "SET LOCAL lock_timeout = '5s'"
)

// ledger is a sink's row in weir's own table, which lies beside the target.
//
// The row has the token of the one writer that may commit. Each transaction begins by
// taking an advisory lock and checking the token, and a new writer changes the token under
// the same lock. The lock also shows which backend to end, if one is stuck in a transaction.
//
// The row names the target as a regclass. So it is not taken for that of a later table of
// the same name, and yet it survives a dump and a restore.
type ledger struct {
	name, target    string
	identity, token string
	lock            string
}

func newLedger(identity string, t *table) *ledger {
	return &ledger{name: quote(t.schema) + "." + ledgerName, target: t.name, identity: identity, lock: lockOf(identity)}
}

func lockOf(name string) string { return strconv.FormatUint(xxhash.Sum64String(name)>>33, 10) }

func exists(ctx context.Context, conn *pgconn.PgConn, name string) (bool, error) {
	rows, err := run(ctx, conn, sql("SELECT 1 WHERE to_regclass($1) IS NOT NULL", name))
	return len(rows) > 0, err
}

// ensure makes a table in the open transaction, unless it is there. IF NOT EXISTS alone
// would need the right to create one even then, and fails if two sinks run it at once.
func ensure(ctx context.Context, conn *pgconn.PgConn, name, columns string) error {
	found, err := exists(ctx, conn, name)
	if err == nil && !found {
		_, err = run(ctx, conn, sql(lockSQL, "0"), sql("CREATE TABLE IF NOT EXISTS "+name+" ("+columns+")"))
	}
	return err
}

func (l *ledger) ensure(ctx context.Context, conn *pgconn.PgConn) error {
	return ensure(ctx, conn, l.name, "sink text PRIMARY KEY, target regclass NOT NULL, writer text NOT NULL, progress text NOT NULL")
}

func (l *ledger) read(ctx context.Context, conn *pgconn.PgConn) (*sink.Progress, error) {
	if found, err := exists(ctx, conn, l.name); !found {
		return nil, err
	}
	return progressOf(run(ctx, conn, sql("SELECT progress FROM "+l.name+" WHERE sink = $1 AND target = $2::regclass", l.identity, l.target)))
}

func progressOf(rows [][]string, err error) (*sink.Progress, error) {
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return sink.ParseProgress(rows[0][0])
}

// claim stores the token, and returns the progress.
func (l *ledger) claim() statement {
	return sql("INSERT INTO "+l.name+` AS l (sink, target, writer, progress) VALUES ($1, $2::regclass, $3, '') ON CONFLICT (sink) DO UPDATE
		SET target = excluded.target, writer = excluded.writer, progress = CASE WHEN l.target = excluded.target THEN l.progress ELSE '' END
		RETURNING progress`, l.identity, l.target, l.token)
}

func (l *ledger) fence(ctx context.Context, conn *pgconn.PgConn) (*sink.Progress, error) {
	_, err := run(ctx, conn, sql(`SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2
		AND classid = `+lockClass+` AND objid = $1 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, l.lock))
	if err == nil || explain(err).Code == sqlerr.InsufficientPrivilege { // another role's transaction is waited for
		_, err = run(ctx, conn, sql(beginSQL), sql(patienceSQL))
	}
	if err == nil {
		err = l.ensure(ctx, conn)
	}
	if err != nil {
		return nil, err
	}
	l.token = rand.Text()
	found, err := progressOf(run(ctx, conn, sql(lockSQL, l.lock), l.claim()))
	if err == nil {
		_, err = run(ctx, conn, sql("COMMIT"))
	}
	return found, err
}

// begin starts a transaction that is sure to be the only one, on a table that still has that shape.
func (l *ledger) begin(ctx context.Context, conn *pgconn.PgConn, shape string) error {
	rows, err := run(ctx, conn, sql(beginSQL), sql(lockSQL, l.lock), sql("LOCK TABLE "+l.target+" IN ROW EXCLUSIVE MODE"),
		// The outbox is trimmed once a commit returns, so it must be durable by then.
		sql("SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'"),
		sql("SELECT ("+shapeSQL+") FROM "+l.name+" WHERE target = $1::regclass AND sink = $2 AND writer = $3 FOR UPDATE", l.target, l.identity, l.token))
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return errors.New("another writer has taken this one's place, or the table has been replaced")
	case rows[0][0] != shape:
		return errors.New("the table has been altered")
	}
	return nil
}

func (l *ledger) store(p sink.Progress) statement {
	return sql("UPDATE "+l.name+" SET progress = $2 WHERE sink = $1", l.identity, p.String())
}
