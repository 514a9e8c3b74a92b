package binder

import (
	"slices"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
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
	options := b.intoOptions(r.Into, table, c)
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
	b.check(where, planner.Into(r, b.finishView(rows), b.Catalog, options))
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

// intoOptions reads the WITH of a sink into a table.
func (b *binder) intoOptions(into *catalog.Into, table *catalog.Relation, c *parser.Create) planner.IntoOptions {
	b.refuse(c.Format != "", position(c.FormatPosition), "FORMAT on a sink into a table")
	where, with := position(c.Into.Position), option.Read("a sink into a table", b.options(c.Options))
	if len(c.Options) > 0 {
		where = position(c.Options[0].Position)
	}
	with.Choice([]string{"table"}, catalog.OptionConnector)
	kind := with.Choice([]string{"append-only", "upsert", "retract"}, catalog.OptionType)
	into.AppendOnly = kind == "append-only"
	forced := with.Bool(false, catalog.OptionForceAppend)
	if forced && kind != "" && !into.AppendOnly {
		with.Fail(option.Invalid("option %q contradicts type = '%s'", catalog.OptionForceAppend, kind))
	}
	o := planner.IntoOptions{OnClose: c.EmitOnClose.Given, Forced: with.Bool(false, "ignore_delete") || forced, ChangesOnly: !with.Bool(true, catalog.OptionSnapshot)}
	key, keyed := with.Lookup(catalog.OptionPrimaryKey)
	b.check(where, with.Err())
	if keyed && !slices.Equal(slices.Sorted(slices.Values(b.sinkKey(where, table, key))), slices.Sorted(slices.Values(table.Key))) {
		panic(b.fail(where, option.Invalid("option %q must list the primary key of %s", catalog.OptionPrimaryKey, table)))
	}
	return o
}
