package parser

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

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
func NewOutline(s *Statement) *Outline {
	o := &Outline{sql: s.Text, columns: map[string]columnParts{}}
	scanned, _ := pg.Scan(s.Text) // it has been parsed
	p := &parser{sql: s.Text, tokens: withoutComments(scanned.Tokens)}
	p.respell()
	all := p.tokens
	if open := slices.IndexFunc(all, func(t *pg.ScanToken) bool { return t.Token == openParen }); open >= 0 {
		o.start, o.elements = int(all[open].End), len(s.Syntax.(*Create).Elements)
	}
	index := func(location int32) int { return tokenAt(all, s.Origin+int(location)-s.Position) }
	from := func(i, j int) span { return span{int(all[i].Start), int(all[j-1].End)} }
	for _, element := range s.Syntax.(*Create).Elements {
		d := element.GetColumnDef()
		if d == nil {
			continue
		}
		first := index(d.Location)
		p.tokens = all[first:]
		last := first + p.until(func(i int) bool { return p.tokens[i].Token == comma })
		starts := []int{last}
		for _, c := range d.Constraints {
			starts = append(starts, index(c.GetConstraint().Location))
		}
		slices.Sort(starts)
		o.end = int(all[last-1].End)
		parts := columnParts{whole: span{int(all[first].Start), int(all[last+min(1, len(all)-1-last)].Start)}, typeName: from(first+1, starts[0]), defaults: span{o.end, o.end}}
		if all[first-1].Token == comma {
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
	for _, w := range s.Syntax.(*Create).Watermarks {
		first := tokenAt(all, w.Position-s.Position) + 4 // past WATERMARK FOR column AS
		p.tokens = all[first:]
		o.watermark = from(first, first+p.until(func(i int) bool { return p.tokens[i].Token == comma }))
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
func (o *Outline) Apply(c ColumnChange) (*Statement, error) {
	parts := o.columns[c.Column.Name]
	replace := func(at span, text string) string { return o.sql[:at.start] + text + o.sql[at.end:] }
	var sql string
	var err error
	switch c.Action {
	case AddColumn:
		sql = replace(span{o.end, o.end}, ", "+c.Text)
		if len(o.columns) == 0 {
			sql = replace(span{o.start, o.start}, c.Text+strings.Repeat(", ", min(o.elements, 1)))
		}
	case DropColumn:
		sql = replace(parts.whole, "")
	case RenameColumn:
		sql, err = RenamedColumn(o.sql, c.Column.Name, c.Text)
	case SetType:
		sql = replace(parts.typeName, c.Text)
	case SetWatermark:
		sql = replace(o.watermark, c.Text)
	case SetDefault:
		if sql = replace(parts.defaults, ""); c.Text != "" {
			sql = replace(parts.defaults, " DEFAULT "+c.Text)
		}
	}
	if err != nil {
		return nil, err
	}
	statements, err := Parse(sql)
	if err != nil {
		return nil, err
	}
	if c.Action == SetType || c.Action == SetDefault {
		after := NewOutline(statements[0]).columns[c.Column.Name]
		if after.constraints != parts.constraints || c.Action == SetType && after.typeName.end-after.typeName.start != len(c.Text) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "a constraint cannot follow TYPE or SET DEFAULT")
		}
	}
	return statements[0], nil
}

// RenamedColumn returns the CREATE statement of a table, a source or an index on it,
// as it must be written once a column has a new name.
func RenamedColumn(sql, from, to string) (string, error) {
	r, syntax, err := newRenamer(sql, nil)
	if err != nil {
		return "", err
	}
	rename := func(i int) {
		if (&parser{sql: sql, tokens: r.tokens[i:]}).label() == from {
			r.edits[i] = Quote(to)
		}
	}
	var listed []ColumnName
	var changes []Option
	switch s := syntax.(type) {
	case *Create:
		listed = s.Version
		for _, element := range s.Elements {
			if r.walk(element, nil); element.GetColumnDef() != nil {
				rename(r.tokenAt(r.origin + int(element.GetColumnDef().Location)))
			} else if key := element.GetConstraint(); key != nil {
				first := r.tokenAt(r.origin + int(key.Location))
				first += slices.IndexFunc(r.tokens[first:], func(t *pg.ScanToken) bool { return t.Token == openParen }) + 1
				for k := range key.Keys {
					rename(first + 2*k)
				}
			}
		}
		for _, w := range s.Watermarks {
			rename(r.tokenAt(w.Position) + 2) // past WATERMARK FOR
			r.walk(w.Expr, nil)
		}
		for _, o := range s.Options {
			if value := renamedInOption(o, from, to); value != o.Value {
				changes = append(changes, newOption(o.Name, value))
			}
		}
	case *CreateIndex:
		listed = s.Include
		for _, term := range slices.Concat(s.Terms, s.Distribution) {
			r.walk(term, nil)
		}
	}
	for _, name := range listed {
		rename(r.tokenAt(name.Position))
	}
	for _, c := range r.columns {
		rename(r.lastPart(r.origin + int(c.Location)))
	}
	if len(changes) > 0 {
		return WithOptions(r.apply(sql), changes, strings.EqualFold)
	}
	return r.apply(sql), nil
}

// renamedInOption returns the value of an option, which may be a list of columns.
func renamedInOption(o Option, from, to string) string {
	if o.Name != OptionDeleted && !strings.HasPrefix(o.Name, MergePrefix) {
		return o.Value
	}
	names := strings.Split(o.Value, ",")
	for i, name := range names {
		if bare := strings.TrimSpace(name); strings.Trim(bare, `"`) == from || lower(bare) == from {
			names[i] = strings.Replace(name, bare, to, 1)
		}
	}
	return strings.Join(names, ",")
}

// tokenAt returns the index of the token that starts at a position.
func tokenAt(tokens []*pg.ScanToken, position int) int {
	i, _ := slices.BinarySearchFunc(tokens, position, func(t *pg.ScanToken, at int) int { return cmp.Compare(int(t.Start), at) })
	return i
}
