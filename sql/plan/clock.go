package plan

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Clock, in a view, is one row that holds now(). Its parent is always an Exchange.
type Clock struct {
	// Series, if set, makes it the members that the time has reached instead, each with its number from 1.
	Series *ClockSeries `json:",omitempty"`
	State  TableID
}

// ClockSeries is a series of times that only grows.
type ClockSeries struct {
	First, Step types.Value
	// Last is a function of column 0, now(), that never falls.
	Last *expr.Expr
	// Next and Open are as in a Set.
	Next *expr.Expr
	Open bool `json:",omitempty"`
}

func (*Clock) name() string { return "Clock" }

var clockColumns = []types.Field{{Name: "now()", Type: types.Timestamptz}}

// NewClock returns a Clock without a series.
func NewClock() *Node { return &Node{Op: &Clock{}, Columns: []types.Field{clockColumns[0]}} }

func (op *Clock) describe() string {
	s := op.Series
	if s == nil {
		return list(clockColumns, []int{0})
	}
	return "from " + format(expr.Const(s.First), nil) + " by " + format(expr.Const(s.Step), nil) + " to " + format(s.Last, clockColumns)
}
