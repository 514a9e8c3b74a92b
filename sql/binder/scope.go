package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A scope is a plan and the names by which expressions reach its columns.
type scope struct {
	node    *plan.Node
	tables  []table
	columns []column
}

// A table is a name that can qualify a column.
type table struct {
	name string
	// schema is set for a relation that goes by its own name, and hides is its
	// name where it goes by an alias.
	schema, hides string
	// scalar is set for a function of one column, whose name stands for that column.
	scalar bool
	// present, if set, is NULL where an outer join has made up the row.
	present *expr.Expr
}

// markPresent prepares s to be padded. The column is pruned unless a whole row is read.
func (s *scope) markPresent() {
	s.node = plan.Pick(s.node, plan.Range(len(s.node.Columns)))
	present := s.node.Ref(s.node.Add("_present", expr.Truth(true)))
	for i, t := range s.tables {
		s.tables[i].present = cmp.Or(t.present, present)
	}
}

// key tells a table from the others of its scope, among which may be its namesakes from other schemas.
func (t table) key() string { return catalog.Name{Schema: t.schema, Relation: t.name}.String() }

type column struct {
	// table is a table's key.
	table, name string
	// value is a column of the node, or what USING makes of two.
	value *expr.Expr
	// qualifiedOnly is set once USING has put a merged column in its place.
	qualifiedOnly bool
	// hidden is set for a column that only its name reaches, and no *.
	hidden bool
	// primaryKey lists the node's columns that determine this one.
	primaryKey []int
	// generated is set for a column that its own table's expressions may not use.
	generated bool
	// read, if set, records that a query depends on the column.
	read *bool
}

func (c *column) markRead() {
	if c.read != nil {
		*c.read = true
	}
}

// scopeOf exposes the first n columns of node under no table's name.
func scopeOf(node *plan.Node, n int) *scope {
	s := &scope{node: node}
	for i, f := range node.Columns[:n] {
		s.columns = append(s.columns, column{name: f.Name, value: node.Ref(i)})
	}
	return s
}

// rename makes t the only table of s, and gives its first columns new names.
func (b *binder) rename(where place, s *scope, t table, names []string) {
	s.tables = []table{t}
	s.columns = slices.DeleteFunc(s.columns, func(c column) bool { return c.qualifiedOnly })
	b.checkAliases(where, t.name, len(s.columns), len(names))
	for i := range s.columns {
		s.columns[i].table = t.key()
		if i < len(names) {
			s.columns[i].name = names[i]
		}
	}
}

func (b *binder) checkAliases(where place, name string, columns, aliases int) {
	if aliases > columns {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidColumnReference, `"%s" has %d columns available but %d columns specified`, name, columns, aliases)))
	}
}

// visible returns the columns of a table or, for "", those that need none.
func (s *scope) visible(table string) []*column {
	var found []*column
	for i := range s.columns {
		if c := &s.columns[i]; c.in(table) && !c.hidden {
			found = append(found, c)
		}
	}
	return found
}

func (c *column) in(table string) bool {
	if table == "" {
		return !c.qualifiedOnly
	}
	return c.table == table
}

// find returns the column that a name refers to, or nil.
func (b *binder) find(where place, s *scope, table, name string) *column {
	var found *column
	for i := range s.columns {
		if c := &s.columns[i]; c.name == name && c.in(table) {
			if found != nil {
				panic(b.fail(where, sqlerr.New(sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)))
			}
			found = c
			c.markRead()
		}
	}
	return found
}

// qualifier returns the key of the table that a reference names, or "" if it names none.
func (b *binder) qualifier(s *scope, ref *pg.ColumnRef) string {
	parts := identifiers(ref.Fields[:len(ref.Fields)-1])
	if len(parts) == 0 {
		return ""
	}
	if len(parts) > 3 {
		panic(b.fail(ref, sqlerr.New(sqlerr.SyntaxError, "improper qualified name (too many dotted names)")))
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	schema, name := parts[1], parts[2]
	b.checkDatabase(ref, parts[0])
	err := sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)
	if key := b.findTable(ref, s, schema, name); key != "" {
		return key
	}
	for _, t := range s.tables {
		if t.hides == name {
			err = err.WithHint(`Perhaps you meant its alias "%s".`, t.name)
		}
	}
	panic(b.fail(ref, err))
}

// findTable returns the key of the table that a name refers to, or "".
func (b *binder) findTable(where place, s *scope, schema, name string) (key string) {
	for _, t := range s.tables {
		if t.name == name && (schema == "" || schema == t.schema) {
			if key != "" {
				panic(b.fail(where, sqlerr.New(sqlerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name)))
			}
			key = t.key()
		}
	}
	return key
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

// bareName returns the name that n is, if it is just a name.
func bareName(n *pg.Node) string {
	if fields := n.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return ""
}

func (b *binder) columnRef(c *clause, ref *pg.ColumnRef) *expr.Expr {
	if f := b.owner(c.scope, ref); f != nil {
		return b.outside(f, func(c *clause) *expr.Expr { return b.columnRef(c, ref) })
	}
	qualifier := b.qualifier(c.scope, ref)
	if isStar(ref) && qualifier != "" {
		return b.wholeRow(c, ref, qualifier)
	}
	name := ref.Fields[len(ref.Fields)-1].GetString_().GetSval()
	if found := b.find(ref, c.scope, qualifier, name); found != nil {
		if found.generated {
			b.checkImmutable(ref, `generated column "`+name+`"`)
		}
		return c.use(ref, found)
	}
	if qualifier == "" {
		if key := b.findTable(ref, c.scope, "", name); key != "" {
			return b.wholeRow(c, ref, key)
		}
	}
	err := sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, name)
	if qualifier != "" {
		err = sqlerr.New(sqlerr.UndefinedColumn, `column %s.%s does not exist`, qualifier, name)
	}
	var known []string
	for _, candidate := range c.scope.visible(qualifier) {
		known = append(known, candidate.name)
	}
	panic(b.fail(ref, mistake.Suggesting(err, name, known)))
}
