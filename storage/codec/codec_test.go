package codec

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// samples holds, for each type, values near its edges and some that are equal in
// SQL but not in their bytes.
var samples = map[types.Type][]string{
	types.Bool:      {"f", "t"},
	types.Int16:     {"-32768", "-257", "-256", "-1", "0", "255", "256", "32767"},
	types.Int32:     {"-2147483648", "-1", "0", "65536", "2147483647"},
	types.Int64:     {"-9223372036854775808", "-4294967297", "-2", "0", "1", "9223372036854775807"},
	types.Float32:   {"-Infinity", "-1.5", "-0", "0", "1e-45", "3e38", "NaN"},
	types.Float64:   {"-Infinity", "-1e300", "-5e-324", "-0", "0", "1", "Infinity", "NaN"},
	types.Numeric:   {"-Infinity", "-10", "-1.00", "-1", "0", "0.000", "1.0", "1.00", "1.01", "1e50", "NaN"},
	types.Text:      {"", "a", "a\x01", "ab", "b", "é"},
	types.Bytea:     {`\x`, `\x00`, `\x0000`, `\x00ff`, `\x01`, `\xff`, `\xff00`},
	types.Date:      {"-infinity", "1969-12-31", "1970-01-01", "infinity"},
	types.Timestamp: {"-infinity", "0001-01-01", "2026-01-01 00:00:00.000001", "infinity"},
	types.Interval:  {"-178000000 years", "-1 day", "0", "1 day", "24 hours", "1 mon", "30 days", "178000000 years"},

	types.ArrayOf(types.Numeric): {"{}", "{1.0}", "{1.00}", "{1,2}", "{1,NULL}", "{NULL}", "{NaN}", "{-1,5}"},
	types.ArrayOf(types.Float64): {"{}", "{0}", "{-0}", "{0,NaN}", "{-1}"},
	types.ArrayOf(types.Text):    {"{}", `{""}`, `{"",""}`, "{a,b}", "{ab}", "{a}", "{a,NULL}"},
	matrix:                       {"{}", "{{}}", "{NULL}", "{{},NULL}", "{NULL,{}}", "{{NULL}}", "{{1,2}}", "{{1},{2}}", "{{1,2},{}}", "{{1,0},{3}}"},

	types.JSONB: {"[]", "null", `""`, `"a"`, `"ab"`, "-1", "1.0", "1.00", "10", "false", "true", "[[]]", "[null]", "[2]", "[1,1]", "{}", `{"b":1}`, `{"aa":1.0}`, `{"aa":1}`, `{"a":1,"b":[]}`},
	pair:        {"(,)", "(1.0,)", "(1.00,)", `(1,"")`, "(1,a)", "(,a)", "(2,a)"},
	dictionary:  {"{}", `{"":NULL}`, "{a:(1.0,x)}", "{a:(1,x)}", "{a:NULL}", "{b:(0,),a:(1,x)}", "{b:(,)}"},
}

var (
	matrix        = types.ArrayOf(types.ArrayOf(types.Int32))
	pair, _       = types.RowOf(types.Numeric, types.Text)
	dictionary, _ = types.MapOf(types.Text, pair)
)

var sampled = []types.Type{
	types.Bool, types.Int16, types.Int32, types.Int64, types.Float32, types.Float64,
	types.Numeric, types.Text, types.Bytea, types.Date, types.Timestamp, types.Interval,
	types.ArrayOf(types.Numeric), types.ArrayOf(types.Float64), types.ArrayOf(types.Text), matrix, types.JSONB, pair, dictionary,
}

func drawRows(t *rapid.T, rows int) ([]types.Type, *batch.Batch) {
	of := rapid.SliceOfN(rapid.SampledFrom(sampled), 1, 3).Draw(t, "types")
	b := batch.New(of)
	b.Ops = make([]batch.Op, rows)
	for _, c := range b.Columns {
		for range rows {
			i := rapid.IntRange(-1, len(samples[c.Type()])-1).Draw(t, "sample")
			if i < 0 {
				c.AppendNull()
				continue
			}
			raw, err := c.Type().ParseText(nil, []byte(samples[c.Type()][i]))
			if err != nil {
				t.Fatal(err)
			}
			c.AppendRaw(raw)
		}
	}
	return of, b
}

func compareRows(b *batch.Batch, order []plan.SortKey) int {
	for _, term := range order {
		c, result := b.Columns[term.Column], 0
		switch first, second := c.IsNull(0), c.IsNull(1); {
		case first && second:
		case first || second:
			if result = 1; first == term.NullsFirst {
				result = -1
			}
		case term.Descending:
			result = c.Type().Compare(c.Raw(1), c.Raw(0))
		default:
			result = c.Type().Compare(c.Raw(0), c.Raw(1))
		}
		if result != 0 {
			return cmp.Compare(result, 0)
		}
	}
	return 0
}

func TestKeysAndHashesAgreeWithSQLOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			of, b := drawRows(t, 2)
			var order []plan.SortKey
			for c := range of {
				order = append(order, plan.SortKey{Column: c, Descending: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "first")})
			}
			keys, want := NewOrderedKeys(of, order), compareRows(b, order)
			x, y := keys.Append(nil, b, 0), keys.Append(nil, b, 1)
			if bytes.Compare(x, y) != want || want != 0 && bytes.HasPrefix(x, y) {
				t.Fatalf("keys %x and %x; SQL compares the rows as %d", x, y, want)
			}
			if hashes := NewHasher(Leading(len(of))).Hash(b); want == 0 && hashes[0] != hashes[1] {
				t.Fatalf("equal rows hash to %x", hashes)
			}
		}
	})
}

func TestRowsAreReadByColumnID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		of, b := drawRows(t, 1)
		stored := WholeRows(of).Append(nil, b.Columns, 0)
		kept := rapid.IntRange(0, len(of)-1).Draw(t, "column")
		read := batch.New([]types.Type{types.Text, of[kept]})
		later := NewRows([]Field{{ID: 40, Column: 0, Type: types.Text}, {ID: uint32(kept), Column: 1, Type: of[kept]}})
		if err := later.DecodeRow(batch.Insert, stored, read); err != nil {
			t.Fatal(err)
		}
		got, want := read.Columns[1].Value(0), b.Columns[kept].Value(0)
		if !read.Columns[0].IsNull(0) || got.Null != want.Null || !bytes.Equal(got.Raw, want.Raw) {
			t.Fatalf("read %v and %v; want NULL and %v", read.Columns[0].Value(0), got, want)
		}
	})
}

func TestTruncatedRowIsReported(t *testing.T) {
	b := batch.New([]types.Type{types.Text})
	if err := WholeRows([]types.Type{types.Text}).Decode([]byte{formBytes, 5, 'a'}, b.Columns); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestRoundIDsSpreadOverVnodes(t *testing.T) {
	const rows, vnodes = 64_000, 64
	for _, step := range []int64{1, 64, 100, 1 << 32} {
		b := batch.New([]types.Type{types.Int64})
		for i := range int64(rows) {
			b.AppendValues(batch.Insert, types.ValueOf(types.Int64, i*step))
		}
		var counts [vnodes]float64
		for _, hash := range NewHasher([]int{0}).Hash(b) {
			counts[hash%vnodes]++
		}
		for v, n := range counts {
			if math.Abs(n-rows/vnodes) > 150 {
				t.Errorf("step %d: vnode %d has %v of %d rows", step, v, n, rows)
			}
		}
	}
}

// Data directories depend on these bytes. A change needs a new format version.
func TestFormatIsStable(t *testing.T) {
	of := []types.Type{types.Int32, types.Text, types.Float64, types.Numeric, types.Interval, types.RowID, types.Bool}
	b := batch.New(of)
	price, _ := types.Numeric.ParseText(nil, []byte("12.50"))
	b.AppendValues(batch.Insert, types.ValueOf(types.Int32, int32(-300)), types.TextValue("weir"), types.ValueOf(types.Float64, 1.5),
		types.Value{Type: types.Numeric, Raw: price}, types.ValueOf(types.Interval, types.Span{Days: 1}),
		types.ValueOf(types.RowID, types.RecordID(1, 2, 3000)), types.Null(types.Bool))
	all := Leading(len(of))
	for name, c := range map[string]struct {
		got  []byte
		want string
	}{
		"key":  {NewKeys(of, all).Append(nil, b, 0), "7dfed401776569720000883ff800000000000001b219648077800000141dd76000850200000004820bb8ff"},
		"row":  {WholeRows(of).Append(nil, b.Columns, 0), "01d7040704776569720b08000000000000f83f0f0302e20412808080801000168480808020b81718"},
		"hash": {AppendInt(nil, int64(NewHasher(all).Hash(b)[0])), "77f58be81073d42378"},
	} {
		if got := hex.EncodeToString(c.got); got != c.want {
			t.Errorf("%s is %s; want %s", name, got, c.want)
		}
	}
}

func TestArrayFormatIsStable(t *testing.T) {
	raw, err := matrix.ParseText(nil, []byte("{{7,NULL},NULL,{}}"))
	key := NewKeys([]types.Type{matrix}, []int{0}).AppendRaw(nil, raw)
	if got, want := hex.EncodeToString(raw)+" "+hex.EncodeToString(key), "070507000000000001 01018107020081038102ff80"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
