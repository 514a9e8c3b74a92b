package planner

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// maxReordered is the most inputs of inner joins that are reordered together.
const maxReordered = 64

// cluster is a tree of inner joins, taken apart. Its conjuncts number the columns
// of its leaves from left to right.
type cluster struct {
	leaves    []*plan.Node
	starts    []int // each leaf's first column
	width     int
	conjuncts []*expr.Expr
}

// reorderJoins returns an inner join, filtered by conjuncts, as joins that make no
// cross product where the conjuncts offer a way round it. It returns nil if the
// written order is as good. There are no statistics, and a view's inputs may well
// be empty when it is planned, so in all else the written order stands.
func reorderJoins(n *plan.Node, conjuncts []*expr.Expr, poll Poll) *plan.Node {
	c := &cluster{}
	if c.add(n); len(c.leaves) > maxReordered {
		return nil
	}
	c.conjuncts = append(c.conjuncts, conjuncts...)
	order := c.order()
	if slices.IsSorted(order) {
		return nil
	}
	var joined *plan.Node
	moved := make([]int, c.width)
	for _, i := range order {
		leaf := c.leaves[i]
		if joined == nil {
			joined = leaf
		} else {
			joined = plan.NewJoin(plan.InnerJoin, joined, leaf, nil)
		}
		for column := range leaf.Columns {
			moved[c.starts[i]+column] = len(joined.Columns) - len(leaf.Columns) + column
		}
	}
	for i, e := range c.conjuncts {
		c.conjuncts[i] = e.Renumber(func(column int) int { return moved[column] })
	}
	return plan.Pick(pushDown(joined, c.conjuncts, poll), moved)
}

func (c *cluster) add(n *plan.Node) {
	start := c.width
	if op, ok := n.Op.(*plan.Join); ok && op.Kind == plan.InnerJoin {
		c.add(n.Inputs[0])
		c.add(n.Inputs[1])
		c.conjuncts = append(c.conjuncts, factored(op.Condition.Shift(start))...)
		return
	}
	c.leaves, c.starts, c.width = append(c.leaves, n), append(c.starts, start), start+len(n.Columns)
}

// reach returns the set of leaves that e reads.
func (c *cluster) reach(e *expr.Expr) (leaves uint64) {
	eachColumn(e, func(column int) {
		after, _ := slices.BinarySearch(c.starts, column+1)
		leaves |= 1 << (after - 1)
	})
	return leaves
}

// order starts with the first leaf, and always goes on with the first that an equality
// links to those before it; failing that any conjunct; failing that the first that is left.
func (c *cluster) order() []int {
	var equalities [][2]uint64
	var others []uint64
	for _, e := range c.conjuncts {
		if others = append(others, c.reach(e)); isJoinEquality(e) {
			a, b := c.reach(e.Args[0]), c.reach(e.Args[1])
			equalities = append(equalities, [2]uint64{a, b}, [2]uint64{b, a})
		}
	}
	order, joined := []int{0}, uint64(1)
	for len(order) < len(c.leaves) {
		var keyed, linked uint64
		for _, sides := range equalities {
			if sides[0] != 0 && sides[0]&^joined == 0 && bits.OnesCount64(sides[1]) == 1 {
				keyed |= sides[1] &^ joined
			}
		}
		for _, leaves := range others {
			if leaves&joined != 0 && bits.OnesCount64(leaves&^joined) == 1 {
				linked |= leaves &^ joined
			}
		}
		next := bits.TrailingZeros64(cmp.Or(keyed, linked, ^joined))
		order, joined = append(order, next), joined|1<<next
	}
	return order
}
