package batch

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/sql/types"
)

// layouts has a type of each width.
var layouts = []types.Type{types.Bool, types.Int16, types.Int32, types.Int64, types.Interval, types.Bytea}

// twin is the obvious form of a column.
type twin []types.Value

func randomValue(r *rand.Rand, t types.Type, nulls float64) types.Value {
	if r.Float64() < nulls {
		return types.Null(t)
	}
	if t == types.Bool {
		return types.ValueOf(t, r.IntN(2) == 0)
	}
	raw := make([]byte, t.Width())
	if t.Width() == 0 {
		raw = make([]byte, r.IntN(6))
	}
	for i := range raw {
		raw[i] = byte(r.Uint32())
	}
	return types.Value{Type: t, Raw: raw}
}

func randomColumn(r *rand.Rand, t types.Type, rows int) (*Column, twin) {
	c, want, nulls := NewColumn(t), twin{}, []float64{0, 0.05, 0.5, 1}[r.IntN(4)]
	for range rows {
		v := randomValue(r, t, nulls)
		c.AppendValue(v)
		want = append(want, v)
	}
	return c, want
}

func checkColumn(t *testing.T, c *Column, want twin) {
	t.Helper()
	if c.Len() != len(want) {
		t.Fatalf("%d rows, want %d", c.Len(), len(want))
	}
	size := 0
	for i, w := range want {
		got := c.Value(i)
		if got.Type != w.Type || got.Null != w.Null || !w.Null && !bytes.Equal(got.Raw, w.Raw) {
			t.Fatalf("row %d is %v, want %v", i, got, w)
		}
		if w.Null && !c.MayHaveNulls() {
			t.Fatalf("row %d is NULL in a column that claims to have none", i)
		}
		size += len(got.Raw)
	}
	if c.Size() < size || c.Capacity() < c.Size() {
		t.Fatalf("size %d and capacity %d for %d bytes of values", c.Size(), c.Capacity(), size)
	}
}

// edit makes one random change to both a column and its twin.
func edit(r *rand.Rand, c *Column, want twin) twin {
	t := c.Type()
	switch r.IntN(10) {
	case 0:
		v := randomValue(r, t, 0.3)
		c.AppendValue(v)
		return append(want, v)
	case 1:
		n := r.IntN(20)
		c.AppendNulls(n)
		return append(want, slices.Repeat(twin{types.Null(t)}, n)...)
	case 2:
		v := randomValue(r, t, 0)
		_ = append(c.Buffer(), "abandoned"...)
		c.Finish(append(c.Buffer(), v.Raw...))
		return append(want, v)
	case 3:
		src, values := randomColumn(r, t, 10)
		i := r.IntN(10)
		c.AppendRow(src, i)
		return append(want, values[i])
	case 4, 5:
		src, values := randomColumn(r, t, 1+r.IntN(40))
		rows, next := make([]int32, r.IntN(40)), 0
		for at := range rows {
			if next++; next >= len(values) || r.IntN(3) == 0 {
				next = r.IntN(len(values))
			}
			rows[at], want = int32(next), append(want, values[next])
		}
		c.AppendRows(src, rows)
	case 6:
		n := r.IntN(len(want) + 1)
		c.Truncate(n)
		return want[:n]
	case 7:
		if len(want) > 0 {
			i := r.IntN(len(want))
			c.SetNull(i)
			want[i] = types.Null(t)
		}
	case 8:
		src, values := randomColumn(r, types.Int32, len(want))
		c.MergeNulls(src)
		for i, v := range values {
			if v.Null {
				want[i] = types.Null(t)
			}
		}
	default:
		c.Reset()
		return nil
	}
	return want
}

func TestColumnMatchesItsTwinThroughRandomEdits(t *testing.T) {
	for _, typ := range layouts {
		t.Run(typ.String(), func(t *testing.T) {
			r, c, want := rand.New(rand.NewPCG(1, 2)), NewColumn(typ), twin{}
			for range 10_000 {
				want = edit(r, c, want)
				checkColumn(t, c, want)
			}
		})
	}
}

func TestResizeForgetsNullsAndSharesItsSlice(t *testing.T) {
	c := NewColumn(types.Int64)
	c.AppendNulls(20)
	copy(Resize[int64](c, 2), []int64{7, -8})
	Append(c, int64(9))
	checkColumn(t, c, twin{types.ValueOf(types.Int64, int64(7)), types.ValueOf(types.Int64, int64(-8)), types.ValueOf(types.Int64, int64(9))})
	if got := Values[int64](c); !slices.Equal(got, []int64{7, -8, 9}) || c.MayHaveNulls() {
		t.Fatalf("values %v, may have NULLs: %v", got, c.MayHaveNulls())
	}
}

func TestValuesRefusesAnotherWidth(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Fatal("an integer column was read as bigint")
		}
	}()
	Values[int64](NewColumn(types.Int32))
}

func TestReusedColumnDoesNotAllocate(t *testing.T) {
	rows := []int32{5, 6, 7, 0, 99, 98}
	for _, typ := range layouts {
		src, _ := randomColumn(rand.New(rand.NewPCG(3, 4)), typ, 100)
		c := NewColumn(typ)
		allocations := testing.AllocsPerRun(10, func() {
			c.Reset()
			c.AppendRows(src, rows)
			c.AppendNull()
			c.AppendNulls(30)
			for i := range src.Len() {
				c.AppendRow(src, i)
			}
		})
		if allocations != 0 {
			t.Errorf("%v: %v allocations", typ, allocations)
		}
	}
}

func TestResetLetsGoOfAHugeBuffer(t *testing.T) {
	for size, kept := range map[int]bool{MaxBytes: true, 2 * maxRetained: false} {
		c := NewColumn(types.Bytea)
		c.AppendRaw(make([]byte, size))
		if c.Reset(); c.Capacity() >= size != kept {
			t.Errorf("after %d bytes the column keeps %d", size, c.Capacity())
		}
	}
}
