package operators_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// stream returns an input of small numbers and short texts, some of them NULL.
func stream(t *testing.T, random *rand.Rand, properties string) (*plan.Node, *optest.Stream) {
	in := optest.Input(t, "id:int8 a:int8 b:text "+properties)
	return in, optest.NewStream(random, in, func() optest.Row {
		row := optest.Row{optest.Int(random.IntN(20) - 10), types.TextValue(strings.Repeat("x", random.IntN(4)))}
		if i := random.IntN(10); i < len(row) {
			row[i] = types.Null(row[i].Type)
		}
		return row
	})
}

func expectInOrder(t *testing.T, h *optest.Harness, rows []optest.Row) {
	t.Helper()
	var want []string
	for _, row := range rows {
		want = append(want, "+ "+row.String())
	}
	if got := h.Log(); !slices.Equal(got, want) {
		t.Fatalf("got %.400q\nwant %.400q", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

func TestSortAgreesWithItsTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed, terms := range [][]string{{"a", "-b"}, {"-b!", "a!"}, {}} {
			in, s := stream(t, rand.New(rand.NewPCG(uint64(seed), 0)), "")
			h := optest.Start(t, mode, declare(t, in, append([]string{"sort"}, terms...)...))
			in.AppendOnly = true
			h.Push(0, s.Next(batch.MaxRows+200))
			in.AppendOnly = false
			h.Push(0, s.Next(500))
			h.Barrier()
			keys := order(t, in, append(terms, "id"))
			slices.SortFunc(s.Rows, func(x, y optest.Row) (c int) {
				for _, key := range keys {
					c = cmp.Or(c, compare(x[key.Column], y[key.Column], key))
				}
				return c
			})
			expectInOrder(t, h, s.Rows)
		}
	})
}

func compare(a, b types.Value, key plan.SortKey) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null && key.NullsFirst, b.Null && !key.NullsFirst:
		return -1
	case a.Null || b.Null:
		return 1
	case key.Descending:
		a, b = b, a
	}
	return a.Type.Compare(a.Raw, b.Raw)
}

func TestLimitAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 40 {
		in, s := stream(t, random, "append-only")
		offset, count := random.IntN(20), random.IntN(20)-1
		h := optest.Start(t, optest.Warm, declare(t, in, "limit", optest.Int(offset).String(), optest.Int(count).String()))
		for range 8 {
			h.Push(0, s.Next(1+random.IntN(6)))
		}
		want := s.Rows[min(offset, len(s.Rows)):]
		if count >= 0 {
			want = want[:min(count, len(want))]
		}
		expectInOrder(t, h, want)
	}
}

func TestBlackholeTalliesTheRowsThatRemain(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		random := rand.New(rand.NewPCG(1, 0))
		in, s := stream(t, random, "")
		churned, fresh := optest.Start(t, mode, declare(t, in, "blackhole", "3")), optest.Start(t, mode, declare(t, in, "blackhole", "3"))
		churned.Churn(random, 50, []*optest.Stream{s}, func() optest.Multiset { return nil })
		fresh.PushRange(0, batch.Insert, 0, len(s.Rows), func(i int) optest.Row { return s.Rows[i] })
		fresh.Barrier()
		if got, want := tally(churned), tally(fresh); got != want || got.Count != int64(len(s.Rows)) {
			t.Errorf("got %+v, want %+v of %d rows", got, want, len(s.Rows))
		}
	})
}

func TestValuesFillSeveralBatches(t *testing.T) {
	const rows = 2*batch.MaxRows + 1
	h := optest.Start(t, optest.Warm, declare(t, nil, append([]string{"values"}, slices.Repeat([]string{"1"}, rows)...)...))
	if h.Barrier(); len(h.Rows) != rows {
		t.Errorf("got %d distinct rows, want %d", len(h.Rows), rows)
	}
}
