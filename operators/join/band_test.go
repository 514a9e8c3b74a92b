package join

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

var allKinds = append(slices.Clone(kinds), "semi", "anti")

// timed joins two inputs of an id, a key and a time.
func timed(t testing.TB, of types.Type, declaration string) *plan.Node {
	t.Helper()
	name := map[types.Type]string{types.Int64: "int8", types.Text: "text", types.Timestamp: "timestamp"}[of]
	return declare(t, optest.Input(t, "l:int8 lk:int8 x:"+name), optest.Input(t, "r:int8 rk:int8 y:"+name), declaration)
}

// churnLarge starts with groups that are too large to cache, so that they are searched by range.
func churnLarge(t *testing.T, mode optest.Mode, random *rand.Rand, n *plan.Node, time func() types.Value) {
	draw := func() optest.Row {
		row := optest.Row{optest.Int(random.IntN(20) / 19), time()}
		if i := random.IntN(40); i < len(row) {
			row[i] = types.Null(row[i].Type)
		}
		return row
	}
	h := optest.Start(t, mode, build(n))
	var streams []*optest.Stream
	for i, in := range n.Inputs {
		streams = append(streams, optest.NewStream(random, in, draw))
		in.AppendOnly = true
		h.Push(operators.Port(i), streams[i].Next(largeGroupRows+30))
		in.AppendOnly = false
	}
	h.Barrier()
	h.Churn(random, 6, streams, func() optest.Multiset { return twin(n, streams[0].Rows, streams[1].Rows) })
	for i, s := range streams {
		h.Push(operators.Port(i), s.Clear())
	}
	h.Barrier()
	if h.Expect(nil); h.Keys(leftTable)+h.Keys(rightTable) != 0 {
		t.Error("keys are left of inputs that are empty")
	}
}

func TestBandsAgreeWithTheirTwin(t *testing.T) {
	// At the ends of the type, some offsets overflow on one side and not on the other.
	extremes := []int{math.MinInt64, math.MinInt64 + 1, math.MaxInt64 - 1, math.MaxInt64}
	shapes := []string{"on=lk:rk if=x-2<=y,x+1>y", "if=x<y,x+2>=y", "on=lk:rk if=x+370<y", "if=x*2>=y,x*2<=y", "on=lk:rk if=r<=x,y*2>x"}
	for i, kind := range allKinds {
		for j, shape := range shapes {
			t.Run(kind+" "+shape, func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(i), uint64(j)))
				churnLarge(t, []optest.Mode{optest.Warm, optest.Cold}[(i+j)%2], random, timed(t, types.Int64, kind+" bands "+shape), func() types.Value {
					if at := random.IntN(100); at < len(extremes) {
						return optest.Int(extremes[at])
					}
					return optest.Int(random.IntN(400) - 100)
				})
			})
		}
	}
}

func TestValuesThatDifferBeyondTheirPlaceStillMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	churnLarge(t, optest.Warm, random, timed(t, types.Text, "semi bands if=x<y output=l"), func() types.Value {
		return types.TextValue(strings.Repeat("x", longestPlace-5+random.IntN(8)) + fmt.Sprint(random.IntN(4)))
	})
}

func TestRowWhoseValueFailsIsReportedAsWithoutABand(t *testing.T) {
	h := optest.Start(t, optest.Warm, build(timed(t, types.Int64, "inner bands if=x*2>=y,x*2<=y")))
	at := func(time int) func(int) optest.Row {
		return func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(time)} }
	}
	h.PushRange(left, batch.Insert, 0, 2*largeGroupRows, at(0))
	h.PushRange(left, batch.Insert, -1, 0, at(math.MaxInt64))
	h.PushRange(right, batch.Insert, 0, 1, at(8))
	if log := h.Log(); len(log) != 1 || !strings.Contains(log[0], "out of range") {
		t.Errorf("got %q", log)
	}
}

func TestRangesAllocateNothingPerRow(t *testing.T) {
	row := func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(0), optest.Int(i)} }
	for _, declaration := range []string{"full bands if=x<=y,x+1>y", "left bands if=r<=x,y+1>x", "left-asof if=x<=y", "left-temporal on=x:y"} {
		h := optest.Start(t, optest.Warm, build(timed(t, types.Int64, declaration)))
		h.PushRange(right, batch.Insert, 0, 1000, row)
		h.ExpectNoAllocationInEpoch(20*batch.MaxRows, row)
	}
}
