package parser

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Reconnect is ALTER ... CONNECTOR WITH, or SET of the one option that has that form too.
type Reconnect struct {
	Kind    catalog.Kind
	Name    Name
	Options []Option
}

// Steer is ALTER ... PAUSE, TAKE OVER or REPLAY DEAD LETTERS, of a source or a table.
type Steer struct {
	Kind   catalog.Kind
	Name   Name
	Action Steering
}

// Steering is what a Steer does, as SQL spells it.
type Steering string

// The actions.
const (
	SteerPause    Steering = "PAUSE"
	SteerTakeOver Steering = "TAKE OVER"
	SteerReplay   Steering = "REPLAY DEAD LETTERS"
)

// OptionRateLimit is the option that ALTER ... SET can change.
const OptionRateLimit = "source_rate_limit"

func (*Reconnect) syntax() {}
func (*Steer) syntax()     {}

// connection reads what follows ALTER and a name, if that is about a connector and no
// RESUME. Otherwise it reads nothing, and returns nil.
func (p *parser) connection(kind catalog.Kind, name Name) Syntax {
	r, position := &Reconnect{Kind: kind, Name: name}, p.position()
	switch {
	case p.accept("connector"):
		p.expect("with")
		position = p.position()
		if r.Options = p.options(); len(r.Options) == 0 {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "CONNECTOR WITH needs an option to change").At(position))
		}
		return r
	case p.accept("set " + OptionRateLimit):
		if !p.accept("=") {
			p.expect("to")
		}
		r.Options = []Option{newOption(OptionRateLimit, p.optionValue())}
		r.Options[0].Position = position
		return r
	}
	for _, action := range []Steering{SteerPause, SteerTakeOver, SteerReplay} {
		if p.accept(lower(string(action))) {
			return &Steer{Kind: kind, Name: name, Action: action}
		}
	}
	return nil
}

// WithOptions returns a CREATE statement that has the changes, in the place of the options
// that they replace, after WITH or ENCODE, or else at the end of WITH.
func WithOptions(sql string, changes []Option, replaces func(change, old string) bool) (string, error) {
	statements, err := Parse(sql)
	if err != nil {
		return "", err
	}
	c, ok := statements[0].Syntax.(*Create)
	if !ok || len(c.Options) == 0 {
		return "", sqlerr.New(sqlerr.InternalError, "a relation's definition has no connector: %.100s", sql)
	}
	options, changes := slices.Clone(c.Options), slices.Clone(changes)
	for _, old := range slices.Backward(c.FormatOptions) {
		if i := slices.IndexFunc(changes, func(change Option) bool { return change.Name == old.Name }); i >= 0 {
			sql, changes = old.replaced(sql, changes[i]), slices.Delete(changes, i, i+1)
		}
	}
	for _, change := range changes {
		if i := slices.IndexFunc(c.Options, func(old Option) bool { return replaces(change.Name, old.Name) }); i >= 0 {
			options[i] = change
		} else {
			options = append(options, change)
		}
	}
	list := make([]string, len(options))
	for i, o := range options {
		list[i] = o.redacted()
	}
	return strings.TrimSpace(sql[:c.Options[0].Position] + strings.Join(list, ", ") + ") " + sql[c.FormatPosition:]), nil
}

// replaced returns the statement that o was parsed from, with another option in its place.
func (o Option) replaced(sql string, by Option) string {
	return sql[:o.Position] + by.redacted() + sql[o.Position+len(o.Text):]
}

var bareOption = regexp.MustCompile(`^[a-z_]+(\.[a-z_]+)*$`)

func newOption(name, value string) Option {
	written := name
	if !bareOption.MatchString(name) {
		written = quoteLiteral(name)
	}
	return Option{Name: name, Value: value, Text: written + " = " + quoteLiteral(value)}
}

func quoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
