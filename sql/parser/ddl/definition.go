// Package ddl reads and edits the text of CREATE statements, which is how the catalog keeps a
// definition. An edit changes the tokens that it must, and leaves the rest as it was
// written. It is not part of weir's public API.
package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser"
)

// Definition is what only the text of a stored CREATE statement records.
type Definition struct {
	// Query is that of a view, or the body of a function, as it is written.
	Query string
	// Strict and Defaults, the number of parameters that have one, are a function's.
	Strict   bool
	Defaults int
	// KeyName is the name that a table gives its primary key, if it gives one.
	KeyName string
	// Include lists the columns of an index's INCLUDE.
	Include []string
}

// Define reads the SQL of a relation or a function.
func Define(sql string) (d Definition, err error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return d, err
	}
	switch s := statements[0].Syntax.(type) {
	case *parser.Create:
		d.Query = s.QueryText
		for _, element := range s.Elements {
			for _, node := range append(slices.Clip(element.GetColumnDef().GetConstraints()), element) {
				if c := node.GetConstraint(); c.GetContype() == pg.ConstrType_CONSTR_PRIMARY {
					d.KeyName = c.Conname
				}
			}
		}
	case *parser.CreateIndex:
		for _, column := range s.Include {
			d.Include = append(d.Include, column.Name)
		}
	case *parser.Standard:
		d.function(s.Node.GetCreateFunctionStmt(), statements[0].Text)
	}
	return d, nil
}

// function takes the whole statement for a body that is not in quotes.
func (d *Definition) function(s *pg.CreateFunctionStmt, text string) {
	d.Query = text
	for _, p := range s.GetParameters() {
		if p.GetFunctionParameter().GetDefexpr() != nil {
			d.Defaults++
		}
	}
	for _, item := range s.GetOptions() {
		switch option := item.GetDefElem(); option.Defname {
		case "as":
			d.Query = option.Arg.GetList().GetItems()[0].GetString_().GetSval()
		case "strict":
			d.Strict = option.Arg.GetBoolean().GetBoolval()
		}
	}
}

// Unwrap removes the parentheses that enclose all of an expression, if some do.
func Unwrap(expression string) string {
	scanned, err := pg.Scan(expression)
	if err != nil || !strings.HasPrefix(expression, "(") {
		return expression
	}
	depth := 0
	for _, token := range scanned.Tokens {
		switch token.Token {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && int(token.End) < len(expression) {
			return expression
		}
	}
	if depth != 0 {
		return expression
	}
	return expression[1 : len(expression)-1]
}
