package parser

import (
	"bytes"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// table reads what follows the name of a table or a source.
func (p *parser) table(c *Create) {
	if p.at("as") {
		p.unsupported("CREATE " + strings.ToUpper(string(c.Kind)) + " AS")
	}
	c.ListPosition = p.position()
	if !slices.ContainsFunc([]string{"with", "include", "append only"}, p.at) {
		c.Elements = p.elements(c)
	}
	for p.tableClause(c) {
	}
	if p.at("as") {
		p.unsupported("a column's type or a clause in CREATE " + strings.ToUpper(string(c.Kind)) + " AS")
	}
	p.refuse("inherits", "partition by", "using", "on commit", "tablespace")
	p.connector(c)
}

// generation is the AS expression of a column, which PostgreSQL's grammar lacks.
type generation struct {
	element int
	typed   bool
	// tokens starts with the AS.
	tokens []*pg.ScanToken
	// watermark is the WATERMARK FOR before the name, if the element is no column, and then any WITH TTL.
	watermark []*pg.ScanToken
}

// elements reads the list of columns and constraints. A column's AS expression
// becomes the constraint that GENERATED ALWAYS AS gives, and leaves TypeName nil
// if there is no type. A WATERMARK is read like such a column, and goes to c.
//
// The grammar reads the list twice, each time with the rest blanked out, so that
// all locations have one origin:
//
//	               (a int, b AS a + 1, c int AS -a)
//	CREATE TABLE t (a int, b _       , c int      )
//	SELECT         0         ,( a + 1)       ,( -a)
func (p *parser) elements(c *Create) []*pg.Node {
	tokens, count := p.tokens, 0
	var generations []generation
	var star []*pg.ScanToken // with one of the commas around it
	p.list(func() {
		if (p.at("* ,") || p.at("* )")) && star == nil {
			c.Star, star = Clause{Given: true, Position: p.position()}, p.tokens[:2]
			if at := len(tokens) - len(p.tokens); count > 0 || p.at("* )") {
				star = tokens[max(at-1, 1) : at+1]
			}
			p.take(1)
			return
		}
		if g, found := p.element(); found {
			g.element = count
			generations = append(generations, g)
		}
		count++
	})
	if tokens = tokens[:len(tokens)-len(p.tokens)]; !p.admits(tokens) {
		return nil
	}
	start := int(tokens[0].Start)
	columns := []byte(p.text(tokens))
	if last := tokens[len(tokens)-2]; last.Token == comma && count > 1 { // which the dialect allows
		columns[int(last.Start)-start] = ' '
	}
	for _, t := range star {
		columns[int(t.Start)-start] = ' '
	}
	values := append([]byte{'0'}, bytes.Repeat([]byte{' '}, len(columns)-1)...)
	for _, g := range generations {
		from, to := int(g.tokens[0].Start)-start, int(g.tokens[len(g.tokens)-1].End)-start
		copy(values[from:], ",("+string(columns[from+len("AS"):to])+")")
		copy(columns[from:to], strings.Repeat(" ", to-from))
		if !g.typed {
			columns[from] = '_'
		}
		for _, t := range g.watermark {
			copy(columns[int(t.Start)-start:], strings.Repeat(" ", int(t.End-t.Start)))
		}
	}
	elements := p.grammarAt(start, "CREATE TABLE t ", string(columns)).GetCreateStmt().GetTableElts()
	if len(generations) == 0 || p.err != nil {
		return elements
	}
	targets := p.grammarAt(start, "SELECT         ", string(values)).GetSelectStmt().GetTargetList()
	if p.err != nil {
		// An expression that ends too soon fails at a parenthesis that the user did not write.
		next := slices.IndexFunc(tokens, func(t *pg.ScanToken) bool { return int(t.Start) >= p.err.Offset-1 })
		if strings.HasSuffix(p.err.Message, `")"`) && next >= 0 {
			p.tokens, p.err = tokens[next:], nil
			p.unexpected("the rest of the expression")
		}
		return nil
	}
	for i, g := range generations {
		column, value := elements[g.element].GetColumnDef(), targets[i+1].GetResTarget().Val
		if p.generate(column, g, value); g.watermark != nil {
			c.Watermarks = append(c.Watermarks, Watermark{Column: column.GetColname(), Expr: value, TTL: len(g.watermark) > 2, Position: int(g.watermark[0].Start)})
			elements[g.element] = nil
		}
	}
	return slices.DeleteFunc(elements, func(n *pg.Node) bool { return n == nil })
}

// element passes a column or a constraint, and finds its AS expression.
func (p *parser) element() (g generation, found bool) {
	if p.at("watermark for") {
		return p.watermark(), true
	}
	head := p.take(p.until(func(i int) bool {
		return p.tokens[i].Token == comma || p.word(i) == "as" && !p.ahead(max(i-2, 0), "generated always as") && !p.ahead(max(i-2, 0), "by default as")
	}))
	if !p.at("as") {
		return g, false
	}
	if len(head) == 0 {
		p.unexpected("a name")
		return g, false
	}
	g.typed = len(head) > 1
	g.tokens = p.take(p.until(func(i int) bool {
		return p.tokens[i].Token == comma || p.ahead(i, "primary key") || p.ahead(i, "constraint") || p.ahead(i, "not null") && p.word(i-1) != "is"
	}))
	if len(g.tokens) == 1 {
		p.unexpected("an expression")
	}
	p.take(scan.Item(p.tokens))
	return g, true
}

// watermark passes WATERMARK FOR column AS expression.
func (p *parser) watermark() generation {
	g := generation{watermark: p.take(2)}
	if p.identifier(); !p.at("as") {
		p.unexpected(`"AS"`)
	}
	g.tokens = p.take(p.until(func(i int) bool { return p.tokens[i].Token == comma || p.ahead(i, "with ttl") }))
	if len(g.tokens) == 1 {
		p.unexpected("an expression")
	}
	if p.at("with ttl") {
		g.watermark = slices.Concat(g.watermark, p.take(2))
	}
	return g
}

func (p *parser) generate(column *pg.ColumnDef, g generation, value *pg.Node) {
	as := int(g.tokens[0].Start)
	if column == nil {
		p.fail(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s"`, p.text(g.tokens[:1])).At(as))
		return
	}
	if !g.typed {
		column.TypeName = nil
	}
	constraint := &pg.Constraint{Contype: pg.ConstrType_CONSTR_GENERATED, RawExpr: value, Location: int32(as - p.origin)}
	column.Constraints = append(column.Constraints, &pg.Node{Node: &pg.Node_Constraint{Constraint: constraint}})
}

// tableClause reads one of the clauses between the columns and the options,
// which may come in any order, and reports whether there was one.
func (p *parser) tableClause(c *Create) bool {
	switch position := p.position(); {
	case p.opens("append only", c, &c.AppendOnly):
	case p.opens("on conflict", c, &c.OnConflict):
		c.Conflict = p.conflict()
	case p.opens("with version column", c, &c.WithVersion):
		p.list(func() {
			name := ColumnName{Position: p.position()}
			name.Name = p.identifier()
			c.Version = append(c.Version, name)
		})
	case p.accept("include"):
		c.Includes = append(c.Includes, p.include(position))
	default:
		return false
	}
	return true
}

// opens accepts the first words of a clause that a table may have once.
func (p *parser) opens(phrase string, c *Create, clause *Clause) bool {
	switch {
	case !p.at(phrase):
		return false
	case c.Kind != catalog.Table:
		p.fail(sqlerr.New(sqlerr.SyntaxError, "a %s cannot have %s", c.Kind, strings.ToUpper(phrase)).
			WithHint("A source keeps no rows, and only ever adds them. Use CREATE TABLE."))
	case clause.Given:
		p.fail(sqlerr.New(sqlerr.SyntaxError, "%s is given more than once", strings.ToUpper(phrase)))
	}
	*clause = Clause{Given: true, Position: p.position()}
	return p.accept(phrase)
}

func (p *parser) conflict() catalog.Conflict {
	switch {
	case p.accept("ignore"), p.accept("do nothing"):
		return catalog.Ignore
	case p.accept("do update if not null"):
		return catalog.UpdateIfNotNull
	case !p.accept("overwrite") && !p.accept("do update full"):
		p.unexpected("OVERWRITE, IGNORE, DO NOTHING, DO UPDATE FULL or DO UPDATE IF NOT NULL")
	}
	return catalog.Overwrite
}

var recordParts = []catalog.Origin{
	catalog.FromKey, catalog.FromPartition, catalog.FromOffset, catalog.FromTimestamp, catalog.FromHeader, catalog.FromPayload,
}

func (p *parser) include(position int) Include {
	include := Include{Part: catalog.Origin(p.word(0)), Position: position}
	if !slices.Contains(recordParts, include.Part) {
		p.unexpected("KEY, PARTITION, OFFSET, TIMESTAMP, HEADER or PAYLOAD")
		return include
	}
	if p.take(1); include.Part == catalog.FromHeader && p.is(pg.Token_SCONST) {
		include.Header = new(p.literal())
		if slices.ContainsFunc([]string{"bytea", "varchar", "text"}, p.at) {
			include.Type = p.label()
		}
	}
	if p.accept("as") {
		include.Name = p.identifier()
	}
	return include
}
