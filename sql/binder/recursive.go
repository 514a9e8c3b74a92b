package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
)

// mentions counts the uses of each name in a query, but for those that a WITH inside it takes.
func mentions(s *pg.SelectStmt) map[string]int {
	names := map[string]int{}
	each(s, func(v *pg.RangeVar) {
		if v.Schemaname == "" {
			names[v.Relname]++
		}
	})
	each(s, func(c *pg.CommonTableExpr) { delete(names, c.Ctename) })
	return names
}

// recursive binds a WITH query that reads itself: start UNION [ALL] step.
func (b *binder) recursive(c *pg.CommonTableExpr) *plan.Node {
	s := c.Ctequery.GetSelectStmt()
	invalid := func(problem string) failure {
		return b.fail(c, sqlerr.New(sqlerr.InvalidRecursion, problem, c.Ctename))
	}
	switch {
	case s.Op != pg.SetOperation_SETOP_UNION:
		panic(invalid(`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`))
	case mentions(s.Larg)[c.Ctename] > 0:
		panic(invalid(`recursive reference to query "%s" must not appear within its non-recursive term`))
	case mentions(s)[c.Ctename] > 1:
		panic(invalid(`recursive reference to query "%s" must not appear more than once`))
	}
	b.refuse(b.view, c, "WITH RECURSIVE in a materialized view or a sink")
	b.refuse(ordered(s) || len(s.LockingClause) > 0, c, "ORDER BY, LIMIT, OFFSET or FOR UPDATE in a recursive query")
	b.refuse(correspondingClause(s) != nil, c, "CORRESPONDING in a recursive query")
	defer b.with(s.WithClause)()

	start := b.typed(b.query(s.Larg))
	b.recursions++
	op := &plan.Recursion{ID: b.recursions, Distinct: !s.All}
	last := &plan.Node{Op: &plan.LastRound{ID: op.ID}, Columns: slices.Clone(start.Columns)}
	b.renameColumns(c, c.Ctename, last, identifiers(c.Aliascolnames))
	b.ctes = &cte{name: c.Ctename, node: last, outer: b.ctes}
	step := b.query(s.Rarg)
	if len(step.Columns) != len(start.Columns) {
		panic(b.fail(startOf(s.Rarg), sqlerr.New(sqlerr.SyntaxError, "each UNION query must have the same number of columns")))
	}
	for i, f := range start.Columns {
		if t := b.commonType(startOf(s.Rarg), "UNION", []*expr.Expr{start.Ref(i), step.Ref(i)}); t != f.Type {
			panic(b.fail(startOf(s.Larg), sqlerr.New(sqlerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				c.Ctename, i+1, f.Type, t).WithHint("Cast the output of the non-recursive term to the correct type.")))
		}
	}
	step = b.conform(startOf(s.Rarg), step, start.Columns)
	step.Walk(func(n *plan.Node) {
		_, pinned := n.Op.(*plan.Share)
		b.refuse(pinned, c, "in a recursive term, a volatile function in a WITH query")
		if group, ok := n.Op.(*plan.Aggregate); ok && len(group.Group) == 0 && readsRound(n, op.ID) {
			panic(b.fail(c, sqlerr.New(sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")))
		}
	})
	for _, term := range []**plan.Node{&start, &step} {
		*term = b.flattener(c).Flatten(*term)
		b.refuse(subquery.Correlated(*term), c, "a recursive query that reads an enclosing query")
	}
	op.Start, op.Step = b.plan(start), b.plan(step)
	return plan.Pick(&plan.Node{Op: op, Columns: slices.Clone(last.Columns)}, plan.Range(len(last.Columns)))
}

func readsRound(root *plan.Node, id int) (reads bool) {
	root.Walk(func(n *plan.Node) {
		op, ok := n.Op.(*plan.LastRound)
		reads = reads || ok && op.ID == id
	})
	return reads
}
