//go:build integration

package tests

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

// target is a schema of its own on the real PostgreSQL.
type target struct {
	*weirtest.Conn
	t      *testing.T
	url    *url.URL
	schema string
}

func newTarget(t *testing.T) *target {
	t.Helper()
	u, err := url.Parse(os.Getenv("WEIR_TEST_POSTGRES"))
	if err != nil || u.Host == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set: run through `make integration` or `scripts/servers run`")
	}
	pg := &target{Conn: weirtest.ConnectTo(t, u.String()), t: t, url: u, schema: "sink_" + strings.ToLower(rand.Text())}
	pg.Exec(fmt.Sprintf("CREATE SCHEMA %s; SET search_path = %[1]s; SET TimeZone = 'UTC'", pg.schema))
	t.Cleanup(func() {
		_, err := pg.PG.Exec(context.Background(), "ROLLBACK; DROP SCHEMA "+pg.schema+" CASCADE")
		must(t, err)
	})
	return pg
}

// setUpTarget gives a test a schema and a server, which may log that it cannot deliver.
func setUpTarget(t *testing.T) (*target, *weirtest.Server) {
	t.Parallel()
	pg, db := newTarget(t), weirtest.Start(t)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	return pg, db
}

func (pg *target) to(table, kind string, options ...string) string {
	password, _ := pg.url.User.Password()
	return fmt.Sprintf(" WITH (connector = 'postgres', host = '%s', port = %s, user = '%s', password = '%s', database = '%s', schema = '%s', table = '%s', %s)",
		pg.url.Hostname(), pg.url.Port(), pg.url.User.Username(), password, pg.url.Path[1:], pg.schema, table, strings.Join(append(options, "type = '"+kind+"'"), ", "))
}

const makingIt = "create_table_if_not_exists = true"

func TestEveryTypeReachesPostgreSQL(t *testing.T) {
	pg, db := setUpTarget(t)
	const table = `CREATE TABLE t (id int PRIMARY KEY, b boolean, s smallint, l bigint, r real, d double precision, n numeric, m numeric(7, 2), "Te""xt" text,
		v varchar(3), c char(3), u uuid, y bytea, da date, ti time, ts timestamp, tz timestamptz, i interval, j jsonb, a int[], aa text[][], ay bytea[]);`
	const rows = `INSERT INTO t (id) VALUES (0); INSERT INTO t VALUES
		(1, true, -32768, 9223372036854775807, 1.1754944e-38, 0.1, 123456789012345678901234567890123456789012.100, -0.01, E'a\tb\nc\\N\r\\.é😀', 'abc', 'a',
			'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x005c0a', '0044-03-15 BC', '24:00', '2025-01-02 03:04:05.678901', '2025-01-02 03:04:05+05:30',
			'-1 year 2 days -00:00:00.000001', '{"a": [1, "x\ty", null]}', '{1,NULL}', '{{"a b",NULL},{"NULL","\\\""}}', '{"\\x00"}'),
		(2, false, 0, 0, 'NaN', '-Infinity', 'NaN', 0, '', '', '', NULL, '', 'infinity', '00:00', '-infinity', 'infinity', '0', 'null', '{}', '{}', '{}')`
	pg.Exec(table + rows)
	db.Exec(table + rows)
	db.Exec("CREATE SINK upserts FROM t" + pg.to(`Up"serts`, "upsert", makingIt))
	db.Exec("CREATE SINK appends FROM t" + pg.to("appends", "append-only", makingIt, "force_append_only = true") + "; FLUSH SINKS")
	const described = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = '%s'::regclass"
	for _, name := range []string{`"Up""serts"`, "appends"} {
		pg.Expect("TABLE "+name, pg.Exec("TABLE t")...)
		pg.Expect(fmt.Sprintf(described, name), pg.Exec(fmt.Sprintf(described, "t"))...)
	}

	pg.Exec(`CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN small AS numeric(3, 1) NOT NULL;
		CREATE TABLE others (serial int GENERATED ALWAYS AS IDENTITY, e mood, u inet, k small UNIQUE, p pair, s json, m jsonb, ps pair[], n text, note text DEFAULT 'kept')`)
	db.Exec(`CREATE TABLE o (k numeric PRIMARY KEY, e text, u text, p struct<a int, b text>, m map(text, int), n int);
		INSERT INTO o VALUES (1.26, 'ok', '::1', ROW(1, 'x,y'), MAP {'a': 1}, 7), (2.01, NULL, NULL, NULL, NULL, NULL);
		CREATE SINK others AS SELECT *, p AS s, ARRAY[p] AS ps FROM o` + pg.to("others", "upsert"))
	db.Exec("FLUSH SINKS; DELETE FROM o WHERE k > 2; FLUSH SINKS")
	pg.Expect("SELECT k, e, u, p, s, m, (ps[1]).b, n, note FROM others", `1.3|ok|::1|(1,"x,y")|{"a":1,"b":"x,y"}|{"a": 1}|x,y|7|kept`)
}

func TestATableFollowsAViewThroughJDBC(t *testing.T) {
	pg, db := setUpTarget(t)
	pg.Exec("CREATE TABLE copy (a int, b text, n bigint, PRIMARY KEY (b, a)) PARTITION BY HASH (a); CREATE TABLE part PARTITION OF copy FOR VALUES WITH (modulus 1, remainder 0)")
	db.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE MATERIALIZED VIEW v AS SELECT id % 50 AS a, (id % 3)::text AS b, sum(id) AS n FROM t GROUP BY 1, 2")
	insertIDs(db, 0, 1000)
	password, _ := pg.url.User.Password()
	db.Exec(fmt.Sprintf(`CREATE SINK s FROM v WITH (connector = 'jdbc', jdbc.url = 'jdbc:postgresql://%s%s?user=%s&password=%s', schema.name = '%s',
		table.name = 'copy', type = 'upsert', primary_key = 'a,b')`, pg.url.Host, pg.url.Path, pg.url.User.Username(), url.QueryEscape(password), pg.schema))
	db.Exec("FLUSH SINKS")
	// While the table is locked the epochs pile up, and then one transaction has several changes of each key.
	pg.Exec("BEGIN; LOCK TABLE copy")
	for _, sql := range []string{"DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE id % 5 < 2", "INSERT INTO t VALUES (0), (5)", "DELETE FROM t WHERE id % 7 = 0"} {
		db.Exec(sql)
	}
	pg.Exec("COMMIT")
	db.Exec("FLUSH SINKS")
	pg.Expect("TABLE copy", db.Exec("SELECT * FROM v")...)
}

// A trigger checks the books at the end of every transaction, so no state of the table escapes.
func TestKillsLeaveATableBalancedAndComplete(t *testing.T) {
	const partitions = 3
	pg := newTarget(t)
	topic, db := setUp(t, partitions)
	pg.Exec(fmt.Sprintf(`CREATE TABLE books (account int PRIMARY KEY, balance bigint); CREATE TABLE audits (total numeric);
		CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO %s.audits SELECT sum(balance) FROM %[1]s.books; RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON books INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION audit()`, pg.schema))
	bank := openBank(t, topic, partitions, 20)
	db.Exec("CREATE SOURCE transfers" + transferColumns + from(topic) + ";" + ledger)
	db.Await("SELECT count(*) > 10 FROM balances", "t")
	db.Exec("CREATE SINK copies FROM transfers" + pg.to("copies", "append-only", makingIt))
	db.Exec("CREATE SINK books FROM balances" + pg.to("books", "upsert", "primary_key = account"))
	killWhileSending(db, "books")
	bank.stop()
	db.Exec("FLUSH SOURCES; FLUSH SINKS")
	pg.Expect("SELECT id FROM copies", ids(0, bank.sent)...)
	pg.Expect("TABLE books", bank.books()...)
	pg.Expect("SELECT DISTINCT total FROM audits", "0")
}

func TestALargeEpochIsOneTransaction(t *testing.T) {
	pg, db := setUpTarget(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, pad text); INSERT INTO t SELECT g, repeat('x', 100) FROM generate_series(1, 50000) g")
	db.Exec("CREATE SINK upserts FROM t" + pg.to("upserts", "upsert", makingIt))
	db.Exec("CREATE SINK appends FROM t" + pg.to("appends", "append-only", makingIt, "force_append_only = true") + "; FLUSH SINKS")
	for _, table := range []string{"upserts", "appends"} {
		pg.Expect("SELECT count(*), count(DISTINCT xmin::text) FROM "+table, "50000|1")
	}
}

// relay passes connections on to PostgreSQL, and can be made to fail.
type relay struct {
	// down drops each connection. cut drops the client alone, in the place of its next COMMIT,
	// and deaf just after that.
	down, cut, deaf atomic.Bool
}

func (pg *target) behindRelay() *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(pg.t, err)
	r, direct := &relay{}, pg.url.Host
	var serving sync.WaitGroup
	pg.t.Cleanup(func() { listener.Close(); serving.Wait() })
	serving.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", direct)
			if err != nil {
				client.Close()
				continue
			}
			context.AfterFunc(pg.t.Context(), func() { client.Close(); server.Close() })
			serving.Go(func() { _, _ = io.Copy(client, server); client.Close() })
			serving.Go(func() { r.forward(client, server) })
		}
	})
	pg.url.Host = listener.Addr().String()
	return r
}

func (r *relay) forward(client, server net.Conn) {
	defer client.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		commits := strings.Contains(string(buffer[:n]), "SET progress")
		switch {
		case err != nil || r.down.Load():
			server.Close()
			return
		case commits && r.cut.CompareAndSwap(true, false):
			return
		case commits && r.deaf.CompareAndSwap(true, false):
			client.Close()
		}
		_, _ = server.Write(buffer[:n]) // the next read fails too
	}
}

func TestADeadServerALostAnswerAndAStuckTransactionRepeatNothing(t *testing.T) {
	pg, db := setUpTarget(t)
	r := pg.behindRelay()
	create := "CREATE SINK s FROM t" + pg.to("copy", "append-only", makingIt, "ssl_mode = 'disabled'")
	db.Exec(counter + "CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
	r.down.Store(true)
	db.Refuse(create, "08006", "cannot write to table")
	r.down.Store(false)
	db.Exec(create)
	for i, fault := range []*atomic.Bool{&r.deaf, &r.cut} {
		insertIDs(db, 20*i, 20*i+10)
		db.Exec("FLUSH SINKS")
		fault.Store(true)
		insertIDs(db, 20*i+10, 20*i+20)
		if db.Exec("FLUSH SINKS"); fault.Load() {
			t.Fatal("the relay saw no commit")
		}
	}
	r.down.Store(true)
	db.Crash()
	insertIDs(db, 40, 50)
	db.Await("SELECT state, backlog_changes >= 10, count FROM weir.sinks, n", "retrying|t|50")
	r.down.Store(false)
	db.Exec("FLUSH SINKS")
	pg.Expect("TABLE copy", ids(0, 50)...)
}

func TestARowThatPostgreSQLRejectsHoldsUpNothingElse(t *testing.T) {
	pg, db := setUpTarget(t)
	pg.Exec("CREATE TABLE copy (id int UNIQUE, v varchar(3))")
	db.Exec("CREATE TABLE t (id int, v text) APPEND ONLY; CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
	db.Exec("CREATE SINK s FROM t" + pg.to("copy", "upsert", "primary_key = id"))
	db.Exec("INSERT INTO t VALUES (1, 'a'), (2, 'too long')")
	db.Crash()
	db.Await(`SELECT state, last_error LIKE '%too long for type%(column v: "too long")%', backlog_changes FROM weir.sinks`, "retrying|t|2")
	expectRefusal(t, db, `column v: "too long"`)
	db.Exec("INSERT INTO t VALUES (3, 'c')")
	db.Expect("SELECT * FROM n", "3")
	pg.Expect("TABLE copy")
	pg.Exec("ALTER TABLE copy ALTER v TYPE text")
	db.Exec("FLUSH SINKS; INSERT INTO t VALUES (NULL, 'd')")
	expectRefusal(t, db, `NULL in column "id" of its key`, "(id = NULL, v = d)")
	db.Exec("DROP SINK s")
	pg.Expect("TABLE copy", "1|a", "2|too long", "3|c")
}

func TestATableThatIsAlteredIsFollowedAndOneThatIsMadeAgainStopsTheSink(t *testing.T) {
	pg, db := setUpTarget(t)
	pg.Exec("CREATE TABLE copy (id int PRIMARY KEY, v numeric(3, 1))")
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, v numeric); CREATE SINK s FROM t" + pg.to("copy", "upsert"))
	db.Exec("INSERT INTO t VALUES (1, 0.26); FLUSH SINKS")
	pg.Exec("ALTER TABLE copy ALTER v TYPE numeric")
	db.Exec("INSERT INTO t VALUES (2, 0.26); FLUSH SINKS")
	pg.Expect("TABLE copy", "1|0.3", "2|0.26")
	db.Await("SELECT backlog_bytes FROM weir.sinks", "0")
	pg.Exec("DROP TABLE copy; CREATE TABLE copy (id int PRIMARY KEY, v numeric)")
	db.Exec("INSERT INTO t VALUES (3, 0)")
	db.Refuse("FLUSH SINKS", "55000", "no record of the changes")
	db.Exec("ALTER SINK s RESYNC; FLUSH SINKS")
	pg.Expect("SELECT id FROM copy", "1", "2", "3")
}

func TestAWriterThatIsStillAliveAddsNoRow(t *testing.T) {
	pg, old := setUpTarget(t)
	fresh := weirtest.NewServer(t)
	old.Exec(counter + "CREATE SINK s FROM t" + pg.to("copy", "append-only", makingIt))
	pg.Await("SELECT count(*) FROM weir_sink_progress WHERE progress <> ''", "1")
	old.Stop(syscall.SIGTERM)
	must(t, os.CopyFS(fresh.Dir, os.DirFS(old.Dir)))
	before := pg.Exec("SELECT progress FROM weir_sink_progress")[0]
	old.Start()
	pg.Await("SELECT progress <> '"+before+"' FROM weir_sink_progress", "t")
	unseat(old, fresh, 0)
	pg.Expect("TABLE copy", ids(0, 20)...)
}

func TestADrillLeavesTheOriginalsTableAloneUntilItTakesOver(t *testing.T) {
	pg := newTarget(t)
	key := []string{"--secret-key-file", tempFile(t, strings.Repeat("0a", 32))}
	input, original := setUp(t, 1, key...)
	location, drill := t.TempDir(), weirtest.NewServer(t)
	original.Tolerated = append(original.Tolerated, cannotDeliver)
	pass := func(db *weirtest.Server, first, end int) {
		input.Produce(0, events(first, end)...)
		db.Exec("FLUSH SOURCES; FLUSH SINKS")
	}
	original.Exec(follow(input) + "; CREATE SINK s FROM seen" + pg.to("copy", "append-only", makingIt))
	pass(original, 0, 10)
	weir(t, 0, "backup", "--addr", original.Addr, "--to", location)
	pass(original, 10, 17)
	const recorded = "SELECT xmin, * FROM weir_sink_progress"
	before := pg.Exec(recorded)
	expectParts(t, weir(t, 0, "restore", "--from", location, "--dry-run", key[0], key[1]), "about 7 again")
	weir(t, 0, "restore", "--from", location, "--data", drill.Dir)
	drill.Start(key...)
	drill.Exec("RESUME; FLUSH SOURCES")
	drill.Refuse("FLUSH SINKS", "55000", "held")
	pg.Expect(recorded, before...)
	pass(original, 17, 20)
	pg.Expect("TABLE copy", ids(0, 20)...)

	drill.Exec("ALTER SINK s TAKE OVER; FLUSH SINKS")
	pass(drill, 20, 25)
	original.Exec("FLUSH SOURCES")
	original.Refuse("FLUSH SINKS", "55000", "taken the destination over")
	pg.Expect("TABLE copy", ids(0, 25, 10, 20)...)
}

func TestATableThatCannotTakeTheRowsIsRefused(t *testing.T) {
	pg, db := setUpTarget(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, note text)")
	const create = "CREATE SINK s FROM t"
	for definition, refusal := range map[string][]string{
		"TABLE x (id int PRIMARY KEY, notes text)":                                 {"42703", `no column "note"`, `meant "notes"`},
		"TABLE x (id int PRIMARY KEY, note int)":                                   {"42804", `"note" is of type integer, but the sink's is of type text`},
		"TABLE x (id int[] PRIMARY KEY, note text)":                                {"42804", "integer[]"},
		"TABLE x (id int PRIMARY KEY, note text, more int NOT NULL)":               {"23502", `"more"`},
		"TABLE x (id int PRIMARY KEY, note text GENERATED ALWAYS AS ('a') STORED)": {"428C9", `"note"`},
		"TABLE x (id int, note text, PRIMARY KEY (id, note))":                      {"42P10", `on exactly ("id")`},
		"VIEW x AS SELECT 1 AS id, '' AS note":                                     {"42809", "not a table"},
	} {
		pg.Exec("CREATE " + definition)
		db.Refuse(create+pg.to("x", "upsert"), refusal[0], refusal[1:]...)
		pg.Exec("DROP " + strings.Fields(definition)[0] + " x")
	}
	db.Refuse(create+pg.to("x", "upsert"), "42P01", "does not exist", "create_table_if_not_exists")
	db.Refuse(create+pg.to("x", "debezium"), "0A000", "Debezium")
	db.Refuse(create+pg.to("x", "upsert")+" FORMAT UPSERT ENCODE JSON", "22023", "no FORMAT")
	db.Refuse(create+pg.to("x", "upsert", "ssl_mode = 'maybe'"), "22023", "verify-full")
	db.Refuse(create+pg.to("x", "upsert", "ssl.root.cert = '/ca.pem'"), "22023", "unless TLS is required")
	db.Refuse(create+strings.Replace(pg.to("x", "upsert"), "database = '", "database = 'no", 1), "3D000", "does not exist")
	db.Refuse(create+strings.Replace(pg.to("x", "upsert"), "user = '", "user = 'no", 1), "28000", "[REDACTED]")
	if db.Expect("SELECT name FROM weir.sinks"); slices.Contains(pg.Exec("SELECT to_regclass('weir_sink_progress') IS NULL"), "f") {
		t.Error("a refused sink has left weir's table behind")
	}
}

func TestARoleNeedsOnlyTheRightsThatAreDocumented(t *testing.T) {
	t.Parallel()
	admin := newTarget(t)
	role := admin.schema
	admin.Exec("CREATE ROLE " + role + " LOGIN PASSWORD 'p'")
	t.Cleanup(func() {
		_, err := admin.PG.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role)
		must(t, err)
	})
	db := weirtest.Start(t)
	admin.url.User = url.UserPassword(role, "p")
	admin.Exec("CREATE TABLE copy (id int PRIMARY KEY); GRANT USAGE, CREATE ON SCHEMA " + role + " TO " + role + "; GRANT SELECT, INSERT, UPDATE ON copy TO " + role)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	create := "CREATE SINK s FROM t" + admin.to("copy", "upsert")
	db.Refuse(create, "42501", "permission denied for table copy")
	admin.Exec("GRANT DELETE ON copy TO " + role)
	db.Exec(create + "; FLUSH SINKS")
	admin.Exec("REVOKE CREATE ON SCHEMA " + role + " FROM " + role)
	db.Crash()
	db.Exec("UPDATE t SET id = 2; FLUSH SINKS")
	admin.Expect("TABLE copy", "2")
}
