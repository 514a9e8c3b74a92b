package plan

// Share stands at each use of a subplan that is computed once. The first with its
// ID, in the order of Walk, has the subplan as its input, and the others have none.
// In a view its parent is always an Exchange. In the binder's tree each has a copy.
type Share struct{ ID int }

func (*Share) name() string { return "Share" }

// Shared returns the subplans of n's Shares, by ID.
func (n *Node) Shared() map[int]*Node {
	shared := map[int]*Node{}
	n.Walk(func(n *Node) {
		if op, ok := n.Op.(*Share); ok && len(n.Inputs) > 0 {
			shared[op.ID] = n.Inputs[0]
		}
	})
	return shared
}
