package binder

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	defaultDatabase = catalog.DatabaseName
	defaultUser     = catalog.RootName
)

func (b *binder) nameOf(v *pg.RangeVar) parser.Name {
	return parser.Name{Database: v.Catalogname, Schema: v.Schemaname, Relation: v.Relname, Position: b.source.Origin + int(v.Location)}
}

func (b *binder) checkDatabase(where place, database string) {
	b.refuse(database != "" && database != b.database(), where, `a reference to another database, "`+database+`",`)
}

func (b *binder) schemaExists(name string) bool {
	return b.Catalog.HasSchema(name) || catalog.IsSystem(name)
}

// searchPath returns the schemas of the session's search path that exist.
func (b *binder) searchPath() []string {
	names := b.SearchPath
	if names == nil {
		names = []string{catalog.Public}
	}
	return b.Catalog.Path(names, cmp.Or(b.User, defaultUser))
}

// creationSchema returns the schema that a new relation or function goes in.
func (b *binder) creationSchema(name parser.Name) string {
	where, schema := position(name.Position), name.Schema
	b.checkDatabase(where, name.Database)
	if schema == "" {
		path := b.searchPath()
		if len(path) == 0 {
			panic(b.fail(where, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")))
		}
		schema = path[0]
	}
	b.refuse(catalog.IsTemporary(b.ownSchema(where, schema)), where, "anything but a table in a temporary schema")
	b.check(where, b.Catalog.CheckSchema(schema))
	return schema
}

// lookup returns the relation with that name, or nil.
func (b *binder) lookup(name parser.Name) *catalog.Relation {
	where, written := position(name.Position), catalog.Name{Schema: name.Schema, Relation: name.Relation}
	b.checkDatabase(where, name.Database)
	switch {
	case b.expanding != nil:
		if in := b.expanding.view.Input(written); in != nil {
			if in.Relation == 0 {
				return b.named(in.Found)
			}
			return b.Catalog.Relation(in.Relation)
		}
	case name.Schema != "":
		b.needSchema(where, name.Schema, catalog.Usage)
		return b.named(catalog.Name{Schema: b.ownSchema(where, name.Schema), Relation: name.Relation})
	default:
		for _, schema := range b.Catalog.Searched(b.searchPath(), b.Temporary) {
			if r := b.named(catalog.Name{Schema: schema, Relation: name.Relation}); r != nil {
				b.needSchema(where, schema, catalog.Usage)
				return r
			}
		}
	}
	return nil
}

func (b *binder) named(name catalog.Name) *catalog.Relation {
	if catalog.IsSystem(name.Schema) && b.System != nil {
		return b.System(name)
	}
	return b.Catalog.Named(name)
}

func (b *binder) relation(name parser.Name) *catalog.Relation {
	if r := b.lookup(name); r != nil {
		return r
	}
	err := sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, qualified(name.Schema, name.Relation))
	switch {
	case name.Schema == "" && b.named(catalog.Name{Schema: catalog.System, Relation: name.Relation}) != nil:
		err = err.WithHint(`Perhaps you meant %s.%s.`, catalog.System, name.Relation)
	case name.Schema == "" && strings.HasPrefix(name.Relation, "pg_"), name.Schema == catalog.Builtin, name.Schema == catalog.Information:
		err = err.WithHint(`weir has a part of PostgreSQL's system catalogs, which pg_class lists.`)
	case name.Schema != catalog.System:
		var known []string
		for _, r := range b.Catalog.All() {
			if known = append(known, r.Name); r.Name == name.Relation {
				panic(b.fail(position(name.Position), err.WithHint("Perhaps you meant %s.%s.", parser.Quote(r.Schema), parser.Quote(r.Name))))
			}
		}
		err = mistake.Suggesting(err, name.Relation, known)
	}
	panic(b.fail(position(name.Position), err))
}

// relationOfKind resolves the object of a command that names its kind.
func (b *binder) relationOfKind(name parser.Name, kind catalog.Kind, command string) *catalog.Relation {
	r := b.relation(name)
	if r.Kind != kind {
		err := sqlerr.New(sqlerr.WrongObjectType, `"%s" is %s, not %s`, r.Name, withArticle(r.Kind), withArticle(kind))
		if command != "" && r.Kind != catalog.SystemView {
			err = err.WithHint("Use %s %s.", command, strings.ToUpper(string(r.Kind)))
		}
		panic(b.fail(position(name.Position), err))
	}
	return r
}

func withArticle(kind catalog.Kind) string {
	if kind == catalog.Index {
		return "an index"
	}
	return "a " + string(kind)
}

// builtin returns the name of a function, an operator or a type, without the
// schema in which they all live.
func builtin(name []*pg.Node) string {
	parts := identifiers(name)
	if len(parts) == 2 && parts[0] == catalog.Builtin {
		return parts[1]
	}
	return strings.Join(parts, ".")
}

func qualified(qualifier, name string) string {
	if qualifier == "" {
		return name
	}
	return qualifier + "." + name
}

// checkTemporary keeps what outlasts the session from needing what does not.
func (b *binder) checkTemporary(where place, r *catalog.Relation) {
	for _, in := range r.Inputs {
		b.refuse(catalog.IsTemporary(in.Found.Schema), where, withArticle(r.Kind)+" over a temporary table")
	}
}

// ownSchema resolves pg_temp, and refuses the temporary tables of others.
func (b *binder) ownSchema(where place, schema string) string {
	if schema == catalog.OwnTemporary {
		return b.Temporary
	}
	b.refuse(catalog.IsTemporary(schema) && schema != b.Temporary, where, "using the temporary tables of another session")
	return schema
}
