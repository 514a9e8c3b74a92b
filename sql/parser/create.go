package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

var kinds = []catalog.Kind{catalog.Source, catalog.Table, catalog.View, catalog.MaterializedView, catalog.Index, catalog.Sink, catalog.Secret, catalog.Subscription}

// kind reads a kind of relation followed by suffix, or returns "".
func (p *parser) kind(suffix string) catalog.Kind {
	for _, k := range kinds {
		if p.accept(string(k) + suffix) {
			return k
		}
	}
	return ""
}

// create reads what follows CREATE. Like the other rules for a verb, it returns
// nil for a statement that is PostgreSQL's to judge.
func (p *parser) create() Syntax {
	if p.at("unique index") {
		p.fail(sqlerr.Unsupported("CREATE UNIQUE INDEX").WithHint("Only a table's primary key is unique."))
	}
	if p.accept("schema") {
		return p.createSchema()
	}
	c := &Create{Replace: p.accept("or replace"), Temporary: p.temporary(), Kind: p.kind("")}
	switch {
	case c.Kind == "", c.Temporary && c.Kind != catalog.Table:
		return nil
	case c.Replace && c.Kind != catalog.MaterializedView && c.Kind != catalog.View:
		p.unsupported("CREATE OR REPLACE " + strings.ToUpper(string(c.Kind)))
	case c.Replace && p.at("if not exists"):
		p.fail(sqlerr.New(sqlerr.SyntaxError, "OR REPLACE and IF NOT EXISTS cannot be used together"))
	case c.Kind == catalog.Index:
		return p.index()
	case c.Kind == catalog.Secret:
		return p.secret(false)
	}
	c.IfNotExists = p.accept("if not exists")
	c.Name = p.name()
	p.refuse("on commit")
	switch {
	case c.Kind == catalog.MaterializedView, c.Kind == catalog.View, c.Kind == catalog.Table && p.atQuery():
		p.view(c)
	case c.Kind == catalog.Sink:
		p.sink(c)
	case c.Kind == catalog.Subscription:
		p.subscription(c)
	default:
		p.table(c)
	}
	return c
}

// temporary reads TEMPORARY, however it is spelled. LOCAL and GLOBAL mean nothing in PostgreSQL either.
func (p *parser) temporary() bool {
	return slices.ContainsFunc([]string{"temporary", "temp", "local temporary", "local temp", "global temporary", "global temp"}, p.accept)
}

// atQuery reports whether AS comes next, or after a list of mere names.
func (p *parser) atQuery() bool {
	i := 0
	for p.word(i) == "(" && i == 0 || p.word(i) == "," && i > 0 {
		i += 2
	}
	return p.at("as") || i > 0 && p.ahead(i, ") as")
}

func (p *parser) view(c *Create) {
	if p.at("(") {
		p.list(func() { c.ColumnNames = append(c.ColumnNames, p.identifier()) })
	}
	if c.Kind == catalog.MaterializedView && p.accept("with") {
		p.list(func() { c.Options = append(c.Options, p.tuning()) })
	} else if p.at("with") {
		p.unsupported("WITH on a " + string(c.Kind))
	}
	p.refuse("using", "tablespace")
	p.emit(c)
	p.expect("as")
	rest := p.tokens
	if c.Query = p.query(); p.err == nil {
		c.QueryText = p.text(rest[:len(rest)-len(p.tokens)])
	}
	p.emit(c)
	if c.EmitOnClose.Given && c.Kind != catalog.MaterializedView {
		p.fail(sqlerr.Unsupported("EMIT ON WINDOW CLOSE on a %s", c.Kind).WithHint("Use a materialized view.").At(c.EmitOnClose.Position))
	}
	if c.NoData = c.Kind == catalog.Table && p.accept("with no data"); !c.NoData && c.Kind != catalog.View {
		p.accept("with data")
	}
	p.refuse("with no data", "with check option", "with local check option", "with cascaded check option")
}

func (p *parser) sink(c *Create) {
	if p.accept("into") {
		if c.Into = new(p.name()); p.at("(") {
			p.list(func() { c.IntoColumns = append(c.IntoColumns, p.columnName()) })
		}
	}
	switch p.emit(c); {
	case p.accept("from"):
		c.Query = p.wholeRelation()
	case p.accept("as"):
		c.Query = p.query()
	default:
		p.unexpected(`"FROM" or "AS"`)
	}
	p.emit(c)
	p.connector(c)
}

// wholeRelation reads a name, as the query of all that relation's rows.
func (p *parser) wholeRelation() *pg.SelectStmt {
	name := p.tokens
	p.name()
	return p.grammar("TABLE ", name[:len(name)-len(p.tokens)]).GetSelectStmt()
}

// emit reads the clause that says when a view or a sink emits, if it comes next.
func (p *parser) emit(c *Create) {
	if position := p.position(); p.accept("emit on window close") {
		c.EmitOnClose = Clause{Given: true, Position: position}
	} else if !c.EmitOnClose.Given {
		p.accept("emit immediately")
	}
}

var queryStarts = []string{"select", "with", "values", "table", "("}

// query reads up to the clauses that may follow a view's or a sink's query.
func (p *parser) query() *pg.SelectStmt {
	n := p.until(func(i int) bool {
		return p.ahead(i, "with (") || p.ahead(i, "emit on window close") || p.ahead(i, "emit immediately") ||
			i > 0 && (p.ahead(i, "with data") || p.ahead(i, "with no data") || p.word(i) == "with" && (p.word(i+1) == "check" || p.word(i+2) == "check"))
	})
	if n == 0 || !slices.Contains(queryStarts, p.word(0)) {
		p.unexpected("a query")
		return nil
	}
	position := p.position()
	query := p.grammar("", p.take(n)).GetSelectStmt()
	if query == nil {
		p.fail(sqlerr.New(sqlerr.SyntaxError, "a view or a sink must be defined by a query").At(position))
	}
	return query
}

func (p *parser) connector(c *Create) {
	if p.accept("with") {
		c.Options = p.options()
	}
	c.FormatPosition = p.position()
	if p.at("row format") {
		p.fail(sqlerr.Unsupported("ROW FORMAT").WithHint("Write FORMAT PLAIN ENCODE JSON."))
	}
	if p.accept("format") {
		c.Format = strings.ToUpper(p.label())
		p.expect("encode")
		c.Encoding = strings.ToUpper(p.label())
		if p.at("(") {
			c.FormatOptions = p.options()
		}
		if c.Kind != catalog.Sink {
			p.refuse("key encode")
		} else if p.accept("key encode") {
			c.KeyEncoding = strings.ToUpper(p.label())
		}
	}
}

func (p *parser) options() (options []Option) {
	p.list(func() {
		if p.at(")") {
			return
		}
		o, all := Option{Position: p.position()}, p.tokens
		o.Name = strings.ToLower(p.optionName())
		p.expect("=")
		if o.Secret = p.secretReference(); o.Secret == nil {
			o.Value = p.optionValue()
		}
		if p.err == nil {
			o.Text = p.text(all[:len(all)-len(p.tokens)])
		}
		options = append(options, o)
	})
	return options
}

func (p *parser) optionName() string {
	if p.is(pg.Token_SCONST) {
		return p.literal()
	}
	parts := []string{p.label()}
	for p.accept(".") {
		parts = append(parts, p.label())
	}
	return strings.Join(parts, ".")
}

// optionValue reads a quoted value, or a bare one such as localhost:9092,
// which is taken as written up to the next space, comma or parenthesis.
func (p *parser) optionValue() string {
	switch {
	case p.is(pg.Token_SCONST), p.is(pg.Token_USCONST):
		return p.literal()
	case strings.HasPrefix(p.word(0), `"`):
		return p.label()
	}
	n := p.until(func(i int) bool {
		t := p.tokens[i]
		return t.Token == comma || t.Token == openParen || t.Token == pg.Token_SCONST || i > 0 && t.Start != p.tokens[i-1].End
	})
	if n == 0 {
		p.unexpected("a value")
		return ""
	}
	return p.text(p.take(n))
}
