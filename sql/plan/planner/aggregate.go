package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// partialName names the column in which a local phase sends its sums.
const partialName = "_partial"

// distributeAggregate brings each group's rows to one actor. If they must cross an
// exchange for that, a local phase goes before it wherever one can help.
func distributeAggregate(n *plan.Node, op *plan.Aggregate, c *catalog.Catalog) distribution {
	in := n.Inputs[0]
	if op.Session != nil {
		require(n, 0, op.Partition(), c)
		return by(plan.Range(len(op.Partition())))
	}
	if !isEntry(in) {
		if where := distribute(in, c); where.is(op.Group) {
			return by(n.Key)
		} else if len(where.columns) > 0 && within(where.columns, op.Group) {
			op.Distribution = where.columns
			return where.through(func(c int) int { return slices.Index(op.Group, c) })
		}
	}
	if splits(op, in) {
		if isEntry(in) {
			exchange(n, 0, in.Key)
		}
		n.Inputs[0] = localPhase(op, n.Inputs[0])
	}
	exchange(n, 0, op.Group)
	return by(n.Key)
}

func splits(op *plan.Aggregate, in *plan.Node) bool {
	if op.Phases == plan.OnePhase || op.Partial {
		return false
	}
	// A source's rows would need an exchange of their own to reach the local phase,
	// which is a sure gain only if they would otherwise all go to one actor.
	if _, source := in.Op.(*plan.SourceScan); isEntry(in) && (!source || len(op.Group) > 0 && op.Phases != plan.TwoPhases) {
		return false
	}
	return !within(in.Key, op.Group) && !slices.ContainsFunc(op.Calls, func(call plan.AggregateCall) bool { return !merges(call, in) })
}

// merges reports whether a call over in can have a local phase.
func merges(call plan.AggregateCall, in *plan.Node) bool {
	return !call.Distinct && call.Function().State.Mergeable(in.AppendOnly)
}

// localPhase returns the PartialAggregate of op, and makes op read from it. The
// stream key goes no further, unless it breaks the ties of a call.
func localPhase(op *plan.Aggregate, in *plan.Node) *plan.Node {
	var key []int
	if slices.ContainsFunc(op.Calls, func(call plan.AggregateCall) bool { return call.Function().State.Ordered() }) {
		key = in.Key
	}
	columns := slices.Clone(key)
	for _, c := range op.Places() {
		columns = append(columns, *c)
	}
	columns = sorted(columns)
	for _, c := range op.Places() {
		*c = positionIn(columns)(*c)
	}
	op.Partial = true
	local := &plan.PartialAggregate{Columns: columns, Group: slices.Clone(op.Group)}
	for _, call := range op.Calls {
		local.Calls = append(local.Calls, call.Clone())
	}
	return &plan.Node{
		Op: local, Inputs: []*plan.Node{in}, Key: mapped(key, positionIn(columns)), AppendOnly: in.AppendOnly,
		Columns: append(pick(in.Columns, columns), types.Field{Name: partialName, Type: types.Bytea}),
	}
}
