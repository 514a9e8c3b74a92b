package join

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

var kinds = []string{"inner", "left", "right", "full"}

func TestEveryKindAgreesWithItsTwin(t *testing.T) {
	shapes := []string{"on=lk:rk", "on=lk:rk if=x<y", "on=lk,x:rk,y", "on=l:r", "if=x<y output=r,l", "on=lk:rk if=x<y output=lk", "on=lk:rk output=", "on=lk,x:rk,y nullsafe=first"}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range kinds {
			for j, shape := range shapes {
				t.Run(kind+" "+shape, func(t *testing.T) {
					churn(t, mode, rand.New(rand.NewPCG(uint64(i), uint64(j))), kind+" "+shape, 0)
				})
			}
		}
	})
}

func TestSemiAndAntiJoinsAgreeWithTheirTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range []string{"semi", "anti"} {
			for j, shape := range []string{"on=lk:rk", "on=lk:rk if=x<y", "if=x<y output=l", "on=lk:rk nullsafe=first"} {
				t.Run(kind+" "+shape, func(t *testing.T) {
					churn(t, mode, rand.New(rand.NewPCG(uint64(i), uint64(j))), kind+" "+shape, 0)
				})
			}
		}
	})
}

// Groups pass in and out of the cache when a few of their rows fill it.
func TestStreamedGroupsAgreeWithTheirTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range kinds {
			t.Run(kind, func(t *testing.T) {
				churn(t, mode, rand.New(rand.NewPCG(uint64(i), 0)), kind+" on=lk:rk if=x<y output=l,r,lk", largeGroupBytes/3)
			})
		}
	})
}

// churn joins on lk and rk, which take few values, and compares x and y, which
// are padded.
func churn(t *testing.T, mode optest.Mode, random *rand.Rand, declaration string, padding int) {
	n := declare(t, optest.Input(t, "l:int8 lk:int8 x:text"), optest.Input(t, "r:int8 rk:int8 y:text"), declaration)
	draw := func() optest.Row {
		row := optest.Row{optest.Int(random.IntN(3)), types.TextValue(string(rune('a'+random.IntN(4))) + strings.Repeat(".", padding))}
		if i := random.IntN(12); i < len(row) {
			row[i] = types.Null(row[i].Type)
		}
		return row
	}
	streams := []*optest.Stream{optest.NewStream(random, n.Inputs[0], draw), optest.NewStream(random, n.Inputs[1], draw)}
	want := func() optest.Multiset { return twin(n, streams[0].Rows, streams[1].Rows) }
	h, epochs := optest.Start(t, mode, build(n)), 40
	if padding > 0 {
		epochs = 15
	}
	h.Churn(random, epochs, streams, want)
	for i, s := range streams {
		h.Push(operators.Port(i), s.Clear())
		h.Barrier()
		h.Expect(want())
	}
	if left := h.Keys(leftTable) + h.Keys(rightTable); left != 0 {
		t.Errorf("%d keys are left of inputs that are empty", left)
	}
}

// twin computes a join by nested loops.
func twin(n *plan.Node, left, right []optest.Row) optest.Multiset {
	op, want := n.Op.(*plan.Join), optest.Multiset{}
	add := func(pair optest.Row) {
		var row optest.Row
		for _, c := range op.Output {
			row = append(row, pair[c])
		}
		want.Add(row)
	}
	is := func(a, b types.Value, order int) bool {
		return !a.Null && !b.Null && a.Type.Compare(a.Raw, b.Raw) == order
	}
	leftMatched, rightMatched := make([]bool, len(left)), make([]bool, len(right))
	for i, l := range left {
		for j, r := range right {
			pair := slices.Concat(l, r)
			match := op.Condition == nil || is(pair[op.Condition.Args[0].Column], pair[op.Condition.Args[1].Column], -1)
			for k := range op.Keys[0] {
				a, b := l[op.Keys[0][k]], r[op.Keys[1][k]]
				match = match && (is(a, b, 0) || a.Null && b.Null && slices.Contains(op.NullSafe, k))
			}
			if match {
				leftMatched[i], rightMatched[j] = true, true
			}
			if match && op.Kind.Pairs() {
				add(pair)
			}
		}
	}
	nulls := optest.Row{types.Null(types.Int64), types.Null(types.Int64), types.Null(types.Text)}
	for i, l := range left {
		if !leftMatched[i] && op.Kind.Preserves(0) || leftMatched[i] && op.Kind == plan.SemiJoin {
			add(slices.Concat(l, nulls))
		}
	}
	for j, r := range right {
		if !rightMatched[j] && (op.Kind == plan.RightJoin || op.Kind == plan.FullJoin) {
			add(slices.Concat(nulls, r))
		}
	}
	return want
}
