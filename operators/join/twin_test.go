package join

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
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

func TestNearestMatchesAgreeWithTheirTwin(t *testing.T) {
	shapes := []string{"on=lk:rk if=x<y", "on=lk:rk if=x>=y nullsafe=first", "if=lk<=rk", "if=lk>rk output=l,x", "on=x:y if=l>=r"}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, kind := range []string{"asof", "left-asof", "semi nearest", "anti nearest"} {
			for j, shape := range shapes {
				t.Run(kind+" "+shape, func(t *testing.T) {
					churn(t, mode, rand.New(rand.NewPCG(uint64(i), uint64(j))), kind+" "+shape, 0)
				})
			}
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

// evaluate knows what declare writes: columns, and arithmetic on bigints, which is NULL where it overflows.
func evaluate(e *expr.Expr, pair optest.Row) types.Value {
	switch e.Kind {
	case expr.KindColumn:
		return pair[e.Column]
	case expr.KindConst:
		return *e.Value
	}
	v := evaluate(e.Args[0], pair)
	if v.Null {
		return v
	}
	x, y := types.Load[int64](v.Raw), types.Load[int64](e.Args[1].Value.Raw)
	result, exact := x*y, float64(x)*float64(y)
	if e.Name != "*" {
		if e.Name == "-" {
			y = -y
		}
		result, exact = x+y, float64(x)+float64(y)
	}
	if (result < 0) != (exact < 0) {
		return types.Null(types.Int64)
	}
	return types.ValueOf(types.Int64, result)
}

// order compares two values, and reports whether neither is NULL.
func order(a, b types.Value) (int, bool) {
	if a.Null || b.Null {
		return 0, false
	}
	return a.Type.Compare(a.Raw, b.Raw), true
}

// matchesOf returns the places of the right rows that a left row joins.
func matchesOf(op *plan.Join, l optest.Row, right []optest.Row) (found []int) {
	conjuncts, pair := expr.Conjuncts(op.Condition), slices.Clone(l)
	for j, r := range right {
		match := true
		for k := range op.Keys[0] {
			a, b := l[op.Keys[0][k]], r[op.Keys[1][k]]
			c, known := order(a, b)
			match = match && (known && c == 0 || a.Null && b.Null && slices.Contains(op.NullSafe, k))
		}
		pair = append(pair[:len(l)], r...)
		for _, e := range conjuncts {
			c, known := order(evaluate(e.Args[0], pair), evaluate(e.Args[1], pair))
			match = match && known && strings.Contains(e.Name, []string{"<", "=", ">"}[c+1])
		}
		if match {
			found = append(found, j)
		}
	}
	if !op.Kind.AsOf() || len(found) == 0 {
		return found
	}
	nearest := []plan.SortKey{{Column: op.Condition.Args[1].Column - len(l), Descending: op.Condition.Name[0] == '>'}, {Column: 0}}
	return []int{slices.MinFunc(found, func(i, j int) int { return optest.Compare(right[i], right[j], nearest) })}
}

// twin computes a join by nested loops.
func twin(n *plan.Node, left, right []optest.Row) optest.Multiset {
	op, want := n.Op.(*plan.Join), optest.Multiset{}
	add := func(l, r optest.Row) {
		var row optest.Row
		for _, c := range op.Output {
			if c < len(l) {
				row = append(row, l[c])
			} else {
				row = append(row, r[c-len(l)])
			}
		}
		want.Add(row)
	}
	var nulls optest.Row
	for _, t := range n.Inputs[0].Types() {
		nulls = append(nulls, types.Null(t))
	}
	rightMatched := make([]bool, len(right))
	for _, l := range left {
		found := matchesOf(op, l, right)
		for _, j := range found {
			if rightMatched[j] = true; op.Kind.Pairs() {
				add(l, right[j])
			}
		}
		if len(found) == 0 && op.Kind.Preserves(0) || len(found) > 0 && op.Kind == plan.SemiJoin {
			add(l, nulls)
		}
	}
	for j, r := range right {
		if !rightMatched[j] && op.Kind.Preserves(1) {
			add(nulls, r)
		}
	}
	return want
}
