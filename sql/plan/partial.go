package plan

// PartialAggregate, in a view, is the local phase of the Aggregate beyond the next
// Exchange. Its output is some Columns of its input and then a bytea. That is empty
// in a row that is passed on, and else holds the sum of many changes to one group.
// Such a row has no stream key.
type PartialAggregate struct {
	Columns []int
	// Group and Calls are the Aggregate's, so they index the output.
	Group []int
	Calls []AggregateCall
	// Eager passes no row on. It is set below a HOP, where each would be repeated. Group and
	// Calls are then its own, and the sums reach the Aggregate through an Unnest and a Project.
	Eager bool `json:",omitempty"`
}

func (*PartialAggregate) name() string { return "PartialAggregate" }

func (op *PartialAggregate) describe(n *Node) string {
	return (&Aggregate{Group: op.Group, Calls: op.Calls}).describe(n.Columns)
}

// Phases says whether an Aggregate is to have a local phase.
type Phases int

// The choices. Even TwoPhases gives none to calls that cannot be merged, or to rows that are in place already.
const (
	PhasesAsPlanned Phases = iota
	OnePhase
	TwoPhases
)

// CarriesSums reports whether n is a PartialAggregate, or lies between one and its Aggregate.
// Its rows then have no stream key.
func (n *Node) CarriesSums() bool {
	switch n.Op.(type) {
	case *PartialAggregate:
		return true
	case *Project, *Unnest, *Exchange:
		return n.Inputs[0].CarriesSums()
	}
	return false
}
