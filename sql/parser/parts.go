package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
)

// Tokens returns those of Text, at their places in it. They are respelled, so the
// commas of a STRUCT<...> stand between parentheses like any others.
func (s *Statement) Tokens() []*pg.ScanToken { return s.reread(s.Position).tokens }

// reread returns a parser over a statement's text, from the token at a position in the whole text.
func (s *Statement) reread(position int) *parser {
	tokens, _ := scan.Tokens(s.Text) // it has been parsed
	p := &parser{sql: s.Text, tokens: tokens, end: len(s.Text)}
	p.respell()
	p.tokens = p.tokens[scan.At(p.tokens, position-s.Position):]
	return p
}

// Body returns what follows the name in the CREATE of a relation or a function. For an index
// that is the name of what it indexes.
func (s *Statement) Body() string {
	var p *parser
	switch c := s.Syntax.(type) {
	case *Create:
		p = s.reread(c.Name.Position)
		p.name()
	case *CreateIndex:
		p = s.reread(c.Table.Position)
		p.name()
	default:
		p = s.reread(s.Position)
		p.take(max(0, slices.IndexFunc(p.tokens, func(t *pg.ScanToken) bool { return t.Token == openParen })))
	}
	return s.Text[p.position():]
}

// SinkQuery returns the query of a CREATE SINK that has no INTO, as it is written.
func (s *Statement) SinkQuery() string {
	c := s.Syntax.(*Create)
	p := s.reread(c.Name.Position)
	p.name()
	p.emit(&Create{})
	prefix := ""
	if !p.accept("as") && p.accept("from") {
		prefix = "SELECT * FROM "
	}
	return prefix + p.text(p.take(p.until(func(i int) bool {
		return p.ahead(i, "with (") || p.ahead(i, "emit on window close") || p.ahead(i, "emit immediately")
	})))
}
