package pgcatalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
)

// roleTables show no verifier. For that reason there is no pg_authid or pg_shadow.
var roleTables = []table{
	{"pg_roles", 0, `rolname name, rolsuper bool, rolinherit bool=t, rolcreaterole bool, rolcreatedb bool=f, rolcanlogin bool,
		rolreplication bool=f, rolconnlimit int4=-1, rolpassword text=********, rolvaliduntil timestamptz, rolbypassrls bool=f,
		rolconfig text[], oid oid`, func(s *scan) {
		for _, r := range s.Catalog.Access().Roles {
			s.add(row{"oid": roleOID(r.ID), "rolname": r.Name, "rolsuper": r.Superuser, "rolcreaterole": r.CreateRole, "rolcanlogin": r.Login})
		}
	}},
	{"pg_user", 0, `usename name, usesysid oid, usecreatedb bool=f, usesuper bool, userepl bool=f, usebypassrls bool=f,
		passwd text=********, valuntil timestamptz, useconfig text[]`, func(s *scan) {
		for _, r := range s.Catalog.Access().Roles {
			if r.Login {
				s.add(row{"usesysid": roleOID(r.ID), "usename": r.Name, "usesuper": r.Superuser})
			}
		}
	}},
	{"pg_auth_members", 1261, `roleid oid, member oid, grantor oid=10, admin_option bool=f`, func(s *scan) {
		for _, r := range s.Catalog.Access().Roles {
			for _, group := range r.MemberOf {
				s.add(row{"roleid": roleOID(group), "member": roleOID(r.ID)})
			}
		}
	}},
	{"pg_default_acl", 826, `oid oid, defaclrole oid, defaclnamespace oid=0, defaclobjtype char, defaclacl text[]`, defaultACLs},
}

func roleOID(id catalog.RoleID) oid {
	if id == catalog.Root {
		return rootOID
	}
	return firstHashedOID - oid(id)
}

func (v *View) roles() []*reference {
	return each(v.Catalog.Access().Roles, func(r catalog.Role) *reference { return &reference{roleOID(r.ID), r.Name} })
}

// roleWith returns the role that has an OID, or nil.
func (v *View) roleWith(id oid) *catalog.Role {
	roles := v.Catalog.Access().Roles
	if i := slices.IndexFunc(roles, func(r catalog.Role) bool { return roleOID(r.ID) == id }); i >= 0 {
		return &roles[i]
	}
	return nil
}

func (v *View) roleName(id catalog.RoleID) string {
	if r := v.Catalog.Role(id); r != nil {
		return r.Name
	} else if id == catalog.Everyone {
		return "PUBLIC"
	}
	return fmt.Sprintf("unknown (OID=%d)", roleOID(id))
}

func (v *View) object(c *class) catalog.Object { return v.Catalog.RelationObject(c.relation) }

func (v *View) ownerOf(c *class) string { return v.roleName(v.object(c).Owner) }

// routineObject treats a built-in function as one of root's that was left as it was created.
func (v *View) routineObject(r *routine) catalog.Object {
	if r.function == nil {
		return catalog.Object{Kind: catalog.FunctionKind}
	}
	return v.Catalog.FunctionObject(r.function)
}

// withOwner returns the grants on an object, after the one that PostgreSQL has for its owner.
func withOwner(o catalog.Object) catalog.Grants {
	return append(catalog.Grants{{Grantee: o.Owner, Grantor: o.Owner, Privileges: o.Kind.Privileges()}}, o.Granted()...)
}

// acl is NULL, as in PostgreSQL, for an object that has the usual privileges of its kind.
func (v *View) acl(o catalog.Object) any {
	if o.Grants == nil && (o.Kind != catalog.SchemaKind || o.Granted() == nil) {
		return nil
	}
	return v.aclItems(withOwner(o))
}

// aclLetters is in the order of the bits of catalog.Privileges.
const aclLetters = "arwdDXUCTc"

var plainRoleName = regexp.MustCompile(`^\w+$`)

// aclItems writes each grant as grantee=letters/grantor, with a * after each letter that may be passed on.
func (v *View) aclItems(grants catalog.Grants) []any {
	name := func(id catalog.RoleID) string {
		switch name := v.roleName(id); {
		case id == catalog.Everyone:
			return ""
		case plainRoleName.MatchString(name):
			return name
		default:
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return each(grants, func(g catalog.Grant) any {
		item := name(g.Grantee) + "="
		for i, letter := range aclLetters {
			if g.Privileges&(1<<i) != 0 {
				item += string(letter)
			}
			if g.Grantable&(1<<i) != 0 {
				item += "*"
			}
		}
		return item + "/" + name(g.Grantor)
	})
}

// defaultTypes has PostgreSQL's letters, and for the kinds that it does not tell apart their relkind.
var defaultTypes = map[catalog.Kind]string{
	catalog.Table: "r", catalog.FunctionKind: "f", catalog.SchemaKind: "n",
	catalog.View: kindView, catalog.MaterializedView: kindMaterialized, catalog.Source: "s", catalog.Subscription: "u",
}

// defaultACLs leaves out the defaults for views and sources that only repeat those for tables.
func defaultACLs(s *scan) {
	for i, d := range s.Catalog.Access().Defaults {
		reads := s.Catalog.DefaultGrants(d.Creator, d.Schema, catalog.Table).Less(func(catalog.Grant) (_, _ catalog.Privileges) { return ^catalog.Select, 0 })
		if d.Kind != catalog.Table && kinds[d.Kind] != "" && slices.Equal(d.Grants, reads) {
			continue
		}
		r := row{"oid": firstDefaultACLOID + oid(i), "defaclrole": roleOID(d.Creator), "defaclobjtype": defaultTypes[d.Kind], "defaclacl": s.aclItems(d.Grants)}
		if d.Schema != "" {
			r["defaclnamespace"] = s.namespaceNamed(d.Schema).oid
		}
		s.add(r)
	}
}

// tablePrivileges lists the grants that concern the user.
func tablePrivileges(s *scan) {
	for _, c := range s.standardClasses() {
		o := s.object(c)
		for _, g := range withOwner(o) {
			if g.Grantee != catalog.Everyone && !s.subject.ActsAs(g.Grantee) && !s.subject.ActsAs(g.Grantor) {
				continue
			}
			for _, name := range g.Privileges.Names() {
				s.add(s.naming("table", c).with(row{
					"grantor": s.roleName(g.Grantor), "grantee": s.roleName(g.Grantee), "privilege_type": name,
					"is_grantable": yesOrNo(g.Grantee == o.Owner || g.Grantable&catalog.PrivilegeNamed(name) != 0),
				}))
			}
		}
	}
}
