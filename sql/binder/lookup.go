package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// keyLookup returns what a SELECT that has been bound as root does with any parameters, if that
// is to read columns of one row by its key. It goes by the syntax, since the tree has the
// parameters' values folded in, and may have those of the clock and of settings.
func (b *binder) keyLookup(s *pg.SelectStmt, root *plan.Node) *stmt.Lookup {
	computes := func(target *pg.Node) bool { return target.GetResTarget().GetVal().GetColumnRef() == nil }
	if len(b.Params) == 0 || len(s.FromClause) != 1 || s.WhereClause == nil || s.WithClause != nil ||
		s.LimitCount != nil || s.LimitOffset != nil || slices.ContainsFunc(s.TargetList, computes) {
		return nil
	}
	from := s.FromClause[0].GetRangeVar()
	if from == nil || len(from.Alias.GetColnames()) > 0 {
		return nil
	}
	scan, columns := shownColumns(root)
	r := b.relation(b.nameOf(from))
	if scan == nil || scan.Relation != r.ID {
		return nil
	}
	l := &stmt.Lookup{Relation: r, Columns: columns, Params: slices.Repeat([]int{-1}, len(r.Key))}
	if !equateKey(s.WhereClause, r, l.Params) || slices.Contains(l.Params, -1) {
		return nil
	}
	return l
}

// shownColumns returns the Scan whose rows n filters, and which of its relation's columns n
// shows. The Scan is nil if n does anything else.
func shownColumns(n *plan.Node) (*plan.Scan, []int) {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return op, slices.Clone(op.Columns)
	case *plan.Filter:
		return shownColumns(n.Inputs[0])
	case *plan.Project:
		scan, below := shownColumns(n.Inputs[0])
		var columns []int
		for _, e := range op.Exprs {
			if scan == nil || e.Kind != expr.KindColumn {
				return nil, nil
			}
			columns = append(columns, below[e.Column])
		}
		return scan, columns
	}
	return nil, nil
}

// equateKey notes the parameter that a condition equates with each column of r's key, and
// reports whether it says nothing else.
func equateKey(condition *pg.Node, r *catalog.Relation, params []int) bool {
	if and := condition.GetBoolExpr(); and.GetBoolop() == pg.BoolExprType_AND_EXPR {
		return !slices.ContainsFunc(and.Args, func(term *pg.Node) bool { return !equateKey(term, r, params) })
	}
	e := condition.GetAExpr()
	if e.GetKind() != pg.A_Expr_Kind_AEXPR_OP || builtin(e.Name) != "=" {
		return false
	}
	column, param := e.Lexpr.GetColumnRef(), e.Rexpr.GetParamRef()
	if column == nil {
		column, param = e.Rexpr.GetColumnRef(), e.Lexpr.GetParamRef()
	}
	if column == nil || param == nil {
		return false
	}
	names := identifiers(column.Fields)
	if len(names) > 1 && slices.ContainsFunc(r.Columns, func(c catalog.Column) bool { return c.Name == names[0] }) {
		return false // it may be a field of that column
	}
	at := slices.IndexFunc(r.Key, func(c int) bool { return r.Columns[c].Name == names[len(names)-1] })
	if at < 0 || params[at] >= 0 {
		return false
	}
	params[at] = int(param.Number) - 1
	return true
}
