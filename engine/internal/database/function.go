package database

import (
	"context"
	"maps"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// CreateFunction adds a function or, with replace, puts it in place of one that has its signature.
func (db *DB) CreateFunction(ctx context.Context, by Caller, f *catalog.Function, replace bool) error {
	return db.editFunctions(ctx, by, func(c *catalog.Catalog, functions map[string]*catalog.Function) error {
		if err := c.CheckSchema(f.Schema); err != nil {
			return err
		}
		switch old := functions[f.Signature()]; {
		case !c.HasRolesOf(f.Rights):
			return ErrOutdated
		case old != nil && !replace:
			return sqlerr.New(sqlerr.DuplicateFunction, "function %q already exists with same argument types", f.Name)
		case old != nil && old.Result != f.Result:
			return sqlerr.New(sqlerr.InvalidFunctionDefinition, "cannot change return type of existing function").WithHint("Use DROP FUNCTION %s first.", f.Signature())
		case old != nil:
			f.Comment, f.Rights = old.Comment, old.Rights
		}
		functions[f.Signature()] = f
		return nil
	})
}

// DropFunctions removes functions.
func (db *DB) DropFunctions(ctx context.Context, by Caller, dropped []*catalog.Function) error {
	return db.editFunctions(ctx, by, func(_ *catalog.Catalog, functions map[string]*catalog.Function) error {
		for _, f := range dropped {
			if functions[f.Signature()] == nil {
				return sqlerr.New(sqlerr.UndefinedFunction, "function %s has been dropped", f.Signature())
			}
			delete(functions, f.Signature())
		}
		return nil
	})
}

func (db *DB) editFunctions(ctx context.Context, by Caller, change func(*catalog.Catalog, map[string]*catalog.Function) error) error {
	return db.submit(ctx, by.Name, &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		functions := map[string]*catalog.Function{}
		maps.Copy(functions, c.Functions())
		return c.WithFunctions(functions), dataflow.Change{}, change(c, functions)
	}})
}
