package binder

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// watchRetention is that of the subscription which a cursor on a table or a view makes for
// itself. Nobody comes back to one, so it need only cover a reader that is slow.
const watchRetention = "10 minutes"

func (b *binder) defineSubscription(r *catalog.Relation, c *parser.Create) {
	where, with := position(c.Name.Position), option.Read("a subscription", b.options(c.Options))
	with.Required("1 day", catalog.OptionRetention)
	r.Retention = with.Duration(0, catalog.OptionRetention)
	b.check(where, with.Err())
	from := c.Query.FromClause[0].GetRangeVar()
	b.checkSubscribable(from, b.relation(b.nameOf(from)))
	b.defineView(r, c)
	planner.Outbox(r, &plan.Outbox{ChangesOnly: true, Retained: true}, b.Catalog)
}

func (b *binder) checkSubscribable(where place, r *catalog.Relation) {
	if r.Kind != catalog.Table && r.Kind != catalog.MaterializedView {
		panic(b.fail(where, sqlerr.New(sqlerr.WrongObjectType, "cannot subscribe to %s", r).WithHint("Subscribe to a table or a materialized view.")))
	}
}

func (b *binder) subscribe(s *parser.Subscribe) stmt.Statement {
	where, r := position(s.Name.Position), b.relation(s.Name)
	if b.checkReady(where, r); r.Kind != catalog.Subscription {
		if b.checkSubscribable(where, r); s.Since != parser.SinceNow && s.Since != parser.SinceFull {
			panic(b.fail(where, sqlerr.New(sqlerr.WrongObjectType, "%s keeps no past changes", r).WithHint("CREATE SUBSCRIPTION keeps them.")))
		}
		own := catalog.Name{Schema: b.Temporary, Relation: fmt.Sprintf("subscription_to_%d", r.ID)}
		if b.Catalog.Named(own) == nil {
			return &stmt.Subscribe{Create: b.watch(where, own, r)}
		}
		r = b.Catalog.Named(own)
	}
	bound := &stmt.Subscribe{Cursor: s.Cursor, Subscription: r, Since: s.Since, At: s.At}
	for _, c := range r.Visible() {
		bound.Fields = append(bound.Fields, types.Field{Name: c.Name, Type: c.Type})
	}
	if bound.Fields = slices.Concat(bound.Fields, catalog.ChangeFields); s.Since == parser.SinceFull {
		bound.Rows = b.presentRows(where, r)
	}
	return bound
}

// watch defines a session's own subscription to a relation.
func (b *binder) watch(where place, name catalog.Name, of *catalog.Relation) *stmt.Create {
	statements, err := parser.Parse(fmt.Sprintf("CREATE SUBSCRIPTION %s FROM %s.%s WITH (retention = '%s')",
		name.Relation, parser.Quote(of.Schema), parser.Quote(of.Name), watchRetention))
	b.checkElsewhere(where, err)
	r := &catalog.Relation{Schema: name.Schema, Name: name.Relation, Kind: catalog.Subscription, SQL: statements[0].Text}
	inner := &binder{Context: b.Context, source: statements[0]}
	b.checkElsewhere(where, func() (err error) {
		defer catch(&err)
		inner.defineSubscription(r, statements[0].Syntax.(*parser.Create))
		return nil
	}())
	return &stmt.Create{Relation: r}
}

// presentRows reads the columns that a subscription has, wherever they are by now.
func (b *binder) presentRows(where place, r *catalog.Relation) *plan.Node {
	of := b.Catalog.Relation(r.Inputs[0].Relation)
	scan := b.rowsOf(&pg.RangeVar{}, of, of.Name)
	rows := plan.NewProject(scan)
	for i, seen := range r.Inputs[0].Columns {
		rows.Add(seen.Name, b.cast(where, scan.Ref(of.Position(seen.ID)), r.Columns[i].Type, types.Modifier{}, expr.Assignment))
	}
	return b.plan(rows)
}

func (b *binder) fetchWith(s *parser.FetchWith) stmt.Statement {
	with := option.Read("FETCH", b.options(s.Options))
	f := &stmt.Fetch{Name: s.Cursor, Count: s.Count}
	if timeout := with.Text("timeout"); timeout != "0" && timeout != "0s" {
		f.Timeout = with.Duration(0, "timeout")
	}
	b.check(nil, with.Err())
	return f
}
