package stmt

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Create adds a relation, which lacks only its ids and Connector.Start.
// Whether the name is free is left to the caller to check.
type Create struct {
	Relation    *catalog.Relation
	IfNotExists bool
	// Replaces, if set, is the view whose place it takes. Alter is set if the statement is an ALTER.
	Replaces *catalog.Relation
	Alter    bool
}

// CreateFilled adds a table together with the rows of an Insert, in one epoch.
type CreateFilled struct {
	Create
	Rows *plan.Node
}

// Drop removes relations, each listed once. IF EXISTS may leave none.
// Dependants are left to the caller to find.
type Drop struct {
	Kind      catalog.Kind
	Relations []*catalog.Relation
	Cascade   bool
}

// Rename gives each of some relations the name of the same index in Names. IF EXISTS
// may leave none. Whether the names are free is left to the caller to check.
type Rename struct {
	Kind      catalog.Kind
	Relations []*catalog.Relation
	Names     []catalog.Name
}

// Amend changes the catalog alone. Apply is for the newest catalog, in which Relations
// must be as they were bound. It is nil if there is nothing to do.
type Amend struct {
	Tag       string
	Relations []*catalog.Relation
	Apply     func(*catalog.Catalog) (*catalog.Catalog, error)
	// Rewires is set if what runs must start again from the result.
	Rewires bool
}

// DropSchemas removes schemas. IF EXISTS may leave none.
type DropSchemas struct {
	Names   []string
	Cascade bool
}

// CreateFunction adds a function. Whether its signature is free is left to the caller to check.
type CreateFunction struct {
	Function *catalog.Function
	Replace  bool
}

// DropFunctions removes functions. IF EXISTS may leave none.
type DropFunctions struct{ Functions []*catalog.Function }

func (*Create) statement()         {}
func (*CreateFilled) statement()   {}
func (*Drop) statement()           {}
func (*Rename) statement()         {}
func (*Amend) statement()          {}
func (*DropSchemas) statement()    {}
func (*CreateFunction) statement() {}
func (*DropFunctions) statement()  {}
