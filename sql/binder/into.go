package binder

import (
	"slices"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
)

// defineInto binds a sink into a table. Its columns are the table's that it writes.
func (b *binder) defineInto(r *catalog.Relation, c *parser.Create) {
	where := position(c.Into.Position)
	table := b.relation(*c.Into)
	b.checkTarget(where, stmt.Insert, table)
	b.refuse(catalog.IsTemporary(table.Schema), where, "a sink into a temporary table")
	r.Into = &catalog.Into{Table: table.ID}
	options, err := clauses.Into(r.Into, table, c)
	b.checkClause(err)
	columns := slices.DeleteFunc(plan.Range(len(table.Columns)), func(i int) bool { return !table.Columns[i].Writable() })
	if len(c.IntoColumns) > 0 {
		columns = nil
	}
	for _, name := range c.IntoColumns {
		i := b.declaredColumn(position(name.Position), table, name.Name, "INTO")
		b.checkWritable(position(name.Position), table.Columns[i])
		columns = append(columns, i)
	}
	b.view, b.defining = true, r
	rows := b.query(c.Query)
	if width := len(rows.Columns); width == 0 || width > len(columns) || width < len(c.IntoColumns) {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "the query gives %d columns for %d of %s", width, len(columns), table)))
	}
	rows = b.assignAll(c.Query, rows, func(_ place, i int) catalog.Column { return table.Columns[columns[i]] })
	for _, i := range columns[:len(rows.Columns)] {
		b.addColumn(where, r, catalog.Column{Name: table.Columns[i].Name, Type: table.Columns[i].Type})
		r.Into.Columns = append(r.Into.Columns, table.Columns[i].ID)
	}
	b.intoDefaults(where, r.Into, table)
	b.check(where, r.CheckInto(table))
	b.check(where, planner.Into(r, b.finishView(rows), b.Catalog, options, b.poll))
	b.check(where, b.Catalog.CheckCycle(r))
	if table.EventTime != nil {
		b.notify(sqlerr.Notice{Message: "rows that reach " + table.String() + " below its watermark are refused as late, also while the sink catches up"})
	}
}

// intoDefaults binds the defaults that are not constant, of the columns that a sink leaves out.
func (b *binder) intoDefaults(where place, into *catalog.Into, table *catalog.Relation) {
	for _, c := range table.Visible() {
		if c.Default != nil && c.Default.Value == nil && !slices.Contains(into.Columns, c.ID) {
			into.Defaults = append(into.Defaults, catalog.BoundDefault{Column: c.ID, SQL: c.Default.SQL, Type: c.Type, Modifier: c.Modifier, Expr: b.defaultAt(where, c, into.Arrival)})
		}
	}
}
