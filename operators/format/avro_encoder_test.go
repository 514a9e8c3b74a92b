package format

import (
	"encoding/json"
	"math/big"
	"testing"

	library "github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/weirdb/weir/operators/format/avro"
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// encoded returns the schema of a harness's columns, and what encodes a row that is given as JSON.
func (h *harness) encoded(t testing.TB, row string) (schema string, encode func(dst []byte) ([]byte, error)) {
	must(h.decode(t, []byte(row)))
	columns := h.relation.Columns[:len(h.rows.Columns)]
	schema = must(avro.Describe("my table", columns))
	e := must(avro.NewEncoder(must(avro.Parse(catalog.SchemaFiles{{Content: []byte(schema)}})), fill.FieldsOf(columns)))
	var values types.List
	for _, c := range h.rows.Columns {
		values = types.AppendElement(values, c.Element(0))
	}
	return schema, func(dst []byte) ([]byte, error) { return e.Append(dst, values) }
}

func TestEncodedAvroReadsBack(t *testing.T) {
	const columns = `(b boolean, s smallint, n bigint, r real, d float8, t text, c char(3), raw bytea, u uuid, j jsonb, span interval,
		day date, clock time, at timestamp, zoned timestamptz, price numeric(9,2), loose numeric, more numeric[],
		grid int[][], counts map(int, text), p struct<x int, q struct<tags text[]>>, other struct<x int>)`
	h := open(t, columns, "JSON")
	for _, row := range []string{`{}`, `{"day":"infinity","at":"-infinity","zoned":"infinity","more":[],"counts":{},"p":{}}`,
		`{"b":true,"s":-3,"n":-9223372036854775808,"r":0.5,"d":"NaN","t":"né","c":"a","raw":"AP8=","u":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		"j":{"a":[1]},"span":"-1 mon 2 days 3 s","day":"1969-12-31","clock":"01:02:03.5","at":"1969-01-01 00:00:00.000001","zoned":"2026-01-02 03:04+01",
		"price":-0.01,"loose":128,"more":[-1.280,null,0],"grid":[[1],null,[]],"counts":{"1":"a","2":null},"p":{"x":1,"q":{"tags":["a"]}},"other":{"x":2}}`,
	} {
		schema, encode := h.encoded(t, row)
		record, err := encode(nil)
		if err != nil {
			t.Fatal(err)
		}
		if rest, err := must(library.Parse(schema)).Decode(record, new(any)); len(rest) > 0 || err != nil {
			t.Errorf("the library leaves %d bytes: %v", len(rest), err)
		}
		openAvro(t, columns, schema).expect(t, record, rowText(h.rows.Columns, 0))
		if n := testing.AllocsPerRun(10, func() { record, _ = encode(record[:0]) }); n > 0 {
			t.Errorf("%v allocations", n)
		}
	}
	_, encode := h.encoded(t, `{"more":["NaN"]}`)
	_, err := encode(nil)
	expectError(t, err, sqlerr.NumericValueOutOfRange, `field "more"`)
	_, err = avro.Describe("t", open(t, `("a b" int, a_b int)`, "JSON").relation.Columns[:2])
	expectError(t, err, sqlerr.DuplicateColumn, "same name")
}

func TestDecimalsAreEncodedAsTheLibraryDoes(t *testing.T) {
	h := open(t, `("1 price" numeric(70,3))`, "JSON")
	rapid.Check(t, func(r *rapid.T) {
		n := new(big.Int).Lsh(big.NewInt(rapid.Int64Range(-300, 300).Draw(r, "digits")), rapid.UintRange(0, 200).Draw(r, "shift"))
		value := new(big.Rat).SetFrac(n, big.NewInt(1000))
		schema, encode := h.encoded(t, string(must(json.Marshal(object{"1 price": value.FloatString(3)}))))
		record, err := encode(nil)
		if want := encodeAvroValue(schema, object{"_1_price": value}); string(record) != string(want) {
			r.Fatalf("got %x, %v; want %x", record, err, want)
		}
	})
}
