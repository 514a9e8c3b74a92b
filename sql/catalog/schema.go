package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// The schemas that mean something to weir. Only Public is in a catalog.
const (
	Public      = "public"
	System      = "weir"
	Builtin     = "pg_catalog"
	Information = "information_schema"
)

// Schema holds relations and functions, each of which names it.
type Schema struct {
	Name    string
	Comment string `json:",omitempty"`
	Rights  Rights `json:",omitzero"`
}

// Name is what tells a relation from every other.
type Name struct{ Schema, Relation string }

// String leaves out the schema if it is Public.
func (n Name) String() string {
	if n.Schema == Public || n.Schema == "" {
		return n.Relation
	}
	return n.Schema + "." + n.Relation
}

// FullName returns the relation's name with its schema.
func (r *Relation) FullName() Name { return Name{r.Schema, r.Name} }

// Reserved reports whether a schema's name is not for users to take.
func Reserved(schema string) bool {
	return schema == System || schema == Information || strings.HasPrefix(schema, "pg_")
}

// Schemas returns the schemas, by name. The slice must not be changed.
func (c *Catalog) Schemas() []Schema { return c.schemas }

// WithSchemas returns the catalog with these schemas in place of its own.
func (c *Catalog) WithSchemas(schemas []Schema) *Catalog {
	changed := *c
	changed.schemas = slices.SortedFunc(slices.Values(schemas), func(a, b Schema) int { return strings.Compare(a.Name, b.Name) })
	return &changed
}

func (c *Catalog) schemaIndex(name string) int {
	return slices.IndexFunc(c.schemas, func(s Schema) bool { return s.Name == name })
}

// HasSchema reports whether the catalog has a schema.
func (c *Catalog) HasSchema(name string) bool { return c.schemaIndex(name) >= 0 }

// CheckSchema passes a schema that users may change, and put things in.
func (c *Catalog) CheckSchema(name string) error {
	switch {
	case IsSystem(name):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "system schema %q cannot be changed", name)
	case !c.HasSchema(name):
		return sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", name)
	}
	return nil
}

// AddSchema returns the catalog with one more schema.
func (c *Catalog) AddSchema(s Schema) (*Catalog, error) {
	switch {
	case Reserved(s.Name):
		return nil, sqlerr.New(sqlerr.ReservedName, "unacceptable schema name %q", s.Name).
			WithDetail(`The names %s and %s, and the prefix "pg_", are reserved for system schemas.`, System, Information)
	case c.HasSchema(s.Name):
		return nil, sqlerr.New(sqlerr.DuplicateSchema, "schema %q already exists", s.Name)
	}
	if s.Name == Public && s.Rights.Grants == nil {
		s.Rights.Grants = Grants{} // only the original is open to all
	}
	return c.WithSchemas(append(slices.Clone(c.schemas), s)), nil
}

// In returns the relations of some schemas, without their successors.
func (c *Catalog) In(schemas ...string) []*Relation {
	return slices.DeleteFunc(c.All(), func(r *Relation) bool { return r.Replaces != 0 || !slices.Contains(schemas, r.Schema) })
}

// WithoutSchemas returns the catalog less some schemas and their functions. Their
// relations are left to the caller to drop.
func (c *Catalog) WithoutSchemas(names ...string) *Catalog {
	functions := maps.Clone(c.functions)
	maps.DeleteFunc(functions, func(_ string, f *Function) bool { return slices.Contains(names, f.Schema) })
	kept := slices.DeleteFunc(slices.Clone(c.schemas), func(s Schema) bool { return slices.Contains(names, s.Name) })
	for _, name := range names {
		c = c.moveDefaults(name, "")
	}
	return c.WithSchemas(kept).WithFunctions(functions)
}

// RenameSchema returns the catalog in which a schema, with all that it holds, has a new name.
func (c *Catalog) RenameSchema(from, to string, rewrite Rewrite) (*Catalog, error) {
	if err := c.CheckSchema(from); err != nil {
		return nil, err
	}
	renamed := c.schemas[c.schemaIndex(from)]
	renamed.Name, renamed.Rights.Grants = to, c.SchemaObject(from).Granted()
	after, err := c.AddSchema(renamed)
	for _, f := range c.functions {
		if f.Schema == from && err == nil {
			after, err = after.MoveFunction(f, to)
		}
	}
	if err != nil {
		return nil, err
	}
	names := map[plan.RelationID]Name{}
	for _, r := range c.In(from) {
		names[r.ID] = Name{to, r.Name}
	}
	return after.moveDefaults(from, to).WithoutSchemas(from).Rename(names, rewrite)
}

// CommentSchema returns the catalog in which a schema has that comment.
func (c *Catalog) CommentSchema(name, comment string) (*Catalog, error) {
	if err := c.CheckSchema(name); err != nil {
		return nil, err
	}
	schemas := slices.Clone(c.schemas)
	schemas[c.schemaIndex(name)].Comment = comment
	return c.WithSchemas(schemas), nil
}
