package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
)

// Objects names some of one kind.
type Objects struct {
	Kind catalog.Kind
	// Names has those of schemas and of the database as their Relation.
	Names     []Name
	Functions []*pg.ObjectWithArgs
	// InSchemas stands for all that some schemas hold.
	InSchemas []string
}

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	// Option is set by WITH GRANT OPTION, and by GRANT OPTION FOR.
	Revoke, Option, Cascade bool
	// Privileges is 0 for ALL.
	Privileges catalog.Privileges
	On         Objects
	Grantees   []string
	By         string
}

// DefaultPrivileges is ALTER DEFAULT PRIVILEGES. Its On has only a Kind, and perhaps InSchemas.
type DefaultPrivileges struct {
	Grant
	Creators []string
}

// AlterOwner is ALTER ... OWNER TO.
type AlterOwner struct {
	Of       Objects
	IfExists bool
	To       string
}

func (*Grant) syntax()             {}
func (*DefaultPrivileges) syntax() {}
func (*AlterOwner) syntax()        {}

func (p *parser) grantOrMembership() Syntax {
	if p.until(func(i int) bool { return p.tokens[i].Token == pg.Token_ON }) < len(p.tokens) {
		g := &Grant{}
		p.grant(g, func() { g.On = p.grantedObjects(g.preposition()) })
		if g.By = CurrentUser; p.accept("granted by") {
			g.By = p.roleName()
		}
		g.Cascade = g.Revoke && p.cascade()
		return g
	}
	g := Grant{Revoke: p.at("revoke")}
	p.take(1)
	p.refuse("admin option for")
	m := &Membership{Revoke: g.Revoke, Roles: p.roleNames()}
	p.expect(g.preposition())
	m.Members = p.roleNames()
	if p.refuse("with admin option", "granted by"); m.Revoke {
		p.cascade()
	}
	return m
}

func (g *Grant) preposition() string {
	if g.Revoke {
		return "from"
	}
	return "to"
}

// grant reads from the verb to the grantees and their option. objects reads what follows ON.
func (p *parser) grant(g *Grant, objects func()) {
	if g.Revoke = p.accept("revoke"); g.Revoke {
		g.Option = p.accept("grant option for")
	} else {
		p.expect("grant")
	}
	for more := !p.accept("all privileges") && !p.accept("all"); more; more = p.accept(",") {
		p.refuse("references", "trigger")
		privilege := catalog.PrivilegeNamed(p.word(0))
		if privilege == 0 {
			p.unexpected("a privilege, such as SELECT")
			return
		}
		p.take(1)
		g.Privileges |= privilege
		if p.at("(") {
			p.unsupported("a privilege on some columns")
		}
	}
	p.expect("on")
	objects()
	p.expect(g.preposition())
	if g.Grantees = p.roleNames(); !g.Revoke {
		g.Option = p.accept("with grant option")
	}
}

// objectKind is kind for all that has rights.
func (p *parser) objectKind(suffix string) catalog.Kind {
	for _, word := range []string{"sequence", "procedure", "type", "domain", "language", "tablespace", "connection"} {
		p.refuse(word + suffix)
	}
	switch {
	case p.accept("schema" + suffix):
		return catalog.SchemaKind
	case p.accept("function" + suffix), p.accept("routine" + suffix):
		return catalog.FunctionKind
	case suffix == "" && p.accept("database"):
		return catalog.DatabaseKind
	case suffix == "" && p.accept("foreign table"):
		return catalog.Source
	}
	return p.kind(suffix)
}

func (p *parser) pluralKind() catalog.Kind {
	kind := p.objectKind("s")
	if kind == "" {
		p.unexpected("TABLES, SOURCES, VIEWS, MATERIALIZED VIEWS, SUBSCRIPTIONS or FUNCTIONS")
	}
	return kind
}

func (p *parser) identifiers() (names []string) {
	for more := true; more; more = p.accept(",") {
		names = append(names, p.identifier())
	}
	return names
}

func (p *parser) grantedObjects(end string) Objects {
	if p.accept("all") {
		o := Objects{Kind: p.pluralKind()}
		p.expect("in schema")
		o.InSchemas = p.identifiers()
		return o
	}
	kind := catalog.Table
	if !slices.Contains([]string{end, ",", "."}, p.word(1)) { // or else the word is a name
		if named := p.objectKind(""); named != "" {
			kind = named
		}
	}
	return p.objects(kind, end)
}

// objects reads the names before the words of end.
func (p *parser) objects(kind catalog.Kind, end string) Objects {
	o := Objects{Kind: kind}
	if n := p.until(func(i int) bool { return p.ahead(i, end) }); kind == catalog.FunctionKind && n > 0 {
		for _, f := range p.grammar("DROP FUNCTION ", p.take(n)).GetDropStmt().GetObjects() {
			o.Functions = append(o.Functions, f.GetObjectWithArgs())
		}
		return o
	}
	for more := true; more; more = p.accept(",") {
		if kind == catalog.SchemaKind || kind == catalog.DatabaseKind {
			o.Names = append(o.Names, Name{Position: p.position(), Relation: p.identifier()})
		} else {
			o.Names = append(o.Names, p.name())
		}
	}
	return o
}

// defaultPrivileges reads what follows ALTER DEFAULT PRIVILEGES.
func (p *parser) defaultPrivileges() Syntax {
	d := &DefaultPrivileges{Creators: []string{CurrentUser}}
	for range 2 {
		if p.accept("for role") || p.accept("for user") {
			d.Creators = p.roleNames()
		} else if p.accept("in schema") {
			d.On.InSchemas = p.identifiers()
		}
	}
	if p.grant(&d.Grant, func() { d.On.Kind = p.pluralKind() }); d.Revoke {
		p.cascade()
	}
	return d
}

// alterOwner reads an ALTER that ends with OWNER TO and a name, unless that renames a column called owner.
func (p *parser) alterOwner() Syntax {
	if before := p.word(len(p.tokens) - 4); before == "rename" || before == "column" {
		return nil
	}
	p.take(1)
	kind := p.objectKind("")
	if kind == "" {
		p.unexpected("the kind of an object, such as TABLE")
	}
	a := &AlterOwner{IfExists: p.accept("if exists")}
	p.accept("only")
	a.Of = p.objects(kind, "owner to")
	p.expect("owner to")
	a.To = p.roleName()
	return a
}
