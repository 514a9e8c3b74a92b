package avro

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// oneColumn returns a column c, and a row of it.
func oneColumn(t *testing.T, typeName, text string) ([]types.Field, types.List) {
	t.Helper()
	c := types.Field{Name: "c"}
	if err := c.Type.UnmarshalText([]byte(typeName)); err != nil {
		t.Fatal(err)
	}
	if text == "NULL" {
		return []types.Field{c}, types.AppendElement(nil, types.Element{Null: true})
	}
	return []types.Field{c}, types.AppendElement(nil, types.Element{Raw: must(c.Type.ParseText(nil, []byte(text)))})
}

func encoderOf(schema string, columns []types.Field) (*Encoder, error) {
	return NewEncoder(must(Parse(catalog.SchemaFiles{{Content: []byte(schema)}})), columns)
}

func recordOf(fieldType string) string {
	return `{"type":"record","name":"R","fields":[{"name":"c","type":` + fieldType + `}]}`
}

func logical(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }

const (
	cents = `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`
	suit  = `{"type":"enum","name":"Suit","symbols":["a","b"]}`
	pair  = `{"type":"fixed","name":"Pair","size":2}`
	shape = `{"type":"record","name":"S","fields":[{"name":"kept","type":"int","default":7},{"name":"B","type":"string"},` +
		`{"name":"loose","type":["string","null"]},{"name":"first","aliases":["a"],"type":"long"}]}`
)

// The library's own encoder, which shares no code with this one, says what the bytes must be.
func TestValuesAreEncodedAsTheLibraryEncodesThem(t *testing.T) {
	early := time.Date(1969, 12, 31, 23, 59, 59, 999_500_000, time.UTC)
	type object = map[string]any
	for _, c := range []struct {
		// An empty schema stands for the one that is derived.
		typeName, text, schema string
		value                  any
	}{
		{"boolean", "t", "", true},
		{"smallint", "-32768", "", int32(-32768)},
		{"integer", "NULL", "", nil},
		{"bigint", "-9223372036854775808", "", int64(-1 << 63)},
		{"real", "1.5", "", float32(1.5)},
		{"double precision", "0.1", "", 0.1},
		{"text", strings.Repeat("é", 100), "", strings.Repeat("é", 100)},
		{"bytea", `\x00ff`, "", []byte{0, 0xff}},
		{"numeric", "1.50", "", object{"scale": int32(2), "value": []byte{0, 150}}},
		{"numeric", "NaN", `"string"`, "NaN"},
		{"uuid", "a0eebc999c0b4ef8bb6d6bb9bd380a11", "", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"jsonb", `{"a":1}`, "", `{"a": 1}`},
		{"interval", "1 mon -2 days", "", "1 mon -2 days"},
		{"date", "1969-12-31", "", early},
		{"time without time zone", "00:00:01.000002", "", time.Second + 2*time.Microsecond},
		{"timestamp without time zone", "1969-12-31 23:59:59.9995", "", early},
		{"timestamp with time zone", "1970-01-01 00:59:59.9995+01", "", early},
		{"integer[][]", "{{1,NULL}}", "", []any{[]any{int32(1), nil}}},
		{"text[]", "{}", "", []any{}},
		{"map(integer,text)", "{1:a}", "", object{"1": "a"}},
		{"struct<a integer, b struct<a text>>", `(,"(x)")`, "", object{"a": nil, "b": object{"a": "x"}}},

		{"integer", "-1", `"long"`, int64(-1)},
		{"integer", "3", `["string","long","int"]`, int32(3)},
		{"text", "NULL", `["string","null"]`, nil},
		{"real", "1.5", `"double"`, 1.5},
		{"numeric", "-1.275", cents, big.NewRat(-128, 100)},
		{"numeric", "1.28", cents, big.NewRat(128, 100)},
		{"numeric", "-1", `{"type":"fixed","name":"D","size":8,"logicalType":"decimal","precision":10,"scale":1}`, big.NewRat(-1, 1)},
		{"numeric", "-12.34", logical("bytes", "big-decimal"), big.NewRat(-1234, 100)},
		{"text", "b", suit, "b"},
		{"bytea", `\x0102`, pair, []byte{1, 2}},
		{"timestamp without time zone", "1969-12-31 23:59:59.9995", logical("long", "timestamp-millis"), early},
		{"timestamp with time zone", "1969-12-31 23:59:59.9995", logical("long", "timestamp-nanos"), early},
		{"interval", "1 mon 2 days 00:00:00.003", `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, avro.Duration{Months: 1, Days: 2, Milliseconds: 3}},
		{"struct<a integer, b text>", "(1,x)", shape, object{"kept": int32(7), "B": "x", "loose": nil, "first": int64(1)}},
	} {
		columns, row := oneColumn(t, c.typeName, c.text)
		schema := recordOf(c.schema)
		if c.schema == "" {
			schema = must(Describe("weir.Value", []catalog.Column{{Name: "c", Type: columns[0].Type}}))
		}
		e := must(encoderOf(schema, columns))
		got, err := e.Append(make([]byte, 1, 1000), row)
		if want := must(avro.MustParse(schema).Encode(object{"c": c.value})); err != nil || !bytes.Equal(got[1:], want) {
			t.Errorf("%s %s as %s gives %x, %v; want %x", c.typeName, c.text, schema, got[1:], err, want)
		}
		if n := testing.AllocsPerRun(3, func() { got, _ = e.Append(got[:0], row) }); n > 0 {
			t.Errorf("%s %s takes %v allocations", c.typeName, c.text, n)
		}
	}
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	for _, c := range [][4]string{
		{"bigint", "1", `"int"`, `field "c": type bigint cannot be written as int`},
		{"integer", "1", `"string"`, "cannot be written as string"},
		{"date", "2000-01-01", logical("long", "timestamp-millis"), "cannot be written as timestamp-millis"},
		{"struct<a integer>", "(1)", shape, `field "B": it has neither a column nor a default`},
		{"struct<z integer>", "(1)", shape, `record S has no field "z"`},
		{"integer", "NULL", `"int"`, "does not allow NULL"},
		{"numeric", "NaN", cents, "cannot be NaN"},
		{"numeric", "1000", cents, "overflow"},
		{"text", "c", suit, `no symbol "c"`},
		{"bytea", `\x01`, pair, "takes 2 bytes"},
		{"timestamp with time zone", "2300-01-01", logical("long", "timestamp-nanos"), "out of range"},
	} {
		columns, row := oneColumn(t, c[0], c[1])
		e, err := encoderOf(recordOf(c[2]), columns)
		if err == nil {
			_, err = e.Append(nil, row)
		}
		if !strings.Contains(fmt.Sprint(err), c[3]) {
			t.Errorf("%q gives %v", c, err)
		}
	}
}
