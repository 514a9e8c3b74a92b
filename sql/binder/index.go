package binder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
)

// indexable resolves the relation that a statement about indexes names.
func (b *binder) indexable(name parser.Name) *catalog.Relation {
	r := b.relation(name)
	if r.Kind != catalog.Table && r.Kind != catalog.MaterializedView {
		panic(b.fail(position(name.Position), sqlerr.New(sqlerr.WrongObjectType, `%s "%s" cannot have an index`, r.Kind, r.Name).
			WithHint("Only a table or a materialized view can.")))
	}
	return r
}

// indexDefinition is an index whose columns are being listed.
type indexDefinition struct {
	*catalog.Relation
	clause
	exprs []*expr.Expr
}

// add appends a column under a name of its own, and reports whether it is new.
func (d *indexDefinition) add(name string, e *expr.Expr) bool {
	if slices.ContainsFunc(d.exprs, func(other *expr.Expr) bool { return expr.Equal(other, e) }) {
		return false
	}
	name = unusedName(name, "", func(name string) bool {
		own := slices.IndexFunc(d.scope.columns, func(c column) bool { return c.name == name })
		return own >= 0 && e.Kind != expr.KindColumn || slices.Contains(clauses.ColumnNames(d.Relation), name)
	})
	d.Columns, d.exprs = append(d.Columns, catalog.Column{ID: uint32(len(d.Columns)), Name: name, Type: e.Type}), append(d.exprs, e)
	return true
}

// unusedName returns stem and suffix, numbered if need be and cut to the length of a name.
func unusedName(stem, suffix string, used func(string) bool) string {
	for n, ending := 1, suffix; ; n, ending = n+1, fmt.Sprint(suffix, n) {
		if name := strings.ToValidUTF8(stem[:min(len(stem), parser.MaxNameBytes-len(ending))], "") + ending; !used(name) {
			return name
		}
	}
}

func (b *binder) createIndex(c *parser.CreateIndex) stmt.Statement {
	indexed := b.indexable(c.Table)
	if c.Name.Schema != "" {
		b.creationSchema(c.Name)
		panic(b.fail(position(c.Name.Position), sqlerr.New(sqlerr.SyntaxError, "an index is in the schema of its relation").WithHint("Leave the schema out of its name.")))
	}
	b.checkReady(position(c.Table.Position), indexed)
	b.refuse(indexed.Forgets(), position(c.Table.Position), "an index on a table whose watermark is WITH TTL")
	b.indexing = true
	d := &indexDefinition{
		Relation: &catalog.Relation{Schema: indexed.Schema, Name: c.Name.Relation, Kind: catalog.Index, SQL: b.source.Text},
		clause:   clause{name: "index expressions", scope: &scope{tables: []table{{name: indexed.Name, schema: indexed.Schema}}}},
	}
	for i, c := range indexed.Visible() {
		d.scope.columns = append(d.scope.columns, column{table: d.scope.tables[0].key(), name: c.Name, value: expr.Column(i, c.Type)})
	}
	b.indexTerms(d, indexed, c.Terms)
	if d.Name == "" {
		d.Name = unusedName(indexed.Name+"_"+strings.Join(clauses.ColumnNames(d.Relation), "_"), "_idx", func(name string) bool {
			return b.Catalog.Named(catalog.Name{Schema: d.Schema, Relation: name}) != nil
		})
		on := c.Name.Position - b.source.Position
		d.SQL = d.SQL[:on] + parser.Quote(d.Name) + " " + d.SQL[on:]
	}
	b.indexDistribution(d, c.Distribution)
	included := plan.Range(len(d.scope.columns))
	if c.Include != nil {
		included = nil
	}
	for _, name := range c.Include {
		included = append(included, b.declaredColumn(position(name.Position), indexed, name.Name, "INCLUDE"))
	}
	for _, i := range included {
		d.add(indexed.Columns[i].Name, d.scope.columns[i].value)
	}
	b.checkWidth(position(c.Name.Position), len(d.Columns))
	planner.Index(d.Relation, indexed, d.exprs)
	b.qualify(d.Relation, []catalog.Input{catalog.NewInput(catalog.Name{Schema: c.Table.Schema, Relation: c.Table.Relation}, indexed)})
	return &stmt.Create{Relation: d.Relation, IfNotExists: c.IfNotExists}
}

func (b *binder) indexTerm(d *indexDefinition, term *pg.SortBy) *expr.Expr {
	b.refuse(term.SortbyDir == pg.SortByDir_SORTBY_USING, term, "USING in an index's column")
	return expr.Fold(b.known(b.expression(&d.clause, term.Node)))
}

// indexTerms leaves out a term that repeats another, since it could break no tie.
func (b *binder) indexTerms(d *indexDefinition, indexed *catalog.Relation, terms []*pg.Node) {
	b.checkWidth(first(terms), len(terms))
	for _, item := range terms {
		term := item.GetSortBy()
		e, name := b.indexTerm(d, term), cmp.Or(ownName(term.Node), "expr")
		switch {
		case e.Kind == expr.KindColumn:
			name = indexed.Columns[e.Column].Name
		case len(e.Columns()) == 0:
			panic(b.fail(at{item}, sqlerr.New(sqlerr.InvalidObjectDefinition, "an index expression must use a column")))
		}
		if d.add(name, e) {
			descending := term.SortbyDir == pg.SortByDir_SORTBY_DESC
			nullsFirst := term.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && term.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
			d.Terms = append(d.Terms, plan.SortKey{Column: len(d.Terms), Descending: descending, NullsFirst: nullsFirst})
		}
	}
}

// indexDistribution is by the first term, unless the statement names more.
func (b *binder) indexDistribution(d *indexDefinition, terms []*pg.Node) {
	for i, item := range terms {
		term := item.GetSortBy()
		b.refuse(term.SortbyDir > pg.SortByDir_SORTBY_DEFAULT || term.SortbyNulls > pg.SortByNulls_SORTBY_NULLS_DEFAULT, at{item}, "an order in DISTRIBUTED BY")
		if i >= len(d.Terms) || !expr.Equal(b.indexTerm(d, term), d.exprs[i]) {
			panic(b.fail(at{item}, sqlerr.New(sqlerr.InvalidObjectDefinition, "DISTRIBUTED BY must list the first columns of the index, in order")))
		}
	}
	d.Distribution = plan.Range(max(len(terms), 1))
}

func (b *binder) reindex(s *parser.Reindex) stmt.Statement {
	if !s.Table {
		return &stmt.Rebuild{Tag: "REINDEX", Relations: []*catalog.Relation{b.relationOfKind(s.Name, catalog.Index, "")}}
	}
	r := b.indexable(s.Name)
	indexes := b.Catalog.Indexes(r)
	if len(indexes) == 0 {
		b.notify(sqlerr.Notice{Message: fmt.Sprintf(`%s "%s" has no indexes to reindex`, r.Kind, r.Name)})
	}
	return &stmt.Rebuild{Tag: "REINDEX", Relations: indexes}
}

func (b *binder) showIndexes(s *parser.ShowIndexes) stmt.Statement {
	if s.From.Relation == "" {
		return &stmt.ShowIndexes{}
	}
	return &stmt.ShowIndexes{Relation: b.indexable(s.From)}
}
