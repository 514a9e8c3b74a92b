package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/format/parquet/parquettest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// oneColumn returns a writer of a column c, and rows for it.
func oneColumn(t *testing.T, typeName string, m types.Modifier, values ...string) (*Writer, *batch.Batch) {
	t.Helper()
	c := catalog.Column{Name: "c", Modifier: m}
	must(t, c.Type.UnmarshalText([]byte(typeName)))
	b := batch.New([]types.Type{c.Type})
	for _, text := range values {
		v := types.Null(c.Type)
		if text != "NULL" {
			raw, err := c.Type.ParseText(nil, []byte(text))
			must(t, err)
			v = types.Value{Type: c.Type, Raw: raw}
		}
		b.AppendValues(batch.Insert, v)
	}
	w, err := NewWriter([]catalog.Column{c})
	must(t, err)
	return w, b
}

// Each entry is its repetition, its definition and its value, as Parquet's specification has them.
func TestValuesAndLevels(t *testing.T) {
	for _, c := range []struct {
		typeName string
		modifier types.Modifier
		values   []string
		want     string
	}{
		{typeName: "boolean", values: []string{"t", "NULL", "f"}, want: "c [{0 1 true} {0 0 <nil>} {0 1 false}]"},
		{typeName: "smallint", values: []string{"-32768"}, want: "c [{0 1 -32768}]"},
		{typeName: "bigint", values: []string{"NULL"}, want: "c [{0 0 <nil>}]"},
		{typeName: "real", values: []string{"NaN", "1.5"}, want: "c [{0 1 NaN} {0 1 1.5}]"},
		{typeName: "text", values: []string{"", "NULL"}, want: "c [{0 1 } {0 0 <nil>}]"},
		{typeName: "date", values: []string{"1969-12-31"}, want: "c [{0 1 -1}]"},
		{typeName: "timestamp with time zone", values: []string{"1970-01-01 01:00:01+01"}, want: "c [{0 1 1000000}]"},
		{typeName: "jsonb", values: []string{`{"a":1}`}, want: `c [{0 1 {"a": 1}}]`},
		{typeName: "numeric", values: []string{"1.50", "NaN"}, want: "c [{0 1 1.50} {0 1 NaN}]"},
		{"numeric", types.Modifier{Set: true, Size: 5, Scale: 2}, []string{"-0.01"}, "c [{0 1 " + strings.Repeat("ff", 16) + "}]"},
		{typeName: "integer[]", values: []string{"{1,NULL}", "{}", "NULL"}, want: "c.list.element [{0 3 1} {1 2 <nil>} {0 1 <nil>} {0 0 <nil>}]"},
		{typeName: "text[][]", values: []string{"{{a,b},{c,NULL}}"}, want: "c.list.element.list.element [{0 5 a} {2 5 b} {1 5 c} {2 4 <nil>}]"},
		{
			typeName: "struct<a integer, b text[]>[]", values: []string{`{"(1,\"{x,y}\")",NULL,"(,{})"}`},
			want: "c.list.element.a [{0 4 1} {1 2 <nil>} {1 3 <nil>}] c.list.element.b.list.element [{0 6 x} {2 6 y} {1 2 <nil>} {1 4 <nil>}]",
		},
		{
			typeName: "map(text,integer)", values: []string{"{a:1,b:NULL}", "{}"},
			want: "c.key_value.key [{0 2 a} {1 2 b} {0 1 <nil>}] c.key_value.value [{0 3 1} {1 2 <nil>} {0 1 <nil>}]",
		},
	} {
		w, b := oneColumn(t, c.typeName, c.modifier, c.values...)
		var out bytes.Buffer
		w.Begin(&out)
		must(t, errors.Join(w.Add(b), w.End()))
		columns, _ := parquettest.Read(t, out.Bytes())
		var got []string
		for _, leaf := range columns {
			got = append(got, fmt.Sprint(leaf.Path, " ", leaf.Entries))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.typeName, strings.Join(got, " "), c.want)
		}
	}
}

func TestRowGroupsOfManyPagesAreReadBack(t *testing.T) {
	values := make([]string, 5000)
	for i := range values {
		if values[i] = fmt.Sprint(strings.Repeat("x", i%300), i); i%7 == 0 {
			values[i] = "NULL"
		}
	}
	w, b := oneColumn(t, "text", types.Modifier{}, values...)
	var out bytes.Buffer
	w.Begin(&out)
	must(t, errors.Join(w.Add(b), w.Flush(), w.Flush(), w.Add(b), w.End()))
	columns, groups := parquettest.Read(t, out.Bytes())
	if groups != 2 || len(columns[0].Entries) != 2*len(values) || w.Capacity() != 0 {
		t.Fatalf("%d groups have %d rows, and %d bytes are still held", groups, len(columns[0].Entries), w.Capacity())
	}
	for i, e := range columns[0].Entries {
		if want := values[i%len(values)]; e.Value != want && (e.Value != nil || want != "NULL") {
			t.Fatalf("row %d is %v", i, e.Value)
		}
	}
}

func TestAddingRowsDoesNotAllocate(t *testing.T) {
	w, b := oneColumn(t, "numeric[]", types.Modifier{Set: true, Size: 9, Scale: 2}, "{1,-2.5,NULL}", "NULL")
	if n := testing.AllocsPerRun(10, func() { must(t, w.Add(b)); w.leaves[0].reset() }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFailuresAreReported(t *testing.T) {
	w, b := oneColumn(t, "numeric", types.Modifier{Set: true, Size: 5}, "NaN")
	if err := w.Add(b); err == nil || !strings.Contains(err.Error(), `column "c": a decimal of Parquet cannot be NaN`) {
		t.Errorf("NaN gives %v", err)
	}
	w, b = oneColumn(t, "integer", types.Modifier{}, "1")
	closed, out := io.Pipe()
	closed.Close()
	if w.Begin(out); !errors.Is(errors.Join(w.Add(b), w.End()), io.ErrClosedPipe) {
		t.Error("a failed write went unnoticed")
	}
}
