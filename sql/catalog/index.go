package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// An index is a view of one table or materialized view, whose plan is a Project
// over a Scan. Its key is its terms and then the rest of that relation's key.

// Indexes returns the indexes on r, whatever their state, the oldest first.
func (c *Catalog) Indexes(r *Relation) []*Relation {
	return slices.DeleteFunc(c.All(), func(index *Relation) bool {
		return index.Kind != Index || index.Replaces != 0 || index.Indexed() != r.ID
	})
}

// Indexed returns the relation that an index is on.
func (r *Relation) Indexed() plan.RelationID { return r.Reads()[0] }

// Current reports whether r holds what its query gives.
func (r *Relation) Current() bool { return !r.Creating && r.Suspended == "" }

// Expressions returns each column of an index in terms of the indexed relation's.
func (r *Relation) Expressions() []*expr.Expr {
	var exprs []*expr.Expr
	r.Plan.Walk(func(n *plan.Node) {
		if project, ok := n.Op.(*plan.Project); ok {
			scanned := n.Inputs[0].Op.(*plan.Scan).Columns
			for _, e := range project.Exprs {
				exprs = append(exprs, e.Renumber(func(c int) int { return scanned[c] }))
			}
		}
	})
	return exprs
}

// Covering returns where an index keeps some columns of the indexed relation, or nil
// if it lacks any of them.
func (r *Relation) Covering(columns []int) []int {
	exprs, places := r.Expressions(), make([]int, len(columns))
	for i, c := range columns {
		places[i] = slices.IndexFunc(exprs, func(e *expr.Expr) bool { return e.Kind == expr.KindColumn && e.Column == c })
		if places[i] < 0 {
			return nil
		}
	}
	return places
}

// KeyOrder returns the order in which a vnode stores r's rows.
func (r *Relation) KeyOrder() []plan.SortKey {
	order := slices.Clone(r.Terms)
	for _, c := range r.Key[len(order):] {
		order = append(order, plan.SortKey{Column: c})
	}
	return order
}
