package json

import (
	stdjson "encoding/json"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

func TestEncodedValuesAreJSONAndReadBack(t *testing.T) {
	point, _ := types.StructOf([]types.Field{{Name: `x"`, Type: types.Float64}, {Name: "tags", Type: types.ArrayOf(types.Bytea)}})
	counts, _ := types.MapOf(types.Int32, types.Text)
	for _, c := range []struct {
		of         types.Type
		text, want string
	}{
		{types.Bool, "t", `true`},
		{types.Int64, "-9223372036854775808", `-9223372036854775808`},
		{types.Numeric, "123456789012345678901.50", `123456789012345678901.50`},
		{types.Numeric, "NaN", `"NaN"`},
		{types.Float64, "-Infinity", `"-Infinity"`},
		{types.Float64, "1e300", `1e+300`},
		{types.Text, "a\"\\\n\x01é", `"a\"\\\n\u0001é"`},
		{types.Bytea, `\x00ff10`, `"AP8Q"`},
		{types.Date, "1969-12-31", `"1969-12-31"`},
		{types.Time, "01:02:03.5", `"01:02:03.5"`},
		{types.Timestamp, "2026-01-02 03:04:05.000006", `"2026-01-02T03:04:05.000006"`},
		{types.Timestamptz, "2026-01-02 03:04:05+02", `"2026-01-02T01:04:05+00:00"`},
		{types.Timestamptz, "infinity", `"infinity"`},
		{types.Interval, "1 mon 2 days 00:00:03", `"1 mon 2 days 00:00:03"`},
		{types.JSONB, `{"a": [1, null]}`, `{"a": [1, null]}`},
		{types.ArrayOf(types.ArrayOf(types.Int32)), "{{1,NULL},{3,4}}", `[[1,null],[3,4]]`},
		{types.ArrayOf(types.Text), "{}", `[]`},
		{point, `(1.5,"{""\\\\x01""}")`, `{"x\"":1.5,"tags":["AQ=="]}`},
		{counts, "{1:a,2:NULL}", `{"1":"a","2":null}`},
	} {
		raw, err := c.of.ParseText(nil, []byte(c.text))
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		columns := []catalog.Column{{Name: "v", Type: c.of}, {Name: "none", Type: c.of}}
		b := batch.New([]types.Type{c.of, c.of})
		b.AppendValues(batch.Insert, types.Value{Type: c.of, Raw: raw}, types.Null(c.of))
		encoder := NewEncoder(columns, []int{0, 1})
		record := encoder.Append(nil, b, 0)
		if want := `{"v":` + c.want + `,"none":null}`; string(record) != want || !stdjson.Valid(record) {
			t.Errorf("got %s, want %s", record, want)
		}
		decoder, err := NewDecoder(columns, nil)
		if err == nil {
			err = decoder.Decode(record, b.Columns)
		}
		if err != nil || !b.Columns[0].Same(0, 1) {
			t.Errorf("%s does not read back as %s: %v", record, c.text, err)
		}
		if n := testing.AllocsPerRun(10, func() { record = encoder.Append(record[:0], b, 0) }); n > 0 {
			t.Errorf("%s takes %v allocations", c.of, n)
		}
	}
}
