package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Outline is a CREATE TABLE or a CREATE SOURCE, with the places of its columns' parts.
type Outline struct {
	sql     string
	columns map[string]columnParts
	// start is that of the list, which has so many elements, and end that of the last column.
	start, elements, end int
	// watermark is all that follows its AS.
	watermark span
}

// span is the bytes from start to before end.
type span struct{ start, end int }

// columnParts locates a column's definition. A part that it lacks is empty, at its end.
type columnParts struct {
	// whole includes one of the commas around it.
	whole, typeName span
	// defaults is the DEFAULT clause with the space before it, and value its expression.
	defaults, value span
	// constraints counts those other than DEFAULT.
	constraints int
}

// NewOutline returns the outline of a statement that is a Create.
func NewOutline(s *parser.Statement) *Outline {
	o := &Outline{sql: s.Text, columns: map[string]columnParts{}}
	all := s.Tokens()
	if open := slices.IndexFunc(all, func(t *pg.ScanToken) bool { return t.Token == '(' }); open >= 0 {
		o.start, o.elements = int(all[open].End), len(s.Syntax.(*parser.Create).Elements)
	}
	index := func(location int32) int { return scan.At(all, s.Origin+int(location)-s.Position) }
	from := func(i, j int) span { return span{int(all[i].Start), int(all[j-1].End)} }
	for _, element := range s.Syntax.(*parser.Create).Elements {
		d := element.GetColumnDef()
		if d == nil {
			continue
		}
		first := index(d.Location)
		last := first + scan.Item(all[first:])
		starts := []int{last}
		for _, c := range d.Constraints {
			starts = append(starts, index(c.GetConstraint().Location))
		}
		slices.Sort(starts)
		o.end = int(all[last-1].End)
		parts := columnParts{whole: span{int(all[first].Start), int(all[last+min(1, len(all)-1-last)].Start)}, typeName: from(first+1, starts[0]), defaults: span{o.end, o.end}}
		if all[first-1].Token == ',' {
			parts.whole = from(first-1, last)
		}
		for _, c := range d.Constraints {
			if c.GetConstraint().Contype != pg.ConstrType_CONSTR_DEFAULT {
				parts.constraints++
				continue
			}
			start := index(c.GetConstraint().Location)
			end := starts[slices.Index(starts, start)+1]
			keyword := start + slices.IndexFunc(all[start:], func(t *pg.ScanToken) bool { return t.Token == pg.Token_DEFAULT })
			parts.defaults, parts.value = span{int(all[start-1].End), int(all[end-1].End)}, from(keyword+1, end)
		}
		o.columns[d.Colname] = parts
	}
	for _, w := range s.Syntax.(*parser.Create).Watermarks {
		first := scan.At(all, w.Position-s.Position) + 4 // past WATERMARK FOR column AS
		o.watermark = from(first, first+scan.Item(all[first:]))
	}
	return o
}

// Default returns the expression of a column's DEFAULT, as it is written.
func (o *Outline) Default(column string) string {
	value := o.columns[column].value
	return o.sql[value.start:value.end]
}

// Apply returns the statement after a change to a column that it lists, or to add.
// It may be wrong in ways that binding will find.
func (o *Outline) Apply(c parser.ColumnChange) (*parser.Statement, error) {
	parts := o.columns[c.Column.Name]
	replace := func(at span, text string) string { return o.sql[:at.start] + text + o.sql[at.end:] }
	var sql string
	var err error
	switch c.Action {
	case parser.AddColumn:
		sql = replace(span{o.end, o.end}, ", "+c.Text)
		if len(o.columns) == 0 {
			sql = replace(span{o.start, o.start}, c.Text+strings.Repeat(", ", min(o.elements, 1)))
		}
	case parser.DropColumn:
		sql = replace(parts.whole, "")
	case parser.RenameColumn:
		sql, err = RenamedColumn(o.sql, c.Column.Name, c.Text)
	case parser.SetType:
		sql = replace(parts.typeName, c.Text)
	case parser.SetWatermark:
		sql = replace(o.watermark, c.Text)
	case parser.SetDefault:
		if sql = replace(parts.defaults, ""); c.Text != "" {
			sql = replace(parts.defaults, " DEFAULT "+c.Text)
		}
	}
	if err != nil {
		return nil, err
	}
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	if c.Action == parser.SetType || c.Action == parser.SetDefault {
		after := NewOutline(statements[0]).columns[c.Column.Name]
		if after.constraints != parts.constraints || c.Action == parser.SetType && after.typeName.end-after.typeName.start != len(c.Text) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "a constraint cannot follow TYPE or SET DEFAULT")
		}
	}
	return statements[0], nil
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
func Elements(s *parser.Statement) (elements []Element) {
	c := s.Syntax.(*parser.Create)
	list := s.Tokens()
	if list = list[scan.At(list, c.ListPosition-s.Position):]; len(list) == 0 || list[0].Token != '(' {
		return nil
	}
	columns, outline := map[int]*pg.ColumnDef{}, NewOutline(s)
	for _, element := range c.Elements {
		if d := element.GetColumnDef(); d != nil {
			columns[s.Origin+int(d.Location)-s.Position] = d
		}
	}
	text := func(tokens []*pg.ScanToken) string { return s.Text[tokens[0].Start:tokens[len(tokens)-1].End] }
	for more := true; more; more = len(list) > 0 && list[0].Token == ',' {
		tokens := list[1 : 1+scan.Item(list[1:])]
		if list = list[1+len(tokens):]; len(tokens) == 0 || text(tokens) == "*" {
			continue
		}
		e := Element{Text: text(tokens), Column: columns[int(tokens[0].Start)]}
		if scan.Word(s.Text, tokens, 0) == "watermark" && scan.Word(s.Text, tokens, 1) == "for" {
			e.Watermark = text(tokens[4:]) // past WATERMARK FOR column AS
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
	}
	return elements
}
