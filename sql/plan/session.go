package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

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
