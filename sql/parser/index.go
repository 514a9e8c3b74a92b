package parser

import (
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/sqlerr"
)

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	// Name has no Relation if the statement leaves it out, and is then at ON.
	Name, Table Name
	IfNotExists bool
	// Terms and Distribution hold SortBy nodes.
	Terms, Distribution []*pg.Node
	// Include is nil without the clause.
	Include []ColumnName
}

// Reindex is REINDEX INDEX or, if Table is set, REINDEX TABLE.
type Reindex struct {
	Name  Name
	Table bool
}

// ShowIndexes is SHOW INDEXES. From has no Relation if it lists them all.
type ShowIndexes struct{ From Name }

func (*CreateIndex) syntax() {}
func (*Reindex) syntax()     {}
func (*ShowIndexes) syntax() {}

// index reads what follows CREATE INDEX. CONCURRENTLY asks for what happens anyway.
func (p *parser) index() Syntax {
	start := p.position()
	p.accept("concurrently")
	c := &CreateIndex{IfNotExists: p.accept("if not exists")}
	if c.Name.Position = p.position(); c.IfNotExists || !p.at("on") {
		c.Name = p.name()
	}
	p.expect("on")
	p.accept("only")
	c.Table = p.name()
	if !p.accept("using btree") && p.at("using") {
		p.unsupported("an index USING " + truncate(p.word(1)))
	}
	c.Terms = p.terms(start)
	if p.accept("include") {
		p.list(func() { c.Include = append(c.Include, ColumnName{Position: p.position(), Name: p.identifier()}) })
	}
	if p.accept("distributed by") {
		c.Distribution = p.terms(start)
	}
	p.refuse("nulls not distinct", "nulls distinct", "tablespace")
	if p.at("where") {
		p.unsupported("a partial index")
	}
	if p.at("with") {
		p.unsupported("WITH on an index")
	}
	return c
}

// terms reads a list between parentheses as that of an ORDER BY, which unlike
// PostgreSQL's CREATE INDEX takes any expression as it is. The text is padded so that
// all lists of a statement, which come after start, have one origin.
func (p *parser) terms(start int) []*pg.Node {
	p.expect("(")
	n := p.until(func(i int) bool {
		return endsOrder[p.word(i)]
	})
	for i, t := range p.tokens[:n] {
		switch {
		case t.Token == pg.Token_SELECT, t.Token == pg.Token_TABLE, t.Token == pg.Token_VALUES && p.word(i+1) == "(":
			p.fail(sqlerr.Unsupported("a subquery in an index").At(int(t.Start)))
		case i > 0 && strings.HasSuffix(p.word(i), "_ops") && endsOperand(p.tokens[i-1]):
			p.fail(sqlerr.Unsupported("an operator class").At(int(t.Start)))
		}
	}
	if n == 0 || p.err != nil {
		p.unexpected("a column or an expression")
		return nil
	}
	terms := p.grammar(fmt.Sprintf("SELECT ORDER BY %*s", p.position()-start, ""), p.take(n)).GetSelectStmt().GetSortClause()
	p.expect(")")
	return terms
}

func endsOperand(t *pg.ScanToken) bool {
	return t.Token == pg.Token_IDENT || t.Token == closeParen || t.KeywordKind == pg.KeywordKind_UNRESERVED_KEYWORD
}

// endsOrder holds the words that may follow ORDER BY in a query.
var endsOrder = map[string]bool{"limit": true, "offset": true, "fetch": true, "for": true}

func (p *parser) reindex() Syntax {
	if p.at("(") {
		p.unsupported("an option of REINDEX")
	}
	if p.at("schema") || p.at("database") || p.at("system") {
		p.unsupported("REINDEX " + strings.ToUpper(p.word(0)))
	}
	r := &Reindex{Table: p.accept("table")}
	if !r.Table && !p.accept("index") {
		p.unexpected(`"INDEX" or "TABLE"`)
	}
	p.accept("concurrently")
	r.Name = p.name()
	return r
}

func (p *parser) showIndexes() Syntax {
	s := &ShowIndexes{}
	if p.accept("from") || p.accept("in") {
		s.From = p.name()
	}
	return s
}
