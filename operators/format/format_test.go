package format

import (
	"bytes"
	stdcsv "encoding/csv"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirdb/weir/sql/sqlerr"
)

func TestOptionsReachTheDecoder(t *testing.T) {
	open(t, "(at timestamp)", "JSON (timestamptz.handling.mode = 'milli')").expect(t, []byte(`{"at":1500}`), "1970-01-01 00:00:01.5")
}

func TestBadDeclarationsAreRefused(t *testing.T) {
	const unsupported, invalid = sqlerr.FeatureNotSupported, sqlerr.InvalidParameterValue
	record := schemaFile(t, "a.avsc", `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"array","items":"int"}}]}`)
	for _, c := range []struct {
		clause string
		code   sqlerr.Code
		part   string
	}{
		{"MAXWELL ENCODE JSON", unsupported, "FORMAT PLAIN"},
		{"PLAIN ENCODE PARQUET", unsupported, "ENCODE JSON"},
		{"DEBEZIUM ENCODE CSV", unsupported, "ENCODE JSON"},
		{"PLAN ENCODE JSON", invalid, "mean PLAIN"},
		{"PLAIN ENCODE JSNO", invalid, "mean JSON"},
		{"PLAIN ENCODE JSON (timestamp.handling.mod = 'milli')", invalid, `meant "timestamptz.handling.mode"`},
		{"PLAIN ENCODE JSON (timestamptz.handling.mode = 'millis')", invalid, "milli, nano"},
		{"PLAIN ENCODE JSON (schema.registry = 'http://r')", unsupported, "schema.registry"},
		{"PLAIN ENCODE BYTES (delimiter = ',')", invalid, "no options"},
		{"PLAIN ENCODE CSV (delimiter = ';;')", invalid, "one character"},
		{"PLAIN ENCODE AVRO", invalid, "needs a schema"},
		{"PLAIN ENCODE AVRO (schema.registry = 'r:8081')", invalid, "not a list of URLs"},
		{"PLAIN ENCODE AVRO (schema.registry = 'http://r', " + record + ")", invalid, "together"},
		{"PLAIN ENCODE AVRO (schema.registry.username = 'u', " + record + ")", invalid, `need option "schema.registry"`},
		{"PLAIN ENCODE AVRO (schema.location = 'a.avsc')", invalid, "absolute path"},
		{"PLAIN ENCODE AVRO (schema.location = 's3://bucket/a.avsc')", unsupported, "S3"},
		{"PLAIN ENCODE AVRO (schema.location = '" + t.TempDir() + "')", invalid, "not a regular file"},
		{"PLAIN ENCODE AVRO (schema.location = '" + t.TempDir() + "/none')", invalid, "no such file"},
		{"PLAIN ENCODE AVRO (" + schemaFile(t, "a.avsc", `{"type":`) + ")", invalid, "not a valid Avro schema"},
		{"PLAIN ENCODE AVRO (" + schemaFile(t, "a.avsc", strings.Repeat(" ", 1<<20+1)) + ")", sqlerr.ProgramLimitExceeded, "1 MiB"},
		{"PLAIN ENCODE AVRO (" + record + ")", sqlerr.DatatypeMismatch, `field "at": Avro's array cannot be read as type timestamp`},
		{"PLAIN ENCODE AVRO (message = 'S', " + record + ")", invalid, `unknown record in the schema: "S"`},
		{"DEBEZIUM ENCODE AVRO (" + record + ")", sqlerr.DatatypeMismatch, "not Debezium's"},
		{"PLAIN ENCODE PROTOBUF (" + schemaFile(t, "a.proto", `import "b.proto"; message M {}`) + ")", invalid, "b.proto"},
	} {
		_, _, err := declare(t, "(at timestamp PRIMARY KEY)", c.clause)
		expectError(t, err, c.code, c.part)
	}
	_, _, err := declare(t, "(*)", "PLAIN ENCODE CSV")
	expectError(t, err, sqlerr.InvalidTableDefinition, "no schema to take the columns from")
}

func TestDerivedColumnsJoinTheDeclaredOnes(t *testing.T) {
	file := schemaFile(t, "a.avsc", `{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"order","type":"string"}]}`)
	for list, want := range map[string]string{
		``: `(id integer, "order" text)`, `()`: `(id integer, "order" text)`, `( * )`: `( id integer, "order" text )`,
		`(PRIMARY KEY (id))`:            `(id integer, "order" text, PRIMARY KEY (id))`,
		`(n AS id + 1)`:                 `(id integer, "order" text, n AS id + 1)`,
		`(*, n AS id + 1)`:              `(id integer, "order" text, n AS id + 1)`,
		`(id bigint,*,n AS -id)`:        `(id bigint,"order" text,n AS -id)`,
		`(n AS id * 2, *)`:              `(n AS id * 2, id integer, "order" text)`,
		`(k text) INCLUDE key AS k`:     `(id integer, "order" text, k text) INCLUDE key AS k`,
		`APPEND ONLY INCLUDE partition`: `(id integer, "order" text) APPEND ONLY INCLUDE partition`,
	} {
		r, _, err := declare(t, list, "PLAIN ENCODE AVRO ("+file+")")
		if err != nil {
			t.Errorf("%s: %v", list, err)
		} else if !strings.Contains(r.SQL, " "+want+" WITH") {
			t.Errorf("%s: got %s", list, r.SQL)
		}
	}
}

func TestImportsAreReadFromBesideTheSchema(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"order.proto":     `syntax = "proto3"; import "shop/item.proto"; import "google/type/date.proto"; message Order { Item item = 1; google.type.Date day = 2; }`,
		"shop/item.proto": `syntax = "proto3"; message Item { string sku = 1; }`,
	} {
		_ = os.Mkdir(filepath.Join(dir, "shop"), 0o700) // it may be there
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	web := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer web.Close()
	for _, location := range []string{dir, "file://" + dir, web.URL} {
		h := open(t, "(day date, *)", "PROTOBUF (schema.location = '"+location+"/order.proto')")
		h.expect(t, []byte("\x0a\x03\x0a\x01x\x12\x06\x08\x05\x10\x02\x18\x03"), "0005-02-03|(x)")
	}
}

func TestBytesAreTakenAsTheyAre(t *testing.T) {
	raw, text := open(t, "(v bytea)", "BYTES"), open(t, "(v text)", "BYTES")
	raw.expect(t, []byte("\\x00\xff"), `\x5c783030ff`)
	raw.expect(t, []byte{}, `\x`)
	raw.expect(t, nil, "!tombstone")
	raw.expectNoAllocation(t, []byte("abc"))
	text.expect(t, []byte("é"), "é")
	text.expect(t, []byte("\xff"), "!UTF8")
	r, f, _ := declare(t, "(a bytea, b bytea)", "PLAIN ENCODE BYTES")
	_, err := f.NewDecoder(r.Visible(), nil)
	expectError(t, err, sqlerr.InvalidTableDefinition, "exactly one column")
}

func FuzzBytes(f *testing.F) {
	fuzz(f, [][]byte{[]byte("né"), {0, 0xff}}, open(f, "(v varchar(3))", "BYTES"), open(f, "(v bytea)", "BYTES"))
}

const csvColumns = "(id int NOT NULL, full_name text, price numeric(6,2), at timestamp, note text DEFAULT 'none')"

var csvCases = map[string]string{
	`1,Ann,2.5,2024-01-02 03:04:05,x`:          "1|Ann|2.50|2024-01-02 03:04:05|x",
	"\uFEFF1,Ann,2.5,1704164645000,x\r\n":      "1|Ann|2.50|2024-01-02 03:04:05|x",
	` 1 , "a ""b"", c" ,"2.5",,""`:             `1|a "b", c|2.50|NULL|`,
	"1,\"two\nlines\",,":                       "1|two\nlines|NULL|NULL|none",
	`1,5" nail,,,x,`:                           `1|5" nail|NULL|NULL|x`,
	`ID,Full Name,price,at,note`:               "!has no row",
	`full_name,id,price,at,note`:               "!another order",
	`1;Ann;2.5;;x`:                             `!delimiter seems to be ";"`,
	`1,Ann`:                                    `!ends before "price"`,
	`1,Ann,2,5,,x`:                             "!6 fields for 5 columns",
	`,Ann,,,`:                                  `!"id" is null`,
	`1,"Ann,,,`:                                `!"full_name": its quote is not closed`,
	`1,Ann,12345,,`:                            `!field "price"`,
	`1,Ann,,01/02/2024,`:                       `!field "at"`,
	"1,Ann,,,\n2,Bo,,,":                        "!holds one row",
	"\xff\xfe1\x00,\x00A\x00,\x00,\x00,\x00\n": "!UTF-16",
	``: "!empty",
}

func TestCSVAsPeopleWriteIt(t *testing.T) {
	h := open(t, csvColumns, "CSV")
	for record, want := range csvCases {
		h.expect(t, []byte(record), want)
	}
	h.expectNoAllocation(t, []byte(`1,"a ""b""",2.5,2024-01-02 03:04:05,x`))
	h = open(t, "(day date)", "CSV")
	h.expect(t, []byte("45304"), "!ambiguous")
	h.expect(t, []byte("20240113"), "2024-01-13")
	h = open(t, "(a text, b text)", `CSV (without_header = 'true', delimiter = E'\t', null = '\N')`)
	h.expect(t, []byte("a\tb"), "a|b")
	h.expect(t, []byte("\\N\t"), "NULL|")
}

func TestCSVReadsWhatTheStandardLibraryWrites(t *testing.T) {
	h := open(t, "(a text, b text, c text)", "CSV (without_header = 'true', delimiter = ';', null = 'NULL')")
	rapid.Check(t, func(r *rapid.T) {
		fields := rapid.SliceOfN(rapid.StringOf(rapid.SampledFrom([]rune("a é\";,\n\t\\"))), 3, 3).Draw(r, "fields")
		var record bytes.Buffer
		w := stdcsv.NewWriter(&record)
		w.Comma = ';'
		if err := w.WriteAll([][]string{fields}); err != nil {
			r.Fatal(err)
		}
		if got, err := h.decode(t, record.Bytes()); got != strings.Join(fields, "|") {
			r.Fatalf("%q: got %q, %v", record.Bytes(), got, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	var seeds [][]byte
	for record := range csvCases {
		seeds = append(seeds, []byte(record))
	}
	fuzz(f, seeds, open(f, csvColumns, "CSV"), open(f, "(a bytea, b jsonb, c int[], d interval)", "CSV (delimiter = 'é')"))
}
