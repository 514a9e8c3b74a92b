package batch

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/sql/types"
)

func TestOps(t *testing.T) {
	for op, want := range map[Op]struct {
		text  string
		sign  int64
		alone Op
	}{Insert: {"+", 1, Insert}, Delete: {"-", -1, Delete}, UpdateInsert: {"U+", 1, Insert}, UpdateDelete: {"U-", -1, Delete}} {
		if op.String() != want.text || op.Sign() != want.sign || op.Alone() != want.alone || op.Retracts() != (want.sign < 0) {
			t.Errorf("%v: sign %d, alone %v, retracts %v; want %+v", op, op.Sign(), op.Alone(), op.Retracts(), want)
		}
	}
}

func TestAppendRowsKeepsUpdatesOnlyWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		src, values := New(layouts), [][]types.Value{}
		// Where few rows are left out, the others are copied in runs.
		gaps, nulls := []int{3, 40, 1000}[r.IntN(3)], []float64{0.005, 0.2, 0.95}[r.IntN(3)]
		for range r.IntN(20 + min(gaps, 100)) {
			for _, op := range [][]Op{{Insert}, {Delete}, {UpdateDelete, UpdateInsert}}[r.IntN(3)] {
				var row []types.Value
				for _, typ := range layouts {
					row = append(row, randomValue(r, typ, nulls))
				}
				src.AppendValues(op, row...)
				values = append(values, row)
			}
		}
		var rows []int32
		for i := range int32(src.Len()) {
			if r.IntN(gaps) > 0 {
				rows = append(rows, i)
			}
		}
		gathered, single, want := New(layouts), New(layouts), make([]twin, len(layouts))
		gathered.AppendRows(src, rows)
		for _, i := range rows {
			op := src.Ops[i]
			if op == UpdateDelete && !slices.Contains(rows, i+1) {
				op = Delete
			} else if op == UpdateInsert && !slices.Contains(rows, i-1) {
				op = Insert
			}
			single.AppendRow(op, src, int(i))
			for at := range want {
				want[at] = append(want[at], values[i][at])
			}
		}
		if !slices.Equal(gathered.Ops, single.Ops) {
			t.Fatalf("rows %v of %v have ops %v, want %v", rows, src.Ops, gathered.Ops, single.Ops)
		}
		for at := range want {
			checkColumn(t, gathered.Columns[at], want[at])
			checkColumn(t, single.Columns[at], want[at])
		}
	}
}

func TestFullByRowsOrBytesButNeverInsideAnUpdate(t *testing.T) {
	b := New([]types.Type{types.Text})
	check := func(when string, want bool) {
		t.Helper()
		if b.Full() != want {
			t.Errorf("Full is %v %s", !want, when)
		}
	}
	for range MaxRows - 1 {
		b.AppendValues(Insert, types.TextValue(""))
	}
	check("one row short", false)
	b.AppendValues(UpdateDelete, types.TextValue(""))
	check("between the halves of an update", false)
	b.AppendValues(UpdateInsert, types.TextValue(""))
	check("after the update", true)
	b.Reset()
	check("after Reset", false)
	b.AppendValues(Insert, types.Value{Type: types.Text, Raw: make([]byte, MaxBytes)})
	check("with one huge value", true)
}

func TestSelectSharesColumns(t *testing.T) {
	src := New([]types.Type{types.Text, types.Bool})
	src.AppendValues(Delete, types.TextValue("a"), types.Null(types.Bool))
	var view Batch
	view.Select(src, []int{0})
	view.Select(src, []int{1, 0, 1})
	if !slices.Equal(view.Ops, src.Ops) || !slices.Equal(view.Columns, []*Column{src.Columns[1], src.Columns[0], src.Columns[1]}) {
		t.Fatalf("the view is %+v of %+v", view, src)
	}
}
