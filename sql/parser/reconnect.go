package parser

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Reconnect is ALTER ... CONNECTOR WITH.
type Reconnect struct {
	Kind    catalog.Kind
	Name    Name
	Options []Option
}

func (*Reconnect) syntax() {}

// reconnect reads what follows CONNECTOR.
func (p *parser) reconnect(kind catalog.Kind, name Name) Syntax {
	p.expect("with")
	position := p.position()
	r := &Reconnect{Kind: kind, Name: name, Options: p.options()}
	if len(r.Options) == 0 {
		p.fail(sqlerr.New(sqlerr.SyntaxError, "CONNECTOR WITH needs an option to change").At(position))
	}
	return r
}

var bareOption = regexp.MustCompile(`^[a-z_]+(\.[a-z_]+)*$`)

// WithOptions returns a CREATE statement whose connector has the options after instead
// of those before. Those of the table itself stay, and so does the order.
func WithOptions(sql string, before, after map[string]string) (string, error) {
	statements, err := Parse(sql)
	if err != nil {
		return "", err
	}
	c, ok := statements[0].Syntax.(*Create)
	if !ok || len(c.Options) == 0 {
		return "", sqlerr.New(sqlerr.InternalError, "a relation's definition has no connector: %.100s", sql)
	}
	var list []string
	write := func(name, value string) {
		if !bareOption.MatchString(name) {
			name = quoteLiteral(name)
		}
		list = append(list, name+" = "+quoteLiteral(value))
	}
	for _, o := range c.Options {
		if value, kept := after[o.Name]; kept {
			write(o.Name, value)
		} else if _, replaced := before[o.Name]; !replaced {
			write(o.Name, o.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if _, written := before[name]; !written {
			write(name, after[name])
		}
	}
	return sql[:c.Options[0].Position] + strings.Join(list, ", ") + ") " + sql[c.FormatPosition:], nil
}

func quoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
