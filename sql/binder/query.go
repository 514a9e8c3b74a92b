package binder

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// query returns a tree whose columns are exactly the query's. A literal in the
// select list may still be of type Unknown, for INSERT or UNION to decide: the
// caller passes the tree through convert or typed.
func (b *binder) query(s *pg.SelectStmt) *plan.Node {
	b.refuse(s.IntoClause != nil, s.IntoClause.GetRel(), "SELECT INTO")
	b.refuse(len(s.LockingClause) > 0, first(s.LockingClause), "FOR UPDATE or FOR SHARE")
	defer func(siblings []*frame) { b.siblings = siblings }(b.siblings)
	b.siblings = nil
	defer b.with(s.WithClause)()

	var node *plan.Node
	switch {
	case s.Op != pg.SetOperation_SETOP_NONE:
		node = b.setOperation(s)
	case len(s.ValuesLists) > 0:
		node = b.values(s.ValuesLists)
	default:
		return b.selection(s)
	}
	if !ordered(s) {
		return node
	}
	list := b.newSelectList(scopeOf(node, len(node.Columns)))
	list.aggregates = nil
	b.expand(startOf(s), list, "")
	order := b.orderBy(list, s)
	if s.Op != pg.SetOperation_SETOP_NONE && len(list.outputs) > len(node.Columns) {
		panic(b.fail(first(s.SortClause), sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithHint("Only the names and numbers of its columns can be used. Add the expression to every SELECT, or move the UNION into a FROM clause.")))
	}
	return b.sortAndLimit(s, list.project(node), len(node.Columns), order)
}

// convert returns the tree of a query with each column replaced by to's
// version of it. It works inside the query's own Project, where an untyped
// literal is still a literal.
func convert(node *plan.Node, to func(column int, e *expr.Expr) *expr.Expr) *plan.Node {
	if _, ok := node.Op.(*plan.Project); !ok {
		node = plan.Pick(node, plan.Range(len(node.Columns)))
	}
	exprs := node.Op.(*plan.Project).Exprs
	for i := range exprs {
		exprs[i] = to(i, exprs[i])
		node.Columns[i].Type = exprs[i].Type
	}
	return node
}

// typed makes text of the columns of a query that have no type yet.
func (b *binder) typed(node *plan.Node) *plan.Node {
	if !slices.Contains(node.Types(), types.Unknown) {
		return node
	}
	return convert(node, func(_ int, e *expr.Expr) *expr.Expr { return b.known(e) })
}

// rows binds the lists of a VALUES, a cell at a time.
func (b *binder) rows(lists []*pg.Node, cell func(c *clause, column int, n *pg.Node) *expr.Expr) [][]*expr.Expr {
	c := &clause{name: "VALUES", scope: &scope{}}
	rows := make([][]*expr.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().Items
		b.checkWidth(at{list}, len(items))
		if i > 0 && len(items) != len(rows[0]) {
			panic(b.fail(at{list}, sqlerr.New(sqlerr.SyntaxError, "VALUES lists must all be the same length")))
		}
		rows[i] = make([]*expr.Expr, len(items))
		for j, item := range items {
			rows[i][j] = cell(c, j, item)
		}
	}
	return rows
}

func (b *binder) values(lists []*pg.Node) *plan.Node {
	rows := b.rows(lists, func(c *clause, _ int, n *pg.Node) *expr.Expr { return b.expression(c, n) })
	cells := make([]*expr.Expr, len(rows))
	for j := range rows[0] {
		for i, row := range rows {
			cells[i] = row[j]
		}
		t := b.commonType(at{lists[0].GetList().Items[j]}, "VALUES", cells)
		for i, row := range rows {
			row[j] = b.implicit(at{lists[i].GetList().Items[j]}, row[j], t)
		}
	}
	return valuesNode(rows)
}

func valuesNode(rows [][]*expr.Expr) *plan.Node {
	node := &plan.Node{Op: &plan.Values{Rows: rows}}
	for j, e := range rows[0] {
		node.Columns = append(node.Columns, types.Field{Name: fmt.Sprintf("column%d", j+1), Type: e.Type})
	}
	return node
}
