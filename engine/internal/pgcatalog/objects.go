package pgcatalog

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
)

// An oid identifies an object. None is stored:
//
//	below 16384   the system's, as in PostgreSQL wherever it fixes one
//	up to 2^30    a relation and its parts, from the relation's id, so a rename keeps them;
//	              and from there downwards a role, likewise
//	up to 2^31    what has no id, such as a schema or a function, from a hash of its name
type oid uint32

const (
	rootOID             oid = 10
	builtinOID          oid = 11
	defaultCollationOID oid = 100
	btreeOID            oid = 403
	tablespaceOID       oid = 1663
	publicOID           oid = 2200
	firstRoutineOID     oid = 7000
	firstViewOID        oid = 12000
	informationOID      oid = 13000
	weirOID             oid = 13001
	databaseOID         oid = 16384
	firstDefaultACLOID  oid = 1 << 29
	firstHashedOID      oid = 1 << 30
)

// The OIDs of the catalogs, by which pg_depend and pg_description say what an object is.
const (
	pgProc       oid = 1255
	pgClass      oid = 1259
	pgAttrdef    oid = 2604
	pgConstraint oid = 2606
	pgNamespace  oid = 2615
	pgRewrite    oid = 2618
)

// The parts of a relation, whose OIDs follow its own.
const (
	keyIndexPart oid = 1 + iota
	keyPart
	rulePart
	partsPerRelation
)

func relationOID(id plan.RelationID) oid { return databaseOID + oid(id)*partsPerRelation }

// objects is the catalog in PostgreSQL's terms.
type objects struct {
	*View
	subject catalog.Subject
	// searched lists the schemas in which a name is looked for.
	searched   []string
	namespaces []*namespace
	classes    []*class
	classByOID map[oid]*class
	classNamed map[catalog.Name]*class
	types      []*pgType
	// hashes holds the OIDs that hashed has given, and hashedAs what it gave them to.
	hashes   map[string]oid
	hashedAs map[oid]bool
	routines []*routine // see allRoutines
}

type namespace struct {
	oid oid
	catalog.Schema
}

// The values of relkind.
const (
	kindTable        = "r"
	kindIndex        = "i"
	kindView         = "v"
	kindMaterialized = "m"
	kindForeign      = "f"
)

// kinds leaves out sinks, which have no rows to describe.
var kinds = map[catalog.Kind]string{
	catalog.Table: kindTable, catalog.Index: kindIndex, catalog.View: kindView, catalog.SystemView: kindView,
	catalog.MaterializedView: kindMaterialized, catalog.Source: kindForeign,
}

// class is a row of pg_class.
type class struct {
	oid       oid
	name      string
	namespace *namespace
	kind      string
	columns   []catalog.Column
	// relation is that of the table, for the index of a primary key.
	relation *catalog.Relation
	// index is set for an index. key is the one of a table's primary key, and among indexes.
	index   *index
	key     *class
	indexes []*class
	checks  []check
}

// index describes a class of that kind. A primary key is one, though weir needs none for it.
type index struct {
	on      *class
	primary bool
	// values has each column in terms of on's. The first are the terms, and the rest are included.
	values []*expr.Expr
	terms  []plan.SortKey
}

func (c *class) fullName() catalog.Name {
	return catalog.Name{Schema: c.namespace.Name, Relation: c.name}
}

func (c *class) isKey() bool { return c.index != nil && c.index.primary }

func (c *class) isSystem() bool { return c.relation.Kind == catalog.SystemView }

func (c *class) hasRule() bool { return c.relation.Kind == catalog.View || c.kind == kindMaterialized }

func (c *class) comment() string {
	if c.isKey() {
		return ""
	}
	return c.relation.Comment
}

// numbers returns the attnum of each column of an index, which is 0 for an expression.
func (x *index) numbers() []int {
	return each(x.values, func(e *expr.Expr) int {
		if e.Kind == expr.KindColumn {
			return e.Column + 1
		}
		return 0
	})
}

func (v *View) objects() *objects {
	if v.known != nil {
		return v.known
	}
	o := &objects{
		View: v, subject: v.Catalog.SubjectNamed(v.User), searched: v.Catalog.Searched(v.Catalog.Path(v.SearchPath, v.User), v.Temporary),
		classByOID: map[oid]*class{}, classNamed: map[catalog.Name]*class{}, hashes: map[string]oid{}, hashedAs: map[oid]bool{},
	}
	o.addNamespaces()
	o.addSystemClasses()
	for _, r := range v.Catalog.All() {
		if r.Replaces == 0 && kinds[r.Kind] != "" {
			o.addRelation(r)
		}
	}
	o.addTypes()
	// Whatever has a hashed OID gets it here or in allRoutines, in one order, so that a
	// collision ends the same way for every query.
	for _, c := range o.classes {
		for i := range c.columns {
			if c.hasDefault(i) {
				o.defaultOID(c, i)
			}
		}
	}
	o.servers()
	v.known = o
	return o
}

// hashed returns the OID of what has no id, given its kind and its name.
func (o *objects) hashed(name ...any) oid {
	key := fmt.Sprintln(name...)
	if o.hashes[key] == 0 {
		h := fnv.New32a()
		h.Write([]byte(key))
		n := oid(h.Sum32())
		for o.hashedAs[firstHashedOID+n%firstHashedOID] {
			n++
		}
		n = firstHashedOID + n%firstHashedOID
		o.hashes[key], o.hashedAs[n] = n, true
	}
	return o.hashes[key]
}

func (o *objects) addNamespaces() {
	o.namespaces = []*namespace{
		{builtinOID, catalog.Schema{Name: catalog.Builtin}},
		{informationOID, catalog.Schema{Name: catalog.Information}},
		{weirOID, catalog.Schema{Name: catalog.System}},
	}
	for _, s := range o.Catalog.Schemas() {
		n := &namespace{publicOID, s}
		if s.Name != catalog.Public {
			n.oid = o.hashed("schema", s.Name)
		}
		o.namespaces = append(o.namespaces, n)
	}
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

func (o *objects) namespaceNamed(name string) *namespace {
	return find(o.namespaces, func(n *namespace) bool { return n.Name == name })
}

func (o *objects) addClass(id oid, name string, r *catalog.Relation) *class {
	c := &class{oid: id, name: name, namespace: o.namespaceNamed(r.Schema), kind: kinds[r.Kind], columns: r.Visible(), relation: r}
	o.classes, o.classByOID[id], o.classNamed[c.fullName()] = append(o.classes, c), c, c
	return c
}

func (o *objects) addSystemClasses() {
	next := func() oid { return firstViewOID + oid(len(o.classes)) }
	for _, t := range tables {
		if c := o.addClass(cmp.Or(t.oid, next()), t.name, t.relation); t.oid != 0 {
			c.kind = kindTable
		}
	}
	for _, r := range o.Others() {
		o.addClass(next(), r.Name, r)
	}
}

func (o *objects) addRelation(r *catalog.Relation) {
	c := o.addClass(relationOID(r.ID), r.Name, r)
	o.addChecks(c)
	switch {
	case r.Kind == catalog.Index:
		o.describeIndex(c)
	case r.Kind == catalog.Table && len(r.Key) > 0 && !r.Columns[r.Key[0]].Hidden:
		o.addKey(c)
	}
}

// describeIndex lists the columns that the statement named. Without INCLUDE an
// index holds all the others too, which is no concern of a client's.
func (o *objects) describeIndex(c *class) {
	r, values := c.relation, c.relation.Expressions()
	c.index, c.columns = &index{on: o.classByOID[relationOID(r.Indexed())], terms: r.Terms}, nil
	included := mentions(r, "include") && definition(r.SQL).Include != nil
	for i, column := range r.Visible() {
		if i >= len(r.Terms) && !included {
			break
		}
		if values[i].Kind == expr.KindColumn {
			column.Modifier = c.index.on.columns[values[i].Column].Modifier
		}
		c.columns, c.index.values = append(c.columns, column), append(c.index.values, values[i])
	}
	c.index.on.indexes = append(c.index.on.indexes, c)
}

func (o *objects) addKey(table *class) {
	r := table.relation
	key := o.addClass(table.oid+keyIndexPart, o.keyName(r), r)
	key.kind, key.columns, key.index = kindIndex, nil, &index{on: table, primary: true, terms: r.KeyOrder()}
	for _, i := range r.Key {
		c := r.Columns[i]
		key.columns = append(key.columns, catalog.Column{Name: c.Name, Type: c.Type, Modifier: c.Modifier})
		key.index.values = append(key.index.values, expr.Column(i, c.Type))
	}
	table.key, table.indexes = key, append(table.indexes, key)
}

// keyName returns the declared name of a primary key, or PostgreSQL's choice. It is
// numbered if a relation has it, for weir does not reserve the names of keys.
func (o *objects) keyName(r *catalog.Relation) string {
	stem, suffix := r.Name, "_pkey"
	if mentions(r, "constraint") {
		if declared := definition(r.SQL).KeyName; declared != "" {
			stem, suffix = declared, ""
		}
	}
	for n, ending := 1, suffix; ; n, ending = n+1, fmt.Sprint(suffix, n) {
		name := catalog.Name{Schema: r.Schema, Relation: strings.ToValidUTF8(stem[:min(len(stem), parser.MaxNameBytes-len(ending))], "") + ending}
		if o.Catalog.Named(name) == nil && o.classNamed[name] == nil {
			return name.Relation
		}
	}
}

// lookUp finds a class along the search path, unless its name has a schema.
func (o *objects) lookUp(name catalog.Name) *class {
	for _, schema := range o.schemasFor(name.Schema) {
		if c := o.classNamed[catalog.Name{Schema: schema, Relation: name.Relation}]; c != nil {
			return c
		}
	}
	return nil
}

func (o *objects) schemasFor(written string) []string {
	switch written {
	case "":
		return o.searched
	case catalog.OwnTemporary:
		return []string{o.Temporary}
	}
	return []string{written}
}

func (o *objects) isVisible(c *class) bool { return o.lookUp(catalog.Name{Relation: c.name}) == c }

// isForeign reports whether a schema holds the temporary tables of another session.
func (o *objects) isForeign(n *namespace) bool {
	return catalog.IsTemporary(n.Name) && n.Name != o.Temporary
}
