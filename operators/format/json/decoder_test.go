package json

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

type harness struct {
	t       testing.TB
	decoder *Decoder
	columns []*batch.Column
	rows    int
}

// newHarness takes columns as "name type [size [scale]] [!]", where ! is NOT NULL.
func newHarness(t testing.TB, schema, mode string) *harness {
	var columns []catalog.Column
	for declaration := range strings.SplitSeq(schema, ",") {
		var c catalog.Column
		var typeName string
		n, _ := fmt.Sscan(declaration, &c.Name, &typeName, &c.Modifier.Size, &c.Modifier.Scale)
		c.Type, _ = types.ByName(strings.TrimRight(typeName, "[]"))
		c.Type, _ = types.Nest(c.Type, strings.Count(typeName, "[]"))
		c.Modifier.Set, c.NotNull = n > 2, strings.HasSuffix(declaration, "!")
		columns = append(columns, c)
	}
	return harnessOf(t, columns, mode)
}

func harnessOf(t testing.TB, columns []catalog.Column, mode string) *harness {
	h := &harness{t: t}
	for _, c := range columns {
		h.columns = append(h.columns, batch.NewColumn(c.Type))
	}
	var options *Options
	if mode != "" {
		options = ReadOptions(option.Read("ENCODE JSON", map[string]string{epochOption: mode}))
	}
	var err error
	if h.decoder, err = NewDecoder(columns, options); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *harness) unused() *harness {
	clear(h.columns)
	return h
}

// decode returns a record's row as "a|b". It checks that every column grows by
// one value or none does, and that the verdict is the same when the keys have
// been learnt and no column is used.
func (h *harness) decode(record []byte) (string, error) {
	h.t.Helper()
	err := h.decoder.Decode(record, h.columns)
	if again := h.decoder.Decode(record, make([]*batch.Column, len(h.columns))); fmt.Sprint(again) != fmt.Sprint(err) {
		h.t.Fatalf("%q: %v with columns, but %v without", record, err, again)
	}
	if err == nil {
		h.rows++
	} else if sqlerr.From(err).Code == sqlerr.InternalError {
		h.t.Fatalf("%q: %v has no SQLSTATE", record, err)
	}
	var row []string
	for _, c := range h.columns {
		if c.Len() != h.rows {
			h.t.Fatalf("%q: a column has %d rows, want %d", record, c.Len(), h.rows)
		}
		if err == nil {
			row = append(row, c.Value(h.rows-1).String())
		}
	}
	return strings.Join(row, "|"), err
}

func (h *harness) accepts(record, want string) {
	h.t.Helper()
	if got, err := h.decode([]byte(record)); err != nil || got != want {
		h.t.Errorf("%.200q: got %q, %v, want %q", record, got, err, want)
	}
}

func (h *harness) refuses(record string, wants ...string) {
	h.t.Helper()
	got, err := h.decode([]byte(record))
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			h.t.Errorf("%.200q: got %q, %v, want an error with %q", record, got, err, want)
		}
	}
}

type valueCase struct{ column, json, want string }

var acceptedValues = []valueCase{
	{"bool", `true`, "t"}, {"bool", `false`, "f"}, {"bool", `"TRUE"`, "t"}, {"bool", `0`, "f"}, {"bool", `null`, "NULL"},
	{"int2", `-32768`, "-32768"}, {"int2", `-7`, "-7"}, {"int4", `1e3`, "1000"}, {"int4", `-5.0`, "-5"}, {"int4", `"42"`, "42"},
	{"int4", `" 1.5E+1 "`, "15"}, {"int4", `-0`, "0"}, {"int4", `"007"`, "7"}, {"int8", `12345678`, "12345678"},
	{"int8", `9223372036854775807`, "9223372036854775807"}, {"int8", `9.007199254740993e15`, "9007199254740993"},
	{"float8", `0.1`, "0.1"}, {"float8", `-0.0`, "-0"}, {"float8", `1E-7`, "1e-07"}, {"float8", `"NaN"`, "NaN"}, {"float4", `0.1`, "0.1"},
	{"numeric", `123456789012345678901.10`, "123456789012345678901.10"}, {"numeric", `-0.01`, "-0.01"}, {"numeric", `"12.340"`, "12.340"},
	{"numeric 5 2", `1.005`, "1.01"}, {"numeric 5 2", `1e2`, "100.00"},
	{"text", `""`, ""}, {"text", `"żółw 😀"`, "żółw 😀"}, {"text", `"a\"\\\/\n\u00e9\ud83d\ude00"`, "a\"\\/\né😀"}, {"text", `"null"`, "null"},
	{"text", `1.50`, "1.50"}, {"text", `true`, "true"}, {"text", "{ \"a b\" :\n[1, \"\\u0000\" ] }", `{"a b":[1,"\u0000"]}`}, {"text 3", `"żół"`, "żół"},
	{"bytea", `"3q2+7w=="`, `\xdeadbeef`}, {"bytea", `"3q2-7w"`, `\xdeadbeef`}, {"bytea", `"\\xDEAD"`, `\xdead`}, {"bytea", `""`, `\x`},
	{"date", `"2024-01-02"`, "2024-01-02"}, {"date", `"20240102"`, "2024-01-02"}, {"date", `"2024-01-02T00:00:00Z"`, "2024-01-02"},
	{"date", `19724`, "2024-01-02"}, {"date", `-1`, "1969-12-31"},
	{"time", `"03:04:05.5"`, "03:04:05.5"}, {"time", `"01:00:00+02:00"`, "23:00:00"}, {"interval", `"PT1H30M"`, "01:30:00"},
	{"timestamp", `"2024-01-02 03:04:05"`, "2024-01-02 03:04:05"}, {"timestamp", `"2024-01-02T03:04:05.123456789+01:00"`, "2024-01-02 02:04:05.123457"},
	{"timestamp", `"2024-01-02 03:04 Asia\/Tokyo"`, "2024-01-01 18:04:00"}, {"timestamp 0", `"2024-01-02T03:04:05.6Z"`, "2024-01-02 03:04:06"},
	{"timestamptz", `"2024-01-02T03:04:05"`, "2024-01-02 03:04:05+00"}, {"timestamp", `"20240102"`, "2024-01-02 00:00:00"},
	{"timestamp", `1704164645`, "2024-01-02 03:04:05"}, {"timestamp", `1704164645.25`, "2024-01-02 03:04:05.25"},
	{"timestamp", `"1704164645123"`, "2024-01-02 03:04:05.123"}, {"timestamp", `1704164645123456`, "2024-01-02 03:04:05.123456"},
	{"timestamp", `1704164645123456789`, "2024-01-02 03:04:05.123457"}, {"timestamp", `0`, "1970-01-01 00:00:00"},
}

var refusedValues = []valueCase{
	{"bool", `2`, "type boolean"}, {"int4", `1.5`, "has a fraction"}, {"int2", `32768`, "out of range"}, {"int2", `4e4`, "out of range"},
	{"int8", `9223372036854775808`, "out of range"}, {"int8", `1e30`, "out of range"}, {"int4", `""`, "invalid input syntax"},
	{"int4", `"1,000"`, "invalid input syntax"}, {"int4", `true`, "a boolean cannot"}, {"int4", `[1]`, "an array cannot"},
	{"int4", `01`, "invalid JSON"}, {"int4", `1.`, "invalid JSON"}, {"int4", `-`, "invalid JSON"}, {"float8", `NaN`, "invalid JSON"},
	{"float8", `1e999`, "out of range"}, {"float4", `1e39`, "out of range"}, {"numeric 3 1", `100`, "overflow"},
	{"text", `"a\u0000"`, `\u0000`}, {"text", `"\ud83d"`, "surrogate"}, {"text", `"\ude00\ud83d"`, "surrogate"}, {"text", "\"\xff\"", "UTF-8"},
	{"text", "\"a\nb\"", "control character"}, {"text", `"\x41"`, "escape"}, {"text 3", `"abcd"`, "too long"},
	{"bytea", `"not base64!"`, "base64"}, {"bytea", `1234`, "a number cannot"},
	{"date", `"01/02/2024"`, "ambiguous"}, {"date", `20240102`, "ambiguous"}, {"date", `"2024-01-02 03:04"`, "time of day"},
	{"time", `3600`, "no unit"}, {"interval", `"5"`, "no unit"},
	{"timestamp", `"2024-02-30T00:00:00Z"`, "out of range"}, {"timestamp", `"now"`, "not supported"},
	{"timestamp", `86400`, "ambiguous"}, {"timestamp", `63072000000`, "ambiguous"}, {"timestamp", `-1704164645`, "ambiguous"},
	{"timestamp", `20240102030405`, "ambiguous"}, {"timestamp", `1e25`, "ambiguous"},
	{"int4 !", `null`, "is null"},
}

func TestValues(t *testing.T) {
	for _, c := range acceptedValues {
		newHarness(t, "v "+c.column, "").accepts(`{"v":`+c.json+`}`, c.want)
	}
	for _, c := range refusedValues {
		h := newHarness(t, "before text, v "+c.column+", absent int4", "")
		h.refuses(`{"before":"x","v":`+c.json+`}`, `field "v"`, c.want)
	}
}

func TestEpochModes(t *testing.T) {
	for _, c := range []struct{ mode, json, want string }{
		{"second", `86400`, "1970-01-02 00:00:00"},
		{"milli", `-1`, "1969-12-31 23:59:59.999"},
		{"milli", `63072000000`, "1972-01-01 00:00:00"},
		{"MICRO", `"10000000"`, "1970-01-01 00:00:10"},
		{"nano", `1500`, "1970-01-01 00:00:00.000002"},
		{"guess_number_unit", `32503680000`, "3000-01-01 00:00:00"},
		{"utc_without_suffix", `"2024-01-02 03:04:05"`, "2024-01-02 03:04:05"},
	} {
		newHarness(t, "v timestamp", c.mode).accepts(`{"v":`+c.json+`}`, c.want)
	}
	newHarness(t, "v timestamp", "utc_string").refuses(`{"v":1704164645}`, "asks for strings")
	newHarness(t, "v timestamp", "second").refuses(`{"v":1704164645123456}`, "out of range")
}

func TestRecordsAsProducersWriteThem(t *testing.T) {
	h := newHarness(t, "id int4 !, name text, absent int8", "")
	for _, record := range []string{
		`{"id":1,"name":"a"}`,
		`{"name": "a", "id": 1}`,
		`{"name":   "a", "id": 1}`,
		"\uFEFF {\r\n\t\"id\" : 1 ,\r\n\t\"name\" : \"a\"\r\n}\r\n",
		`{"ID":1,"Name":"a"}`,
		`{"\u0069d":1,"name":"a","absent":null}`,
		`{"x":{"id":2,"y":[[],{}]},"id":1,"big":123456789012345678901e999,"\ud800":"\ud800\u0000","name":"a","":0}`,
		`{"id":2,"name":"b","absent":3,"id":1,"name":"a","absent":null}`,
		`{"id":"bad","name":"\n","id":1,"name":"a"}`,
		`{"ID":"bad","id":1,"Id":"bad","name":"a"}`,
		`{"id":1,` + strings.Repeat(" ", 2*maxKeyText) + `"name":"a"}`,
		`{"id":1,"name":"a","deep":` + strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1) + `}`,
	} {
		h.accepts(record, "1|a|NULL")
	}
	for record, want := range map[string]string{
		``:                   "is empty",
		" \n":                "is empty",
		`null`:               "is null, not a JSON object",
		`[{"id":1}]`:         "is an array, not",
		`"{\"id\":1}"`:       "is a string, not",
		`id,name`:            `starts with "id,name"`,
		"\x00\x00\x00\x01{}": "schema registry",
		"\xff\xfe{\x00}\x00": "UTF-16",
		`{}`:                 `field "id" is missing`,
		`{"id":1}{"id":2}`:   "byte 9: expected nothing after the object",
		"{\"id\":1}\x00":     "expected nothing after the object",
		`{"id":1,}`:          "expected a key",
		`{'id':1}`:           "double quotes",
		`{"id":1,"name":"a`:  "found the end of the record",
		`{"id":1,"x":[1,]}`:  `field "x": invalid JSON`,
		`{"id":1,"x":` + strings.Repeat("[", 1<<20): "levels of nesting",
	} {
		h.refuses(record, want)
	}
	if _, err := h.decode(nil); err == nil || !strings.Contains(err.Error(), "tombstone") {
		t.Errorf("a tombstone gives %v", err)
	}
	h.accepts(`{"id":2}`, "2|NULL|NULL")
}

func TestColumnsThatDifferOnlyInCase(t *testing.T) {
	h := newHarness(t, "id int4, ID int4", "")
	h.accepts(`{"ID":2}`, "NULL|2")
	h.refuses(`{"Id":2}`, `field "Id" is ambiguous`)
}

func TestLongKeysWithACommonStart(t *testing.T) {
	name := strings.Repeat("k", 30)
	h := newHarness(t, name+"a int4,"+name+"b int4", "")
	h.accepts(`{"`+name+`a":1}`, "1|NULL")
	h.accepts(`{"`+name+`b":2}`, "NULL|2")
}

func TestWideTable(t *testing.T) {
	var schema, want []string
	for i := range 130 {
		schema, want = append(schema, fmt.Sprintf("c%d int4", i)), append(want, "NULL")
	}
	want[0], want[64], want[129] = "1", "2", "3"
	h := newHarness(t, strings.Join(schema, ","), "")
	h.refuses(`{"c0":1,"c70":1,"c129":1.5}`, `"c129"`)
	h.accepts(`{"c129":"3","c64":9,"c0":1,"c64":2}`, strings.Join(want, "|"))
}

func TestMemoryIsBounded(t *testing.T) {
	h := newHarness(t, "id int4", "")
	for i := range 4 * maxUnmatchedKeys {
		h.accepts(fmt.Sprintf(`{"user%d":0,%s"id":%d}`, i, strings.Repeat(" ", i%50), i), fmt.Sprint(i))
	}
	h.accepts(`{"x":"`+strings.Repeat("x", maxRetained)+`"}`, "NULL")
	if keys, kept := len(h.decoder.keys.known), cap(h.decoder.data); keys > maxUnmatchedKeys+maxKeysPerField || kept > maxRetained {
		t.Errorf("the decoder keeps %d keys and %d bytes", keys, kept)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	h := newHarness(t, mixedSchema, "")
	for _, record := range mixedRecords()[:12] {
		if _, err := h.decode(record); err != nil {
			t.Fatal(err)
		}
		for size := 1; size < len(record); size++ {
			h.refuses(string(record[:size]), "invalid JSON")
		}
	}
}
