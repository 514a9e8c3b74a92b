package tests

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
)

func inAvro(format string, server *registrytest.Server, options ...string) string {
	return format + " ENCODE AVRO (" + strings.Join(append(options, "schema.registry = '"+server.URL+"'"), ", ") + ")"
}

// expectAvro decodes records with the library, and checks how each begins: the id and the value of its key, and of its value.
func expectAvro(t *testing.T, server *registrytest.Server, records []*kgo.Record, want ...string) {
	t.Helper()
	var got []string
	for _, r := range records {
		var line []string
		for _, part := range [][]byte{r.Key, r.Value} {
			if part == nil {
				continue
			}
			var value any
			id := int32(binary.BigEndian.Uint32(part[1:]))
			if rest, err := avro.MustParse(server.Schema(id).Schema).Decode(part[5:], &value); err != nil || len(rest) > 0 || part[0] != 0 {
				t.Fatalf("%x leaves %x: %v", part, rest, err)
			}
			line = append(line, fmt.Sprint(id, ":", value))
		}
		got = append(got, strings.Join(line, " ")+".")
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("the topic has\n%s\nand should have\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAnAvroSinkRegistersItsSchemasAndASourceReadsItBack(t *testing.T) {
	upserts, db := setUp(t, 1)
	events, server := newTopic(t, 1), registrytest.Start(t)
	const columns = `(id int PRIMARY KEY, b boolean, l bigint, r real, n numeric, m numeric(7, 2), v text, u uuid, y bytea, d date, ti time,
		ts timestamp, tz timestamptz, i interval, j jsonb, a int[], s struct<x int, y text[]>, p map(text, int))`
	db.Exec("CREATE TABLE t " + columns + `; INSERT INTO t (id) VALUES (0), (1); INSERT INTO t VALUES (2, true, -1, 'NaN', -1.280, -0.01, 'é',
		'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00', '-infinity', '24:00', 'infinity', '1969-01-02 03:04:05.678901+01', '-1 year 2 days',
		'{"a": [1]}', '{1,NULL}', ROW(1, ARRAY['z']), MAP {'k': 1})`)
	db.Exec("CREATE SINK upserts FROM t" + fromAs(upserts, inAvro("UPSERT", server)))
	db.Exec("CREATE SINK events FROM t" + fromAs(events, inAvro("DEBEZIUM", server)))
	db.Exec("FLUSH SINKS; DELETE FROM t WHERE id = 1; UPDATE t SET l = 5 WHERE id = 2; FLUSH SINKS")
	db.Exec("CREATE TABLE upserted " + columns + " INCLUDE KEY AS k" + fromAs(upserts, inAvro("PLAIN", server)))
	db.Exec("CREATE TABLE followed " + columns + fromAs(events, inAvro("DEBEZIUM", server)) + "; FLUSH SOURCES")
	db.Expect("SELECT * FROM followed", db.Exec("SELECT * FROM t")...)
	db.Expect("SELECT id, m, j, s FROM upserted WHERE l = 5", `2|-0.01|{"a": [1]}|(1,{z})`)
	if schema := server.Schema(1).Schema; !strings.Contains(schema, `"logicalType":"decimal","precision":7,"scale":2`) {
		t.Errorf("the schema is %s", schema)
	}
}

func TestAnAvroSinkSendsEachFormat(t *testing.T) {
	upserts, db := setUp(t, 1)
	events, server := newTopic(t, 1), registrytest.Start(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')")
	db.Exec("CREATE SINK upserts FROM t" + fromAs(upserts, inAvro("UPSERT", server)))
	db.Exec("CREATE SINK events FROM t" + fromAs(events, inAvro("DEBEZIUM", server)))
	for _, sql := range []string{"UPDATE t SET v = NULL", "DELETE FROM t", "FLUSH SINKS"} {
		db.Exec(sql)
	}
	expectAvro(t, server, upserts.Consume().Drain(1), "2:map[id:1] 1:map[id:1 v:a].", "2:map[id:1] 1:map[id:1 v:<nil>].", "2:map[id:1].")
	expectAvro(t, server, events.Consume().Drain(1),
		"2:map[id:1] 3:map[after:map[id:1 v:a] before:<nil> op:r source:map[connector:weir db:dev epoch:0 schema:public table:events",
		"2:map[id:1] 3:map[after:map[id:1 v:<nil>] before:map[id:1 v:a] op:u",
		"2:map[id:1] 3:map[after:<nil> before:map[id:1 v:<nil>] op:d",
		"2:map[id:1].")
}

func TestAnAvroSinkTakesTheSubjectsSchemaIfItFits(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	server := registrytest.Start(t)
	server.Add(topic.Name+"-value", registrytest.Schema{Schema: itemSecond})
	server.Add(topic.Name+"-key", registrytest.Schema{Schema: `"long"`})
	clauses := fromAs(topic, inAvro("PLAIN", server), "primary_key = id")
	db.Exec("CREATE TABLE t (id int, name text) APPEND ONLY; INSERT INTO t VALUES (1, 'a'); CREATE SINK s FROM t" + clauses + "; FLUSH SINKS")

	server.Fail(registrytest.HangUp)
	db.Refuse("CREATE SINK other FROM t"+clauses, "08006", "cannot be reached")
	db.Crash()
	db.Exec("INSERT INTO t VALUES (2, 'b')")
	db.Await("SELECT state, last_error LIKE '%schema registry%' FROM weir.sinks", "retrying|t")
	server.Fail(nil)
	db.Exec("FLUSH SINKS; INSERT INTO t VALUES (3, NULL)")
	db.Await(`SELECT last_error LIKE '%field "name": the schema does not allow NULL, in the row (id = 3, name = NULL)%' FROM weir.sinks`, "t")

	const wider = "CREATE SINK s AS SELECT *, 1 AS more FROM t WHERE id = 3"
	db.Exec("DROP SINK s")
	server.Fail(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			registrytest.Refusal(409, "incompatible")(w, r)
		} else {
			fmt.Fprintf(w, `{"id":1,"schema":%q}`, itemSecond)
		}
	})
	db.Refuse(wider+clauses, "42804", `record Item has no field "more"`, "incompatible")
	server.Fail(nil)
	db.Refuse(`CREATE SINK s AS SELECT id, 1 AS "a b", 2 AS a_b FROM t`+clauses, "42701", "same name in Avro")
	db.Refuse(wider+fromAs(topic, "PLAIN ENCODE AVRO"), "22023", "schema.registry")
	db.Exec(wider + clauses + "; FLUSH SINKS")
	expectAvro(t, server, topic.Consume().Drain(1), "2:1 1:map[id:1 name:a stock:-1].", "2:2 1:map[id:2 name:b stock:-1].", "2:3 3:map[id:3 more:1 name:<nil>].")
}

func TestAKeyOfOneColumnMayBeBare(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	c := topic.Consume()
	db.Exec(`CREATE TABLE t (n int, y bytea) APPEND ONLY; INSERT INTO t VALUES (-1, 'ab')`)
	db.Exec("CREATE SINK texts FROM t" + to(topic, "UPSERT", "primary_key = n") + " KEY ENCODE TEXT; FLUSH SINKS")
	db.Exec("CREATE SINK bytes AS SELECT y FROM t" + to(topic, "PLAIN", "primary_key = y") + " KEY ENCODE BYTES")
	expectRecords(t, db, c, `-1 {"n":-1,"y":"YWI="}`, `ab {"y":"YWI="}`)
	db.Exec("INSERT INTO t VALUES (NULL, NULL), (NULL, '')")
	db.Await("SELECT last_error LIKE '%NULL in its key%' FROM weir.sinks WHERE name = 'texts'", "t")
	db.Exec("DROP SINK texts; FLUSH SINKS")
	if records := c.Drain(1)[2:]; len(records) != 2 || (records[0].Key == nil) == (records[1].Key == nil) {
		t.Errorf("NULL and the empty key gave %v", records)
	}
	const create = "CREATE SINK s FROM t"
	db.Refuse(create+to(topic, "UPSERT", "primary_key = 'n, y'")+" KEY ENCODE TEXT", "22023", "one column, not 2")
	db.Refuse(create+to(topic, "PLAIN")+" KEY ENCODE TEXT", "22023", "one column, not 0")
	db.Refuse(create+to(topic, "UPSERT", "primary_key = n")+" KEY ENCODE BYTES", "42804", "bytea")
	db.Refuse(create+to(topic, "UPSERT", "primary_key = n")+" KEY ENCODE CSV", "0A000", "KEY ENCODE CSV")
}
