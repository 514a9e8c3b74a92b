//go:build integration

package tests

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestClientPgx(t *testing.T) {
	likePostgres(t, "[2 total bigint 20]", func(database *url.URL) string {
		ctx, printed := t.Context(), &strings.Builder{}
		conn, err := pgx.Connect(ctx, database.String())
		must(t, err)
		defer conn.Close(context.Background())
		show := func(sql string, args ...any) {
			t.Helper()
			rows, _ := conn.Query(ctx, sql, args...) // whose error the rows repeat
			values, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
			must(t, err)
			fmt.Fprintln(printed, rows.CommandTag(), values)
		}
		show("CREATE TABLE visits (id bigint PRIMARY KEY, page text, ms int, at timestamptz, tags text[], extra jsonb, price numeric(6, 2))")
		visit := func(i int) ([]any, error) {
			return []any{i, fmt.Sprint("/é", i%2), 10 * i, time.Unix(1e9, int64(i)*1e3), []string{"a,b", ""}, map[string]int{"n": i}, 1.25 * float64(i)}, nil
		}
		_, err = conn.CopyFrom(ctx, pgx.Identifier{"visits"}, []string{"id", "page", "ms", "at", "tags", "extra", "price"}, pgx.CopyFromSlice(3, visit))
		must(t, err)
		must(t, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			batch := &pgx.Batch{}
			args, _ := visit(3)
			batch.Queue("INSERT INTO visits VALUES ($1, $2, $3, $4, $5, $6, $7)", args...)
			batch.Queue("UPDATE visits SET ms = ms + $1 WHERE page = $2", 5, "/é1")
			return tx.SendBatch(ctx, batch).Close()
		}))
		_, err = conn.Exec(ctx, "CREATE MATERIALIZED VIEW pages AS SELECT page, sum(ms) AS total FROM visits GROUP BY page")
		must(t, err)
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
			show("SELECT * FROM visits WHERE id = ANY ($1) ORDER BY id", mode, []int64{1, 3})
			show("SELECT * FROM pages WHERE total > $1 ORDER BY page", mode, 20)
			show("SELECT attnum, attname, atttypid::regtype, atttypid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY 1", mode, "pages")
		}
		var table uint32
		must(t, conn.QueryRow(ctx, "SELECT oid FROM pg_class WHERE relname = $1", "visits").Scan(&table))
		show("SELECT relname, relkind, indkey::int2[], conkey FROM pg_class c JOIN pg_index ON indexrelid = c.oid JOIN pg_constraint ON conindid = c.oid WHERE indrelid = $1", table)
		show("SELECT $1::oid::regclass::text, pg_backend_pid() = $2", table, conn.PgConn().PID())
		loaded, err := conn.LoadType(ctx, "_numeric")
		must(t, err)
		return fmt.Sprintln(printed, loaded.OID)
	})
}
