package binder

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// defineInto binds a sink into a table. Its columns are the table's that it writes.
func (b *binder) defineInto(r *catalog.Relation, c *parser.Create) {
	where := position(c.Into.Position)
	table := b.relation(*c.Into)
	b.checkTarget(where, Insert, table)
	b.refuse(catalog.IsTemporary(table.Schema), where, "a sink into a temporary table")
	b.refuse(len(table.Checks) > 0, where, "a sink into a table that has a CHECK")
	r.Into = &catalog.Into{Table: table.ID}
	forced := b.intoOptions(r.Into, c)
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
	b.check(where, r.CheckInto(table))
	b.check(where, planner.Into(r, b.finish(rows), b.Catalog, c.EmitOnClose.Given, forced))
	b.check(where, b.Catalog.CheckCycle(r))
	if table.EventTime != nil {
		b.notify(sqlerr.Notice{Message: "rows that reach " + table.String() + " below its watermark are refused as late, also while the sink catches up"})
	}
}

// intoOptions reads the WITH of a sink into a table, and reports whether it leaves out retractions.
func (b *binder) intoOptions(into *catalog.Into, c *parser.Create) (forced bool) {
	b.refuse(c.Format != "", position(c.FormatPosition), "FORMAT on a sink into a table")
	kind := strings.ToLower(b.options(c.Options)["type"])
	into.AppendOnly = kind == "append-only"
	for _, o := range c.Options {
		where := position(o.Position)
		switch o.Name {
		case "type":
			if !into.AppendOnly && kind != "upsert" {
				panic(b.fail(where, sqlerr.New(sqlerr.InvalidParameterValue, `option "type" must be 'append-only' or 'upsert'`)))
			}
		case "force_append_only":
			raw, err := types.Bool.ParseText(nil, []byte(o.Value))
			b.check(where, err)
			if forced = types.Load[bool](raw); forced && kind == "upsert" {
				panic(b.fail(where, sqlerr.New(sqlerr.InvalidParameterValue, "force_append_only contradicts type = 'upsert'")))
			}
		default:
			b.refuse(o.Name == "snapshot", where, `option "snapshot"`)
			err := sqlerr.New(sqlerr.InvalidParameterValue, `a sink into a table has no option "%s"`, o.Name)
			panic(b.fail(where, suggesting(err, o.Name, []string{"type", "force_append_only"})))
		}
	}
	return forced
}
