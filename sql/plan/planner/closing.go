package planner

import (
	"math"
	"reflect"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// closeWindows carries out EMIT ON WINDOW CLOSE, on a plan whose watermarks are
// derived. It puts a Hold above the highest nodes that have a watermark, and fails
// if a node above those could still take a row back.
func closeWindows(n *plan.Node) (_ *plan.Node, err error) {
	if slices.ContainsFunc(n.Watermarks, func(w plan.Watermark) bool { return isClosedBy(n, w.Column) }) {
		return n, nil
	}
	if len(n.Watermarks) > 0 {
		return hold(n), nil
	}
	why := "no column that it uses has a watermark"
	switch op := n.Op.(type) {
	case *plan.Project, *plan.Filter, *plan.Unnest, *plan.Union:
		return n, closeInputs(n)
	case *plan.Join:
		if op.Kind == plan.InnerJoin {
			return n, closeInputs(n)
		}
		if op.Kind.Temporal() {
			n.Inputs[0], err = closeWindows(n.Inputs[0])
			return n, err
		}
		why = "its " + string(op.Kind) + " join neither equates nor bounds by each other two columns that have watermarks, or keeps no such column in every row"
	case *plan.Aggregate:
		why = "it aggregates without grouping by a column that has a watermark"
	case *plan.TopN:
		why = "it picks the first rows without partitioning by a column that has a watermark"
	case *plan.DynamicFilter:
		why = "it compares with now() or a subquery, which can take back a row of any age"
	case *plan.Window:
		if closed := closeLookingAhead(n, op); closed != nil {
			return closed, nil
		}
		why = "a window function is neither partitioned by a column that has a watermark, nor ordered by one, ascending, with a frame that ends"
	}
	return nil, sqlerr.New(sqlerr.FeatureNotSupported, "EMIT ON WINDOW CLOSE cannot tell when a row of this query is final: %s", why).
		WithHint("Declare WATERMARK FOR a column of the source or the table. Then select that column or group by it, or by window_start or window_end of a TUMBLE or a HOP over it.")
}

// closeAggregates makes each Aggregate that is grouped by a watermark emit a group once, when
// that has passed it. No watermark above moves for that, so no row is final any later, and the
// nodes in between never see the values that do not last. It leaves alone a plan in which
// it matters when a row arrives.
func closeAggregates(root *plan.Node) {
	timed := false
	root.Walk(func(n *plan.Node) {
		join, joins := n.Op.(*plan.Join)
		_, logs := n.Op.(*plan.Changelog)
		timed = timed || logs || joins && join.Kind.Temporal()
	})
	root.Walk(func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Aggregate); ok && n.Expiry != nil && !timed {
			if h := hold(n); len(h.Watermarks) == len(n.Watermarks) {
				op.Until = new(h.Op.(*plan.Hold).Column)
			}
		}
	})
}

// isClosedBy reports whether each row of n comes only once the watermark of a column has passed it.
func isClosedBy(n *plan.Node, column int) bool {
	switch op := n.Op.(type) {
	case *plan.Filter, *shareDraft:
		return isClosedBy(n.Inputs[0], column)
	case *plan.Project:
		return op.Exprs[column].Kind == expr.KindColumn && isClosedBy(n.Inputs[0], op.Exprs[column].Column)
	case *plan.Aggregate:
		return op.Until != nil && *op.Until == column
	}
	return false
}

func closeInputs(n *plan.Node) (err error) {
	for i := 0; i < len(n.Inputs) && err == nil; i++ {
		n.Inputs[i], err = closeWindows(n.Inputs[i])
	}
	return err
}

// hold puts a Hold above n. Any of n's watermarks would do. The column of which most others
// are functions is the finest, and passes their watermarks on.
func hold(n *plan.Node) *plan.Node {
	var best *plan.Node
	for _, w := range n.Watermarks {
		h := plan.Over(n, &plan.Hold{Column: w.Column})
		if passWatermarks(h); best == nil || len(h.Watermarks) > len(best.Watermarks) {
			best = h
		}
	}
	return best
}

// closeLookingAhead holds the rows of a Window by the time of the last row that each
// depends on, which it adds as a call. It returns nil if there is no such time.
func closeLookingAhead(n *plan.Node, op *plan.Window) *plan.Node {
	r, ok := reachOf(op)
	if !ok || r.witness == nil || !n.Inputs[0].HasWatermark(op.Order[0].Column) || len(op.Calls) == plan.MaxWindowCalls {
		return nil
	}
	width := len(n.Columns)
	op.Calls = append(op.Calls, *r.witness)
	n.Columns = append(n.Columns, types.Field{Name: "_last_seen", Type: n.Columns[op.Order[0].Column].Type})
	passWatermarks(n)
	closed := plan.Pick(hold(n), plan.Range(width))
	closed.Key = slices.Clone(n.Key)
	return closed
}

// reach is how far the calls of a Window look beyond the current row and its peers.
// A new row at time t changes only rows whose time, or else whose witness, is at
// least t less the distance.
type reach struct {
	// witness, if set, is the call that gives the time of the last row in sight.
	witness  *plan.WindowCall
	distance *types.Value
}

// reachOf reports false if a call can see arbitrarily far, or the order does not ascend.
func reachOf(op *plan.Window) (r reach, ok bool) {
	if len(op.Order) == 0 || op.Order[0].Descending {
		return r, false
	}
	witness := plan.WindowCall{AggregateCall: plan.AggregateCall{Args: []int{op.Order[0].Column}, Filter: -1}}
	if op.Gap != nil {
		witness.Name, witness.Nth, witness.Frame = "last_value", -1, plan.WholePartition
		return reach{&witness, op.Gap}, true
	}
	for _, c := range op.Calls {
		_, ranks := rankings[c.Name]
		switch f := c.Frame; {
		case ranks, f.Unit != "" && !f.End.Unbounded && (f.End.Offset == nil || f.End.Preceding):
		case f.Unit == plan.RowsFrame && !f.End.Unbounded:
			witness.Nth = max(witness.Nth, rowsAhead(f.End))
		case f.Unit == plan.RowsFrame && c.Nth > 0 && !c.IgnoreNulls && f.Exclude == plan.ExcludeNothing:
			witness.Nth = max(witness.Nth, rowsAhead(f.Start)+c.Nth-1)
		case f.Unit == plan.RangeFrame && !f.End.Unbounded && (r.distance == nil || reflect.DeepEqual(r.distance, f.End.Offset)):
			r.distance = f.End.Offset
		default:
			return r, false
		}
	}
	if witness.Nth > 0 {
		witness.Name, witness.Frame, r.witness = "lead", plan.RowsAfter(), &witness
	}
	return r, true
}

// rowsAhead returns how many rows after the current one an edge is, cut down to what cannot overflow.
func rowsAhead(e plan.FrameEdge) int64 {
	if e.Offset == nil || e.Preceding {
		return 0
	}
	return min(types.Load[int64](e.Offset.Raw), math.MaxInt64/2)
}

// windowOrigins is originsOf for a Window.
func windowOrigins(n *plan.Node, op *plan.Window, c int) []plan.Origin {
	if slices.Contains(op.Partition, c) {
		return same(c)
	}
	r, ok := reachOf(op)
	if !ok {
		return nil
	}
	in, order := n.Inputs[0], op.Order[0].Column
	if call := c - len(in.Columns); r.witness == nil && c != order || r.witness != nil && (call < 0 || !reflect.DeepEqual(op.Calls[call], *r.witness)) {
		return nil
	}
	if r.distance == nil {
		return same(order)
	}
	return behind(in, order, r.distance)
}
