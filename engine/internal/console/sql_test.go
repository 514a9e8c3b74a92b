package console_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

func TestStatements(t *testing.T) {
	s := serve(t, engine.Access{})
	s.sql(`DROP TABLE IF EXISTS t; CREATE TABLE t (n bigint, s text);
		INSERT INTO t VALUES (9007199254740993, E'"é\\\n'), (NULL, ''); SELECT * FROM t ORDER BY n`).expect(
		`{"notice":{"warning":false,"message":"table \"t\" does not exist`,
		`{"done":{"tag":"DROP TABLE","truncated":false}}`,
		`{"done":{"tag":"CREATE TABLE",`,
		`{"done":{"tag":"INSERT 0 2",`,
		`{"columns":[{"name":"n","type":"bigint"},{"name":"s","type":"text"}]}`,
		`{"row":["9007199254740993","\"é\\\u000a"]}`,
		`{"row":[null,""]}`,
		`{"done":{"tag":"SELECT 2","truncated":false}}`,
	).end()
	s.post("/api/sql", object{"sql": "SELECT $1 + 1, $2::text, $3::text", "params": []any{"41", nil, "'; --"}}).expect(`{"columns"`, `{"row":["42",null,"'; --"]}`)
	s.sql("-- nothing").end()
}

func TestErrors(t *testing.T) {
	s := serve(t, engine.Access{})
	s.sql("SELECT 'é😀'; SELECT nope; SELECT 3").expect(
		`{"columns"`, `{"row"`, `{"done"`, `{"error":{"code":"42703","message":"column \"nope\" does not exist","position":21}}`,
	).end()
	s.exec("CREATE TABLE t (n int)")
	s.sql("BEGIN; INSERT INTO t VALUES (1)").expect(`{"done"`, `{"done"`, failure("25001")).end()
	s.sql("COPY t TO STDOUT").expect(failure("0A000")).end()
	// It may time out before it has columns.
	if lines := s.sql("SET statement_timeout = '20ms'; " + endless).rest(); !strings.HasPrefix(lines[len(lines)-1], failure("57014")) {
		t.Errorf("with a timeout: %q", lines)
	}
	s.sql("SELECT count(*) FROM t").expect(`{"columns"`, `{"row":["0"]}`)
}

const endless = "SELECT count(*) FROM generate_series(1, 1000000000000000)"

func TestResultsAreBounded(t *testing.T) {
	s := serve(t, engine.Access{})
	two := func(sql string) answer {
		return s.post("/api/sql", object{"sql": sql, "max_rows": 2}).expect(`{"columns"`, `{"row"`, `{"row"`)
	}
	two("SELECT * FROM generate_series(1, 2)").expect(`{"done":{"tag":"SELECT 2","truncated":false}}`).end()
	two("SELECT * FROM generate_series(1, 1000000000000000)").expect(`{"done":{"tag":"SELECT 2","truncated":true}}`).end()

	s.exec("CREATE TABLE t (n int)")
	two("INSERT INTO t SELECT generate_series(1, 5000) RETURNING n").expect(`{"done":{"tag":"INSERT 0 5000","truncated":true}}`).end()
	if rows := s.exec("SELECT * FROM t"); len(rows) != 1000 {
		t.Errorf("by default there are %d rows", len(rows))
	}
	// The limit falls within a character.
	s.sql("SELECT 'x' || repeat('é', 20000)").expect(`{"columns"`, `{"row":[{"start":"x`+strings.Repeat("é", 16383)+`","bytes":40001}]}`)
	if rows := s.exec("SELECT repeat('x', 32768) FROM t"); len(rows) != 512 {
		t.Errorf("%d rows of 32 KiB were sent, not 16 MiB", len(rows))
	}
}

func TestHangingUpCancels(t *testing.T) {
	s := serve(t, engine.Access{})
	s.exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	running := s.sql("BEGIN; UPDATE t SET n = 2; "+endless+"; COMMIT").expect(`{"done"`, `{"done"`, `{"columns"`)
	running.Body.Close()
	s.exec("UPDATE t SET n = n + 10") // which needs the first one's lock
	s.await("SELECT n FROM t", `["11"]`)
}

func TestChanges(t *testing.T) {
	s := serve(t, engine.Access{})
	const table = `"My schema"."t""; DROP TABLE t; --"`
	s.exec(`CREATE SCHEMA "My schema"; CREATE TABLE ` + table + ` (k int PRIMARY KEY, v text); INSERT INTO ` + table + ` VALUES (1, 'a')`)
	follow := func(full bool) answer {
		return s.post("/api/changes", object{"schema": "My schema", "name": `t"; DROP TABLE t; --`, "full": full}).
			expect(`{"columns":[{"name":"k","type":"integer"},{"name":"v","type":"text"},{"name":"op",`)
	}
	all, later := follow(true).expect(`{"row":["1","a","Insert",null,`), follow(false)
	s.exec("UPDATE " + table + " SET v = 'b'; DELETE FROM " + table)
	for _, changes := range []answer{all, later} {
		changes.expect(`{"row":["1","a","UpdateDelete",`, `{"row":["1","b","UpdateInsert",`, `{"row":["1","b","Delete",`)
	}

	later.Body.Close()
	s.await("SELECT count(*) FROM weir.subscriptions", `["1"]`)
	s.exec("DROP TABLE " + table + " CASCADE")
	all.expect(failure("42P01")).end()
	s.post("/api/changes", object{"name": "nope"}).expect(failure("42P01")).end()
}

func TestBudget(t *testing.T) {
	s := serve(t, engine.Access{})
	s.await("SELECT limit_bytes, coalesce(bytes > 1 << 20, true) FROM weir.budget WHERE name = 'process'", `["268435456","t"]`)
	s.await("SELECT count(*) FROM weir.memory m LEFT JOIN weir.budget b ON b.name = m.pool WHERE b.limit_bytes IS DISTINCT FROM m.pool_limit", `["0"]`)
}

func TestRightsApply(t *testing.T) {
	anonymous := serve(t, engine.Access{RootPassword: "secret"})
	root, ann := anonymous.as("root", "secret"), anonymous.as("ann", "hers")
	root.exec("CREATE USER ann PASSWORD 'hers'; CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	ann.await("SELECT current_user", `["ann"]`)
	for _, sql := range []string{"SELECT * FROM t", "DROP TABLE t", "SELECT * FROM weir.backups", "PAUSE"} {
		ann.sql(sql).expect(failure("42501")).end()
	}
	ann.post("/api/changes", object{"name": "t", "full": true}).expect(failure("42501")).end()

	root.exec("GRANT SELECT ON t TO ann")
	changes := ann.post("/api/changes", object{"name": "t", "full": true}).expect(`{"columns"`, `{"row":["1",`)
	root.exec("REVOKE SELECT ON t FROM ann; INSERT INTO t VALUES (2)")
	changes.expect(failure("42501")).end()
}
