package catalog

import (
	"crypto/rand"
	"math"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// RoleID identifies a role. None is used twice.
type RoleID uint32

const (
	// Root is the superuser that every database has. Being 0, it owns what was stored without an owner.
	Root RoleID = 0
	// Everyone is the grantee that SQL calls PUBLIC.
	Everyone RoleID = math.MaxUint32

	// RootName is the name of Root, and DatabaseName that of the one database.
	RootName     = "root"
	DatabaseName = "dev"

	// maxRoles bounds a list that is searched for each statement, and stored whole at each change.
	maxRoles = 10_000
)

// Role is a user, or a group of them.
type Role struct {
	ID                           RoleID
	Name                         string
	Superuser, CreateRole, Login bool `json:",omitempty"`
	// Verifier checks the password, if there is one. Nothing may show it.
	Verifier string `json:",omitempty"`
	// MemberOf lists the roles whose rights it has too.
	MemberOf []RoleID `json:",omitempty"`
}

// Access is all that says who may do what, besides the Rights in each object. It is stored as
// JSON, and once in a Catalog it is never changed.
type Access struct {
	// Roles is by ascending id, so it starts with Root.
	Roles    []Role
	LastRole RoleID
	Database Rights          `json:",omitzero"`
	Defaults []DefaultGrants `json:",omitempty"`
	// DecoySecret makes up the salts of users that do not exist. It is set with the first password.
	DecoySecret string `json:",omitempty"`
}

var initialAccess = &Access{Roles: []Role{{ID: Root, Name: RootName, Superuser: true, Login: true}}}

// Access returns the roles and what goes with them.
func (c *Catalog) Access() *Access { return c.access }

// WithAccess returns the catalog with a in place of its own.
func (c *Catalog) WithAccess(a *Access) *Catalog {
	changed := *c
	changed.access = a
	return &changed
}

func (c *Catalog) editAccess(edit func(*Access)) *Catalog {
	a := *c.access
	a.Roles, a.Defaults = slices.Clone(a.Roles), slices.Clone(a.Defaults)
	edit(&a)
	return c.WithAccess(&a)
}

func (c *Catalog) findRole(match func(Role) bool) *Role {
	if i := slices.IndexFunc(c.access.Roles, match); i >= 0 {
		return &c.access.Roles[i]
	}
	return nil
}

// Role returns the role with that id, or nil.
func (c *Catalog) Role(id RoleID) *Role { return c.findRole(func(r Role) bool { return r.ID == id }) }

// RoleNamed returns the role with that name, or nil.
func (c *Catalog) RoleNamed(name string) *Role {
	return c.findRole(func(r Role) bool { return r.Name == name })
}

// ErrNoRole is the error for a name that finds no role.
func ErrNoRole(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, "role %q does not exist", name)
}

// HasRolesOf reports whether every role that some rights name exists. One may have been dropped
// while the object that is to have them was being created.
func (c *Catalog) HasRolesOf(r Rights) bool {
	return c.Role(r.Owner) != nil && !slices.ContainsFunc(r.Grants, func(g Grant) bool { return g.Grantee != Everyone && c.Role(g.Grantee) == nil })
}

// AddRole returns the catalog with r in it, under a new id.
func (c *Catalog) AddRole(r Role) (*Catalog, error) {
	if len(c.access.Roles) >= maxRoles {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "too many roles: the limit is %d", maxRoles)
	}
	r.ID = c.access.LastRole + 1
	return c.editAccess(func(a *Access) { a.Roles, a.LastRole = append(a.Roles, Role{ID: r.ID}), r.ID }).WithRole(r)
}

// WithRole returns the catalog with r in place of the role that has its id.
func (c *Catalog) WithRole(r Role) (*Catalog, error) {
	switch other := c.RoleNamed(r.Name); {
	case r.Name == "" || r.Name == Public || r.Name == "none" || strings.HasPrefix(r.Name, "pg_"):
		return nil, sqlerr.New(sqlerr.ReservedName, "role name %q is reserved", r.Name)
	case other != nil && other.ID != r.ID:
		return nil, sqlerr.New(sqlerr.DuplicateObject, "role %q already exists", r.Name)
	case r.ID == Root && (r.Name != RootName || !r.Superuser || !r.Login):
		return nil, errRoot
	}
	return c.editAccess(func(a *Access) {
		a.Roles[slices.IndexFunc(a.Roles, func(old Role) bool { return old.ID == r.ID })] = r
		if r.Verifier != "" && a.DecoySecret == "" {
			a.DecoySecret = rand.Text()
		}
	}), nil
}

var errRoot = sqlerr.New(sqlerr.InsufficientPrivilege, "role %q must remain a superuser that can log in, under that name", RootName)

// WithoutRole returns the catalog less a role, which must own nothing and have no privilege.
// Temporary tables do not count, since they go with their session.
func (c *Catalog) WithoutRole(r *Role) (*Catalog, error) {
	if r.ID == Root {
		return nil, errRoot
	}
	if reasons := c.mentionsOf(r.ID); len(reasons) > 0 {
		const shown = 10
		if len(reasons) > shown {
			reasons = append(reasons[:shown], "and more")
		}
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it", r.Name).
			WithDetail("%s", strings.Join(reasons, "\n")).WithHint("REASSIGN OWNED gives away what it owns, and then DROP OWNED takes back its privileges.")
	}
	return c.editAccess(func(a *Access) {
		a.Roles = slices.DeleteFunc(a.Roles, func(other Role) bool { return other.ID == r.ID })
		for i, member := range a.Roles {
			a.Roles[i].MemberOf = slices.DeleteFunc(slices.Clone(member.MemberOf), func(id RoleID) bool { return id == r.ID })
		}
	}), nil
}

func (c *Catalog) mentionsOf(id RoleID) (reasons []string) {
	names := func(g Grant) bool { return g.Grantee == id || g.Grantor == id }
	for _, o := range c.Objects() {
		if o.Owner == id {
			reasons = append(reasons, "owner of "+o.String())
		} else if slices.ContainsFunc(o.Grants, names) {
			reasons = append(reasons, "privileges for "+o.String())
		}
	}
	for _, d := range c.access.Defaults {
		if d.Creator == id || slices.ContainsFunc(d.Grants, names) {
			reasons = append(reasons, "default privileges for each new "+string(d.Kind))
		}
	}
	return slices.Compact(reasons)
}
