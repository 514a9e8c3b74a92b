package plan

// Share stands at each use of a subplan that is computed once. The first with its
// ID, in the order of Walk, has the subplan as its input, and the others have none.
// In a view its parent is always an Exchange. In the binder's tree each has a copy.
type Share struct{ ID int }

func (*Share) name() string { return "Share" }

// Shared returns the subplans of n's Shares, by ID. The inputs of a Recursion have their own.
func (n *Node) Shared() map[int]*Node {
	shared := map[int]*Node{}
	n.findShared(shared)
	return shared
}

func (n *Node) findShared(shared map[int]*Node) {
	switch op := n.Op.(type) {
	case *Recursion:
		return
	case *Share:
		if len(n.Inputs) > 0 {
			shared[op.ID] = n.Inputs[0]
		}
	}
	for _, in := range n.Inputs {
		in.findShared(shared)
	}
}
