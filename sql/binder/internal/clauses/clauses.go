// Package clauses reads the clauses that weir adds to CREATE into a relation: WITH,
// FORMAT, INCLUDE, ON CONFLICT and their like. They hold no expression and name no other
// relation, so they need nothing of the binder. Each error is placed at a byte of the
// whole text, as the parser records those. It is not part of weir's public API.
package clauses

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Options returns a list with its credentials redacted.
func Options(list []parser.Option) (map[string]string, error) {
	if len(list) == 0 {
		return nil, nil
	}
	options := map[string]string{}
	for _, o := range list {
		if _, twice := options[o.Name]; twice {
			return nil, sqlerr.New(sqlerr.SyntaxError, `option "%s" is given more than once`, o.Name).At(o.Position)
		}
		if options[o.Name] = o.Value; o.Confidential() {
			options[o.Name] = option.Redacted
		}
	}
	return options, nil
}

// ColumnNames returns those of the visible columns.
func ColumnNames(r *catalog.Relation) (names []string) {
	for _, c := range r.Visible() {
		names = append(names, c.Name)
	}
	return names
}

// Column resolves a column that a clause of its own table names.
func Column(where int, r *catalog.Relation, name, clause string) (int, error) {
	names := ColumnNames(r)
	i := slices.Index(names, name)
	if i < 0 {
		return 0, mistake.Suggesting(sqlerr.New(sqlerr.UndefinedColumn, `column "%.63s" named in %s does not exist`, name, clause), name, names).At(where)
	}
	return i, nil
}

// optionColumn reads a column's name in an option's value. It is taken as written
// if there is such a column, and else as SQL would take it.
func optionColumn(r *catalog.Relation, text string) string {
	text = strings.TrimSpace(text)
	switch {
	case slices.Contains(ColumnNames(r), text):
		return text
	case strings.HasPrefix(text, `"`):
		return strings.Trim(text, `"`)
	}
	return strings.ToLower(text)
}

// placed gives an error a place, unless it is nil.
func placed(where int, err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.From(err).At(where)
}
