package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

const cannotDeliver = "a sink cannot deliver"

// to returns the clauses that make a sink write to a topic.
func to(topic *kafkatest.Topic, format string, options ...string) string {
	return strings.Replace(from(topic, options...), "PLAIN", format, 1)
}

func lines(records []*kgo.Record) (out []string) {
	for _, r := range records {
		out = append(out, strings.TrimSpace(string(r.Key)+" "+string(r.Value)))
	}
	return out
}

// expectRecords checks all that a topic of one partition has, once the sinks have delivered.
func expectRecords(t *testing.T, db *weirtest.Server, c *kafkatest.Consumer, want ...string) {
	t.Helper()
	db.Exec("FLUSH SINKS")
	if got := lines(c.Drain(1)); !slices.Equal(got, want) {
		t.Fatalf("the topic has\n%.2000s\nand should have\n%.2000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// expectEachOnce checks that the records' ids are those of ids(bounds...).
func expectEachOnce(t *testing.T, records []*kgo.Record, bounds ...int) {
	t.Helper()
	surplus := map[string]int{}
	for _, id := range ids(bounds...) {
		surplus[id]--
	}
	for _, r := range records {
		var row struct{ ID json.Number }
		must(t, json.Unmarshal(r.Value, &row))
		surplus[row.ID.String()]++
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
	if len(surplus) > 0 {
		t.Fatalf("%d ids are missing (-1) or repeated: %.300s", len(surplus), fmt.Sprint(surplus))
	}
}

func TestASinkSendsEachEpochsNetChange(t *testing.T) {
	topic, db := setUp(t, 1)
	c := topic.Consume()
	db.Exec(`CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a');
		CREATE SINK s FROM t` + to(topic, "UPSERT"))
	db.Exec("BEGIN; INSERT INTO t VALUES (2, 'b'); DELETE FROM t WHERE id = 2; UPDATE t SET v = 'x'; UPDATE t SET v = 'y'; COMMIT")
	db.Exec("UPDATE t SET v = v")
	db.Exec("DELETE FROM t")
	expectRecords(t, db, c, `{"id":1} {"id":1,"v":"a"}`, `{"id":1} {"id":1,"v":"y"}`, `{"id":1}`)
	if records := c.Drain(1); records[2].Value != nil {
		t.Errorf("a delete has the value %q, and is no tombstone", records[2].Value)
	}
	db.Await("SELECT connector, state, sent_changes, backlog_changes, backlog_bytes FROM weir.sinks", "kafka|running|3|0|0")
}

func TestADebeziumSinkSendsBothImages(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec(`CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a');
		CREATE SINK s FROM t` + to(topic, "DEBEZIUM"))
	for _, sql := range []string{"UPDATE t SET v = NULL", "DELETE FROM t", "INSERT INTO t VALUES (2, 'b')", "FLUSH SINKS"} {
		db.Exec(sql)
	}
	got := regexp.MustCompile(`,"(ts_ms|epoch)":\d+`).ReplaceAllString(strings.Join(lines(topic.Consume().Drain(1)), "\n"), "")
	want := strings.ReplaceAll(`{"id":1} {"before":null,"after":{"id":1,"v":"a"},@,"op":"r"}
{"id":1} {"before":{"id":1,"v":"a"},"after":{"id":1,"v":null},@,"op":"u"}
{"id":1} {"before":{"id":1,"v":null},"after":null,@,"op":"d"}
{"id":1}
{"id":2} {"before":null,"after":{"id":2,"v":"b"},@,"op":"c"}`, "@", `"source":{"connector":"weir","db":"dev","schema":"public","table":"s"}`)
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASinkWithoutASnapshotSendsOnlyChanges(t *testing.T) {
	topic, db := setUp(t, 1)
	c := topic.Consume()
	db.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
		CREATE SINK s AS SELECT count(*) FROM t` + to(topic, "PLAIN", "snapshot = false", "force_append_only = true"))
	db.Exec("INSERT INTO t VALUES (3)")
	expectRecords(t, db, c, `{"count":3}`)
	db.Exec("DROP SINK s; CREATE SINK s FROM t" + to(topic, "UPSERT", "snapshot = false"))
	db.Expect("SELECT backfilled_rows FROM weir.views", "0")
	db.Exec("DELETE FROM t WHERE id > 1")
	db.Exec("FLUSH SINKS; ALTER SINK s RESYNC; FLUSH SINKS")
	got := lines(c.Drain(1))
	if slices.Sort(got[1:3]); !slices.Equal(got[1:], []string{`{"id":2}`, `{"id":3}`, `{"id":1} {"id":1}`}) {
		t.Errorf("got %q", got)
	}
}

func TestKeysArePartitionedAsByTheJavaClient(t *testing.T) {
	const partitions = 7
	topic, db := setUp(t, partitions)
	db.Exec("CREATE TABLE t (id int, k text) APPEND ONLY; INSERT INTO t SELECT g, repeat('é', g % 9) || g FROM generate_series(0, 999) g")
	for i, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		db.Exec(fmt.Sprintf("CREATE SINK %s_sink AS SELECT * FROM t WHERE id %% 5 = %d", codec, i) +
			to(topic, "PLAIN", "primary_key = 'K'", "properties.compression.codec = "+codec))
	}
	db.Exec("FLUSH SINKS")
	records, java := topic.Consume().Drain(partitions), kgo.StickyKeyPartitioner(nil).ForTopic(topic.Name)
	expectEachOnce(t, records, 0, 1000)
	codecs := map[uint8]bool{}
	for _, r := range records {
		if codecs[r.Attrs.CompressionType()] = true; java.Partition(r, partitions) != int(r.Partition) {
			t.Fatalf("key %s is in partition %d, and belongs in %d", r.Key, r.Partition, java.Partition(r, partitions))
		}
	}
	if len(codecs) != 5 {
		t.Errorf("the codecs are %v", codecs)
	}
}

func TestASinkThatCannotWorkIsRefused(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec("CREATE TABLE t (id int, v text)")
	const create = "CREATE SINK s FROM t"
	db.Refuse(create+to(topic, "PLAIN"), "42P16", "can take rows back")
	db.Refuse(create+to(topic, "UPSERT"), "42P16", "primary_key")
	db.Refuse(create+to(topic, "UPSERT", "primary_key = 'id, w'"), "42703", `"w"`)
	db.Refuse(create+to(topic, "UPSERT", "primary_key = id", "force_append_only = true"), "22023", "for FORMAT PLAIN")
	db.Refuse(create+to(topic, "UPSERT", "primary_key = id", "type = 'append-only'"), "22023", "contradicts")
	db.Refuse(create+to(topic, "UPSERT", "primary_key = id", "snapshots = false"), "22023", `unknown option "snapshots"`)
	db.Refuse(create+to(topic, "UPSERT", "primary_key = id", "max.backlog = 'lots'"), "22023", "max.backlog")
	db.Refuse(create+to(topic, "MAXWELL"), "0A000", "MAXWELL")
	db.Refuse(create+" WITH (connector = 'pulsar', type = 'upsert', primary_key = id)", "0A000", "pulsar")
	absent := &kafkatest.Topic{Name: topic.Name + "-absent", Broker: topic.Broker}
	db.Refuse(create+to(absent, "UPSERT", "primary_key = id", "properties.allow.auto.create.topics = false"), "42704", "does not exist")
	db.Expect("SELECT name FROM weir.sinks")
}

func TestAPausedSinkStandsStill(t *testing.T) {
	topic, db := setUp(t, 1)
	c := topic.Consume()
	db.Exec("CREATE TABLE t (id int) APPEND ONLY; CREATE SINK s FROM t" + to(topic, "PLAIN"))
	db.Exec("INSERT INTO t SELECT generate_series(0, 99999)")
	db.Exec("PAUSE")
	db.Crash()
	before := len(c.Drain(1))
	db.Exec("FLUSH; FLUSH")
	if db.Expect("SELECT state FROM weir.sinks", "paused"); len(c.Drain(1)) != before {
		t.Error("records were delivered during the pause")
	}
	db.Exec("RESUME; FLUSH SINKS")
	expectEachOnce(t, c.Drain(1), 0, 100_000)
}
