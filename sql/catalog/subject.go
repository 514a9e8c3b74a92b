package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Subject is a role with all the rights that it has in one catalog. Every decision on access is
// made by its methods.
type Subject struct {
	Role
	catalog *Catalog
	// held lists the role and then all that it is a member of, directly or not.
	held []RoleID
}

// Subject returns a role's. One that does not exist has what Everyone has.
func (c *Catalog) Subject(id RoleID) Subject {
	s := Subject{Role: Role{ID: Everyone, Name: Public}, catalog: c}
	if r := c.Role(id); r != nil {
		s.Role, s.held = *r, []RoleID{id}
	}
	for i := 0; i < len(s.held); i++ {
		for _, group := range c.Role(s.held[i]).MemberOf {
			if !slices.Contains(s.held, group) {
				s.held = append(s.held, group)
			}
		}
	}
	return s
}

// SubjectNamed is Subject by a name.
func (c *Catalog) SubjectNamed(name string) Subject {
	if r := c.RoleNamed(name); r != nil {
		return c.Subject(r.ID)
	}
	return c.Subject(Everyone)
}

// Held lists the role and then all that it is a member of. The slice must not be changed.
func (s Subject) Held() []RoleID { return s.held }

// ActsAs reports whether s has the rights of a role.
func (s Subject) ActsAs(id RoleID) bool { return s.Superuser || slices.Contains(s.held, id) }

// Privileges returns those that s has on an object, and those that it may grant.
func (s Subject) Privileges(o Object) (has, grantable Privileges) {
	if s.Superuser || o.Kind != SystemView && s.ActsAs(o.Owner) {
		return ^Privileges(0), ^Privileges(0)
	}
	for _, g := range o.Granted() {
		if g.Grantee == Everyone || s.ActsAs(g.Grantee) {
			has, grantable = has|g.Privileges, grantable|g.Grantable
		}
	}
	return has, grantable
}

// Has reports whether s has all of some privileges.
func (s Subject) Has(o Object, wanted Privileges) bool {
	has, _ := s.Privileges(o)
	return wanted&^has == 0
}

// Reads reports whether s may see the rows of a relation.
func (s Subject) Reads(r *Relation) bool {
	return s.Superuser || s.Has(s.catalog.RelationObject(r), Select)
}

// Denied returns the error for what a user may not do.
func Denied(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, format, args...)
}

// Check fails unless s has all of some privileges.
func (s Subject) Check(o Object, wanted Privileges) error {
	if has, _ := s.Privileges(o); wanted&^has != 0 {
		return Denied("permission denied for %s %s", o.Kind, o.Name).WithDetail("Role %q lacks %s.", s.Name, wanted&^has)
	}
	return nil
}

// CheckOwner fails unless s may alter and drop an object. A secret is only ever a superuser's.
func (s Subject) CheckOwner(o Object) error {
	switch {
	case o.Kind == Secret:
		return s.CheckSuperuser("change a secret")
	case !s.ActsAs(o.Owner):
		return Denied("must be owner of %s %s", o.Kind, o.Name)
	}
	return nil
}

// CheckSuperuser fails unless s is one. That is not inherited.
func (s Subject) CheckSuperuser(action string) error {
	if !s.Superuser {
		return Denied("must be superuser to %s", action)
	}
	return nil
}

// CheckActsAs fails unless s has the rights of a role.
func (s Subject) CheckActsAs(r *Role) error {
	if !s.ActsAs(r.ID) {
		return Denied("must be member of role %q", r.Name)
	}
	return nil
}

// CheckManages fails unless s may create, alter, drop or grant a role. Whoever may do so can log in as
// it, so one that is a superuser, or a member of one, is left to superusers.
func (s Subject) CheckManages(r Role) error {
	if !s.Superuser && !s.CreateRole {
		return Denied("permission denied to manage role %q", r.Name).WithHint("That takes CREATEROLE.")
	}
	reachesSuperuser := func(group RoleID) bool {
		return slices.ContainsFunc(s.catalog.Subject(group).held, func(id RoleID) bool { return s.catalog.Role(id).Superuser })
	}
	if r.Superuser || slices.ContainsFunc(r.MemberOf, reachesSuperuser) {
		return s.CheckSuperuser("manage a superuser, or a member of one")
	}
	return nil
}

// CheckFollow fails unless s may take the changes of a subscription. Like a plain view, that reads
// with the rights of its owner.
func (s Subject) CheckFollow(subscription *Relation) error {
	o := s.catalog.RelationObject(subscription)
	if err := s.Check(o, Select); err != nil {
		return err
	}
	if of := s.catalog.Relation(subscription.Inputs[0].Relation); of != nil {
		return s.catalog.Subject(o.Owner).Check(s.catalog.RelationObject(of), Select)
	}
	return nil
}

// CheckLogin fails unless s may open a session.
func (s Subject) CheckLogin() error {
	if !s.Login {
		return sqlerr.New(sqlerr.InvalidAuthorization, "role %q is not permitted to log in", s.Name)
	}
	return s.Check(s.catalog.DatabaseObject(), Connect)
}

// User returns the role of a client that gives a name. While root is the only one and has no
// password, there is nobody to tell apart, and any name is root's.
func (c *Catalog) User(name string) (Subject, error) {
	if roles := c.access.Roles; len(roles) == 1 && roles[0].Verifier == "" {
		name = RootName
	}
	if c.RoleNamed(name) == nil {
		return Subject{}, sqlerr.New(sqlerr.InvalidAuthorization, "role %q does not exist", name).WithHint("Name a user, such as %q.", RootName)
	}
	s := c.SubjectNamed(name)
	return s, s.CheckLogin()
}
