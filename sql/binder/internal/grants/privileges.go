package grants

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Covered returns the kinds that a statement's word stands for. As in PostgreSQL, TABLE is anything that a query can read.
func Covered(kind catalog.Kind) []catalog.Kind {
	if kind == catalog.Table {
		return []catalog.Kind{catalog.Table, catalog.View, catalog.MaterializedView, catalog.Source}
	}
	return []catalog.Kind{kind}
}

func invalidGrant(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidGrantOperation, format, args...)
}

// grantees also checks that the statement's privileges suit its kind of object.
func (e *Edit) grantees(s *parser.Grant) (ids []catalog.RoleID, _ error) {
	switch kind := s.On.Kind; {
	case kind.Privileges() == 0:
		return nil, invalidGrant("there are no privileges on the kind %s", kind).
			WithHint("A sink is for its owner, a secret for superusers, and an index for whoever may read its relation.")
	case s.Privileges&^kind.Privileges() != 0:
		return nil, invalidGrant("invalid privilege type %s for %s", s.Privileges&^kind.Privileges(), kind)
	}
	for _, name := range s.Grantees {
		id := catalog.Everyone
		if name != catalog.Public {
			r, err := e.Role(name)
			if err != nil {
				return nil, err
			}
			id = r.ID
		} else if s.Option && !s.Revoke {
			return nil, invalidGrant("grant options can only be granted to roles")
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// change is a GRANT or a REVOKE with its roles found.
type change struct {
	*parser.Grant
	grantees []catalog.RoleID
}

// add returns gs with some privileges granted. An owner needs none.
func (c change) add(gs catalog.Grants, owner, grantor catalog.RoleID, privileges catalog.Privileges) catalog.Grants {
	for _, id := range c.grantees {
		g := catalog.Grant{Grantee: id, Grantor: grantor, Privileges: privileges}
		if c.Option {
			g.Grantable = privileges
		}
		if id != owner && id != grantor {
			gs = gs.With(g)
		}
	}
	return gs
}

// remove returns gs less some privileges, as far as their grantors pass a test.
func (c change) remove(gs catalog.Grants, privileges catalog.Privileges, by func(catalog.RoleID) bool) catalog.Grants {
	return gs.Less(func(g catalog.Grant) (_, options catalog.Privileges) {
		switch {
		case !slices.Contains(c.grantees, g.Grantee) || !by(g.Grantor):
			return 0, 0
		case c.Option:
			return 0, privileges
		}
		return privileges, 0
	})
}

func anyGrantor(catalog.RoleID) bool { return true }

// on returns those of the statement's privileges that a kind has.
func (c change) on(kind catalog.Kind) catalog.Privileges {
	return cmp.Or(c.Privileges, kind.Privileges()) & kind.Privileges()
}

// Grant runs GRANT or REVOKE on the objects that it names.
func (e *Edit) Grant(s *parser.Grant, objects []catalog.Object) error {
	ids, err := e.grantees(s)
	if err != nil {
		return err
	}
	grantor, err := e.OwnRole(s.By)
	if err != nil {
		return err
	}
	c, by := change{s, ids}, e.Catalog.Subject(grantor.ID)
	e.Catalog, err = e.Catalog.EditRights(objects, func(o catalog.Object) (_ catalog.Rights, err error) {
		_, grantable := by.Privileges(o)
		switch wanted := c.on(o.Kind); {
		case wanted == 0 && s.On.InSchemas == nil:
			err = invalidGrant("invalid privilege type %s for %s", s.Privileges, o.Kind)
		case wanted == 0:
		case wanted&grantable == 0, s.Privileges != 0 && wanted&^grantable != 0:
			err = catalog.Denied("permission denied for %s %s", o.Kind, o.Name).WithDetail("Role %q lacks the grant option for %s.", by.Name, wanted&^grantable)
		case s.Revoke:
			o.Grants, err = e.revoke(c, by, o, wanted)
		default:
			o.Grants = c.grant(by, o, wanted&grantable)
		}
		return o.Rights, err
	})
	return err
}

// grant records each privilege under the role that the user has its grant option from.
func (c change) grant(by catalog.Subject, o catalog.Object, privileges catalog.Privileges) catalog.Grants {
	gs := o.Granted()
	if by.ActsAs(o.Owner) {
		return c.add(gs, o.Owner, o.Owner, privileges)
	}
	for _, held := range o.Granted() {
		if by.ActsAs(held.Grantee) {
			gs, privileges = c.add(gs, o.Owner, held.Grantee, privileges&held.Grantable), privileges&^held.Grantable
		}
	}
	return gs
}

// revoke by the owner takes a privilege whoever has granted it, where PostgreSQL would silently leave the grants of others.
func (e *Edit) revoke(c change, by catalog.Subject, o catalog.Object, privileges catalog.Privileges) (catalog.Grants, error) {
	grantors := by.ActsAs
	if by.ActsAs(o.Owner) {
		grantors = anyGrantor
	}
	if slices.Contains(c.grantees, o.Owner) {
		e.notice("the owner of %s keeps every privilege on it", o)
	}
	left := c.remove(o.Granted(), privileges, grantors)
	founded := left.Founded(o.Owner)
	if !c.Cascade && !slices.Equal(left, founded) {
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
	}
	return founded, nil
}

// DefaultPrivileges runs ALTER DEFAULT PRIVILEGES.
func (e *Edit) DefaultPrivileges(s *parser.DefaultPrivileges) error {
	ids, err := e.grantees(&s.Grant)
	if err != nil {
		return err
	}
	schemas := s.On.InSchemas
	for _, schema := range schemas {
		if s.On.Kind == catalog.SchemaKind {
			return invalidGrant("cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		}
		if err := e.Catalog.CheckSchema(schema); err != nil {
			return err
		}
	}
	if schemas == nil {
		schemas = []string{""}
	}
	for _, name := range s.Creators {
		creator, err := e.OwnRole(name)
		if err != nil {
			return err
		}
		for _, schema := range schemas {
			e.changeDefaults(change{&s.Grant, ids}, creator.ID, schema)
		}
	}
	return nil
}

func (e *Edit) changeDefaults(c change, creator catalog.RoleID, schema string) {
	for _, kind := range Covered(c.On.Kind) {
		gs := e.Catalog.DefaultGrants(creator, schema, kind)
		if c.Revoke {
			gs = c.remove(gs, c.on(kind), anyGrantor)
		} else {
			gs = c.add(gs, creator, creator, c.on(kind))
		}
		e.Catalog = e.Catalog.WithDefaultGrants(catalog.DefaultGrants{Creator: creator, Schema: schema, Kind: kind, Grants: gs})
	}
}

// WarnStranded gives notice of each view or sink that goes on running, though since an earlier
// catalog its owner has lost a right that creating it took.
func (e *Edit) WarnStranded(before *catalog.Catalog) {
	for _, r := range e.Catalog.All() {
		if r.Kind != catalog.MaterializedView && r.Kind != catalog.Sink || r.Replaces != 0 {
			continue
		}
		was, is := before.Subject(r.Rights.Owner), e.Catalog.Subject(r.Rights.Owner)
		warn := func(used *catalog.Relation, privilege catalog.Privileges, verb string) {
			if used != nil && was.Has(before.RelationObject(used), privilege) && !is.Has(e.Catalog.RelationObject(used), privilege) {
				e.Notices = append(e.Notices, sqlerr.Notice{
					Warning: true, Message: fmt.Sprintf("%s of role %q goes on %s %s", r, is.Name, verb, used), Hint: "Drop it to end that.",
				})
			}
		}
		for _, in := range r.Inputs {
			warn(e.Catalog.Relation(in.Relation), catalog.Select, "reading")
		}
		if r.Into != nil {
			warn(e.Catalog.Relation(r.Into.Table), catalog.Insert, "writing to")
		}
	}
}
