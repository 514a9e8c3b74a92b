package plan

// Deliver is the root of a sink into a table. Its output is the first columns of its input,
// as requests for the table to weigh by its rule.
type Deliver struct {
	// Target lists the input columns that hold the table's primary key, if it has one.
	Target []int `json:",omitempty"`
	// NotNull lists those in which the table takes no NULL.
	NotNull []int `json:",omitempty"`
	// Forced is set if retractions are left out.
	Forced bool `json:",omitempty"`
	// Totals is as in a Blackhole.
	Totals TableID
}

func (*Deliver) name() string { return "Deliver" }

func (op *Deliver) describe(n *Node) string {
	text := list(n.Columns, Range(len(n.Columns)))
	if len(op.Target) > 0 {
		text += " by " + list(n.Inputs[0].Columns, op.Target)
	}
	if op.Forced {
		text += " without retractions"
	}
	return text
}
