// Package grants carries out the statements about roles, owners and privileges. Each is a function
// from one catalog to the next, which asks there whether its user may, so that a statement is
// judged by the catalog that it changes. It is not part of weir's public API.
package grants

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Edit is one run of a statement. Its methods replace Catalog, which is of no use after an error.
type Edit struct {
	Catalog *catalog.Catalog
	By      catalog.Subject
	Notices []sqlerr.Notice
}

func (e *Edit) notice(format string, args ...any) {
	e.Notices = append(e.Notices, sqlerr.Notice{Message: fmt.Sprintf(format, args...)})
}

// Role returns the one that a statement names.
func (e *Edit) Role(name string) (*catalog.Role, error) {
	if name == parser.CurrentUser {
		name = e.By.Name
	}
	if r := e.Catalog.RoleNamed(name); r != nil {
		return r, nil
	}
	return nil, catalog.ErrNoRole(name)
}

// OwnRole is Role for one whose rights the user must have.
func (e *Edit) OwnRole(name string) (*catalog.Role, error) {
	r, err := e.Role(name)
	if err != nil {
		return nil, err
	}
	return r, e.By.CheckActsAs(r)
}

// managedRole is Role for one that the user must be able to manage.
func (e *Edit) managedRole(name string) (*catalog.Role, error) {
	r, err := e.Role(name)
	if err != nil {
		return nil, err
	}
	return r, e.By.CheckManages(*r)
}

// configured returns r with the options of a statement, whose password has been hashed.
func (e *Edit) configured(r catalog.Role, s *parser.Role, verifier string) catalog.Role {
	for to, given := range map[*bool]*bool{&r.Superuser: s.Superuser, &r.CreateRole: s.CreateRole, &r.Login: s.Login} {
		if given != nil {
			*to = *given
		}
	}
	if s.Password != nil || s.NoPassword {
		r.Verifier = verifier
	}
	if s.RenameTo != "" {
		r.Name = s.RenameTo
	}
	if s.CreateDB != nil && *s.CreateDB {
		e.notice("CREATEDB has no effect in weir, which has one database")
	}
	if verifier != "" && r.ID != catalog.Root && e.Catalog.Role(catalog.Root).Verifier == "" {
		e.Notices = append(e.Notices, sqlerr.Notice{
			Warning: true, Message: "root has no password, so whoever can connect can still be root", Hint: "ALTER USER root PASSWORD turns passwords on for all.",
		})
	}
	return r
}

// CreateRole runs CREATE ROLE.
func (e *Edit) CreateRole(s *parser.Role, verifier string) (err error) {
	r := e.configured(catalog.Role{ID: catalog.Everyone, Name: s.Name}, s, verifier)
	if err := e.By.CheckManages(r); err != nil {
		return err
	}
	if e.Catalog, err = e.Catalog.AddRole(r); err != nil {
		return err
	}
	return e.Membership(&parser.Membership{Roles: s.InRoles, Members: []string{s.Name}})
}

// AlterRole runs ALTER ROLE. Any user may choose a new password of their own.
func (e *Edit) AlterRole(s *parser.Role, verifier string) error {
	old, err := e.Role(s.Name)
	if err != nil {
		return err
	}
	r := e.configured(*old, s, verifier)
	ownPassword := r.ID == e.By.ID && s.Password != nil && s.Superuser == nil && s.CreateRole == nil && s.Login == nil
	for _, state := range []catalog.Role{*old, r} {
		if err := e.By.CheckManages(state); err != nil && !ownPassword {
			return err
		}
	}
	e.Catalog, err = e.Catalog.WithRole(r)
	return err
}

// DropRoles runs DROP ROLE.
func (e *Edit) DropRoles(s *parser.DropRoles) error {
	for _, name := range s.Names {
		r, err := e.managedRole(name)
		switch {
		case r == nil && s.IfExists:
			e.notice("role %q does not exist, skipping", name)
			continue
		case err != nil:
			return err
		case r.ID == e.By.ID:
			return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
		}
		if e.Catalog, err = e.Catalog.WithoutRole(r); err != nil {
			return err
		}
	}
	return nil
}

// Membership runs GRANT or REVOKE of roles.
func (e *Edit) Membership(s *parser.Membership) error {
	for _, name := range s.Roles {
		group, err := e.managedRole(name)
		for i := 0; err == nil && i < len(s.Members); i++ {
			err = e.setMember(group, s.Members[i], !s.Revoke)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Edit) setMember(group *catalog.Role, name string, wanted bool) error {
	found, err := e.Role(name)
	if err != nil {
		return err
	}
	member := *found
	switch is := slices.Contains(member.MemberOf, group.ID); {
	case is && wanted:
		e.notice("role %q is already a member of role %q", member.Name, group.Name)
	case !is && !wanted:
		e.notice("role %q is not a member of role %q", member.Name, group.Name)
	case !wanted:
		member.MemberOf = slices.DeleteFunc(slices.Clone(member.MemberOf), func(id catalog.RoleID) bool { return id == group.ID })
	case slices.Contains(e.Catalog.Subject(group.ID).Held(), member.ID):
		return sqlerr.New(sqlerr.InvalidGrantOperation, "role %q is a member of role %q", group.Name, member.Name)
	default:
		member.MemberOf = append(slices.Clip(member.MemberOf), group.ID)
	}
	e.Catalog, err = e.Catalog.WithRole(member)
	return err
}
