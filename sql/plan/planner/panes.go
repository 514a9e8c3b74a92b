package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// maxPaneProjects bounds the Projects that are inlined into one, since each can double an expression.
const maxPaneProjects = 3

// aggregatePanes gives an Aggregate over a HOP its local phase below the HOP. The rows of
// a pane fall into the same windows, so each is added once, and only the pane's sum is
// repeated for every window:
//
//	Aggregate(Project(Unnest(rows)))  =>  Aggregate(Project(Unnest(PartialAggregate(Project(rows)))))
func aggregatePanes(n *plan.Node) {
	op, ok := n.Op.(*plan.Aggregate)
	if !ok || op.Session != nil || op.Phases == plan.OnePhase || slices.ContainsFunc(op.Calls, func(call plan.AggregateCall) bool {
		return !merges(call, n.Inputs[0]) || call.Function().State.Ordered()
	}) {
		return
	}
	in := n.Inputs[0]
	hop, exprs := beneathProjects(in, maxPaneProjects)
	unnest, ok := hop.Op.(*plan.Unnest)
	if !ok || !unnest.Panes || slices.ContainsFunc(exprs, (*expr.Expr).Volatile) {
		return
	}
	ofRow := func(c int) bool { return reads(exprs[c], func(c int) bool { return c < len(unnest.Keep) }) }
	ofWindow := func(c int) bool { return reads(exprs[c], func(c int) bool { return c >= len(unnest.Keep) }) }

	rows := plan.NewProject(hop.Inputs[0])
	lower := func(c int) int {
		return rows.Ensure(exprs[c].Renumber(func(c int) int { return unnest.Keep[c] }))
	}
	local, starts := &plan.PartialAggregate{Eager: true}, unnest.Sets[0]
	var keep []int
	for _, c := range op.Group {
		if ofRow(c) {
			keep = including(keep, lower(c))
		} else if !ofWindow(c) {
			return
		}
	}
	starts.Args = mapped(starts.Args, func(c int) int { return rows.Add(rows.Inputs[0].Columns[c].Name, rows.Inputs[0].Ref(c)) })
	local.Group = slices.Concat(keep, starts.Args)
	for _, call := range op.Calls {
		call = call.Clone()
		for _, c := range call.Places() {
			if !ofRow(*c) {
				return
			}
			*c = lower(*c)
		}
		local.Calls = append(local.Calls, call)
	}
	local.Columns = plan.Range(len(rows.Columns))
	sum := types.Field{Name: partialName, Type: types.Bytea}
	panes := &plan.Node{Op: local, Inputs: []*plan.Node{rows}, Columns: append(slices.Clone(rows.Columns), sum), AppendOnly: in.AppendOnly}
	// The local phase has no use for a key, but the Project beneath it must keep its input's.
	rows.Key = mapped(rows.Inputs[0].Key, func(c int) int { return rows.Ensure(rows.Inputs[0].Ref(c)) })

	members := hop.Columns[len(unnest.Keep):]
	windows := plan.NewUnnest(panes, &plan.Unnest{Keep: append(slices.Clone(keep), len(local.Columns)), Sets: []plan.Set{starts}}, []types.Type{members[0].Type})
	windows.AppendOnly = in.AppendOnly
	var used []int
	for _, c := range op.Places() {
		used = append(used, *c)
	}
	sums, used := plan.NewProject(windows), sorted(used)
	for _, c := range used {
		e := expr.Const(types.Null(exprs[c].Type)) // an argument, which only says its type
		if slices.Contains(op.Group, c) && ofRow(c) {
			e = windows.Ref(slices.Index(keep, lower(c)))
		} else if slices.Contains(op.Group, c) {
			e = exprs[c].Shift(len(keep) + 1 - len(unnest.Keep))
		}
		sums.Add(in.Columns[c].Name, e)
	}
	sums.Add(partialName, windows.Ref(len(keep)))
	for _, c := range op.Places() {
		*c = positionIn(used)(*c)
	}
	n.Inputs[0], op.Partial = sums, true
}

// beneathProjects returns the node below at most so many Projects, and n's columns as expressions over it.
func beneathProjects(n *plan.Node, most int) (*plan.Node, []*expr.Expr) {
	exprs := n.Refs()
	for range most {
		project, ok := n.Op.(*plan.Project)
		if !ok {
			break
		}
		for i, e := range exprs {
			exprs[i] = inline(e, project)
		}
		n = n.Inputs[0]
	}
	return n, exprs
}
