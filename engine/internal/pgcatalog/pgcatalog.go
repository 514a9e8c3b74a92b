// Package pgcatalog computes schemas pg_catalog and information_schema from weir's
// catalog, with the functions that read them. It is not part of weir's public API.
//
// Nothing here is stored. A statement's View restates one version of the catalog as
// PostgreSQL's objects, and each relation and function is a projection of those. The
// columns are PostgreSQL 15's, the version that the server reports.
package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// View is a version of the catalog as one session sees it. It serves one statement,
// and computes nothing until that asks.
type View struct {
	Catalog        *catalog.Catalog
	Database, User string
	// SearchPath is the setting, and Temporary the session's own schema.
	SearchPath []string
	Temporary  string
	ProcessID  uint32
	// Others lists the system views that are not this package's.
	Others    func() []*catalog.Relation
	Settings  func() []Setting
	Show      func(name string) (string, error)
	DiskUsage func(plan.TableID) (int64, error)
	Unseal    func(sealed []byte) (string, bool)
	// CheckOwner asks the latest catalog whether the user may change a relation.
	CheckOwner func(*catalog.Relation) error

	known *objects
}

// Setting is a parameter of SET and SHOW.
type Setting struct {
	Name, Value, Default, Reset string
	Fixed                       bool
}

// table declares a relation.
type table struct {
	name string
	// oid is set for a catalog that has a fixed one in PostgreSQL. The rest are views.
	oid oid
	// columns lists "name type" or "name type=default" between commas. A row that
	// leaves a column out has the default, or else NULL.
	columns string
	// rows is nil if weir has nothing of the kind.
	rows func(s *scan)
}

// declared is a table, ready for use.
type declared struct {
	table
	relation *catalog.Relation
	defaults []types.Value
}

var (
	tables      []*declared
	tableByName = map[catalog.Name]*declared{}
)

func init() {
	for _, t := range slices.Concat(classTables, listingTables, dependencyTables, typeTables, routineTables, serverTables, roleTables, emptyTables) {
		declare(catalog.Builtin, t)
	}
	for _, t := range informationTables {
		declare(catalog.Information, t)
	}
}

// tableOID is the hidden column that gives a catalog's own OID.
const tableOID = "tableoid"

func declare(schema string, t table) {
	d := &declared{table: t, relation: &catalog.Relation{Schema: schema, Name: t.name, Kind: catalog.SystemView}}
	if t.oid != 0 {
		t.columns += fmt.Sprintf(", %s oid=%d", tableOID, t.oid)
	}
	for i, declaration := range strings.Split(t.columns, ",") {
		name, rest, _ := strings.Cut(strings.TrimSpace(declaration), " ")
		typeName, text, hasDefault := strings.Cut(rest, "=")
		value := types.Value{Type: typeNamed(typeName), Null: !hasDefault}
		if hasDefault {
			value.Raw = appendCell(nil, value.Type, text)
		}
		d.relation.Columns = append(d.relation.Columns, catalog.Column{ID: uint32(i), Name: name, Type: value.Type, Hidden: name == tableOID})
		d.defaults = append(d.defaults, value)
	}
	tables, tableByName[d.relation.FullName()] = append(tables, d), d
}

// typeNamed reads a type in one of this package's declarations.
func typeNamed(name string) types.Type {
	if elem, ok := strings.CutSuffix(name, "[]"); ok {
		return types.ArrayOf(typeNamed(elem))
	}
	t, ok := types.ByName(name)
	if !ok {
		panic("pgcatalog: no type is called " + name)
	}
	return t
}

// Relation describes the relation of that name, or returns nil.
func Relation(name catalog.Name) *catalog.Relation {
	if d := tableByName[name]; d != nil {
		return d.relation
	}
	return nil
}

// Scan emits the rows of a relation, each followed by a row id.
func (v *View) Scan(name catalog.Name, out operators.Output) error {
	d := tableByName[name]
	if d.rows == nil {
		return nil
	}
	s := &scan{objects: v.objects(), table: d, out: out, rows: batch.New(append(d.relation.Types(), types.RowID))}
	if d.rows(s); s.err != nil {
		return s.err
	}
	return operators.Drain(s.rows, out)
}

type scan struct {
	*objects
	table *declared
	out   operators.Output
	rows  *batch.Batch
	count uint64
	// err is the first failure of the output, after which rows are dropped.
	err error
}

// row has a cell for some of a table's columns, by their names.
type row map[string]any

func (s *scan) add(r row) {
	if s.err != nil {
		return
	}
	used := 0
	for i, column := range s.table.relation.Columns {
		cell, given := r[column.Name]
		if given {
			used++
		}
		if c := s.rows.Columns[i]; cell == nil {
			c.AppendValue(s.table.defaults[i])
		} else {
			c.Finish(appendCell(c.Buffer(), column.Type, cell))
		}
	}
	if used != len(r) {
		panic(fmt.Sprintf("pgcatalog: %s lacks a column of %v", s.table.name, r))
	}
	batch.Append(s.rows.Columns[len(s.table.defaults)], types.WrittenID(0, s.count))
	s.rows.Ops, s.count = append(s.rows.Ops, batch.Insert), s.count+1
	s.err = operators.DrainFull(s.rows, s.out)
}

// reference is the cell of a regclass or its like.
type reference struct {
	oid  oid
	name string
}

// appendCell appends the raw bytes of a value of type t. A cell is a reference, a list
// of cells for an array or a struct, or anything that prints as t reads.
func appendCell(dst []byte, t types.Type, cell any) []byte {
	switch cell := cell.(type) {
	case reference:
		return types.AppendReference(dst, uint32(cell.oid), cell.name)
	case []any:
		for i, part := range cell {
			if part == nil {
				dst = types.AppendElement(dst, types.Element{Null: true})
			} else {
				dst = types.FinishElement(appendCell(dst, t.Part(i), part), len(dst))
			}
		}
		return dst
	}
	dst, err := t.ParseText(dst, fmt.Append(nil, cell))
	if err != nil {
		panic(fmt.Sprintf("pgcatalog: %v", err))
	}
	return dst
}

// each maps a list, as to the cells of an array.
func each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// list is the cell of an array.
func list[T any](items []T) []any { return each(items, func(item T) any { return item }) }

// when is a cell that is there only on a condition.
func when(condition bool, cell any) any {
	if condition {
		return cell
	}
	return nil
}

// optional is the cell of a text that is NULL if it is empty.
func optional(text string) any { return when(text != "", text) }
