package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// maxInlined bounds the Projects between an Aggregate and its sessions. Inlining each can double an expression.
const maxInlined = 6

// aggregateSessions replaces an Aggregate that has a group for each session of a Window, and
// that Window, with an Aggregate by session, which stores no row. The input must be append-only.
func aggregateSessions(n *plan.Node, c *catalog.Catalog) {
	op, ok := n.Op.(*plan.Aggregate)
	if !ok || op.Session != nil || slices.ContainsFunc(op.Calls, func(call plan.AggregateCall) bool { return !mergesInAnyOrder(call) }) {
		return
	}
	window, values := beneathProjects(n.Inputs[0], maxInlined)
	rows := plan.SessionRows(window)
	if rows == nil || slices.ContainsFunc(values, (*expr.Expr).Volatile) {
		return
	}
	trial := rows.Clone()
	if deriveAppendOnly(trial, c); !trial.AppendOnly {
		return
	}
	if grouped := groupBySession(n, values, window, rows); grouped != nil {
		*n = *grouped
	}
}

func mergesInAnyOrder(call plan.AggregateCall) bool {
	state := call.Function().State
	return !call.Distinct && state.Mergeable(true) && !state.Ordered()
}

// groupBySession returns what replaces Aggregate n, whose input has the given values over a Window
// of sessions, or nil. Rows is what the Window's sessions are made of.
func groupBySession(n *plan.Node, values []*expr.Expr, window, rows *plan.Node) *plan.Node {
	op, over := n.Op.(*plan.Aggregate), window.Op.(*plan.Window)
	partition, time := over.Partition[:len(over.Partition)-1], over.Order[0].Column
	if !slices.Contains([]types.Type{types.Int64, types.Timestamp, types.Timestamptz}, rows.Columns[time].Type) || over.Gap.Null {
		return nil
	}
	operands := plan.Pick(rows, plan.Range(len(rows.Columns)))
	bySession := &plan.Aggregate{Group: slices.Concat(partition, []int{time, time}), Session: &plan.Session{Gap: *over.Gap}}
	var results []types.Type
	add := func(call plan.AggregateCall, result types.Type) int {
		bySession.Calls, results = append(bySession.Calls, call), append(results, result)
		return len(bySession.Group) + len(results) - 1
	}

	// uniform gives the new place of each column of the Window that is the same in all of a session.
	uniform := map[int]int{}
	for i, c := range partition {
		uniform[c] = i
	}
	first, last := len(partition), len(partition)+1
	for i, call := range over.Calls {
		c := len(window.Inputs[0].Columns) + i
		switch ofTime := slices.Equal(call.Args, []int{time}) && call.Filter < 0; {
		case call.Frame != plan.WholePartition:
		case ofTime && (call.Nth == 1 || call.Nth == 0 && call.Name == "min"):
			uniform[c] = first
		case ofTime && (call.Nth == -1 || call.Nth == 0 && call.Name == "max"):
			uniform[c] = last
		case call.Nth == 0 && mergesInAnyOrder(call.AggregateCall):
			uniform[c] = add(call.Clone(), window.Columns[c].Type)
		}
	}

	var outputs []*expr.Expr
	var bare []int
	for _, g := range op.Group {
		if !reads(values[g], func(c int) bool { _, ok := uniform[c]; return ok }) {
			return nil
		}
		e := values[g].Renumber(func(c int) int { return uniform[c] })
		if outputs = append(outputs, e); e.Kind == expr.KindColumn {
			bare = append(bare, e.Column)
		}
	}
	if !within(mapped(partition, func(c int) int { return uniform[c] }), bare) || !slices.Contains(bare, first) && !slices.Contains(bare, last) {
		return nil // a group may have several sessions
	}
	for i, call := range op.Calls {
		call = call.Clone()
		for _, place := range call.Places() {
			if !reads(values[*place], func(c int) bool { return c < len(rows.Columns) }) {
				return nil
			}
			*place = operands.Ensure(values[*place])
		}
		result := n.Columns[len(op.Group)+i].Type
		outputs = append(outputs, expr.Column(add(call, result), result))
	}

	sessions := plan.NewAggregate(operands, bySession, results)
	sessions.Columns[first].Name, sessions.Columns[last].Name = "_first", "_last"
	top := plan.NewProject(sessions)
	for i, e := range outputs {
		top.Add(n.Columns[i].Name, e)
	}
	return top
}

// sessionsClosed returns the time below which a session of an Aggregate can no longer end, or change if it does.
func sessionsClosed(n *plan.Node, op *plan.Aggregate) []plan.Origin {
	return behind(n.Inputs[0], op.Group[len(op.Group)-1], &op.Session.Gap)
}
