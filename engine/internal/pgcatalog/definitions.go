package pgcatalog

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/parser/ddl"
)

// This file writes objects as SQL. Where PostgreSQL stores a tree and pg_get_expr
// prints it, weir's catalogs hold the text.

func quote(name string) string { return string(strs.AppendIdentifier(nil, []byte(name))) }

func qualify(schema, name string) string { return quote(schema) + "." + quote(name) }

// shortName leaves out a class's schema if the search path finds it.
func (o *objects) shortName(c *class) string {
	if o.isVisible(c) {
		return quote(c.name)
	}
	return qualify(c.namespace.Name, c.name)
}

// mentions spares the parsing of a statement that lacks a keyword.
func mentions(r *catalog.Relation, keyword string) bool {
	return strings.Contains(strings.ToLower(r.SQL), keyword)
}

// definition reads the statement that created something.
func definition(sql string) ddl.Definition {
	d, err := ddl.Define(sql)
	if err != nil {
		panic(fmt.Sprintf("pgcatalog: a stored definition does not parse: %v", err))
	}
	return d
}

// query is the cell for the query of a view. A system view has none.
func (c *class) query() any {
	if !c.hasRule() {
		return nil
	}
	return definition(c.relation.SQL).Query + ";"
}

// format writes an expression over a class's columns, in parentheses if it has an operator.
func (c *class) format(e *expr.Expr) string {
	return e.FormatOperand(each(c.relation.Columns, func(column catalog.Column) string {
		if column.Hidden && column.Origin == catalog.FromClock {
			return "proctime()"
		}
		return quote(column.Name)
	}))
}

func isGenerated(c catalog.Column) bool { return !c.Writable() }

func (c *class) hasDefault(i int) bool {
	return c.columns[i].Default != nil || isGenerated(c.columns[i])
}

// defaultOf returns the default of a column that has one, or what generates it.
func (c *class) defaultOf(i int) string {
	switch column := c.columns[i]; {
	case column.Generated != nil:
		return c.format(column.Generated)
	case column.Origin == catalog.FromClock:
		return "proctime()"
	default:
		return column.Default.SQL
	}
}

func (o *objects) defaultOID(c *class, i int) oid { return o.hashed("default", c.oid, c.columns[i].ID) }

// column writes column i of an index, without its order.
func (x *index) column(i int) string {
	if e := x.values[i]; e.Kind != expr.KindColumn && e.Kind != expr.KindCall {
		return "(" + x.on.format(e) + ")"
	}
	return x.on.format(x.values[i])
}

// expressions is the cell that lists the terms of an index that are not columns.
func (x *index) expressions() any {
	var texts []string
	for _, e := range x.values {
		if e.Kind != expr.KindColumn {
			texts = append(texts, x.on.format(e))
		}
	}
	return optional(strings.Join(texts, ", "))
}

func (x *index) termList() string {
	terms := make([]string, len(x.terms))
	for i, term := range x.terms {
		if terms[i] = x.column(i); term.Descending {
			terms[i] += " DESC"
		}
		switch {
		case term.NullsFirst && !term.Descending:
			terms[i] += " NULLS FIRST"
		case !term.NullsFirst && term.Descending:
			terms[i] += " NULLS LAST"
		}
	}
	return "(" + strings.Join(terms, ", ") + ")"
}

func (o *objects) indexDefinition(c *class, pretty bool) string {
	x, verb := c.index, "CREATE INDEX"
	on := qualify(x.on.namespace.Name, x.on.name)
	if pretty {
		on = o.shortName(x.on)
	}
	if x.primary {
		verb = "CREATE UNIQUE INDEX"
	}
	text := fmt.Sprintf("%s %s ON %s USING btree %s", verb, quote(c.name), on, x.termList())
	if included := x.values[len(x.terms):]; len(included) > 0 {
		text += " INCLUDE (" + strings.Join(each(included, x.on.format), ", ") + ")"
	}
	return text
}
