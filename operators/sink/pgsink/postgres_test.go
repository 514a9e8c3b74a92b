//go:build integration

package pgsink

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

func TestATableThatACrashEmptiesIsRefused(t *testing.T) {
	ctx, url := t.Context(), os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set: run through `make integration` or `scripts/servers run`")
	}
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer hangUp(conn)
	exec := func(text string) {
		t.Helper()
		if _, err := conn.Exec(context.Background(), text).ReadAll(); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	schema := "sink_" + strings.ToLower(rand.Text())
	exec("CREATE SCHEMA " + schema + "; SET search_path = " + schema)
	defer exec("ROLLBACK; DROP SCHEMA " + schema + " CASCADE")
	exec(`CREATE TABLE plain (id int); CREATE UNLOGGED TABLE fast (id int); CREATE TEMPORARY TABLE brief (id int);
		CREATE TABLE parted (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF parted FOR VALUES IN (1);
		CREATE TABLE rest PARTITION OF parted DEFAULT PARTITION BY LIST (id); CREATE TABLE two PARTITION OF rest DEFAULT`)
	named := func(schema, name string) *table {
		return &table{schema: schema, name: quote(schema) + "." + quote(name), columns: []catalog.Column{{Name: "id", Type: types.Int32}}}
	}
	refused := func(target *table, want string) {
		t.Helper()
		if err := target.inspect(ctx, conn); err == nil || explain(err).Code != sqlerr.WrongObjectType || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", target.name, err, want)
		}
	}
	refused(named(schema, "fast"), "it is unlogged")
	refused(named("pg_temp", "brief"), "it is temporary")

	// A sink that is running notices at its next transaction.
	for _, c := range [][3]string{{"plain", "plain", "it is unlogged"}, {"parted", "two", "its partition two is unlogged"}} {
		target := named(schema, c[0])
		l := newLedger(schema+c[0], target)
		if err = target.inspect(ctx, conn); err == nil {
			_, err = l.fence(ctx, conn)
		}
		if err == nil {
			err = l.begin(ctx, conn, target.shape)
		}
		if err != nil {
			t.Fatalf("%s, while it is logged: %v", c[0], err)
		}
		exec("ALTER TABLE " + c[1] + " SET UNLOGGED; COMMIT")
		if err := l.begin(ctx, conn, target.shape); err == nil || !strings.Contains(err.Error(), "altered") {
			t.Errorf("%s: a transaction began with %v", c[0], err)
		}
		exec("ROLLBACK")
		refused(target, c[2])
	}
}
