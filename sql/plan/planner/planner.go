package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner/internal/seek"
	"github.com/weirdb/weir/sql/types"
)

// rowIDName names the hidden column that keys rows with no key of their own.
const rowIDName = "_row_id"

// Poll is called between the steps of the passes whose work can outgrow the plan. It
// does not return if the statement has been cancelled or has timed out.
type Poll func()

// placeFilters runs the first of the passes that views and queries share.
func placeFilters(root *plan.Node, poll Poll) *plan.Node {
	root.Walk(func(n *plan.Node) { foldConstants(n, poll) })
	return lowerDynamicFilters(pushDown(root, nil, poll))
}

// optimize runs the others. The root keeps its columns, and gains those of its key that it lacked.
func optimize(root *plan.Node, c *catalog.Catalog, poll Poll) *plan.Node {
	dropUnreadWindows(root, c, poll)
	deriveKeys(root, c, poll)
	shareRepeats(root, poll)
	prune(root, plan.Range(len(root.Columns)))
	return mergeProjects(root)
}

// Query plans a statement that runs once, over a snapshot.
func Query(root *plan.Node, c *catalog.Catalog, poll Poll) *plan.Node {
	root = optimize(placeFilters(useLimits(root), poll), c, poll)
	root.Walk(func(n *plan.Node) { seek.Choose(n, c) })
	chooseBands(root, false)
	root = settle(root, false)
	dropCopies(root)
	root.Walk(func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Recursion); ok {
			n.Inputs = []*plan.Node{op.Start, op.Step}
		}
	})
	return root
}

// View completes a materialized view or a sink, of which r holds the visible
// columns, with its plan, its hidden columns and its keys. With onClose it
// emits only rows that are final, or fails.
func View(r *catalog.Relation, root *plan.Node, c *catalog.Catalog, onClose bool, poll Poll) error {
	root, err := stream(root, c, onClose, poll)
	if err != nil {
		return err
	}
	visible := len(r.Columns)
	for i, f := range root.Columns[visible:] {
		name := fmt.Sprintf("_key_%d", i+1)
		if f.Type == types.RowID {
			name = rowIDName
		} else if strings.HasSuffix(f.Name, plan.ChangelogRowID) {
			name = plan.ChangelogRowID
		}
		addHidden(r, name, f.Type)
	}
	r.Key, r.AppendOnly = slices.Clone(root.Key), root.AppendOnly

	r.Plan = plan.Over(root, &plan.Materialize{})
	r.Plan.Columns = fields(r)
	where := distributeInput(r.Plan, 0, c)
	r.Distribution = where.columns
	stored := r.Kind != catalog.Sink && r.Kind != catalog.Subscription
	if !stored {
		r.Plan.Op = &plan.Blackhole{Visible: visible}
	}
	if !where.known || !within(where.columns, r.Key) {
		r.Distribution = slices.Clone(r.Key)
		if stored {
			exchange(r.Plan, 0, r.Key)
		}
	}
	finish(r, c)
	return nil
}

// stream plans a query that is kept up to date, short of its exchanges.
func stream(root *plan.Node, c *catalog.Catalog, onClose bool, poll Poll) (_ *plan.Node, err error) {
	root = placeFilters(root, poll)
	root.Walk(func(n *plan.Node) { aggregateSessions(n, c) })
	root = optimize(root, c, poll)
	root.Walk(numberTopN)
	chooseBands(root, true)
	root.Walk(growSeries)
	deriveAppendOnly(root, c)
	root.Walk(aggregatePanes)
	if onClose {
		deriveWatermarks(root, c.Relation)
		closeAggregates(root)
		if root, err = closeWindows(root); err != nil {
			return nil, err
		}
		deriveAppendOnly(root, c)
	}
	return root, rememberVolatile(root)
}

// finish completes a plan that has its root and its exchanges.
func finish(r *catalog.Relation, c *catalog.Catalog) {
	deriveWatermarks(r.Plan, c.Relation)
	for _, w := range r.Plan.Watermarks {
		r.Columns[w.Column].Watermarked = true
	}
	dropCopies(r.Plan)
	r.Plan.Walk(planForgetting)
}

// addHidden appends a hidden column to r, under a name that no other has.
func addHidden(r *catalog.Relation, name string, t types.Type) {
	unique := name
	for i := 2; slices.ContainsFunc(r.Columns, func(c catalog.Column) bool { return c.Name == unique }); i++ {
		unique = fmt.Sprintf("%s_%d", name, i)
	}
	r.Columns = append(r.Columns, catalog.Column{ID: uint32(len(r.Columns)), Name: unique, Type: t, Hidden: true})
}

func fields(r *catalog.Relation) []types.Field {
	out := make([]types.Field, len(r.Columns))
	for i, c := range r.Columns {
		out[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	return out
}
