package parser

import (
	"strings"

	"github.com/weirdb/weir/sql/catalog"
)

// AlterColumns is an ALTER TABLE or an ALTER SOURCE that changes columns.
type AlterColumns struct {
	Kind     catalog.Kind
	Name     Name
	IfExists bool
	Changes  []ColumnChange
}

func (*AlterColumns) syntax() {}

// ColumnAction is what a ColumnChange does.
type ColumnAction int

// The actions.
const (
	AddColumn    ColumnAction = iota // Text is the whole definition
	DropColumn                       // there is no Text
	RenameColumn                     // Text is the new name
	SetType                          // Text is the type
	SetDefault                       // Text is the expression, and empty for DROP DEFAULT
	SetWatermark                     // Text is the expression and any WITH TTL
)

// ColumnChange is one action of an ALTER.
type ColumnChange struct {
	Action ColumnAction
	Column ColumnName
	Text   string
	// Optional is set by IF EXISTS and IF NOT EXISTS.
	Optional, Cascade bool
}

// alterColumns reads what follows ALTER and a kind, if that changes columns.
// Otherwise it reads nothing, and returns nil.
func (p *parser) alterColumns(kind catalog.Kind) Syntax {
	all := p.tokens
	a := &AlterColumns{Kind: kind, IfExists: p.accept("if exists")}
	p.accept("only")
	a.Name = p.name()
	changes := p.at("add") || p.at("drop") || p.at("alter") || p.at("rename") && !p.at("rename to")
	if p.err == nil && (!changes || kind != catalog.Table && kind != catalog.Source) {
		p.tokens = all
		return nil
	}
	if p.refuse("rename constraint"); p.accept("rename") {
		p.accept("column")
		column := p.columnName()
		p.expect("to")
		a.Changes = []ColumnChange{{Action: RenameColumn, Column: column, Text: p.identifier()}}
		return a
	}
	for a.Changes = []ColumnChange{p.columnChange()}; p.accept(","); {
		a.Changes = append(a.Changes, p.columnChange())
	}
	return a
}

func (p *parser) columnName() ColumnName {
	return ColumnName{Position: p.position(), Name: p.identifier()}
}

func (p *parser) columnChange() (c ColumnChange) {
	p.refuse("add constraint", "add primary key", "add unique", "add check", "add foreign key",
		"drop constraint", "drop primary key", "alter constraint")
	switch {
	case p.accept("add"):
		p.accept("column")
		c.Optional = p.accept("if not exists")
		p.refuse("watermark for")
		start := p.position()
		c.Action, c.Column = AddColumn, p.columnName()
		name := p.sql[start:p.position()]
		c.Text = name + p.phrase("a type")
	case p.accept("drop"):
		p.accept("column")
		c.Optional = p.accept("if exists")
		c.Action, c.Column, c.Cascade = DropColumn, p.columnName(), p.cascade()
	case p.accept("alter watermark for"):
		c.Action, c.Column = SetWatermark, p.columnName()
		p.expect("as")
		c.Text = p.phrase("an expression")
	case p.accept("alter"):
		p.accept("column")
		switch c.Column = p.columnName(); {
		case p.accept("type"), p.accept("set data type"):
			c.Action, c.Text = SetType, p.phrase("a type")
			if p.at("using") {
				p.unsupported("ALTER COLUMN with USING")
			}
		case p.accept("set default"):
			c.Action, c.Text = SetDefault, p.phrase("an expression")
		case p.accept("drop default"):
			c.Action = SetDefault
		case p.at("set"), p.at("drop"), p.at("add"), p.at("reset"):
			p.unsupported("ALTER COLUMN ... " + strings.ToUpper(truncate(p.word(0)+" "+p.word(1))) + " ...")
		default:
			p.unexpected("TYPE, SET DEFAULT or DROP DEFAULT")
		}
	default:
		p.unexpected("ADD, DROP or ALTER")
	}
	return c
}

// phrase passes the rest of an action, which the grammar will read as a part of a CREATE.
func (p *parser) phrase(what string) string {
	n := p.until(func(i int) bool { return p.tokens[i].Token == comma || p.word(i) == "using" })
	if n == 0 {
		p.unexpected(what)
		return ""
	}
	return p.text(p.take(n))
}
