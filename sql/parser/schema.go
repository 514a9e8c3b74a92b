package parser

import "github.com/weirdb/weir/sql/catalog"

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	// Name is empty if the schema is named after its Owner.
	Name, Owner string
	IfNotExists bool
}

// DropSchemas is DROP SCHEMA.
type DropSchemas struct {
	Names             []string
	IfExists, Cascade bool
}

// RenameSchema is ALTER SCHEMA ... RENAME TO.
type RenameSchema struct{ From, To string }

// ShowSchemas is SHOW SCHEMAS.
type ShowSchemas struct{ Like Pattern }

// Pattern is the end of a SHOW. Operator is that of LIKE or ILIKE, or empty without either.
type Pattern struct{ Operator, Text string }

// Comment is COMMENT ON a relation of some Kind, on a Column of any relation, or else on
// the schema of Name. Text is empty for NULL.
type Comment struct {
	Kind         catalog.Kind
	Name         Name
	Column, Text string
}

func (*CreateSchema) syntax() {}
func (*DropSchemas) syntax()  {}
func (*RenameSchema) syntax() {}
func (*ShowSchemas) syntax()  {}
func (*Comment) syntax()      {}

func (p *parser) createSchema() Syntax {
	c := &CreateSchema{IfNotExists: p.accept("if not exists")}
	if !p.at("authorization") {
		c.Name = p.identifier()
	}
	if c.Owner = CurrentUser; p.accept("authorization") {
		c.Owner = p.roleName()
	}
	if p.at("create") || p.at("grant") {
		p.unsupported("a statement inside CREATE SCHEMA")
	}
	return c
}

func (p *parser) dropSchemas() Syntax {
	d := &DropSchemas{IfExists: p.accept("if exists")}
	for d.Names = []string{p.identifier()}; p.accept(","); {
		d.Names = append(d.Names, p.identifier())
	}
	d.Cascade = p.cascade()
	return d
}

func (p *parser) cascade() bool { return !p.accept("restrict") && p.accept("cascade") }

func (p *parser) alterSchema() Syntax {
	from := p.identifier()
	p.refuse("swap with")
	p.expect("rename to")
	return &RenameSchema{From: from, To: p.identifier()}
}

// shownSchema reads the FROM of a SHOW, or returns "".
func (p *parser) shownSchema() string {
	if p.accept("from") || p.accept("in") {
		return p.identifier()
	}
	return ""
}

func (p *parser) pattern() Pattern {
	switch {
	case p.accept("like"):
		return Pattern{"~~", p.literal()}
	case p.accept("ilike"):
		return Pattern{"~~*", p.literal()}
	}
	return Pattern{}
}

// comment reads what follows COMMENT ON.
func (p *parser) comment() Syntax {
	c := &Comment{Kind: p.kind("")}
	switch {
	case c.Kind != "":
		c.Name = p.name()
	case p.accept("schema"):
		c.Name = Name{Position: p.position(), Schema: p.identifier()}
	case p.accept("column"):
		n := p.name()
		if n.Schema == "" || n.Database != "" && p.at(".") {
			p.expect(".")
			c.Name, c.Column = n, truncate(p.label())
		} else {
			c.Name, c.Column = Name{Schema: n.Database, Relation: n.Schema, Position: n.Position}, n.Relation
		}
	default:
		return nil
	}
	if p.expect("is"); !p.accept("null") {
		c.Text = p.literal()
	}
	return c
}
