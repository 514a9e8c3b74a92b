package pgsink

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// column is one of the target's.
type column struct {
	name, declared string
	// base and category are those of its type, or of an array's elements, without any domain.
	base, category string
	array          bool
	// needed is set if a row cannot do without a value for it.
	generated, needed bool
}

// printer appends the text of a value.
type printer func(dst, raw []byte) ([]byte, error)

var (
	fractions = []string{"numeric", "float4", "float8"}
	numbers   = append([]string{"int2", "int4", "int8"}, fractions...)
	documents = []string{"json", "jsonb"}
	// takers lists the types, beside the strings, that each of weir's may go into.
	takers = map[types.Type][]string{
		types.Bool: {"bool"}, types.Int16: numbers, types.Int32: numbers, types.Int64: numbers, types.Numeric: numbers,
		types.Float32: fractions, types.Float64: fractions, types.Bytea: {"bytea"}, types.JSONB: documents,
		types.Date: {"date", "timestamp"}, types.Time: {"time"}, types.Timestamp: {"timestamp"}, types.Timestamptz: {"timestamptz"},
		types.Interval: {"interval"}, types.UUID: {"uuid"}, types.ObjectID: {"oid", "int8"},
	}
)

// The categories of pg_type.
const (
	stringCategory    = "S"
	compositeCategory = "C"
	// textual are those of the types that weir holds as text: enums, addresses, ranges and the like.
	textual = "EGIRUVZ"
)

// declaration returns the type that a new table has for a column.
func declaration(c catalog.Column) string {
	switch leaf := c.Type.Leaf(); {
	case leaf.IsNested():
		return "jsonb"
	case !leaf.IsText() && takers[leaf] == nil || c.Type.IsVector():
		return "text"
	}
	return c.Type.Format(c.Modifier)
}

// printerFor returns nil if the column cannot take values of a type.
func (c column) printerFor(t types.Type) printer {
	leaf := t.Leaf()
	switch {
	case c.category == stringCategory && !c.array:
	case t.IsNested() && !c.array && slices.Contains(documents, c.base):
		document := json.Printer(t)
		return func(dst, raw []byte) ([]byte, error) { return document(dst, raw), nil }
	case t.IsArray() != c.array || t.IsVector():
		return nil
	case c.category == stringCategory, slices.Contains(takers[leaf], c.base), leaf.IsStruct() && c.category == compositeCategory:
	case !leaf.IsText() || !strings.Contains(textual, c.category) || c.base == "bytea":
		return nil
	}
	return t.Print
}

// match pairs the sink's columns with the table's, by name.
func match(columns []catalog.Column, found []column) (printers []printer, _ error) {
	var names []string
	for _, c := range found {
		names = append(names, c.name)
	}
	for _, c := range columns {
		at := slices.Index(names, c.Name)
		if at < 0 {
			err := sqlerr.New(sqlerr.UndefinedColumn, "it has no column %q", c.Name)
			if nearest := sqlerr.Nearest(c.Name, names); nearest != "" {
				return nil, err.WithHint("Perhaps you meant %q.", nearest)
			}
			return nil, err.WithHint("Its columns are %.1000s.", strings.Join(names, ", "))
		}
		text := found[at].printerFor(c.Type)
		if found[at].generated {
			return nil, sqlerr.New(sqlerr.GeneratedAlways, "its column %q is generated", c.Name).WithHint("Leave it out of the sink's query.")
		} else if text == nil {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "its column %q is of type %s, but the sink's is of type %.200s", c.Name, found[at].declared, c.Type).
				WithHint("Cast the column in the sink's query.")
		}
		printers, found[at].needed = append(printers, text), false
	}
	if at := slices.IndexFunc(found, func(c column) bool { return c.needed }); at >= 0 {
		return nil, sqlerr.New(sqlerr.NotNullViolation, "its column %q is NOT NULL and has no default, and the sink has no such column", names[at])
	}
	return printers, nil
}
