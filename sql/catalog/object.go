package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// The kinds of Object that are no relation.
const (
	DatabaseKind Kind = "database"
	SchemaKind   Kind = "schema"
	FunctionKind Kind = "function"
)

// Object is anything that has Rights.
type Object struct {
	Kind Kind
	// Name is a function's signature. Schema is the one that holds the object, if any does.
	Name, Schema string
	// ID is set for a relation, unless that is a system view.
	ID plan.RelationID
	Rights
}

func (o Object) String() string { return fmt.Sprintf("%s %q", o.Kind, o.Name) }

// Granted returns what roles other than the owner have been given. Until that is changed it is
// as in PostgreSQL 15.
func (o Object) Granted() Grants {
	var open Privileges
	switch {
	case o.Grants != nil:
		return o.Grants
	case o.Kind == DatabaseKind:
		open = Connect | Temporary
	case o.Kind == FunctionKind:
		open = Execute
	case o.Kind == SchemaKind && (o.Name == Public || IsSystem(o.Name)):
		open = Usage
	case o.Kind == SystemView && !slices.Contains(superusersViews, Name{o.Schema, o.Name[len(o.Schema)+1:]}):
		open = Select
	default:
		return nil
	}
	return Grants{{Grantee: Everyone, Grantor: o.Owner, Privileges: open}}
}

// superusersViews describe what only a superuser can touch.
var superusersViews = []Name{{System, "secrets"}, {System, "backups"}}

// DatabaseObject returns the database.
func (c *Catalog) DatabaseObject() Object {
	return Object{Kind: DatabaseKind, Name: DatabaseName, Rights: c.access.Database}
}

// SchemaObject returns a schema. One that is not in the catalog is root's.
func (c *Catalog) SchemaObject(name string) Object {
	o := Object{Kind: SchemaKind, Name: name}
	if i := c.schemaIndex(name); i >= 0 {
		o.Rights = c.schemas[i].Rights
	}
	return o
}

// FunctionObject returns a function, which may come from an older catalog, with the rights that it has in c.
func (c *Catalog) FunctionObject(f *Function) Object {
	o := Object{Kind: FunctionKind, Name: f.Signature(), Schema: f.Schema, Rights: f.Rights}
	if current := c.functions[o.Name]; current != nil {
		o.Rights = current.Rights
	}
	return o
}

// RelationObject is FunctionObject for a relation. An index has no rights of its own, so it
// returns the relation that one is on, and likewise the one that a successor replaces.
func (c *Catalog) RelationObject(r *Relation) Object {
	id := cmp.Or(r.Replaces, r.ID)
	if r.Kind == Index {
		id = r.Indexed()
	}
	r = cmp.Or(c.byID[id], r)
	return Object{Kind: r.Kind, Name: r.FullName().String(), Schema: r.Schema, ID: r.ID, Rights: r.Rights}
}

// Objects returns all whose rights can be changed. Those of temporary ones cannot.
func (c *Catalog) Objects() []Object {
	all := []Object{c.DatabaseObject()}
	for _, s := range c.schemas {
		if !IsTemporary(s.Name) {
			all = append(all, c.SchemaObject(s.Name))
		}
	}
	for _, r := range c.ordered() {
		if r.Replaces == 0 && r.Kind != Index && !IsTemporary(r.Schema) {
			all = append(all, c.RelationObject(r))
		}
	}
	for _, signature := range slices.Sorted(maps.Keys(c.functions)) {
		all = append(all, c.FunctionObject(c.functions[signature]))
	}
	return all
}

// EditRights returns the catalog in which some objects, which may come from an older one, have
// the rights that edit returns for their present state.
func (c *Catalog) EditRights(objects []Object, edit func(Object) (Rights, error)) (_ *Catalog, err error) {
	relations, schemas, functions, access := maps.Clone(c.byID), slices.Clone(c.schemas), maps.Clone(c.functions), *c.access
	for _, o := range objects {
		var rights *Rights
		switch {
		case o.Kind == DatabaseKind:
			rights = &access.Database
		case o.Kind == SchemaKind && c.HasSchema(o.Name):
			rights = &schemas[c.schemaIndex(o.Name)].Rights
		case o.Kind == FunctionKind && functions[o.Name] != nil:
			functions[o.Name] = new(*functions[o.Name])
			rights = &functions[o.Name].Rights
		case relations[o.ID] != nil:
			relations[o.ID] = new(*relations[o.ID])
			rights = &relations[o.ID].Rights
		default:
			return nil, sqlerr.New(sqlerr.UndefinedObject, "%s has been dropped", o)
		}
		o.Rights = *rights
		if *rights, err = edit(o); err != nil {
			return nil, err
		}
	}
	return c.of(slices.Collect(maps.Values(relations))).WithSchemas(schemas).WithFunctions(functions).WithAccess(&access), nil
}
