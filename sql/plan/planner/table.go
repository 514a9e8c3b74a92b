package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Table completes a table or a source, of which r holds all but the row id and
// the plan, and as Key the primary key if there is one.
func Table(r *catalog.Relation) {
	keyed := len(r.Key) > 0
	if !keyed {
		r.Key = []int{len(r.Columns)}
		addHidden(r, rowIDName, types.RowID)
	}
	if r.Upsert.Follows {
		addHidden(r, "_change", types.Bytea)
		r.Columns[len(r.Columns)-1].Origin = catalog.FromChange
	}
	r.Distribution = slices.Clone(r.Key)
	if r.Kind == catalog.Source {
		r.AppendOnly = true
		return
	}
	in := byKey(entry(r, &plan.Writes{Relation: r.ID}, r.AppendOnly))
	if r.Connector != nil {
		in = plan.Over(in, &plan.Union{})
		in.Inputs = append(in.Inputs, records(r))
	}
	r.Plan = plan.Over(in, &plan.Materialize{Upsert: keyed || r.Forgets()})
	r.Plan.Key = r.StreamKey()
	deriveWatermarks(r.Plan, func(plan.RelationID) *catalog.Relation { return r })
}

func entry(r *catalog.Relation, op plan.Op, appendOnly bool) *plan.Node {
	return &plan.Node{Op: op, Columns: fields(r), Key: slices.Clone(r.Key), AppendOnly: appendOnly}
}

func byKey(n *plan.Node) *plan.Node { return plan.Over(n, &plan.Exchange{Keys: slices.Clone(n.Key)}) }

// records reads a table's connector, and brings each row to the actor of its key.
func records(r *catalog.Relation) *plan.Node {
	scan := entry(r, &plan.SourceScan{Relation: r.ID, Columns: plan.Range(len(r.Columns))}, r.Connector.Format != catalog.FormatUpsert && !r.Upsert.Follows)
	if !slices.ContainsFunc(r.Key, func(c int) bool { return r.Columns[c].Generated != nil }) {
		return Generate(r, plan.Over(scan, &plan.Exchange{Keys: slices.Clone(scan.Key), Sweeps: r.Upsert.Follows}))
	}
	// One actor computes the keys: over several, a partition's order would be lost.
	return byKey(Generate(r, plan.Over(scan, &plan.Exchange{})))
}

// Generate fills in the generated columns of in, which has all the columns of r.
func Generate(r *catalog.Relation, in *plan.Node) *plan.Node {
	if !slices.ContainsFunc(r.Columns, func(c catalog.Column) bool { return c.Generated != nil }) {
		return in
	}
	n := plan.NewProject(in)
	n.Key = slices.Clone(in.Key)
	for i, c := range r.Columns {
		value := c.Generated
		if value == nil || c.Watermarked { // the connector has needed that one already
			value = in.Ref(i)
		}
		n.Add(in.Columns[i].Name, value)
	}
	return n
}

// Clock returns the hidden column of r that holds proctime(), which it adds if
// there is none.
func Clock(r *catalog.Relation) *expr.Expr {
	i := slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Hidden && c.Origin == catalog.FromClock })
	if i < 0 {
		i = len(r.Columns)
		addHidden(r, "_proctime", types.Timestamptz)
		r.Columns[i].Origin = catalog.FromClock
	}
	return expr.Column(i, types.Timestamptz)
}
