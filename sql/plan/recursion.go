package plan

// Recursion, in a query, computes WITH RECURSIVE:
//
//	round[0] = Start,  round[i+1] = Step(round[i]),  out = all rounds, up to the first that is empty
//
// Its output is the leading columns of those two, and then a row id. They are planned
// apart, so the planner takes it for a leaf. They become its inputs at the end.
type Recursion struct {
	ID          int
	Start, Step *Node
	// Distinct leaves out of each round the rows that have been seen.
	Distinct bool
}

// LastRound, in the Step of the Recursion that has its ID, emits the rows of the round
// before, each with a row id.
type LastRound struct{ ID int }

func (*Recursion) name() string { return "Recursion" }
func (*LastRound) name() string { return "LastRound" }
