package grants

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Give makes a role the owner of some objects. The user must have that role's rights, or a plain view
// would be a way to read with them, and the role must have been able to create each where it is.
func (e *Edit) Give(objects []catalog.Object, to string) error {
	owner, err := e.OwnRole(to)
	if err != nil {
		return err
	}
	before, heir := e.Catalog, e.Catalog.Subject(owner.ID)
	e.Catalog, err = before.EditRights(objects, func(o catalog.Object) (catalog.Rights, error) {
		err, place := e.By.CheckOwner(o), before.DatabaseObject()
		if o.Schema != "" {
			place = before.SchemaObject(o.Schema)
		}
		comesAlong := slices.ContainsFunc(objects, func(other catalog.Object) bool { return other.Kind == place.Kind && other.Name == place.Name })
		if !e.By.Superuser && !comesAlong {
			err = cmp.Or(err, heir.Check(place, catalog.Create))
		}
		return o.GivenTo(owner.ID), err
	})
	return err
}

// Disown runs REASSIGN OWNED or DROP OWNED.
func (e *Edit) Disown(s *parser.Disown) error {
	var ids []catalog.RoleID
	for _, name := range s.Roles {
		r, err := e.OwnRole(name)
		if err != nil {
			return err
		}
		ids = append(ids, r.ID)
	}
	owned := slices.DeleteFunc(e.Catalog.Objects(), func(o catalog.Object) bool { return !slices.Contains(ids, o.Owner) })
	switch {
	case s.Reassign:
		return e.Give(owned, s.To)
	case len(owned) > 0:
		return sqlerr.Unsupported("DROP OWNED by the owner of %s", owned[0]).WithHint("Drop what the role owns, or give it away with REASSIGN OWNED.")
	}
	return e.revokeAll(ids)
}

// revokeAll takes every privilege from some roles, with all that they have passed on.
func (e *Edit) revokeAll(ids []catalog.RoleID) (err error) {
	c, all := change{&parser.Grant{}, ids}, ^catalog.Privileges(0)
	for _, d := range e.Catalog.Access().Defaults {
		if d.Grants = c.remove(d.Grants, all, anyGrantor); slices.Contains(ids, d.Creator) {
			d.Grants = catalog.InitialDefaults(d.Creator, d.Schema, d.Kind)
		}
		e.Catalog = e.Catalog.WithDefaultGrants(d)
	}
	granted := slices.DeleteFunc(e.Catalog.Objects(), func(o catalog.Object) bool {
		return !slices.ContainsFunc(o.Grants, func(g catalog.Grant) bool { return slices.Contains(ids, g.Grantee) })
	})
	e.Catalog, err = e.Catalog.EditRights(granted, func(o catalog.Object) (catalog.Rights, error) {
		o.Grants = c.remove(o.Grants, all, anyGrantor).Founded(o.Owner)
		return o.Rights, nil
	})
	return err
}
