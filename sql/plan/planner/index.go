package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// Index completes an index, of which r holds the visible columns, the terms and the
// distribution. Exprs computes those columns from all of the indexed relation's.
//
// The plan keeps the indexed relation's stream key throughout, so it needs no state to
// follow a row whose terms change. Nor does it rely on an input's being append-only.
func Index(r, indexed *catalog.Relation, exprs []*expr.Expr) {
	scan := &plan.Node{Op: &plan.Scan{Relation: indexed.ID, Columns: plan.Range(len(indexed.Columns))}, Columns: fields(indexed), Key: slices.Clone(indexed.Key)}
	project := plan.NewProject(scan)
	for i, e := range exprs {
		project.Add(r.Columns[i].Name, e)
	}
	project.Key = mapped(indexed.Key, func(k int) int { return project.Ensure(scan.Ref(k)) })
	for _, f := range project.Columns[len(exprs):] {
		addHidden(r, f.Name, f.Type)
	}
	pruneInput(project, nil)
	r.Key = including(plan.Range(len(r.Terms)), project.Key...)
	r.Plan = plan.Over(project, &plan.Materialize{})
	r.Plan.Columns = fields(r)
	exchange(r.Plan, 0, r.Distribution)
}
