package tests

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/tests/weirtest"
)

// expectRefusal checks that FLUSH SINKS, weir.sinks and the log all give the cause and the way out.
func expectRefusal(t *testing.T, db *weirtest.Server, cause ...string) {
	t.Helper()
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	cause = append(cause, "ALTER SINK ... RESYNC")
	db.Refuse("FLUSH SINKS", "55000", append(cause, `sink "s"`)...)
	expectParts(t, db.Exec("SELECT last_error FROM weir.sinks WHERE name = 's' AND state = 'retrying'")[0], cause...)
	expectParts(t, strings.ReplaceAll(db.Log(), `\"`, `"`), append(cause, "sink=s ")...)
}

func TestARefusedRowIsSentOnceTheSchemaTakesIt(t *testing.T) {
	topic, db := setUp(t, 1)
	server := registrytest.Start(t)
	db.Exec("CREATE TABLE t (id int, n numeric(5, 2)) APPEND ONLY; CREATE SINK s FROM t" + fromAs(topic, inAvro("PLAIN", server)))
	db.Exec("INSERT INTO t VALUES (1, 'NaN')")
	expectRefusal(t, db, `field "n": a decimal of Avro cannot be NaN`, "(id = 1, n = NaN)")
	server.Add(topic.Name+"-value", registrytest.Schema{Schema: `{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"n","type":"string"}]}`})
	db.Exec("FLUSH SINKS")
	db.Expect("SELECT state, coalesce(last_error, '') FROM weir.sinks", "running|")
	expectAvro(t, server, topic.Consume().Drain(1), "2:map[id:1 n:NaN].")
}

func TestARefusedRowThatIsCorrectedNeedsAResync(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Tolerated = append(db.Tolerated, "too far behind")
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, k text, v text); CREATE SINK s FROM t" + to(topic, "UPSERT", "primary_key = k", "max.backlog = '2KiB'") + " KEY ENCODE TEXT")
	db.Exec("INSERT INTO t VALUES (1, NULL, repeat('é', 100))")
	db.Exec("UPDATE t SET k = 'a', v = ''")
	expectRefusal(t, db, `NULL in its key "k"`, "(id = 1, k = NULL, v = "+strings.Repeat("é", 64)+"...)")

	db.Exec("INSERT INTO t SELECT i, i::text, '' FROM generate_series(2, 1000) i")
	db.Await("SELECT state, last_error LIKE '%over its max.backlog%NULL in its key%' FROM weir.sinks", "suspended|t")
	db.Exec("DELETE FROM t WHERE id > 1")
	db.Exec("ALTER SINK s RESYNC")
	expectRecords(t, db, topic.Consume(), `a {"id":1,"k":"a","v":""}`)
}

func TestARefusedRowThatCannotBeCorrectedNeedsAnotherQuery(t *testing.T) {
	t.Parallel()
	s, _ := newShelf(t)
	db := weirtest.Start(t)
	db.Exec("CREATE TABLE t (id int, n numeric(5, 2)) APPEND ONLY; CREATE SINK s FROM t" + s.to("rollover_seconds = 0"))
	db.Exec("INSERT INTO t VALUES (0, 1), (1, 'NaN'), (2, NULL)")
	expectRefusal(t, db, `column "n": a decimal of Parquet cannot be NaN`)
	db.Exec("DROP SINK s; CREATE SINK s AS SELECT id, nullif(n, 'NaN')::numeric(5, 2) AS n FROM t" + s.to("rollover_seconds = 0"))
	db.Exec("FLUSH SINKS")
	s.expectEachOnce(0, 3)
}
