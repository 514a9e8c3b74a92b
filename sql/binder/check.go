package binder

import (
	"cmp"
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// defineChecks binds the CHECK constraints among a table's elements. A statement tests the
// rows that it writes, so the table must store those and no others.
func (b *binder) defineChecks(r *catalog.Relation, elements []*pg.Node) {
	for _, element := range elements {
		for _, item := range append([]*pg.Node{element}, element.GetColumnDef().GetConstraints()...) {
			c := item.GetConstraint()
			if c.GetContype() != pg.ConstrType_CONSTR_CHECK {
				continue
			}
			b.refuse(r.Connector != nil || r.Combines(), c, "CHECK where rows come from a connector, or are merged,")
			b.varies = false
			e := b.condition(&clause{name: "CHECK", scope: ownScope(r)}, c.RawExpr)
			b.refuse(b.varies, c, "a CHECK that depends on more than its row")
			name := r.Name + "_check"
			if columns := e.Columns(); len(columns) == 1 {
				name = r.Name + "_" + r.Columns[columns[0]].Name + "_check"
			}
			r.Checks = append(r.Checks, catalog.Check{Name: cmp.Or(c.Conname, name), Condition: e})
		}
	}
}

// checked fails on each of some rows that breaks a CHECK. The table's columns start at first.
func (b *binder) checked(table *catalog.Relation, rows *plan.Node, first int) *plan.Node {
	for _, c := range table.Checks {
		message := fmt.Sprintf(`new row for relation "%s" violates check constraint "%s"`, table.Name, c.Name)
		rows = b.filter(rows, expr.Require(c.Condition.Shift(first), sqlerr.CheckViolation, message))
	}
	return rows
}
