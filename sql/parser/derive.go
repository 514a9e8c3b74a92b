package parser

import (
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// WithColumns returns the CREATE of a table or a source with more columns: for its *, or else
// at the start of its list, which it may lack.
func WithColumns(sql string, columns []string) (*Statement, error) {
	statements, err := Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "the schema has no field that is not declared already")
	}
	c, list := statements[0].Syntax.(*Create), strings.Join(columns, ", ")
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
	if statements, err = Parse(sql); err != nil {
		return nil, err
	}
	return statements[0], nil
}
