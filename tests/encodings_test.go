package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// fromAs is from with another FORMAT and ENCODE.
func fromAs(topic *kafkatest.Topic, format string, options ...string) string {
	return strings.TrimSuffix(from(topic, options...), "PLAIN ENCODE JSON") + format
}

// sendPairs produces keys and values in turn. An empty one stands for none.
func sendPairs(topic *kafkatest.Topic, partition int32, pairs ...string) {
	var records []*kgo.Record
	for ; len(pairs) > 0; pairs = pairs[2:] {
		records = append(records, &kgo.Record{Partition: partition, Key: append([]byte(nil), pairs[0]...), Value: append([]byte(nil), pairs[1]...)})
	}
	topic.NewProducer().Send(records...)
}

// registeredAvro returns a record as a registry's serializer writes it.
func registeredAvro(t *testing.T, server *registrytest.Server, subject, schema string, value any) string {
	t.Helper()
	record, err := avro.MustParse(schema).AppendEncode(registry.AppendFrame(nil, server.Add(subject, registrytest.Schema{Schema: schema})), value)
	must(t, err)
	return string(record)
}

const (
	itemFirst  = `{"type":"record","name":"Item","fields":[{"name":"id","type":"int"},{"name":"name","type":"string"}]}`
	itemSecond = `{"type":"record","name":"Item","fields":[{"name":"name","type":"string"},{"name":"stock","type":"int","default":-1},{"name":"id","type":"long"}]}`
)

func item(id int) map[string]any { return map[string]any{"id": id, "name": fmt.Sprint("n", id)} }

func TestInterleavedSchemaVersionsResolveByName(t *testing.T) {
	topic, db := setUp(t, 2)
	server := registrytest.StartGuarded(t, "ann", "secret")
	stocked := map[string]any{"id": 2, "name": "n2", "stock": 5}
	first := func(id int) string { return registeredAvro(t, server, topic.Name+"-value", itemFirst, item(id)) }
	topic.Produce(0, first(1), registeredAvro(t, server, topic.Name+"-value", itemSecond, stocked), first(3), string(registry.AppendFrame(nil, 77)), first(4))
	topic.Produce(1, first(5))
	clause := fromAs(topic, "PLAIN ENCODE AVRO (schema.registry = '"+server.URL+"', schema.registry.ca_pem_path = '"+server.Authority+
		"', schema.registry.username = 'ann', schema.registry.password = 'secret')")
	db.Refuse("CREATE SOURCE items"+strings.Replace(clause, "secret", "guess", 1), "28000", "refuses the credentials")
	db.Refuse("CREATE SOURCE items"+strings.Replace(clause, server.Authority, t.TempDir(), 1), "08006", `"schema.registry.ca_pem_path" does not name a regular file`)
	db.Refuse("CREATE SOURCE items"+strings.Replace(clause, server.Authority, kafkatest.NewAuthority(t).Certificate, 1), "08006", "unknown authority")
	db.Exec("CREATE SOURCE items" + clause + "; CREATE MATERIALIZED VIEW seen AS SELECT * FROM items")
	want := []string{"n1|-1|1", "n2|5|2", "n3|-1|3", "n4|-1|4", "n5|-1|5"}
	db.Expect("SELECT * FROM seen", want...)
	db.Expect(`SELECT "offset", reason FROM weir.dead_letters`, "3|schema 77: Schema not found (error 40403)")

	db.Exec("CREATE SECRET word AS 'secret'; ALTER SOURCE items CONNECTOR WITH (schema.registry.password = SECRET word)")
	expectParts(t, db.Exec("SHOW CREATE SOURCE items")[0], "schema.registry.password = SECRET word)")
	db.Crash()
	topic.Produce(1, registeredAvro(t, server, topic.Name+"-value", strings.Replace(itemFirst, "[", `[{"name":"size","type":"string","default":"L"},`, 1), item(6)))
	db.Exec("ALTER SOURCE items ADD COLUMN size text; CREATE MATERIALIZED VIEW later AS SELECT id, size FROM items WHERE id > 4; FLUSH SOURCES")
	db.Expect("SELECT * FROM seen", append(want, "n6|-1|6")...)
	db.Expect("SELECT id, coalesce(size, '-') FROM later", "5|-", "6|L")
	db.Expect("SELECT count(*) FROM weir.dead_letters", "1")
}

func TestARegistryThatIsDownMakesTheSourceWait(t *testing.T) {
	topic, db := setUp(t, 1)
	server, other := registrytest.Start(t), newTopic(t, 1)
	topic.Produce(0, registeredAvro(t, server, topic.Name+"-value", itemFirst, item(1)))
	create := "CREATE TABLE IF NOT EXISTS items" + fromAs(topic, "PLAIN ENCODE AVRO (schema.registry = '"+server.URL+"')")
	db.Exec(create + ";" + follow(other))

	server.Fail(registrytest.HangUp)
	db.Exec(create)
	db.Refuse(strings.Replace(create, "items", "second", 1), "08006", "cannot be reached")
	topic.Produce(0, registeredAvro(t, server, "s", itemFirst, item(2)), "bad", registeredAvro(t, server, "s", itemSecond, item(3)), registeredAvro(t, server, "s", itemFirst, item(4)))
	const status = "SELECT state, dead_letters, last_error LIKE '%schema registry%' FROM weir.sources WHERE name = 'items'"
	for round := range 2 {
		db.Await(status, "retrying|0|t")
		other.Produce(0, events(round, round+1)...)
		db.Await("SELECT id FROM seen", ids(0, round+1)...)
		db.Expect("SELECT id FROM items", "1", "2")
		db.Crash()
	}
	server.Fail(nil)
	db.Exec("FLUSH SOURCES")
	db.Expect("SELECT id FROM items", "1", "2", "3", "4")
	db.Expect(`SELECT "offset" FROM weir.dead_letters`, "2")
	db.Await("SELECT state FROM weir.sources WHERE name = 'items'", "running")
}

func TestUpsertsInEveryEncoding(t *testing.T) {
	_, db := setUp(t, 1)
	server := registrytest.Start(t)
	file := filepath.Join(t.TempDir(), "item.proto")
	const source = `syntax = "proto3"; message Item { string name = 1; } message Key { int32 id = 1; }`
	must(t, os.WriteFile(file, []byte(source), 0o600))
	protoID := server.Add("proto", registrytest.Schema{Type: "PROTOBUF", Schema: source})
	marshal := func(m proto.Message) string {
		record, err := proto.Marshal(m)
		must(t, err)
		return string(record)
	}
	text := func(id int) string { return fmt.Sprint(id) }
	avroValue := func(id int, name string) string {
		return registeredAvro(t, server, "value", itemFirst, map[string]any{"id": id, "name": name})
	}
	protoKey := func(id int) string { return marshal(wrapperspb.Int32(int32(id))) }
	protoValue := func(_ int, name string) string { return marshal(wrapperspb.String(name)) }
	frame, withRegistry := string(registry.AppendFrame(nil, protoID)), " (schema.registry = '"+server.URL+"')"
	for i, c := range []struct {
		encoding string
		key      func(id int) string
		value    func(id int, name string) string
	}{
		{"AVRO" + withRegistry, func(id int) string { return registeredAvro(t, server, "key", `"int"`, id) }, avroValue},
		{"AVRO" + withRegistry, func(id int) string { return registeredAvro(t, server, "key", itemFirst, item(id)) }, avroValue},
		{"AVRO" + withRegistry, text, avroValue},
		{"PROTOBUF" + withRegistry, func(id int) string { return frame + "\x02\x02" + protoKey(id) }, func(id int, name string) string { return frame + "\x00" + protoValue(id, name) }},
		{"PROTOBUF (schema.location = '" + file + "', key.message = 'Key')", protoKey, protoValue},
		{"CSV", text, func(id int, name string) string { return fmt.Sprint(id, ",", name) }},
		{"BYTES", text, func(_ int, name string) string { return name }},
	} {
		topic := newTopic(t, 1)
		sendPairs(topic, 0, c.key(1), c.value(1, "a"), c.key(2), c.value(2, "b"), c.key(1), c.value(1, "c"), c.key(2), "", c.key(3), c.value(3, "d"))
		db.Exec(fmt.Sprint("CREATE TABLE t", i, " (id int PRIMARY KEY, name text)", fromAs(topic, "UPSERT ENCODE "+c.encoding)))
		db.Expect(fmt.Sprint("SELECT * FROM t", i), "1|c", "3|d")
	}
	db.Expect("SELECT reason FROM weir.dead_letters")

	must(t, os.Remove(file))
	db.Crash()
	db.Expect("SELECT * FROM t4", "1|c", "3|d")
}

func TestAHeaderLineIsNeitherARowNorLate(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, "n,name", "5,a", "N,Name", "6,b")
	db.Exec("CREATE TABLE t (n int, name text, WATERMARK FOR n AS n) APPEND ONLY INCLUDE offset AS o" + fromAs(topic, "PLAIN ENCODE CSV"))
	db.Expect("SELECT * FROM t", "5|a|1", "6|b|3")
	db.Expect("SELECT reason FROM weir.dead_letters")
}

func TestHeadersAndPayloadAreColumns(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.NewProducer().Send(
		&kgo.Record{Value: []byte(`{"id": 1, "x": [2]}`), Headers: []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "B"}, {Key: "a", Value: []byte("2")}}},
		&kgo.Record{Value: []byte(`{"id": 2}`)},
		&kgo.Record{Value: []byte(`{"id": 3}`), Headers: []kgo.RecordHeader{{Key: "a", Value: []byte{0xff}}}},
		&kgo.Record{Value: []byte(`{"id": 4}`), Headers: []kgo.RecordHeader{{Key: "B", Value: []byte{}}}})
	db.Exec("CREATE TABLE t (id int) INCLUDE header AS every INCLUDE header 'a' varchar INCLUDE header 'B' AS b INCLUDE payload" + from(topic))
	db.Expect("SELECT id, cardinality(every), coalesce(_rw_kafka_header_a_varchar, '-'), b IS NULL, _rw_kafka_payload FROM t",
		`1|3|2|t|{"x": [2], "id": 1}`, `2|0|-|t|{"id": 2}`, `4|1|-|f|{"id": 4}`)
	db.Expect("SELECT (every[1]).key, (every[1]).value, (every[2]).value IS NULL FROM t WHERE id = 1", `a|\x31|t`)
	db.Expect(`SELECT "offset", reason LIKE '%_rw_kafka_header_a_varchar%' FROM weir.dead_letters`, "2|t")
	db.Exec("CREATE SOURCE whole INCLUDE payload AS doc" + from(topic) + "; CREATE MATERIALIZED VIEW v AS SELECT doc ->> 'id' AS id FROM whole")
	db.Expect("SELECT * FROM v", "1", "2", "3", "4")
}

// Each record is a few bytes, and a row of 1.5 MB or one beyond the limit.
func TestRecordsThatExpandAreReadOrRefused(t *testing.T) {
	topic, db := setUp(t, 1, "--memory", "256MiB")
	server := registrytest.Start(t)
	schema := `{"type":"record","name":"R","fields":[{"name":"v","type":{"type":"array","items":{"type":"enum","name":"E","symbols":["` + strings.Repeat("S", 100_000) + `"]}}}]}`
	frame := string(registry.AppendFrame(nil, server.Add(topic.Name+"-value", registrytest.Schema{Schema: schema})))
	symbols := func(n int) string { return frame + string(rune(2*n)) + strings.Repeat("\x00", n+1) }
	var records []string
	for range 300 {
		records = append(records, symbols(15))
	}
	topic.Produce(0, append(records, symbols(60), symbols(1))...)
	db.Exec("CREATE SOURCE s" + fromAs(topic, "PLAIN ENCODE AVRO (schema.registry = '"+server.URL+"')") +
		"; CREATE MATERIALIZED VIEW total AS SELECT sum(cardinality(v)) FROM s")
	db.Expect("SELECT * FROM total", "4501")
	db.Expect(`SELECT "offset", reason LIKE '%more than 2 MiB%' FROM weir.dead_letters`, "300|t")
}

func TestJSONAsProducersWriteIt(t *testing.T) {
	topic, db := setUp(t, 1)
	same := []string{
		`{"id":1000,"name":"é😀","at":"2024-01-02T03:04:05Z"}`,
		`{"AT":"2024-01-02 04:04:05+01","extra":[{}],"Name":"\u00e9\ud83d\ude00","ID":"1000"}`,
		"\uFEFF{\r\n  \"id\": 1e3,\r\n  \"name\": \"é😀\",\r\n  \"at\": \"2024-01-02 03:04:05\"\r\n}\r\n",
		`{"id":1000.0,"name":"é😀","at":1704164645,"note":null}`,
		`{"id":1000,"name":"é😀","at":1704164645000}`,
	}
	refused := map[string]string{
		`{"id":1000.5}`: `field "id": 1000.5 has a fraction`, `{"at":86400}`: `field "at": 86400 is ambiguous`,
		`{"at":"01/02/2024"}`: `field "at"`, `{"name":"\ud83d"}`: `field "name": the string has half of a surrogate pair`, ``: "is empty",
	}
	topic.Produce(0, same...)
	for record := range refused {
		topic.Produce(0, record)
	}
	sendPairs(topic, 0, "key", "")
	db.Exec("CREATE TABLE t (id int, name text, at timestamptz, note text)" + from(topic))
	db.Expect("SELECT *, count(*) FROM t GROUP BY id, name, at, note", fmt.Sprint("1000|é😀|2024-01-02 03:04:05+00|NULL|", len(same)))
	for record, reason := range refused {
		db.Expect("SELECT convert_from(raw, 'UTF8') FROM weir.dead_letters WHERE strpos(reason, '"+reason+"') > 0 AND length(raw) = "+fmt.Sprint(len(record)), record)
	}
	db.Expect("SELECT count(*) FROM weir.dead_letters WHERE reason LIKE '%tombstone%'", "1")
}
