// Package standin writes the statements that a sandbox runs in the place of those with
// connectors. It is not part of weir's public API.
package standin

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
)

// ErrDerived is the error for a relation whose columns only a schema can tell.
var ErrDerived = errors.New("its columns come from a schema")

// Derives reports whether a table or a source takes columns from its records' schema.
func Derives(c *parser.Create) bool { return c.Query == nil && clauses.Derives(c) }

// IsTableOption reports whether an option of WITH is a table's own, and not its connector's.
func IsTableOption(name string) bool { return clauses.IsTableOption(name) }

// For returns a CREATE of a relation that has the name and the columns of c's, and needs
// nothing outside the database, and the kind of that relation:
//
//	a source                  an append-only table
//	a table with a connector  the table without it
//	a sink with a connector   a materialized view of its query
//
// Any other statement stands for itself.
func For(s *parser.Statement, c *parser.Create) (sql string, kind catalog.Kind, err error) {
	name := parser.Quote(c.Name.Relation)
	if c.Name.Schema != "" {
		name = parser.Quote(c.Name.Schema) + "." + name
	}
	if c.IfNotExists {
		name = "IF NOT EXISTS " + name
	}
	connected := slices.ContainsFunc(c.Options, func(o parser.Option) bool { return o.Name == catalog.OptionConnector })
	switch {
	case c.Kind == catalog.Sink && c.Into == nil:
		if sql = "CREATE MATERIALIZED VIEW " + name + " AS " + s.SinkQuery(); c.EmitOnClose.Given {
			sql += " EMIT ON WINDOW CLOSE"
		}
		return sql, catalog.MaterializedView, nil
	case c.Kind != catalog.Source && (c.Kind != catalog.Table || !connected):
		return s.Text, c.Kind, nil
	case clauses.Derives(c):
		return "", catalog.Table, ErrDerived
	}
	return "CREATE TABLE " + name + " (" + strings.Join(elements(s, c), ", ") + ")" + tableClauses(c), catalog.Table, nil
}

// elements makes plain columns of those that INCLUDE adds.
func elements(s *parser.Statement, c *parser.Create) (list []string) {
	declared := map[string]bool{}
	for _, e := range ddl.Elements(s) {
		list, declared[e.Column.GetColname()] = append(list, e.Text), true
	}
	for _, include := range c.Includes {
		name, allowed := clauses.IncludedAs(include, c.Encoding)
		if name = cmp.Or(include.Name, name); !declared[name] {
			list = append(list, parser.Quote(name)+" "+allowed[0].String())
		}
	}
	return list
}

func tableClauses(c *parser.Create) (sql string) {
	if c.Kind == catalog.Source || c.AppendOnly.Given {
		sql = " APPEND ONLY"
	}
	if c.OnConflict.Given {
		sql += " ON CONFLICT " + map[catalog.Conflict]string{
			catalog.Overwrite: "OVERWRITE", catalog.Ignore: "IGNORE", catalog.UpdateIfNotNull: "DO UPDATE IF NOT NULL",
		}[c.Conflict]
	}
	var version, options []string
	for _, column := range c.Version {
		version = append(version, parser.Quote(column.Name))
	}
	if version != nil {
		sql += " WITH VERSION COLUMN (" + strings.Join(version, ", ") + ")"
	}
	for _, o := range c.Options {
		if IsTableOption(o.Name) {
			options = append(options, o.Text)
		}
	}
	if options != nil {
		sql += " WITH (" + strings.Join(options, ", ") + ")"
	}
	return sql
}
