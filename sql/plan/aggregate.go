package plan

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/types"
)

// Aggregate emits one row per group: the Group columns, then one column per
// call. Its key is the Group columns. With none it always holds one row.
type Aggregate struct {
	Group []int
	Calls []AggregateCall
	State TableID
	// Phases is what the session has asked of the planner.
	Phases Phases `json:"-"`
	// Partial is set if the input comes from a PartialAggregate.
	Partial bool `json:",omitempty"`
	// Once, in a query, holds each group back until the input has ended.
	Once bool `json:",omitempty"`
	// Until, in a view, holds each group back until the watermark of this column of the
	// output has passed it. The node then expires by that column, and is append-only.
	Until *int `json:",omitempty"`
	// Distribution, if set, lists the columns of Group whose vnode each row is in already.
	Distribution []int `json:",omitempty"`
	// Session, in a view, makes the groups sessions. Alarms then says when they close.
	Session *Session `json:",omitempty"`
	Alarms  TableID  `json:",omitempty"`
}

// Partition returns the input columns whose vnode a group is in.
func (op *Aggregate) Partition() []int {
	switch {
	case op.Session != nil:
		return op.Group[:len(op.Group)-2]
	case len(op.Distribution) > 0:
		return op.Distribution
	}
	return op.Group
}

// AggregateCall applies a function of package aggregates to input columns.
type AggregateCall struct {
	Name string
	// Args have the types of an overload. There are none for count(*).
	Args []int
	// Filter is a boolean column that selects the rows, or -1.
	Filter int
	// Order is the call's ORDER BY, which under WITHIN GROUP is by Args[0].
	Order []SortKey `json:",omitempty"`
	// Distinct takes equal arguments once. Order is then among Args.
	Distinct bool `json:",omitempty"`
	// Values holds the rows of a call that needs them all, and Seen counts the
	// rows that have equal arguments.
	Values, Seen TableID
}

func (*Aggregate) name() string { return "Aggregate" }

// NewAggregate returns an Aggregate whose calls have the given result types.
func NewAggregate(in *Node, op *Aggregate, results []types.Type) *Node {
	n := &Node{Op: op, Inputs: []*Node{in}}
	for _, c := range op.Group {
		n.Columns = append(n.Columns, in.Columns[c])
	}
	for i, call := range op.Calls {
		n.Columns = append(n.Columns, types.Field{Name: shorten(call.format(in.Columns)), Type: results[i]})
	}
	return n
}

// Places returns the place of every input column that op names.
func (op *Aggregate) Places() (places []*int) {
	for i := range op.Group {
		places = append(places, &op.Group[i])
	}
	for i := range op.Calls {
		places = append(places, op.Calls[i].Places()...)
	}
	return places
}

func (op *Aggregate) tables() []*TableID {
	ids := []*TableID{&op.State}
	if op.Session != nil && op.Session.Closed != nil {
		ids = append(ids, &op.Alarms)
	}
	for i := range op.Calls {
		call := &op.Calls[i]
		state := call.Function().State
		if !state.Invertible() {
			ids = append(ids, &call.Values)
		}
		if call.Distinct || state == aggregates.Frequency {
			ids = append(ids, &call.Seen)
		}
	}
	return ids
}

func (op *Aggregate) describe(input []types.Field) string {
	text := joined(op.Calls, func(_ int, c AggregateCall) string { return c.format(input) }) + " by "
	if op.Until != nil {
		return text + list(input, op.Group) + " on close"
	}
	if op.Session == nil {
		return text + list(input, op.Group)
	}
	time := input[op.Group[len(op.Group)-1]].Name
	if text += list(input, op.Partition()) + " and session of " + time + " with gap " + op.Session.Gap.String(); op.Session.Closed != nil {
		text += " expiring by " + time
	}
	return text
}

// Function returns the call's row of the table.
func (c *AggregateCall) Function() *aggregates.Function { return aggregates.Find(c.Name) }

// Places returns the place of every input column that c names.
func (c *AggregateCall) Places() (places []*int) {
	for i := range c.Args {
		places = append(places, &c.Args[i])
	}
	for i := range c.Order {
		places = append(places, &c.Order[i].Column)
	}
	if c.Filter >= 0 {
		places = append(places, &c.Filter)
	}
	return places
}

// Clone returns a copy that shares nothing with c.
func (c *AggregateCall) Clone() AggregateCall {
	out := *c
	out.Args, out.Order = slices.Clone(c.Args), slices.Clone(c.Order)
	return out
}

func (c *AggregateCall) format(input []types.Field) string {
	inside := func(list string) string { return list[1 : len(list)-1] }
	args := inside(list(input, c.Args))
	order := "ORDER BY " + inside(joined(c.Order, func(_ int, k SortKey) string { return k.format(input) }))
	switch {
	case len(c.Args) == 0:
		args = "*"
	case c.Function().State.WithinGroup():
		args = inside(list(input, c.Args[1:])) + ") WITHIN GROUP (" + order
	case len(c.Order) > 0:
		args += " " + order
	}
	var text strings.Builder
	text.WriteString(c.Name + "(")
	if c.Distinct {
		text.WriteString("DISTINCT ")
	}
	text.WriteString(args + ")")
	if c.Filter >= 0 {
		text.WriteString(" FILTER (WHERE " + input[c.Filter].Name + ")")
	}
	return text.String()
}
