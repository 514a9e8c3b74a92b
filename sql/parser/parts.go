package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// reread returns a parser over a statement's text, from the token at a position in the whole text.
func (s *Statement) reread(position int) *parser {
	scanned, _ := pg.Scan(s.Text) // it has been parsed
	p := &parser{sql: s.Text, tokens: withoutComments(scanned.Tokens), end: len(s.Text)}
	p.respell()
	p.tokens = p.tokens[tokenAt(p.tokens, position-s.Position):]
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

// Element is an entry in the list of a table or a source, as it is written.
type Element struct {
	Text string
	// Column is nil for a constraint and a watermark. Type and Default are its parts, and
	// Rest all that follows its name but those.
	Column              *pg.ColumnDef
	Type, Default, Rest string
	// Watermark is what follows AS, if the element is one.
	Watermark string
}

// Elements returns the list of a table or a source, without its *.
func (s *Statement) Elements() (elements []Element) {
	c := s.Syntax.(*Create)
	p := s.reread(c.ListPosition)
	if !p.at("(") {
		return nil
	}
	columns, outline := map[int]*pg.ColumnDef{}, NewOutline(s)
	for _, element := range c.Elements {
		if d := element.GetColumnDef(); d != nil {
			columns[s.Origin+int(d.Location)-s.Position] = d
		}
	}
	p.list(func() {
		isWatermark := p.at("watermark for")
		tokens := p.take(p.until(func(i int) bool { return p.tokens[i].Token == comma }))
		if len(tokens) == 0 || p.text(tokens) == "*" {
			return
		}
		e := Element{Text: p.text(tokens), Column: columns[int(tokens[0].Start)]}
		if isWatermark {
			e.Watermark = p.text(tokens[4:]) // past WATERMARK FOR column AS
		} else if parts := outline.columns[e.Column.GetColname()]; parts.defaults.end > int(tokens[len(tokens)-1].End) {
			e.Rest = e.Text // the parts are those of a later column of its name, which the binder refuses
		} else if e.Column != nil {
			rest := int(tokens[0].End)
			if e.Column.TypeName != nil {
				e.Type, rest = s.Text[parts.typeName.start:parts.typeName.end], parts.typeName.end
			}
			e.Default = outline.Default(e.Column.Colname)
			e.Rest = s.Text[rest:parts.defaults.start] + " " + s.Text[parts.defaults.end:tokens[len(tokens)-1].End]
		}
		elements = append(elements, e)
	})
	return elements
}
