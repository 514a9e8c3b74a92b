package catalog

import (
	"slices"
	"strings"
)

// Privileges is a set of them. The bits are part of the stored format.
type Privileges uint16

// The privileges, in the order in which PostgreSQL lists them.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	Execute
	Usage
	Create
	Temporary
	Connect
)

var privilegeNames = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE EXECUTE USAGE CREATE TEMPORARY CONNECT")

// PrivilegeNamed returns the privilege that a word names in any case, or 0.
func PrivilegeNamed(word string) Privileges {
	if word = strings.ToUpper(word); word == "TEMP" {
		return Temporary
	}
	if i := slices.Index(privilegeNames, word); i >= 0 {
		return 1 << i
	}
	return 0
}

// Names lists the privileges as SQL writes them.
func (p Privileges) Names() (names []string) {
	for i, name := range privilegeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (p Privileges) String() string { return strings.Join(p.Names(), ", ") }

// Privileges returns all that an object of the kind can be granted.
func (k Kind) Privileges() Privileges {
	switch k {
	case Table:
		return Insert | Select | Update | Delete | Truncate
	case Source, View, MaterializedView, Subscription, SystemView:
		return Select
	case SchemaKind:
		return Usage | Create
	case FunctionKind:
		return Execute
	case DatabaseKind:
		return Create | Temporary | Connect
	}
	return 0
}

// Grant is all that one role has given another on an object.
type Grant struct {
	Grantee, Grantor RoleID
	Privileges       Privileges
	// Grantable is the part of them that the grantee may pass on.
	Grantable Privileges `json:",omitempty"`
}

// Grants has at most one entry for each grantee and grantor. Its methods return copies.
type Grants []Grant

// Rights says who may use an object. Its owner always has every privilege.
type Rights struct {
	Owner RoleID `json:",omitempty"`
	// Grants is nil, as opposed to empty, until they have been changed. See Object.Granted.
	Grants Grants `json:",omitzero"`
}

// With adds g.
func (gs Grants) With(g Grant) Grants {
	changed := append(Grants{}, gs...)
	if i := slices.IndexFunc(gs, func(old Grant) bool { return old.Grantee == g.Grantee && old.Grantor == g.Grantor }); i >= 0 {
		changed[i].Privileges |= g.Privileges
		changed[i].Grantable |= g.Grantable
	} else if g.Privileges != 0 {
		changed = append(changed, g)
	}
	return changed
}

// Less takes from each entry what taken returns for it: privileges, and the options to grant some.
func (gs Grants) Less(taken func(Grant) (privileges, options Privileges)) Grants {
	changed := Grants{}
	for _, g := range gs {
		privileges, options := taken(g)
		g.Privileges &^= privileges
		if g.Grantable &^= privileges | options; g.Privileges != 0 {
			changed = append(changed, g)
		}
	}
	return changed
}

// Founded returns the grants that go back to the owner through a chain of grant options. Options
// that only justify each other in a circle are not among them.
func (gs Grants) Founded(owner RoleID) Grants {
	options := map[RoleID]Privileges{owner: ^Privileges(0)}
	for grew := true; grew; {
		grew = false
		for _, g := range gs {
			if more := g.Grantable & options[g.Grantor] &^ options[g.Grantee]; more != 0 {
				options[g.Grantee], grew = options[g.Grantee]|more, true
			}
		}
	}
	return gs.Less(func(g Grant) (_, _ Privileges) { return ^options[g.Grantor], 0 })
}

// GivenTo returns the rights under a new owner, who is then the grantor of what the old one granted.
func (r Rights) GivenTo(owner RoleID) Rights {
	given := Rights{Owner: owner}
	if r.Grants != nil {
		given.Grants = Grants{}
	}
	for _, g := range r.Grants {
		if g.Grantor == r.Owner {
			g.Grantor = owner
		}
		if g.Grantee != owner {
			given.Grants = given.Grants.With(g)
		}
	}
	return given
}

// DefaultGrants are made on each object of a kind that a role creates.
type DefaultGrants struct {
	Creator RoleID
	// Schema is empty for those that apply in all schemas, to which a schema's own add.
	Schema string `json:",omitempty"`
	Kind   Kind
	Grants Grants
}

func (c *Catalog) defaultsIndex(creator RoleID, schema string, kind Kind) int {
	return slices.IndexFunc(c.access.Defaults, func(d DefaultGrants) bool { return d.Creator == creator && d.Schema == schema && d.Kind == kind })
}

// DefaultGrants returns those that have been set, or else those that such an object starts with.
func (c *Catalog) DefaultGrants(creator RoleID, schema string, kind Kind) Grants {
	if i := c.defaultsIndex(creator, schema, kind); i >= 0 {
		return c.access.Defaults[i].Grants
	}
	return InitialDefaults(creator, schema, kind)
}

// InitialDefaults returns the DefaultGrants that hold until others are set.
func InitialDefaults(creator RoleID, schema string, kind Kind) Grants {
	if schema != "" {
		return nil
	}
	return Object{Kind: kind, Rights: Rights{Owner: creator}}.Granted()
}

// WithDefaultGrants returns the catalog with d in place of those for its creator, schema and kind.
func (c *Catalog) WithDefaultGrants(d DefaultGrants) *Catalog {
	return c.editAccess(func(a *Access) {
		if i := c.defaultsIndex(d.Creator, d.Schema, d.Kind); i >= 0 {
			a.Defaults = slices.Delete(a.Defaults, i, i+1)
		}
		if !slices.Equal(d.Grants, InitialDefaults(d.Creator, d.Schema, d.Kind)) {
			a.Defaults = append(a.Defaults, d)
		}
	})
}

// moveDefaults gives the default grants of one schema to another or, if to is empty, drops them.
func (c *Catalog) moveDefaults(from, to string) *Catalog {
	for _, d := range c.access.Defaults {
		if d.Schema != from {
			continue
		}
		c = c.WithDefaultGrants(DefaultGrants{Creator: d.Creator, Schema: from, Kind: d.Kind})
		if d.Schema = to; to != "" {
			c = c.WithDefaultGrants(d)
		}
	}
	return c
}

// NewRights returns those of an object that a role creates in a schema, which is empty for a schema itself.
func (c *Catalog) NewRights(creator RoleID, schema string, kind Kind) Rights {
	grants := c.DefaultGrants(creator, "", kind)
	if schema != "" {
		for _, g := range c.DefaultGrants(creator, schema, kind) {
			grants = grants.With(g)
		}
	}
	if IsTemporary(schema) || slices.Equal(grants, InitialDefaults(creator, "", kind)) {
		return Rights{Owner: creator}
	}
	return Rights{Owner: creator, Grants: append(Grants{}, grants...)}
}
