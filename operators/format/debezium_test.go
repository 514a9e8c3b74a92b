package format

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
)

// changes is a harness for a table under FORMAT DEBEZIUM.
type changes struct {
	decoder *debezium.Decoder
	rows    *batch.Batch
}

func openChanges(t testing.TB, columns, encoding string) *changes {
	t.Helper()
	r, f, err := declare(t, columns, "DEBEZIUM ENCODE "+encoding)
	if err != nil {
		t.Fatal(err)
	}
	h := &changes{must(f.NewChangeDecoder(r)), batch.New(r.Types())}
	h.decoder.Aim(h.rows.Columns)
	return h
}

func (h *changes) append(key, value []byte) (err error) {
	h.rows.Reset()
	h.rows.Ops, err = h.decoder.Append(h.rows.Ops, key, value, 0)
	return err
}

// decode returns the requests, each with the columns that it lacks, or "!" and the reason for a refusal.
func (h *changes) decode(t testing.TB, key, value string) string {
	t.Helper()
	err := resolving(func() error { return h.append([]byte(key), []byte(value)) })
	for _, c := range h.rows.Columns {
		if c.Len() != h.rows.Len() || err != nil && c.Len() > 0 {
			t.Fatalf("%q: a column has %d values for %d requests, after %v", value, c.Len(), h.rows.Len(), err)
		}
	}
	if err != nil {
		return "!" + err.Error()
	}
	var requests []string
	for row, op := range h.rows.Ops {
		last := len(h.rows.Columns) - 1
		text := op.String() + rowText(h.rows.Columns[:last], row)
		for i := range last {
			if catalog.Change(h.rows.Columns[last].Raw(row)).Lacks(i) {
				text += fmt.Sprint(" without ", i)
			}
		}
		requests = append(requests, text)
	}
	return strings.Join(requests, " ")
}

func (h *changes) expect(t *testing.T, key, value, want string) {
	t.Helper()
	got := h.decode(t, key, value)
	if reason, refused := strings.CutPrefix(want, "!"); refused && (!strings.HasPrefix(got, "!") || !strings.Contains(got, reason)) || !refused && got != want {
		t.Errorf("%q:\n got %s\nwant %s", value, got, want)
	}
	k, v := []byte(key), []byte(value)
	if n := testing.AllocsPerRun(5, func() { _ = h.append(k, v) }); n > 0 && !strings.HasPrefix(want, "!") {
		t.Errorf("%q: %v allocations", value, n)
	}
}

// created returns an event that makes the row (1, value), with its schema if v's field is given.
func created(field, value string) string {
	event := `{"before":null,"after":{"id":1,"v":` + value + `},"source":{"ts_ms":5,"lsn":7},"op":"c"}`
	if field == "" {
		return event
	}
	return `{"schema":{"type":"struct","fields":[{"type":"struct","field":"after","fields":[{"type":"int32","field":"id"},{"field":"v",` +
		field + `}]}]},"payload":` + event + `}`
}

var events = [][3]string{
	{``, `{"op":"r","after":{"id":1,"v":"a"}}`, "+1|a"},
	{``, `{"before":{"id":1,"v":5},"after":{"id":1,"v":"b"},"op":"u"}`, "+1|b"},
	{``, `{"before":{"id":1},"after":{"id":2,"v":"b"},"op":"u"}`, "+2|b -1|NULL"},
	{`junk`, `{"before":{"id":2,"v":null},"after":null,"op":"d"}`, "-2|NULL"},
	{`junk`, ``, ""},
	{`other junk`, ``, "!key does not give the primary key"},
	{`{"id":3}`, `{"before":null,"op":"d"}`, "-3|NULL"},
	{`{"id":4}`, ``, "-4|NULL"},
	{`{"schema":{"type":"struct","fields":[]},"payload":{"id":5}}`, `{"schema":null,"payload":null}`, "-5|NULL"},
	{``, ``, ""},
	{``, `{"op":"t","source":{"ts_ms":1}}`, "-NULL|NULL"},
	{``, `{"op":"m","message":{}}`, ""},
	{``, "\uFEFF{\n \"payload\" : { \"op\" : \"c\", \"after\" : { \"ID\" : \"6\", \"v\" : \"\" } }\n}", "+6|"},
	{``, `{"op":"u","after":{"id":1,"v":"__debezium_unavailable_value"}}`, "+1|NULL without 1"},
	{``, `{"op":"c","after":{"id":1}}`, `!after: field "v" is missing`},
	{``, `{"op":"c","after":null}`, `!no "after"`},
	{``, `{"op":"d"}`, `!no "before"`},
	{``, `{"op":"x"}`, `!op is "x"`},
	{``, `{"id":1,"v":"a"}`, "!FORMAT UPSERT"},
	{``, `{"op":"c","after":{"id":1,"v":"a"},}`, "!invalid JSON"},
	{``, `{"op":"c","after":` + strings.Repeat("[", 5000), "!1000 levels"},
}

func TestEventsBecomeRequests(t *testing.T) {
	h := openChanges(t, "(id int PRIMARY KEY, v text NOT NULL)", "JSON")
	for _, c := range events {
		h.expect(t, c[0], c[1], c[2])
	}
	openChanges(t, "(id int PRIMARY KEY)", "JSON (ignore_key = true)").expect(t, `{"id":1}`, ``, "")
}

// valueCase is a column's type, the options, the field in the event's schema, the value and its text.
type valueCase struct{ typ, options, field, value, want string }

func checkValues(t *testing.T, cases []valueCase) {
	t.Helper()
	for _, c := range cases {
		if !strings.HasPrefix(c.want, "!") {
			c.want = "+1|" + c.want
		}
		openChanges(t, "(id int PRIMARY KEY, v "+c.typ+")", "JSON ("+c.options+")").expect(t, "", created(c.field, c.value), c.want)
	}
}

const cents = `"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}`

func TestDecimalsAreExactOrTheirScaleIsUnknown(t *testing.T) {
	const precise, spelled = "decimal.handling.mode = 'precise'", "decimal.handling.mode = 'string'"
	checkValues(t, []valueCase{
		{"numeric", "", cents, `"BNI="`, "12.34"},
		{"numeric(8,3)", "", cents, `"/w=="`, "-0.010"},
		{"double precision", "", cents, `"1234"`, "-26588.24"},
		{"text", "", cents, `"BNI="`, "12.34"},
		{"numeric", "", cents, `12.34`, "12.34"},
		{"numeric", "", cents, `"12.34"`, "!not a decimal in base64"},
		{"numeric[]", "", `"type":"array","items":{` + cents + `}`, `["BNI=",null,"\/w=="]`, "{12.34,NULL,-0.01}"},
		{"numeric", "", `"type":"string"`, `"1234"`, "1234"},
		{"numeric(8,2)", "", "", `"BNI="`, "!scale is unknown"},
		{"numeric", "", "", `"/w=="`, "!scale is unknown"},
		{"numeric", "", "", `"1234"`, "!scale is unknown"},
		{"numeric", precise, "", `"BNI="`, "!is unknown: declare"},
		{"numeric(8,2)", precise, "", `"BNI="`, "12.34"},
		{"numeric(8,2)", precise, "", `"/w=="`, "-0.01"},
		{"numeric", spelled, "", `"1234"`, "1234"},
		{"numeric", spelled, "", `"NAN"`, "NaN"},
		{"numeric", "", "", `"-0.01"`, "-0.01"},
		{"numeric", "", "", `12.34`, "12.34"},
		{"numeric", "", "", `{"scale":2,"value":"BNI="}`, "12.34"},
		{"numeric", "", "", `{"scale":2000000000,"value":"BNI="}`, "!scale of 2000000000"},
	})
}

func TestUnitsComeFromTheSchemaOrAnOption(t *testing.T) {
	var cases []valueCase
	for _, year := range []int{1969, 1972, 2025} {
		at := time.Date(year, 3, 4, 5, 6, 7, 8e6, time.UTC)
		want, days := at.Format("2006-01-02 15:04:05.000"), fmt.Sprint(at.Truncate(24*time.Hour).Unix()/86400)
		for unit, n := range map[string]int64{"": at.UnixMilli(), "Micro": at.UnixMicro(), "Nano": at.UnixNano()} {
			mode := strings.ToLower(unit)
			if mode == "" {
				mode = "milli"
			}
			guessed := want
			if year < 1973 {
				guessed = "!ambiguous"
			}
			cases = append(cases,
				valueCase{"timestamp", "timestamp.handling.mode = 'nano'", `"name":"io.debezium.time.` + unit + `Timestamp"`, fmt.Sprint(n), want},
				valueCase{"timestamp", "timestamp.handling.mode = '" + mode + "'", "", fmt.Sprint(n), want},
				valueCase{"timestamptz", "timestamptz.handling.mode = '" + mode + "'", "", fmt.Sprint(n), want + "+00"},
				valueCase{"timestamp", "", "", fmt.Sprint(n), guessed})
		}
		cases = append(cases, valueCase{"date", "", "", days, want[:10]}, valueCase{"timestamp", "", `"name":"io.debezium.time.Date"`, days, want[:10] + " 00:00:00"})
	}
	checkValues(t, append(cases, []valueCase{
		{"timestamp(3)", "timestamp.handling.mode = 'adaptive'", "", "1500", "1970-01-01 00:00:01.5"},
		{"timestamp", "timestamp.handling.mode = 'adaptive'", "", "1500", "1970-01-01 00:00:00.0015"},
		{"timestamp", "", "", "-9223372036832400000", "-infinity"},
		{"bigint", "", `"name":"io.debezium.time.Timestamp"`, "1500", "1500"},
		{"time", "", `"name":"io.debezium.time.Time"`, "1500", "00:00:01.5"},
		{"time", "time.handling.mode = 'micro'", "", "1500", "00:00:00.0015"},
		{"time", "", "", "1500", "!unit of 1500 is unknown"},
		{"time", "", "", `"10:00:00Z"`, "10:00:00"},
		{"interval", "", "", "-1500000", "-00:00:01.5"},
		{"interval", "", "", `"P1Y-2M3DT0H0M1.5S"`, "10 mons 3 days 00:00:01.5"},
		{"jsonb", "", "", `"{\"a\":1}"`, `{"a": 1}`},
		{"jsonb", "", "", `{"a":1}`, `{"a": 1}`},
	}...))
}

func TestEachTypeHasItsPlaceholder(t *testing.T) {
	const own, lacking = "unavailable.value.placeholder = 'gone'", "NULL without 1"
	checkValues(t, []valueCase{
		{"text", own, "", `"gone"`, lacking},
		{"text", own, "", `"__debezium_unavailable_value"`, "__debezium_unavailable_value"},
		{"bytea", own, "", `"Z29uZQ=="`, lacking},
		{"jsonb", own, "", `"gone"`, lacking},
		{"jsonb", own, "", `"{\"gone\":\"gone\"}"`, lacking},
		{"text[]", own, "", `["gone"]`, lacking},
		{"text[]", own, "", `["gone","back"]`, "{gone,back}"},
		{"int[]", own, "", `[103,111,110,101]`, lacking},
	})
}

const avroEnvelope = `{"type":"record","name":"Envelope","fields":[
	{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},%s]}]},
	{"name":"after","type":["null","Value"]},
	{"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"ts_ms","type":"long"},{"name":"lsn","type":["null","long"]}]}},
	{"name":"op","type":"string"},{"name":"ts_ms","type":["null","long"],"default":null}]}`

func avroEvent(schema, op string, before, after any) []byte {
	return encodeAvroValue(schema, object{"before": before, "after": after, "op": op, "source": object{"ts_ms": 1, "lsn": nil}})
}

func TestEventsInAvro(t *testing.T) {
	server := registrytest.Start(t)
	first := fmt.Sprintf(avroEnvelope, `{"name":"at","type":{"type":"long","connect.name":"io.debezium.time.Timestamp"}}`)
	second := fmt.Sprintf(avroEnvelope, `{"name":"v","type":"string"},{"name":"at","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}}`)
	frame := func(subject, schema string) string {
		return string(registry.AppendFrame(nil, server.Add(subject, registrytest.Schema{Schema: schema})))
	}
	event := func(schema, op string, before, after any) string {
		return frame("t-value", schema) + string(avroEvent(schema, op, before, after))
	}
	old, current := event(first, "c", nil, object{"id": 1, "at": 1500}), object{"id": 2, "at": 1500, "v": "__debezium_unavailable_value"}
	moved := event(second, "u", object{"id": 1, "at": 0, "v": ""}, current)
	h := openChanges(t, "(PRIMARY KEY (id))", "AVRO (schema.registry = '"+server.URL+"')")
	h.expect(t, "", old, "+1|NULL|1970-01-01 00:00:01.5")
	h.expect(t, "", moved, "+2|NULL|1970-01-01 00:00:00.0015 without 1 -1|NULL|NULL")
	h.expect(t, "", event(second, "d", current, nil), "-2|NULL|NULL")
	h.expect(t, "", event(second, "t", nil, nil), "-NULL|NULL|NULL")
	h.expect(t, frame("t-key", recordOf(`id "int"`))+"\x06", "", "-3|NULL|NULL")
	h.expect(t, "", old[:len(old)-3], "!ends too soon")
	h.expect(t, "", frame("flat", recordOf(`id "int"`))+"\x06", "!not Debezium's")
}

func FuzzDebeziumJSON(f *testing.F) {
	for _, c := range events {
		f.Add(c[0], c[1])
	}
	f.Add(`{"id":1}`, created(cents, `"BNI="`))
	f.Add(`{"id":1}`, created(`"name":"io.debezium.time.MicroTime"`, `{"scale":2,"value":"BNI="}`))
	var tables []*changes
	for _, typ := range []string{"text", "numeric(5,2)", "time", "timestamp[]", "jsonb", "real"} {
		tables = append(tables, openChanges(f, "(id int PRIMARY KEY, v "+typ+")", "JSON"))
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		for _, h := range tables {
			h.decode(t, key, value)
		}
	})
}

func FuzzDebeziumAvro(f *testing.F) {
	schema := fmt.Sprintf(avroEnvelope, `{"name":"v","type":["null",{"type":"array","items":"string"}]}`)
	f.Add("1", string(avroEvent(schema, "u", object{"id": 1, "v": nil}, object{"id": 2, "v": []string{"a"}})))
	h := openChanges(f, "(PRIMARY KEY (id))", "AVRO ("+schemaFile(f, "a.avsc", schema)+")")
	f.Fuzz(func(t *testing.T, key, value string) { h.decode(t, key, value) })
}
