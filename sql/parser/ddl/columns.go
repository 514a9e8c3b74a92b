package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// WithColumns returns the CREATE of a table or a source with more columns: for its *, or else
// at the start of its list, which it may lack.
func WithColumns(sql string, columns []string) (*parser.Statement, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "the schema has no field that is not declared already")
	}
	c, list := statements[0].Syntax.(*parser.Create), strings.Join(columns, ", ")
	switch at := c.ListPosition; {
	case c.Star.Given:
		sql = sql[:c.Star.Position] + list + sql[c.Star.Position+1:]
	case sql[at] != '(':
		sql = sql[:at] + "(" + list + ") " + sql[at:]
	case len(c.Elements)+len(c.Watermarks) > 0:
		sql = sql[:at+1] + list + ", " + sql[at+1:]
	default:
		sql = sql[:at+1] + list + sql[at+1:]
	}
	if statements, err = parser.Parse(sql); err != nil {
		return nil, err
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
		if name, ok := scan.Label(sql, r.tokens[i]); ok && name == from {
			r.edits[i] = parser.Quote(to)
		}
	}
	var listed []parser.ColumnName
	var changes []parser.Option
	switch s := syntax.(type) {
	case *parser.Create:
		listed = s.Version
		for _, element := range s.Elements {
			if r.walk(element, nil); element.GetColumnDef() != nil {
				rename(r.tokenAt(r.origin + int(element.GetColumnDef().Location)))
			} else if key := element.GetConstraint(); key != nil {
				first := r.tokenAt(r.origin + int(key.Location))
				first += slices.IndexFunc(r.tokens[first:], func(t *pg.ScanToken) bool { return t.Token == '(' }) + 1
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
				changes = append(changes, parser.NewOption(o.Name, value))
			}
		}
	case *parser.CreateIndex:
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
func renamedInOption(o parser.Option, from, to string) string {
	if o.Name != parser.OptionDeleted && !strings.HasPrefix(o.Name, parser.MergePrefix) {
		return o.Value
	}
	names := strings.Split(o.Value, ",")
	for i, name := range names {
		if bare := strings.TrimSpace(name); strings.Trim(bare, `"`) == from || scan.Lower(bare) == from {
			names[i] = strings.Replace(name, bare, to, 1)
		}
	}
	return strings.Join(names, ",")
}
