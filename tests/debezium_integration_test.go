//go:build integration

package tests

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// upstreamColumn is a column of the table in PostgreSQL. Its type in weir is the same unless
// it is given. random draws a value, and a large one is stored out of line.
type upstreamColumn struct {
	name, upstream, typ, random string
	large                       bool
}

const (
	signed        = "(random() * 2 - 1)"
	randomInstant = "timestamp '1970-01-01' + " + signed + " * interval '100 years'"
	randomWord    = "md5(random()::text)"
)

func oneOf(values ...string) string {
	return fmt.Sprintf("(ARRAY[%s])[1 + floor(random() * %d)]", strings.Join(values, ", "), len(values))
}

var upstreamColumns = []upstreamColumn{
	{name: "flag", upstream: "boolean", random: "random() < 0.5"},
	{name: "small", upstream: "smallint", random: signed + " * 32767"},
	{name: "wide", upstream: "bigint", random: signed + " * 9e18"},
	{name: "single", upstream: "real", random: signed + " * 1e10"},
	{name: "ratio", upstream: "double precision", random: oneOf(signed+" * 1e300", "random()", "'NaN'", "'-Infinity'")},
	{name: "price", upstream: "numeric(12,2)", random: oneOf(signed+" * 1e9", "-0.01", "0")},
	{name: "huge", upstream: "numeric(60,10)", random: signed + " * 1e49"},
	{name: "loose", upstream: "numeric", random: "trim_scale(round((" + signed + " * 1e6)::numeric, (random() * 20)::int - 4))"}, // Debezium drops trailing zeros
	{name: "word", upstream: "varchar(40)", random: oneOf(randomWord, "''", `E'é"\\\n😀'`)},
	{name: "code", upstream: "char(5)", random: oneOf("' a'", "'abcde'")},
	{name: "bytes", upstream: "bytea", random: "decode(" + randomWord + ", 'hex')"},
	{name: "day", upstream: "date", random: oneOf(randomInstant, randomInstant, "'infinity'", "'-infinity'")},
	{name: "clock", upstream: "time", random: "time '00:00' + random() * interval '1 day'"},
	{name: "clock3", upstream: "time(3)", random: "time '00:00' + random() * interval '23 hours'"},
	{name: "at", upstream: "timestamp", random: oneOf(randomInstant, randomInstant, "'infinity'", "'-infinity'")},
	{name: "at3", upstream: "timestamp(3)", random: oneOf(randomInstant, randomInstant, "'infinity'")},
	{name: "zoned", upstream: "timestamptz", random: oneOf(randomInstant, randomInstant, "'-infinity'")},
	{name: "span", upstream: "interval", random: "make_interval(months => (" + signed + " * 30)::int, days => (" + signed + " * 40)::int, secs => " + signed + " * 1e5)"},
	{name: "token", upstream: "uuid", random: randomWord + "::uuid"},
	{name: "mood", upstream: "mood", typ: "text", random: oneOf("'calm'", "'wild'") + "::mood"},
	{name: "doc", upstream: "jsonb", random: oneOf("jsonb_build_object('a', ARRAY[random()])", `'"text"'`, "'12'")},
	{name: "counts", upstream: "integer[]", random: oneOf("'{}'", "'{1,NULL}'", "'{-7}'") + "::int[]"},
	{name: "prices", upstream: "numeric(8,2)[]", random: "ARRAY[" + signed + " * 1000, 0]"},
	{name: "days", upstream: "date[]", random: "ARRAY[" + randomInstant + "]"},
	{name: "body", upstream: "text", random: "repeat(" + randomWord + ", 70)", large: true},
	{name: "blob", upstream: "bytea", random: "repeat(" + randomWord + ", 70)::bytea", large: true},
	{name: "tree", upstream: "jsonb", random: "jsonb_build_array(repeat(" + randomWord + ", 70))", large: true},
	{name: "series", upstream: "bigint[]", random: "array_fill((random() * 99)::int, '{280}')", large: true},
	{name: "lines", upstream: "text[]", random: "ARRAY[repeat(" + randomWord + ", 70)]", large: true},
	{name: "tokens", upstream: "uuid[]", random: "array_fill(" + randomWord + "::uuid, '{140}')", large: true},
	{name: "pairs", upstream: "hstore", typ: "jsonb", random: "hstore('k', repeat(" + randomWord + ", 70))", large: true},
}

func (c upstreamColumn) inWeir() string {
	if c.typ == "" {
		return c.upstream
	}
	return c.typ
}

// upstream is a database of PostgreSQL whose table t Debezium reads.
type upstream struct {
	t       *testing.T
	conn    *pgx.Conn
	columns []upstreamColumn
	random  *mathrand.Rand
	ids     int
}

func newUpstream(t *testing.T) *upstream {
	config, err := pgx.ParseConfig(os.Getenv("WEIR_TEST_POSTGRES"))
	must(t, err)
	connect := func() *upstream {
		conn, err := pgx.ConnectConfig(t.Context(), config)
		must(t, err)
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
		return &upstream{t: t, conn: conn, random: mathrand.New(mathrand.NewPCG(1, 2))}
	}
	admin, name := connect(), "debezium_"+strings.ToLower(rand.Text())
	admin.exec("CREATE DATABASE " + name)
	t.Cleanup(func() { // which drops its slot too, once that is idle
		kafkatest.Eventually(t, func() error {
			_, err := admin.conn.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
			return err
		})
	})
	config.Database = name
	u := connect()
	u.exec("SELECT setseed(0.5); CREATE EXTENSION hstore; CREATE TYPE mood AS ENUM ('calm', 'wild'); CREATE TABLE t (id int PRIMARY KEY)")
	for _, c := range upstreamColumns {
		u.add(c)
	}
	return u
}

func (u *upstream) exec(sql string) (rows []string) {
	u.t.Helper()
	results, err := u.conn.PgConn().Exec(u.t.Context(), sql).ReadAll()
	must(u.t, err)
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = string(cell); cell == nil {
				cells[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func (u *upstream) add(c upstreamColumn) {
	u.columns = append(u.columns, c)
	if u.exec("ALTER TABLE t ADD " + c.name + " " + c.upstream); c.large {
		u.exec("ALTER TABLE t ALTER " + c.name + " SET STORAGE EXTERNAL")
	}
}

func (u *upstream) value(c upstreamColumn) string {
	if u.random.IntN(8) == 0 {
		return "NULL"
	}
	return c.random
}

func (u *upstream) insert() string {
	u.ids++
	values := []string{strconv.Itoa(u.ids)}
	for _, c := range u.columns {
		values = append(values, u.value(c))
	}
	return "INSERT INTO t VALUES (" + strings.Join(values, ", ") + ");"
}

// change makes random changes, a few to a transaction.
func (u *upstream) change(transactions int) {
	for range transactions {
		var sql string
		for range 1 + u.random.IntN(4) {
			where := fmt.Sprintf(" WHERE id = %d;", u.ids-u.random.IntN(20))
			switch c := u.columns[u.random.IntN(len(u.columns))]; u.random.IntN(8) {
			case 0, 1, 2:
				sql += u.insert()
			case 3:
				sql += "DELETE FROM t" + where
			case 4: // Under a new key, a large value arrives only if it changes too.
				u.ids++
				sql += fmt.Sprint("UPDATE t SET id = ", u.ids)
				for _, c := range u.columns {
					if c.large {
						sql += ", " + c.name + " = " + u.value(c)
					}
				}
				sql += where
			default:
				sql += "UPDATE t SET " + c.name + " = " + u.value(c) + where
			}
		}
		u.exec(sql)
	}
}

// relay starts Debezium, and returns the call that kills it.
func (u *upstream) relay(options ...string) (kill func()) {
	c := u.conn.Config()
	u.awaitStreams("0")
	cmd := exec.Command(filepath.Join("..", "scripts", "debezium", "run"), append(options,
		"name=test", "topic.prefix=test", "connector.class=io.debezium.connector.postgresql.PostgresConnector", "plugin.name=pgoutput",
		"database.hostname="+c.Host, fmt.Sprint("database.port=", c.Port), "database.user="+c.User, "database.password="+c.Password,
		"database.dbname="+c.Database, "slot.name="+c.Database, "slot.retry.delay.ms=500", "poll.interval.ms=50", "offset.flush.interval.ms=0",
		"skipped.operations=none", "interval.handling.mode=string")...)
	cmd.Stdout, cmd.Stderr = u.t.Output(), u.t.Output()
	_, err := cmd.StdinPipe() // which closes if this process dies
	must(u.t, err)
	must(u.t, cmd.Start())
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // it may be gone
	u.t.Cleanup(kill)
	u.awaitStreams("1")
	return kill
}

// awaitStreams waits for so many readers of the log. A JVM on a loaded machine starts slowly.
func (u *upstream) awaitStreams(count string) {
	const streams = "SELECT count(*) FROM pg_stat_replication JOIN pg_stat_activity a USING (pid) WHERE datname = current_database() AND sent_lsn IS NOT NULL"
	for deadline := time.Now().Add(3 * time.Minute); u.exec(streams)[0] != count; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("PostgreSQL has not come to have %s readers of its log", count)
		}
	}
}

// awaitEqual compares a column at a time, so that a failure can be read.
func (u *upstream) awaitEqual(db *weirtest.Server, tables map[string]*kafkatest.Topic) {
	u.t.Helper()
	u.exec(u.insert())
	for table := range tables {
		db.Await(fmt.Sprint("SELECT (SELECT count(*) FROM ", table, " WHERE id = ", u.ids, ") + count(*) > 0 FROM weir.dead_letters"), "t")
		db.Expect("SELECT source, reason FROM weir.dead_letters")
		for _, c := range u.columns {
			value := c.name + "::" + c.inWeir() + "::text"
			if c.large {
				value = "md5(" + value + ")"
			}
			db.Await("SELECT id, "+value+" FROM "+table, u.exec("SELECT id, "+value+" FROM t")...)
		}
	}
}

func TestATableFollowsPostgreSQLThroughDebezium(t *testing.T) {
	if output, err := exec.Command(filepath.Join("..", "scripts", "debezium", "run"), "--build").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	u, db, server := newUpstream(t), weirtest.Start(t, "--parallelism", "3"), registrytest.Start(t)
	tables := map[string]*kafkatest.Topic{"described": newTopic(t, 1), "bare": newTopic(t, 3), "avro": newTopic(t, 3)}
	options := []string{"relay.broker=" + tables["avro"].Broker, "relay.registry=" + server.URL, "offset.storage.file.filename=" + filepath.Join(t.TempDir(), "offsets")}
	for name, topic := range tables {
		options = append(options, "relay.topic."+name+"="+topic.Name)
	}
	u.change(10)
	kill := u.relay(options...)

	columns := " (id int PRIMARY KEY"
	for _, c := range u.columns {
		columns += ", " + c.name + " " + c.inWeir()
	}
	db.Exec("CREATE TABLE described" + columns + ")" + fromAs(tables["described"], "DEBEZIUM ENCODE JSON"))
	db.Exec("CREATE TABLE bare" + columns + ")" + fromAs(tables["bare"],
		"DEBEZIUM ENCODE JSON (decimal.handling.mode = 'precise', time.handling.mode = 'adaptive', timestamp.handling.mode = 'adaptive')"))
	kafkatest.Eventually(t, func() error { // the registry has the schema
		_, err := db.Try("CREATE TABLE avro (PRIMARY KEY (id))" + fromAs(tables["avro"], "DEBEZIUM ENCODE AVRO (schema.registry = '"+server.URL+"')"))
		return err
	})
	u.change(40)
	u.awaitEqual(db, tables)
	db.Expect("SELECT error_sample FROM weir.views WHERE error_count > 0")
	kill()

	kill = u.relay(append(options, "relay.forget=true")...)
	u.change(20)
	u.exec("TRUNCATE t;" + u.insert())
	u.change(20)
	added := upstreamColumn{name: "added", upstream: "numeric(5,1)", random: signed + " * 100"}
	for table := range tables {
		db.Exec("ALTER TABLE " + table + " ADD COLUMN added " + added.upstream)
	}
	u.add(added)
	u.change(20)
	u.awaitEqual(db, tables)
	kill()

	const offset = "SELECT next_offset FROM weir.source_partitions WHERE source = 'described'"
	before := db.Exec("FLUSH SOURCES; " + offset)[0]
	u.relay(options...)
	db.Crash()
	u.awaitEqual(db, tables)
	db.Expect("SELECT ("+offset+") - "+before+" > 100", "t") // the events came again
	u.exec("ALTER TABLE t REPLICA IDENTITY FULL; UPDATE t SET id = -id")
	u.change(20)
	u.awaitEqual(db, tables)
}
