package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// A distribution says that each row is on the actor that owns the vnode of
// columns, hashed in that order. With no columns that is vnode 0.
type distribution struct {
	known   bool
	columns []int
}

func by(columns []int) distribution { return distribution{true, slices.Clone(columns)} }

func (d distribution) is(columns []int) bool { return d.known && slices.Equal(d.columns, columns) }

// through renumbers d. It is lost if to drops a column, by returning -1.
func (d distribution) through(to func(int) int) distribution {
	columns := mapped(d.columns, to)
	if !d.known || slices.Contains(columns, -1) {
		return distribution{}
	}
	return by(columns)
}

// distribute inserts the exchanges that n and the nodes below it need, and
// returns the distribution of n's output.
func distribute(n *plan.Node, c *catalog.Catalog) distribution {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return by(c.Relation(op.Relation).Distribution).through(func(k int) int { return slices.Index(op.Columns, k) })
	case *plan.Project:
		return distributeInput(n, 0, c).through(func(k int) int {
			carries := func(i int) bool { return op.Exprs[i].Kind == expr.KindColumn && op.Exprs[i].Column == k }
			if i := slices.IndexFunc(n.Key, carries); i >= 0 {
				return n.Key[i]
			}
			return slices.IndexFunc(plan.Range(len(op.Exprs)), carries)
		})
	case *shareDraft:
		return distributeShare(n, c)
	case *plan.Unnest:
		return distributeInput(n, 0, c).through(func(k int) int { return slices.Index(op.Keep, k) })
	case *plan.DynamicFilter:
		return distributeDynamicFilter(n, op, c)
	case *plan.Window:
		require(n, 0, op.Partition, c)
		return by(op.Partition)
	case *plan.Changelog:
		require(n, 0, nil, c)
		return distribution{} // so that what follows spreads the rows again
	case *plan.Hold:
		return distributeByRow(n, &op.Distribution, c)
	case *plan.Remember:
		return distributeByRow(n, &op.Distribution, c)
	case *plan.TopN:
		return distributeTopN(n, op, c)
	case *plan.Aggregate:
		return distributeAggregate(n, op, c)
	case *plan.PartialAggregate:
		return distributeInput(n, 0, c).through(func(k int) int {
			if at := slices.Index(op.Columns, k); slices.Contains(op.Group, at) {
				return at
			}
			return -1
		})
	case *plan.Expand:
		return distributeInput(n, 0, c).through(func(k int) int { return k + op.Width() })
	case *plan.Join:
		require(n, 0, op.Keys[0], c)
		require(n, 1, op.Keys[1], c)
		keys := op.Keys[0]
		switch {
		case op.Kind == plan.FullJoin && len(keys) > 0:
			return distribution{}
		case op.Kind == plan.RightJoin:
			keys = shifted(op.Keys[1], len(n.Inputs[0].Columns))
		}
		return by(keys).through(func(k int) int { return slices.Index(op.Output, k) })
	}
	// The rest pass on their inputs' rows where they are.
	common := distributeInput(n, 0, c)
	for i := 1; i < len(n.Inputs); i++ {
		if !distributeInput(n, i, c).is(common.columns) {
			common = distribution{}
		}
	}
	return common
}

// distributeInput distributes an input of which n requires nothing.
func distributeInput(n *plan.Node, i int, c *catalog.Catalog) distribution {
	in := n.Inputs[i]
	if isEntry(in) {
		exchange(n, i, in.Key)
		return by(in.Key)
	}
	return distribute(in, c)
}

// distributeByRow serves a node that stores each row by itself, and so only needs to know the
// columns that pick a row's vnode.
func distributeByRow(n *plan.Node, columns *[]int, c *catalog.Catalog) distribution {
	where := distributeInput(n, 0, c)
	if !where.known {
		where = by(n.Key)
		exchange(n, 0, n.Key)
	}
	*columns = slices.Clone(where.columns)
	return where
}

func require(n *plan.Node, i int, columns []int, c *catalog.Catalog) {
	if in := n.Inputs[i]; isEntry(in) || !distribute(in, c).is(columns) {
		exchange(n, i, columns)
	}
}

// isEntry reports whether n's rows come from outside the actors, and so have no
// vnode until an Exchange gives them one.
func isEntry(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.SourceScan, *plan.Values, *plan.Clock:
		return true
	}
	return false
}

func exchange(n *plan.Node, i int, columns []int) {
	send(n, i, &plan.Exchange{Keys: slices.Clone(columns)})
}

// send puts an Exchange on an input of n, in the place of one that is there.
func send(n *plan.Node, i int, op *plan.Exchange) {
	if _, replaces := n.Inputs[i].Op.(*plan.Exchange); replaces {
		n.Inputs[i].Op = op
	} else {
		n.Inputs[i] = plan.Over(n.Inputs[i], op)
	}
}
