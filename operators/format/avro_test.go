package format

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/sql/sqlerr"
)

type object = map[string]any

func recordOf(fields ...string) string {
	for i, f := range fields {
		name, schema, _ := strings.Cut(f, " ")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":%s}`, name, schema)
	}
	return `{"type":"record","name":"Row","fields":[` + strings.Join(fields, ",") + `]}`
}

func encodeAvroValue(schema string, value any) []byte {
	return must(must(avro.Parse(schema)).Encode(value))
}

func openAvro(t testing.TB, columns, schema string) *harness {
	t.Helper()
	return open(t, columns, "AVRO ("+schemaFile(t, "a.avsc", schema)+")")
}

var instant = time.Date(1969, 7, 20, 20, 17, 40, 123456000, time.UTC)

// avroTypes has a value of each, with the type and the text of its column.
var avroTypes = []struct {
	schema     string
	value      any
	typ, shown string
}{
	{`"boolean"`, true, "boolean", "t"},
	{`"int"`, int32(-2147483648), "integer", "-2147483648"},
	{`"long"`, int64(-9223372036854775808), "bigint", "-9223372036854775808"},
	{`"float"`, float32(1.5), "real", "1.5"},
	{`"double"`, -1e300, "double precision", "-1e+300"},
	{`"bytes"`, []byte{0, 255}, "bytea", `\x00ff`},
	{`"string"`, "né", "text", "né"},
	{`["null","string"]`, nil, "text", "NULL"},
	{`["long","null"]`, int64(7), "bigint", "7"},
	{`{"type":"fixed","name":"Two","size":2}`, []byte{1, 2}, "bytea", `\x0102`},
	{`{"type":"enum","name":"Suit","symbols":["CLUBS","HEARTS"]}`, "HEARTS", "text", "HEARTS"},
	{`{"type":"int","logicalType":"date"}`, instant, "date", "1969-07-20"},
	{`{"type":"int","logicalType":"time-millis"}`, 3723004 * time.Millisecond, "time without time zone", "01:02:03.004"},
	{`{"type":"long","logicalType":"time-micros"}`, 5 * time.Microsecond, "time without time zone", "00:00:00.000005"},
	{`{"type":"long","logicalType":"timestamp-millis"}`, instant, "timestamp with time zone", "1969-07-20 20:17:40.123+00"},
	{`{"type":"long","logicalType":"timestamp-micros"}`, instant, "timestamp with time zone", "1969-07-20 20:17:40.123456+00"},
	{`{"type":"long","logicalType":"local-timestamp-nanos"}`, instant, "timestamp without time zone", "1969-07-20 20:17:40.123456"},
	{`{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`, big.NewRat(-1, 100), "numeric", "-0.01"},
	{`{"type":"fixed","name":"D","size":16,"logicalType":"decimal","precision":38,"scale":1}`, big.NewRat(1<<62, 1), "numeric", "4611686018427387904.0"},
	{`{"type":"string","logicalType":"uuid"}`, "123e4567-e89b-12d3-a456-426614174000", "text", "123e4567-e89b-12d3-a456-426614174000"},
	{`{"type":"fixed","name":"Span","size":12,"logicalType":"duration"}`, avro.Duration{Months: 1, Days: 2, Milliseconds: 3}, "interval", "1 mon 2 days 00:00:00.003"},
	{`{"type":"long","logicalType":"unheard-of"}`, int64(5), "bigint", "5"},
	{`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`, int64(-1), "timestamp without time zone", "1969-12-31 23:59:59.999999"},
	{`{"type":"string","connect.name":"io.debezium.data.Json"}`, `{"a":[1]}`, "jsonb", `{"a": [1]}`},
	{`{"type":"record","name":"VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`,
		object{"scale": 2, "value": []byte{4, 210}}, "numeric", "12.34"},
	{`{"type":"array","items":["null","int"]}`, []any{int32(1), nil}, "integer[]", "{1,NULL}"},
	{`{"type":"map","values":"long"}`, object{"b": 2, "a": 1}, "map(text,bigint)", "{a:1,b:2}"},
	{`["null","int","string"]`, "x", `struct<int integer, string text>`, "(,x)"},
	{`{"type":"record","name":"Node","fields":[{"name":"n","type":"int"},{"name":"next","type":["null","Node"]}]}`,
		object{"n": 1, "next": object{"n": 2, "next": nil}}, "struct<n integer, next jsonb>", `(1,"{""n"": 2, ""next"": null}")`},
}

// everyAvroType returns a schema with a field of each, and a record.
func everyAvroType() (schema string, record []byte) {
	var fields []string
	row := object{}
	for i, c := range avroTypes {
		fields, row[fmt.Sprint("f", i)] = append(fields, fmt.Sprint("f", i, " ", c.schema)), c.value
	}
	schema = recordOf(fields...)
	return schema, encodeAvroValue(schema, row)
}

func TestEveryAvroTypeHasItsColumn(t *testing.T) {
	for _, c := range avroTypes {
		schema := recordOf("v " + c.schema)
		h := openAvro(t, "", schema)
		if got := h.columnList(); got != "v "+c.typ {
			t.Errorf("%s: got %s, want %s", c.schema, got, c.typ)
		}
		record := encodeAvroValue(schema, object{"v": c.value})
		h.expect(t, record, c.shown)
		h.expectNoAllocation(t, record)
		h.expect(t, record[:len(record)-1], "!ends too soon")
		h.expect(t, append(record, 0), "!another schema")
	}
	schema, record := everyAvroType()
	openAvro(t, "(f6 text)", schema).expect(t, record, "né")
}

func TestAvroConvertsToTheDeclaredTypes(t *testing.T) {
	schema := recordOf(`N "long"`, `at {"type":"long","logicalType":"timestamp-millis"}`, `s "string"`,
		`p {"type":"record","name":"P","fields":[{"name":"x","type":"int"},{"name":"skipped","type":"string"},{"name":"y","type":"float"}]}`)
	row := func(n int, s string) []byte {
		return encodeAvroValue(schema, object{"N": n, "at": int64(1500), "s": s, "p": object{"x": 1, "skipped": "z", "y": float32(0.5)}})
	}
	h := openAvro(t, "(p struct<y numeric, z int, x text>, n smallint, at bigint, s date, other int DEFAULT 4)", schema)
	h.expect(t, row(5, "2024-01-02"), "(0.5,,1)|5|1500|2024-01-02|4")
	h.expect(t, row(40000, "2024-01-02"), `!field "N": value "40000" is out of range`)
	h.expect(t, row(5, "soon"), `!field "s"`)
	openAvro(t, "(s text)", schema).expect(t, row(5, "a\x00"), `!field "s"`)
}

// randomAvro draws a type, and a way to draw its values that JSON can hold.
func randomAvro(t *rapid.T, depth int, names *int) (schema string, value func() any) {
	switch kind := rapid.IntRange(0, 3+min(depth, 1)*4).Draw(t, "kind"); kind {
	case 0:
		return `"long"`, func() any { return rapid.Int64().Draw(t, "long") }
	case 1:
		return `"string"`, func() any { return strings.ReplaceAll(rapid.String().Draw(t, "string"), "\x00", "") }
	case 2:
		return `"boolean"`, func() any { return rapid.Bool().Draw(t, "boolean") }
	case 3:
		return `["null","int"]`, func() any { return []any{nil, rapid.Int32().Draw(t, "int")}[rapid.IntRange(0, 1).Draw(t, "branch")] }
	case 4, 5:
		item, draw := randomAvro(t, depth-1, names)
		return fmt.Sprintf([]string{`{"type":"array","items":%s}`, `{"type":"map","values":%s}`}[kind-4], item), func() any {
			list, named := []any{}, object{}
			for i := range rapid.IntRange(0, 3).Draw(t, "length") {
				list = append(list, draw())
				named[fmt.Sprint("k", i)] = list[i]
			}
			return []any{list, named}[kind-4]
		}
	}
	a, drawA := randomAvro(t, depth-1, names)
	b, drawB := randomAvro(t, depth-1, names)
	*names++
	return strings.Replace(recordOf("a "+a, "b "+b), "Row", fmt.Sprint("R", *names), 1), func() any { return object{"a": drawA(), "b": drawB()} }
}

func TestAvroGivesTheRowsThatJSONDoes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		inner, draw := randomAvro(r, 3, new(int))
		schema := recordOf("v "+inner, `after "int"`)
		derived := openAvro(t, "", schema)
		row := object{"v": draw(), "after": 7}
		for _, h := range []*harness{derived, openAvro(t, "(v jsonb, after int)", schema), openAvro(t, "(after int)", schema)} {
			want := must(open(t, "("+h.columnList()+")", "JSON").decode(t, must(json.Marshal(row))))
			if got, err := h.decode(t, encodeAvroValue(schema, row)); got != want {
				r.Fatalf("%s: got %s, %v; want %s", h.columnList(), got, err, want)
			}
		}
	})
}

func TestAvroBlocksMayStateTheirSize(t *testing.T) {
	h := openAvro(t, "", recordOf(`v {"type":"array","items":"int"}`))
	h.expect(t, []byte{3, 4, 2, 4, 2, 6, 0}, "{1,2,3}")
}

func TestAvroRecordsBeyondTheLimitsAreRefused(t *testing.T) {
	many := append(binary.AppendVarint(nil, 1<<40), 0)
	millions := append(binary.AppendVarint(nil, 1<<20), 0)
	deep := append(bytes.Repeat([]byte{2}, 100_000), 0)
	list := `["null",{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}]`
	symbol := `{"type":"array","items":{"type":"enum","name":"E","symbols":["` + strings.Repeat("S", 100_000) + `"]}}`
	for _, c := range []struct {
		schema string
		record []byte
		want   string
	}{
		{`{"type":"array","items":"null"}`, many, "!more than 2 MiB"},
		{`{"type":"array","items":{"type":"array","items":"null"}}`, append(append([]byte{20}, bytes.Repeat(millions, 10)...), 0), "!more than 2 MiB"},
		{symbol, append(binary.AppendVarint(nil, 50_000), make([]byte, 50_001)...), "!more than 2 MiB"},
		{list, deep, "!100 levels"},
		{`"string"`, many, "!ends too soon"},
	} {
		for _, columns := range []string{"", "(v jsonb)", "(n int)"} {
			if c.schema == symbol && columns == "(n int)" {
				continue // symbols that are skipped take no room
			}
			h := openAvro(t, columns, recordOf(`n "int"`, "v "+c.schema))
			if h.expect(t, append([]byte{0}, c.record...), c.want); h.rows.Capacity()+h.decoder.Capacity() > 1<<20 {
				t.Errorf("%.80s: %d bytes are kept", c.schema, h.rows.Capacity()+h.decoder.Capacity())
			}
		}
	}
	doubling := `"int"`
	for i := range 40 {
		again := fmt.Sprintf(`"R%d"`, i-1)
		if i == 0 {
			again = doubling
		}
		doubling = strings.Replace(recordOf("a "+doubling, "b "+again), "Row", fmt.Sprint("R", i), 1)
	}
	_, _, err := declare(t, "", "PLAIN ENCODE AVRO ("+schemaFile(t, "a.avsc", doubling)+")")
	if err == nil || !strings.HasPrefix(string(sqlerr.From(err).Code), "54") {
		t.Errorf("a schema that doubles at each level: %.200v", err)
	}
}

func TestEachRecordIsReadByItsWritersSchema(t *testing.T) {
	server := registrytest.Start(t)
	first := recordOf(`id "int"`, `title "string"`, `dropped {"type":"array","items":"string"}`)
	second := `{"type":"record","name":"Row","fields":[{"name":"name","aliases":["title"],"type":"string"},
		{"name":"stock","type":"int","default":9},{"name":"id","type":"long"}]}`
	third := recordOf(`extra "double"`, `id "long"`, `name ["null","string"]`, `stock "int"`)
	framed := func(schema string, row object) []byte {
		return append(registry.AppendFrame(nil, server.Add("t-value", registrytest.Schema{Schema: schema})), encodeAvroValue(schema, row)...)
	}
	old := framed(first, object{"id": 1, "title": "a", "dropped": []string{"x"}})
	current := framed(second, object{"id": 2, "name": "b", "stock": 5})
	h := open(t, "", "AVRO (schema.registry = '"+server.URL+"')")
	newer := framed(third, object{"id": 3, "name": nil, "stock": 6, "extra": 1.5})
	pending, _ := errors.AsType[*Pending](h.decoder.Decode(old, h.rows.Columns))
	var partitions errgroup.Group
	for range 20 {
		partitions.Go(func() error { return pending.Resolve(t.Context()) })
	}
	must(0, partitions.Wait())
	for range 2 {
		h.expect(t, old, "a|9|1")
		h.expect(t, current, "b|5|2")
		h.expect(t, newer, "NULL|6|3")
		h.decoder.Release()
	}
	if h.expectNoAllocation(t, old, current, newer); server.Requests() != 4 {
		t.Errorf("%d requests for a subject and three schemas", server.Requests())
	}
	h.expect(t, []byte(`{"id":1}`), "!zero byte")
	h.expect(t, registry.AppendFrame(nil, server.Add("other", registrytest.Schema{Type: "PROTOBUF", Schema: "message M {}"})), "!of type PROTOBUF")
	h.expect(t, registry.AppendFrame(nil, server.Add("other", registrytest.Schema{Schema: `"nonsense"`})), "!not a valid Avro schema")
	h.expect(t, framed(strings.Replace(recordOf(`x "int"`), "Row", "Other", 1), object{"x": 1}), "!none of the columns")
}

func TestARegistryThatLagsMakesNoDeadLetter(t *testing.T) {
	server := registrytest.Start(t)
	h := open(t, "(v int)", "AVRO (schema.registry = '"+server.URL+"')")
	id, before := server.Add("t-value", registrytest.Schema{Schema: recordOf(`v "int"`)}), server.Requests()
	server.Fail(func(w http.ResponseWriter, r *http.Request) {
		if server.Requests() == before+2 {
			server.Fail(nil)
		}
		registrytest.Refusal(40403, "Schema not found")(w, r)
	})
	h.expect(t, append(registry.AppendFrame(nil, id), 2), "1")

	h.expect(t, registry.AppendFrame(nil, 98), "!schema 98: Schema not found")
	before = server.Requests()
	h.expect(t, registry.AppendFrame(nil, 99), "!schema 99: Schema not found")
	if asked := server.Requests() - before; asked != 1 {
		t.Errorf("%d requests for the second wrong id", asked)
	}
}

func TestAvroReferencesAreFollowed(t *testing.T) {
	server := registrytest.Start(t)
	server.Add("money", registrytest.Schema{Schema: `{"type":"record","name":"Money","namespace":"shop","fields":[{"name":"cents","type":"long"}]}`})
	id := server.Add("shop.Order", registrytest.Schema{
		Schema:     `{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"net","type":"Money"},{"name":"tax","type":["null","shop.Money"]}]}`,
		References: []registrytest.Reference{{Name: "shop.Money", Subject: "money", Version: 1}},
	})
	h := open(t, "", "AVRO (schema.registry = '"+server.URL+"', schema.registry.name.strategy = 'record_name_strategy', message = 'shop.Order')")
	h.expect(t, append(registry.AppendFrame(nil, id), 10, 2, 4), "(5)|(2)")
}

func TestSchemasThatAreKeptAreBounded(t *testing.T) {
	server := registrytest.Start(t)
	r, f, err := declare(t, "(v int)", "PLAIN ENCODE AVRO (schema.registry = '"+server.URL+"')")
	if err != nil {
		t.Fatal(err)
	}
	h := open(t, "(v int)", "JSON")
	h.decoder = must(f.NewDecoder(r.Visible(), nil))
	for i := range 12 {
		id := server.Add("t-value", registrytest.Schema{Schema: recordOf(`v "int"`) + strings.Repeat(" ", 200_000+i)})
		if h.expect(t, append(registry.AppendFrame(nil, id), 2), "1"); len(f.writers.known) > 4 {
			t.Fatalf("%d schemas are kept", len(f.writers.known))
		}
	}
}

func FuzzAvro(f *testing.F) {
	schema, record := everyAvroType()
	fuzz(f, [][]byte{record}, openAvro(f, "", schema), openAvro(f, "(f2 smallint, f6 date, f25 jsonb, f26 text, f27 jsonb, f28 struct<next struct<n text>>)", schema))
}

// FuzzAvroSchema reads a record by any schema, into the columns that it has and as jsonb.
func FuzzAvroSchema(f *testing.F) {
	for _, c := range avroTypes {
		f.Add(recordOf("v "+c.schema), encodeAvroValue(recordOf("v "+c.schema), object{"v": c.value}))
	}
	f.Fuzz(func(t *testing.T, schema string, record []byte) { fuzzSchema(t, encodeAvro, schema, record) })
}
