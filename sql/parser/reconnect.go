package parser

import (
	"regexp"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/internal/scan"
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
		r.Options = []Option{NewOption(OptionRateLimit, p.optionValue())}
		r.Options[0].Position = position
		return r
	}
	for _, action := range []Steering{SteerPause, SteerTakeOver, SteerReplay} {
		if p.accept(scan.Lower(string(action))) {
			return &Steer{Kind: kind, Name: name, Action: action}
		}
	}
	return nil
}

var bareOption = regexp.MustCompile(`^[a-z_]+(\.[a-z_]+)*$`)

// NewOption returns an option as if it had been written with its value in quotes.
func NewOption(name, value string) Option {
	written := name
	if !bareOption.MatchString(name) {
		written = quoteLiteral(name)
	}
	return Option{Name: name, Value: value, Text: written + " = " + quoteLiteral(value)}
}

func quoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
