package binder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/grants"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/scram"
	"github.com/weirdb/weir/sql/sqlerr"
)

// accessStatement binds one about roles, owners or privileges.
func (b *binder) accessStatement(syntax parser.Syntax) stmt.Statement {
	verbs := map[bool]string{false: "GRANT", true: "REVOKE"}
	switch s := syntax.(type) {
	case *parser.Role:
		verifier := b.verifier(s.Password)
		if s.Alter {
			return b.editAccess("ALTER ROLE", func(e *grants.Edit) error { return e.AlterRole(s, verifier) })
		}
		return b.editAccess("CREATE ROLE", func(e *grants.Edit) error { return e.CreateRole(s, verifier) })
	case *parser.DropRoles:
		return b.editAccess("DROP ROLE", func(e *grants.Edit) error { return e.DropRoles(s) })
	case *parser.Membership:
		return b.editAccess(verbs[s.Revoke]+" ROLE", func(e *grants.Edit) error { return e.Membership(s) })
	case *parser.Grant:
		objects := b.objects(s.On)
		return b.editAccess(verbs[s.Revoke], func(e *grants.Edit) error { return e.Grant(s, objects) })
	case *parser.DefaultPrivileges:
		return b.editAccess("ALTER DEFAULT PRIVILEGES", func(e *grants.Edit) error { return e.DefaultPrivileges(s) })
	case *parser.Disown:
		return b.editAccess(map[bool]string{false: "DROP OWNED", true: "REASSIGN OWNED"}[s.Reassign], func(e *grants.Edit) error { return e.Disown(s) })
	case *parser.AlterOwner:
		tag := "ALTER " + strings.ToUpper(string(s.Of.Kind))
		if s.IfExists && len(s.Of.Names) == 1 && s.Of.Kind != catalog.SchemaKind && s.Of.Kind != catalog.DatabaseKind && b.lookup(s.Of.Names[0]) == nil {
			b.skip(`%s "%s" does not exist`, s.Of.Kind, s.Of.Names[0].Relation)
			return &stmt.Amend{Tag: tag}
		}
		objects := b.objects(s.Of)
		return b.editAccess(tag, func(e *grants.Edit) error { return e.Give(objects, s.To) })
	}
	panic(fmt.Sprintf("binder: cannot bind a %T", syntax))
}

func (b *binder) verifier(password *string) string {
	if password == nil {
		return ""
	}
	verifier, err := scram.Hash(*password)
	b.check(nil, err)
	return verifier
}

// editAccess tries a statement now, for its errors and its notices, and again on the catalog that it will change.
func (b *binder) editAccess(tag string, run func(*grants.Edit) error) stmt.Statement {
	user := b.subject()
	trial := &grants.Edit{Catalog: b.rights(), By: user}
	b.check(nil, run(trial))
	trial.WarnStranded(b.rights())
	for _, n := range trial.Notices {
		b.notify(n)
	}
	return &stmt.Amend{Tag: tag, Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) {
		e := &grants.Edit{Catalog: c, By: c.Subject(user.ID)}
		err := run(e)
		return e.Catalog, err
	}}
}

// objects resolves those whose rights a statement changes.
func (b *binder) objects(named parser.Objects) (found []catalog.Object) {
	kinds := grants.Covered(named.Kind)
	for _, name := range named.InSchemas {
		b.refuse(named.Kind == catalog.SchemaKind, nil, "ALL SCHEMAS")
		b.need(nil, b.grantableSchema(nil, name), catalog.Usage)
		found = append(found, slices.DeleteFunc(b.Catalog.Objects(), func(o catalog.Object) bool { return o.Schema != name || !slices.Contains(kinds, o.Kind) })...)
	}
	for _, f := range named.Functions {
		found = append(found, b.Catalog.FunctionObject(b.namedFunction(f, false)))
	}
	for _, name := range named.Names {
		switch where := position(name.Position); named.Kind {
		case catalog.DatabaseKind:
			if name.Relation != b.database() {
				panic(b.fail(where, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", name.Relation)))
			}
			found = append(found, b.Catalog.DatabaseObject())
		case catalog.SchemaKind:
			found = append(found, b.grantableSchema(where, name.Relation))
		default:
			r := b.relation(name)
			b.grantableSchema(where, r.Schema)
			b.refuse(r.Kind == catalog.Index, where, "changing the rights of an index, which has those of its relation,")
			if !slices.Contains(kinds, r.Kind) {
				b.relationOfKind(name, named.Kind, "")
			}
			found = append(found, b.Catalog.RelationObject(r))
		}
	}
	return found
}

func (b *binder) grantableSchema(where place, name string) catalog.Object {
	b.refuse(catalog.IsTemporary(name), where, "changing the rights of what is temporary")
	b.check(where, b.Catalog.CheckSchema(name))
	return b.Catalog.SchemaObject(name)
}

// schemaOwner returns the role that CREATE SCHEMA makes the owner.
func (b *binder) schemaOwner(s *parser.CreateSchema) *catalog.Role {
	owner, err := (&grants.Edit{Catalog: b.rights(), By: b.subject()}).OwnRole(s.Owner)
	b.check(nil, err)
	return owner
}
