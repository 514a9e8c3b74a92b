package batch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/weirdb/weir/sql/types"
)

func arrayOf(c *Column) arrow.Array {
	b := &Batch{Ops: make([]Op, c.Len()), Columns: []*Column{c, NewColumn(types.RowID)}}
	return b.Record([]types.Field{{Name: "c", Type: c.Type()}}).Column(0)
}

func TestRecordEqualsWhatArrowReadsFromJSON(t *testing.T) {
	for typ, test := range map[types.Type]struct {
		texts []string
		json  string
	}{
		types.Bool:        {[]string{"t", "f"}, `true, false`},
		types.Int16:       {[]string{"-32768", "7"}, `-32768, 7`},
		types.Int32:       {[]string{"2147483647"}, `2147483647`},
		types.Int64:       {[]string{"-5000000000"}, `-5000000000`},
		types.Float32:     {[]string{"1.5"}, `1.5`},
		types.Float64:     {[]string{"-0.1"}, `-0.1`},
		types.Numeric:     {[]string{"1.50", "NaN", "-1e30"}, `"1.50", "NaN", "-1000000000000000000000000000000"`},
		types.Text:        {[]string{"", "héllo"}, `"", "héllo"`},
		types.Bytea:       {[]string{`\x00ff`}, `"AP8="`},
		types.Date:        {[]string{"1969-12-31", "2024-02-29"}, `"1969-12-31", "2024-02-29"`},
		types.Time:        {[]string{"12:34:56.789"}, `"12:34:56.789"`},
		types.Timestamp:   {[]string{"2024-02-29 01:02:03.000004"}, `"2024-02-29 01:02:03.000004"`},
		types.Timestamptz: {[]string{"2024-02-29 01:02:03+02"}, `"2024-02-28 23:02:03"`},
		types.Interval:    {[]string{"1 year -2 days 00:00:03"}, `{"months": 12, "days": -2, "nanoseconds": 3000000000}`},

		types.ArrayOf(types.Numeric):             {[]string{"{1.50,NULL}", "{}"}, `["1.50", null], []`},
		types.ArrayOf(types.ArrayOf(types.Bool)): {[]string{"{{t},NULL,{},{f,NULL}}"}, `[[true], null, [], [false, null]]`},
	} {
		c := NewColumn(typ)
		c.AppendNull()
		for _, text := range test.texts {
			raw, err := typ.ParseText(nil, []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			c.AppendRaw(raw)
		}
		got := arrayOf(c)
		want, _, err := array.FromJSON(memory.DefaultAllocator, got.DataType(), bytes.NewBufferString("[null, "+test.json+"]"))
		if err != nil || !array.Equal(got, want) {
			t.Errorf("%v: got %v, want %v (%v)", typ, got, want, err)
		}
		if empty := arrayOf(NewColumn(typ)); empty.Len() != 0 {
			t.Errorf("%v: an empty column became %v", typ, empty)
		}
	}
}

func TestRecordMatchesTheTwinThroughRandomEdits(t *testing.T) {
	for _, typ := range []types.Type{types.Bool, types.Int64, types.Bytea, types.RowID} {
		r, c, want := rand.New(rand.NewPCG(7, 8)), NewColumn(typ), twin{}
		for range 2000 {
			want = edit(r, c, want)
			got, nulls := arrayOf(c), 0
			for i, w := range want {
				var raw []byte
				switch a := got.(type) {
				case *array.Boolean:
					raw = types.Store(nil, a.Value(i))
				case *array.Int64:
					raw = types.Store(nil, a.Value(i))
				case interface{ Value(int) []byte }:
					raw = a.Value(i)
				}
				if got.IsNull(i) != w.Null || !w.Null && !bytes.Equal(raw, w.Raw) {
					t.Fatalf("%v: row %d of %v, want %v", typ, i, got, w)
				}
				if w.Null {
					nulls++
				}
			}
			if got.Len() != len(want) || got.NullN() != nulls {
				t.Fatalf("%v: %d rows and %d NULLs, want %d and %d", typ, got.Len(), got.NullN(), len(want), nulls)
			}
		}
	}
}

func TestRecordSharesBuffers(t *testing.T) {
	numbers, text := NewColumn(types.Int64), NewColumn(types.Text)
	Append(numbers, int64(1))
	text.AppendRaw([]byte("a"))
	if &arrayOf(numbers).(*array.Int64).Int64Values()[0] != &Values[int64](numbers)[0] {
		t.Error("a fixed-width column was copied")
	}
	if a := arrayOf(text).(*array.String); &a.ValueBytes()[0] != &text.data[0] || &a.ValueOffsets()[0] != &text.offsets[0] {
		t.Error("a text column was copied")
	}
}

func TestIntervalsTooLongForNanosecondsKeepTheirLength(t *testing.T) {
	const day = 86_400_000_000
	got := monthDayNanos([]types.Span{{Days: 1, Micros: 200_000*day + 5}, {Micros: -200_000 * day}, {Days: math.MaxInt32, Micros: 200_000 * day}})
	want := []arrow.MonthDayNanoInterval{{Days: 200_001, Nanoseconds: 5000}, {Days: -200_000}, {Months: 71_589_454, Days: 27}}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestStructsAndMapsBecomeArrowsOwn(t *testing.T) {
	dictionary, _ := types.MapOf(types.Text, types.JSONB)
	typ, _ := types.StructOf([]types.Field{{Name: "n", Type: types.Int32}, {Name: "m", Type: dictionary}})
	c := NewColumn(typ)
	c.AppendNull()
	for _, text := range []string{`(1,"{b:[2],a:NULL}")`, "(,)", "(3,{})"} {
		raw, err := typ.ParseText(nil, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		c.AppendRaw(raw)
	}
	got, err := arrayOf(c).MarshalJSON()
	want := `[null,{"m":[{"key":"a","value":null},{"key":"b","value":"[2]"}],"n":1},{"m":null,"n":null},{"m":[],"n":3}]`
	if got = bytes.Join(bytes.Fields(got), nil); err != nil || string(got) != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
