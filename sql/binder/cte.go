package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A cte is a WITH query, at the head of a list of all that are in scope. It is
// bound once, and each use gets a copy of its tree.
type cte struct {
	name      string
	node      *plan.Node
	relations int // how many the tree reads
	// changelog is set for AS CHANGELOG, whose last column is hidden.
	changelog bool
	outer     *cte
}

func (c *cte) named(v *pg.RangeVar) *cte {
	for ; c != nil && v.Schemaname == ""; c = c.outer {
		if c.name == v.Relname {
			return c
		}
	}
	return nil
}

// with brings the queries of w, which may be nil, into scope until the function
// that it returns is called.
func (b *binder) with(w *pg.WithClause) (leave func()) {
	outer := b.ctes
	seen := map[string]bool{}
	for i, item := range w.GetCtes() {
		c := item.GetCommonTableExpr()
		b.refuse(c.Ctequery.GetSelectStmt() == nil, c, "a write in WITH")
		b.refuse(c.SearchClause != nil || c.CycleClause != nil, c, "SEARCH or CYCLE")
		if seen[c.Ctename] {
			panic(b.fail(c, sqlerr.New(sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.Ctename)))
		}
		seen[c.Ctename] = true
		if c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways {
			b.notify(sqlerr.Notice{Message: `MATERIALIZED has no effect: the planner decides what the uses of WITH query "` + c.Ctename + `" share`})
		}
		before := b.relations
		var node *plan.Node
		changed := parser.AsChangelog(c)
		if changed != nil {
			node = b.changelog(changed)
			b.checkAliases(c, c.Ctename, len(node.Columns)-1, len(c.Aliascolnames))
		} else {
			node = b.withQuery(c, w.Recursive, w.Ctes[i+1:])
		}
		b.renameColumns(c, c.Ctename, node, identifiers(c.Aliascolnames))
		b.subqueries.Pin(node)
		b.ctes = &cte{name: c.Ctename, node: node, relations: b.relations - before, changelog: changed != nil, outer: b.ctes}
		b.relations = before
	}
	return func() { b.ctes = outer }
}

// changelog returns the changes to a relation's visible columns, as rows.
func (b *binder) changelog(v *pg.RangeVar) *plan.Node {
	if !b.streaming() {
		panic(b.fail(v, sqlerr.Unsupported("AS CHANGELOG outside a materialized view or a sink").WithHint("Past changes are not kept. Create a materialized view that collects them.")))
	}
	s := b.fromItem(&pg.Node{Node: &pg.Node_RangeVar{RangeVar: v}})
	changes, width := plan.NewChangelog(s.node), len(s.node.Columns)
	node := plan.NewProject(changes)
	for _, c := range s.visible("") {
		c.markRead()
		node.Add(c.name, c.value)
	}
	node.Add(plan.ChangelogOp, changes.Ref(width))
	node.Add(plan.ChangelogRowID, changes.Ref(width+1))
	return node
}

func (b *binder) withQuery(c *pg.CommonTableExpr, recursive bool, later []*pg.Node) *plan.Node {
	s := c.Ctequery.GetSelectStmt()
	if !recursive {
		return b.typed(b.query(s))
	}
	names := mentions(s)
	for _, item := range later {
		b.refuse(names[item.GetCommonTableExpr().Ctename] > 0, c, "a WITH query that reads a later one")
	}
	if names[c.Ctename] > 0 {
		return b.recursive(c)
	}
	return b.typed(b.query(s))
}

func (b *binder) renameColumns(where place, relation string, node *plan.Node, names []string) {
	b.checkAliases(where, relation, len(node.Columns), len(names))
	for i, name := range names {
		node.Columns[i].Name = name
	}
}

func (b *binder) inline(where place, c *cte) *plan.Node {
	for range c.relations {
		b.countRelation(where)
	}
	return b.flattener(where).Copy(c.node)
}
