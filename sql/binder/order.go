package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// ordered reports whether a query has ORDER BY, LIMIT, OFFSET or DISTINCT ON.
func ordered(s *pg.SelectStmt) bool {
	return len(s.SortClause) > 0 || s.LimitCount != nil || s.LimitOffset != nil || len(s.DistinctClause) > 0 && !distinctRows(s)
}

// distinctRows reports whether a query has DISTINCT without ON.
func distinctRows(s *pg.SelectStmt) bool {
	return len(s.DistinctClause) > 0 && s.DistinctClause[0].GetNode() == nil
}

// An ordering is a query's ORDER BY and DISTINCT ON, in terms of its outputs.
type ordering struct {
	keys     []plan.SortKey
	distinct []int
}

// orderBy binds a query's ordering, and adds the outputs that it needs.
func (b *binder) orderBy(list *selectList, s *pg.SelectStmt) (o ordering) {
	b.checkWidth(first(s.SortClause), len(s.SortClause))
	b.checkWidth(first(s.DistinctClause), len(s.DistinctClause))
	for _, item := range s.SortClause {
		i := b.term(list, "ORDER BY", item.GetSortBy().Node)
		if i >= list.visible && distinctRows(s) {
			panic(b.fail(at{item}, sqlerr.New(sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")))
		}
		if key := b.sortKey(item.GetSortBy(), i); !slices.ContainsFunc(o.keys, func(k plan.SortKey) bool { return k.Column == i }) {
			o.keys = append(o.keys, key)
		}
	}
	if distinctRows(s) {
		return o
	}
	for _, item := range s.DistinctClause {
		if i := b.term(list, "DISTINCT ON", item); !slices.Contains(o.distinct, i) {
			o.distinct = append(o.distinct, i)
		}
	}
	for _, k := range o.keys[:min(len(o.keys), len(o.distinct))] {
		if !slices.Contains(o.distinct, k.Column) {
			panic(b.fail(first(s.DistinctClause), sqlerr.New(sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")))
		}
	}
	return o
}

// term returns the first output that computes a term, which it adds if there is none.
func (b *binder) term(list *selectList, clause string, term *pg.Node) int {
	var value *expr.Expr
	if i := b.reference(list, clause, term); i >= 0 {
		value = list.outputs[i].value
	} else {
		value = b.known(b.expression(&list.clause, term))
	}
	i := slices.IndexFunc(list.outputs, func(o output) bool { return expr.Equal(o.value, value) })
	if i < 0 {
		i, list.outputs = len(list.outputs), append(list.outputs, output{outputName(term), value})
	}
	return i
}

func (b *binder) sortKey(term *pg.SortBy, column int) plan.SortKey {
	descending := term.SortbyDir == pg.SortByDir_SORTBY_DESC
	if term.SortbyDir == pg.SortByDir_SORTBY_USING {
		operator := builtin(term.UseOp)
		if descending = operator == ">"; !descending && operator != "<" {
			panic(b.fail(term, sqlerr.New(sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", operator)))
		}
	}
	nullsFirst := term.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && term.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return plan.SortKey{Column: column, Descending: descending, NullsFirst: nullsFirst}
}

// sortAndLimit picks and orders the rows of node, and keeps its visible columns.
func (b *binder) sortAndLimit(s *pg.SelectStmt, node *plan.Node, visible int, o ordering) *plan.Node {
	rest := o.keys[min(len(o.keys), len(o.distinct)):]
	if len(o.distinct) > 0 {
		node = plan.Over(node, &plan.TopN{Partition: o.distinct, Order: slices.Clone(rest), Count: 1})
	}
	limit := cmp.Or(s.LimitCount, s.LimitOffset)
	if limit != nil {
		node = b.limit(s, node, o.keys)
	}
	switch {
	case len(o.keys) > 0 && (!b.view || s == b.collecting):
		node = plan.Over(node, &plan.Sort{Order: o.keys})
	case len(o.keys) > 0 && limit == nil && len(o.distinct) == 0:
		b.notify(sqlerr.Notice{Message: "ORDER BY has no effect in a materialized view or a sink", Hint: "Order the query that reads the view."})
	}
	return plan.Pick(node, plan.Range(visible))
}
