package parser

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// CurrentUser stands for CURRENT_USER among the names of roles. PUBLIC is catalog.Public, which no role may be called.
const CurrentUser = ""

// Role is CREATE ROLE or, with Alter, ALTER ROLE. USER and GROUP are other words for it.
type Role struct {
	Name  string
	Alter bool
	// RenameTo is set for ALTER ... RENAME TO.
	RenameTo string
	// Each of these is nil unless it is given.
	Superuser, CreateRole, CreateDB, Login *bool
	Password                               *string
	// NoPassword is set by PASSWORD NULL.
	NoPassword bool
	InRoles    []string
}

// DropRoles is DROP ROLE.
type DropRoles struct {
	Names    []string
	IfExists bool
}

// Membership is GRANT or REVOKE of roles.
type Membership struct {
	Revoke         bool
	Roles, Members []string
}

// Disown is DROP OWNED or, with Reassign, REASSIGN OWNED.
type Disown struct {
	Roles    []string
	Reassign bool
	To       string
}

func (*Role) syntax()       {}
func (*DropRoles) syntax()  {}
func (*Membership) syntax() {}
func (*Disown) syntax()     {}

// access reads a statement about roles, owners or privileges. Otherwise it reads nothing, and returns nil.
func (p *parser) access() Syntax {
	ofRole := slices.Contains([]string{"user", "role", "group"}, p.word(1)) && !p.ahead(1, "user mapping for")
	switch {
	case ofRole && (p.at("create") || p.at("alter")):
		return p.role()
	case ofRole && p.accept("drop"):
		p.take(1)
		return &DropRoles{IfExists: p.accept("if exists"), Names: p.roleNames()}
	case p.at("grant"), p.at("revoke"):
		return p.grantOrMembership()
	case p.accept("alter default privileges"):
		return p.defaultPrivileges()
	case p.accept("drop owned by"):
		d := &Disown{Roles: p.roleNames()}
		p.cascade()
		return d
	case p.accept("reassign owned by"):
		d := &Disown{Roles: p.roleNames(), Reassign: true}
		p.expect("to")
		d.To = p.roleName()
		return d
	case p.at("alter") && len(p.tokens) > 5 && p.ahead(len(p.tokens)-3, "owner to"):
		return p.alterOwner()
	}
	return nil
}

// roleName takes reserved words too, since a role is never named within an expression.
func (p *parser) roleName() string {
	if p.accept("current_user") || p.accept("current_role") || p.accept("session_user") {
		return CurrentUser
	}
	return truncate(p.label())
}

func (p *parser) roleNames() (names []string) {
	for more := true; more; more = p.accept(",") {
		p.accept("group")
		names = append(names, p.roleName())
	}
	return names
}

func (p *parser) role() Syntax {
	r := &Role{Alter: p.at("alter")}
	user := p.word(1) == "user"
	p.take(2)
	if r.Name = p.roleName(); r.Alter && p.accept("rename to") {
		r.RenameTo = truncate(p.label())
		return r
	}
	if r.Alter && (p.at("set") || p.at("reset") || p.at("in database")) {
		p.unsupported("a setting of a role")
	}
	for p.accept("with"); len(p.tokens) > 0; {
		p.roleOption(r)
	}
	if !r.Alter && r.Login == nil {
		r.Login = &user
	}
	return r
}

func (p *parser) roleOption(r *Role) {
	p.refuse("noinherit", "replication", "bypassrls", "connection limit", "valid until", "unencrypted", "admin", "role", "user")
	word, negated := strings.CutPrefix(p.word(0), "no")
	flag := map[string]**bool{"superuser": &r.Superuser, "createrole": &r.CreateRole, "createuser": &r.CreateRole, "createdb": &r.CreateDB, "login": &r.Login}[word]
	switch password := p.at("password") || p.at("encrypted password"); {
	case flag != nil && *flag != nil, password && (r.Password != nil || r.NoPassword):
		p.fail(sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options"))
	case flag != nil:
		p.take(1)
		*flag = new(!negated)
	case password:
		p.accept("encrypted")
		p.take(1)
		if r.NoPassword = p.accept("null"); !r.NoPassword {
			r.Password = new(p.literal())
		}
	case !r.Alter && (p.accept("in role") || p.accept("in group")):
		r.InRoles = append(r.InRoles, p.roleNames()...)
	case p.accept("inherit"), p.accept("noreplication"), p.accept("nobypassrls"): // as every role is
	default:
		p.unexpected("PASSWORD, SUPERUSER, CREATEROLE or LOGIN")
	}
}
