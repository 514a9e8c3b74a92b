package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Watermark says that a column of a node has a watermark: a value, renewed at each
// barrier, below which no later change lies, be it an insert or a retraction. NULL
// is below nothing.
type Watermark struct {
	Column int
	// From lists what the value is the least of. It is empty in a leaf, which has
	// the watermark of the relation's column that it reads.
	From []Origin `json:",omitempty"`
}

// Origin is the watermark of a column of an input.
type Origin struct {
	Input, Column int
	// Expr, if set, is applied to it as column 0, and never falls as that grows.
	Expr *expr.Expr `json:",omitempty"`
}

// CanHaveWatermark reports whether a column of type t can. Those are the types that
// are an integer underneath and do not wrap around.
func CanHaveWatermark(t types.Type) bool {
	return slices.Contains([]types.Type{types.Timestamptz, types.Timestamp, types.Date, types.Int16, types.Int32, types.Int64}, t)
}

// HasWatermark reports whether a column of n has one.
func (n *Node) HasWatermark(column int) bool {
	return slices.ContainsFunc(n.Watermarks, func(w Watermark) bool { return w.Column == column })
}

// StateOrder returns the columns of the node's groups, partitions or join keys as
// they lead the keys of its state: with the one by which it expires first.
func (n *Node) StateOrder(columns []int) []int {
	if n.Expiry == nil {
		return columns
	}
	at := n.Expiry.Column
	return slices.Concat(columns[at:at+1], columns[:at], columns[at+1:])
}

// UsesWatermarks reports whether any node of the plan acts on one, rather than pass it on.
func (n *Node) UsesWatermarks() (uses bool) {
	n.Walk(func(n *Node) {
		_, holds := n.Op.(*Hold)
		window, _ := n.Op.(*Window)
		join, _ := n.Op.(*Join)
		grouping, _ := n.Op.(*Aggregate)
		uses = uses || holds || n.Expiry != nil || window != nil && window.Forget != nil ||
			grouping != nil && grouping.Session != nil && grouping.Session.Closed != nil ||
			join != nil && (join.Aging[0].Value != nil || join.Aging[1].Value != nil)
	})
	return uses
}

// Hold keeps back each row until the watermark of Column has passed it, when it can
// change no more. So its output is append-only.
type Hold struct {
	Column int
	// Distribution lists the columns whose vnode each row is in.
	Distribution []int
	State        TableID
}

func (*Hold) name() string { return "Hold" }

// describeWatermarks returns what Explain adds to a node's line.
func (n *Node) describeWatermarks() (text string) {
	if len(n.Watermarks) > 0 {
		text = "; watermark: " + joined(n.Watermarks, func(_ int, w Watermark) string { return n.Columns[w.Column].Name })
	}
	return text
}

func (n *Node) describeExpiry() string {
	if n.Expiry == nil {
		return ""
	}
	from := n.Expiry.From[0]
	return " expiring by " + n.Inputs[from.Input].Columns[from.Column].Name
}
