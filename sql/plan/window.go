package plan

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/types"
)

// MaxWindowCalls bounds the calls of one Window, each of which may need a counter
// in its state. A query that has more gets several Windows.
const MaxWindowCalls = 32

// Window computes functions of each row's place in its partition. Rows that tie in
// Order, which are called peers, are placed by the input's stream key. Its output
// is its input's columns and then one per call.
type Window struct {
	Partition []int
	Order     []SortKey
	Calls     []WindowCall
	State     TableID
	// Gap is set if each partition is a session: no row of another lies within Gap of
	// it in Order, which is one column.
	Gap *types.Value `json:",omitempty"`
	// Lull is set if the rows before a pause of that length in Order have no bearing on the query's result after it.
	Lull *types.Value `json:",omitempty"`
	// Forget, in a view, is set if rows are deleted as a watermark passes them. Alarms then says when.
	Forget *Forget `json:",omitempty"`
	Alarms TableID `json:",omitempty"`
}

// The functions that go by a row's position alone.
const (
	RowNumber   = "row_number"
	Rank        = "rank"
	DenseRank   = "dense_rank"
	PercentRank = "percent_rank"
	CumeDist    = "cume_dist"
	Ntile       = "ntile"
)

// WindowCall is one of those functions if it has no Frame, a pick if it has Nth,
// and otherwise an aggregate of its frame.
type WindowCall struct {
	AggregateCall
	Frame Frame `json:",omitzero"`
	// Buckets is the argument of ntile.
	Buckets int64 `json:",omitempty"`
	// Nth picks Args[0] from that row of the frame, counting from 1, or from -1 at
	// the end. If there is no such row the value is Args[1] of the current one, or
	// NULL. That is first_value, last_value, nth_value, lag and lead.
	Nth int64 `json:",omitempty"`
	// IgnoreNulls makes Nth count only the rows in which Args[0] is not NULL.
	IgnoreNulls bool `json:",omitempty"`
}

// Frame is the rows that a call sees from the current one.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameEdge
	Exclude    Exclusion `json:",omitempty"`
}

// WholePartition is the frame of all rows.
var WholePartition = Frame{Unit: RowsFrame, Start: FrameEdge{Unbounded: true}, End: FrameEdge{Unbounded: true}}

// RowsBefore returns the frame in which Nth counts back from the current row, as lag does.
func RowsBefore() Frame {
	return Frame{Unit: RowsFrame, Start: FrameEdge{Unbounded: true}, End: FrameEdge{Offset: new(types.ValueOf(types.Int64, int64(1))), Preceding: true}}
}

// RowsAfter returns the frame in which Nth counts on from the current row, as lead does.
func RowsAfter() Frame {
	return Frame{Unit: RowsFrame, Start: FrameEdge{Offset: new(types.ValueOf(types.Int64, int64(1)))}, End: FrameEdge{Unbounded: true}}
}

// FrameUnit is what the offsets of a frame measure.
type FrameUnit string

// The units. For RangeFrame with an offset, Order is one column: a bigint, double
// precision or numeric, with an offset of the same type, or a time, timestamp or
// interval, with an interval. The other offsets are bigints.
const (
	RowsFrame   FrameUnit = "ROWS"
	RangeFrame  FrameUnit = "RANGE"
	GroupsFrame FrameUnit = "GROUPS"
)

// FrameEdge is where a frame starts or ends: at the current row if it is zero.
type FrameEdge struct {
	Unbounded bool `json:",omitempty"`
	// Offset is not negative, and goes backwards if Preceding is set.
	Offset    *types.Value `json:",omitempty"`
	Preceding bool         `json:",omitempty"`
}

// Exclusion names the rows that a frame leaves out.
type Exclusion string

// The exclusions. Ties are the current row's peers, and its group includes itself.
const (
	ExcludeNothing Exclusion = ""
	ExcludeCurrent Exclusion = "CURRENT ROW"
	ExcludeGroup   Exclusion = "GROUP"
	ExcludeTies    Exclusion = "TIES"
)

func (*Window) name() string { return "Window" }

// NewWindow returns a Window whose calls have the given result types.
func NewWindow(in *Node, op *Window, results []types.Type) *Node {
	n := &Node{Op: op, Inputs: []*Node{in}, Columns: slices.Clone(in.Columns)}
	for i := range op.Calls {
		n.Columns = append(n.Columns, types.Field{Name: shorten(op.Calls[i].label(in.Columns)), Type: results[i]})
	}
	return n
}

func (op *Window) describe(n *Node) string {
	in := n.Inputs[0]
	text := joined(op.Calls, func(_ int, c WindowCall) string { return c.label(in.Columns) + c.describeFrame() }) + describeOrder(in, op.Partition, op.Order)
	if op.Forget != nil {
		text += " expiring by " + in.Columns[op.Order[0].Column].Name
	}
	return text
}

func (c *WindowCall) label(input []types.Field) string {
	switch {
	case c.Name == Ntile:
		return fmt.Sprintf("ntile(%d)", c.Buckets)
	case c.Nth != 0 || c.Frame.Unit == "":
		return c.Name + list(input, c.Args)
	}
	return c.format(input)
}

func (c *WindowCall) describeFrame() (text string) {
	if c.Nth < -1 || c.Nth > 1 {
		text = fmt.Sprint(" at ", c.Nth)
	}
	if c.IgnoreNulls {
		text += " IGNORE NULLS"
	}
	if f := c.Frame; f.Unit != "" {
		text += fmt.Sprintf(" %s %s to %s", f.Unit, f.Start.describe("start"), f.End.describe("end"))
	}
	if c.Frame.Exclude != ExcludeNothing {
		text += " EXCLUDE " + string(c.Frame.Exclude)
	}
	return text
}

func (e FrameEdge) describe(unbounded string) string {
	switch {
	case e.Unbounded:
		return unbounded
	case e.Offset == nil:
		return "current"
	case e.Preceding:
		return "-" + e.Offset.String()
	}
	return "+" + e.Offset.String()
}
