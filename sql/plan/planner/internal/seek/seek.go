// Package seek chooses the key or the index by which a query reads a relation, and the
// parts of it. It is not part of weir's public API.
package seek

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// maxCombinations bounds the keys that lists of values on several columns multiply to.
const maxCombinations = 10_000

// Choose narrows a Scan to the parts of a key that the Filters above it allow.
// There are no statistics, so the key that is narrowed on most columns wins.
func Choose(n *plan.Node, c *catalog.Catalog) {
	var conjuncts []*expr.Expr
	for filter, ok := n.Op.(*plan.Filter); ok; filter, ok = n.Op.(*plan.Filter) {
		conjuncts, n = append(conjuncts, expr.Conjuncts(filter.Predicate)...), n.Inputs[0]
	}
	scan, ok := n.Op.(*plan.Scan)
	if !ok || scan.Seek != nil || len(conjuncts) == 0 {
		return
	}
	r, known := c.Relation(scan.Relation), restrictions(conjuncts, scan)
	best := narrow(keyColumns(r), known)
	for _, index := range c.Indexes(r) {
		if len(best.Equal) == len(r.Key) && best.Index == 0 || !index.Current() {
			continue
		}
		other := narrow(keyTerms(index), known)
		if other.Index, other.Lookup = index.ID, index.Covering(scan.Columns) == nil; worth(other) > worth(best) {
			best = other
		}
	}
	if worth(best) > 0 {
		scan.Seek = best
	}
}

// worth ranks seeks: by equalities, then by edges, then by needing no lookup. Lookups
// over half an index would be slower than a scan, so they need more than one edge.
func worth(s *plan.Seek) int {
	narrowing := 3 * len(s.Equal)
	for _, edge := range []*plan.Edge{s.Low, s.High} {
		if edge != nil {
			narrowing++
		}
	}
	switch {
	case !s.Lookup:
		return 2 * narrowing
	case narrowing > 1:
		return 2*narrowing - 1
	}
	return 0
}

func keyColumns(r *catalog.Relation) (key []*expr.Expr) {
	for _, c := range r.Key {
		key = append(key, expr.Column(c, r.Columns[c].Type))
	}
	return key
}

func keyTerms(index *catalog.Relation) (key []*expr.Expr) {
	terms := index.Expressions()
	for _, c := range index.Key {
		key = append(key, terms[c])
	}
	return key
}

// narrow returns what the restrictions make of a key.
func narrow(key []*expr.Expr, known []restriction) *plan.Seek {
	s, combinations := &plan.Seek{}, 1
	for _, part := range key {
		var own []restriction
		for _, r := range known {
			if r, ok := r.on(part); ok {
				own = append(own, r)
			}
		}
		slices.SortStableFunc(own, func(a, b restriction) int { return len(a.values) - len(b.values) })
		i := slices.IndexFunc(own, func(r restriction) bool { return r.operator == "=" })
		if i < 0 || combinations > 1 && len(own[i].values) > 1 && combinations*len(own[i].values) > maxCombinations {
			s.Low, s.High = tightest(own, ">", 1), tightest(own, "<", -1)
			break
		}
		s.Equal, combinations = append(s.Equal, own[i].values), combinations*len(own[i].values)
	}
	return s
}

// tightest returns the edge that lies furthest in a direction, or nil.
func tightest(known []restriction, operator string, direction int) (best *plan.Edge) {
	for _, r := range known {
		if r.operator != operator && r.operator != operator+"=" {
			continue
		}
		edge, beyond := &plan.Edge{Value: r.values[0], Inclusive: r.operator != operator}, 1
		if best != nil {
			beyond = direction * edge.Value.Type.Compare(edge.Value.Raw, best.Value.Raw)
		}
		if beyond > 0 || beyond == 0 && !edge.Inclusive {
			best = edge
		}
	}
	return best
}
