package plan

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Session is set in an Aggregate of an append-only input whose groups are the sessions of each
// partition. Its Group is the partition and then the time twice, which in the output stands for
// the times of a session's first and last rows. The time is a bigint or a timestamp.
type Session struct {
	Gap types.Value
	// Closed, if set, is a time behind the watermark. No session that ends below it changes again.
	Closed []Origin `json:",omitempty"`
}

// Width returns the gap in the units of the time, or the greatest integer if it is more.
func (s *Session) Width() int64 {
	if s.Gap.Type != types.Interval {
		return types.Load[int64](s.Gap.Raw)
	}
	high, low := types.Load[types.Span](s.Gap.Raw).Total()
	if high > 0 {
		return math.MaxInt64
	}
	return int64(min(low, math.MaxInt64))
}

// SessionRows returns the input that Sessions was given for a Window. It is nil if n is no
// such Window, or if the nodes between have been changed.
func SessionRows(n *Node) *Node {
	op, ok := n.Op.(*Window)
	if !ok || op.Gap == nil {
		return nil
	}
	for range 2 {
		if _, ok := n.Inputs[0].Op.(*Project); !ok {
			return nil
		}
		n = n.Inputs[0].Inputs[0]
		if step, ok := n.Op.(*Window); !ok || step.Lull == nil || !slices.Equal(step.Partition, op.Partition[:len(op.Partition)-1]) {
			return nil
		}
	}
	return n.Inputs[0]
}

// Sessions makes a session of each partition of a Window that has a Gap. It returns the
// Window's new input, which has more columns. The last is the time at which the row's
// session starts: the latest, up to the row's own, that follows a gap. That keeps its
// value when other sessions merge, as a count of the gaps would not.
func Sessions(in *Node, op *Window) (*Node, error) {
	order := op.Order[0].Column
	time, null := in.Ref(order), expr.Const(types.Null(in.Columns[order].Type))
	// pick adds the value that a column has in the last row of a frame.
	pick := func(name string, column int, frame Frame, ignoreNulls bool) *expr.Expr {
		call := WindowCall{AggregateCall: AggregateCall{Name: name, Args: []int{column}, Filter: -1}, Frame: frame, Nth: -1, IgnoreNulls: ignoreNulls}
		in = NewWindow(in, &Window{Partition: slices.Clone(op.Partition), Order: []SortKey{{Column: order}}, Calls: []WindowCall{call}, Lull: op.Gap}, []types.Type{time.Type})
		return in.Ref(len(in.Columns) - 1)
	}
	unless := func(name string, condition, value *expr.Expr) int {
		in = Pick(in, Range(len(in.Columns)))
		return in.Add(name, either(condition, null, value))
	}
	pause, err := expr.Call("-", time, pick("lag", order, RowsBefore(), false))
	if err != nil {
		return nil, err
	}
	opens := unless("_opens", expr.Test("<", pause, expr.Const(*op.Gap)), time)
	latest := pick("last_value", opens, Frame{Unit: RangeFrame, Start: FrameEdge{Unbounded: true}}, true)
	session := unless("_session", expr.Test("is null", time), latest)
	op.Partition = append(slices.Clone(op.Partition), session)
	return in, nil
}
