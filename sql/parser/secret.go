package parser

import (
	"regexp"
	"strings"

	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Secret is CREATE SECRET or, with Alter, ALTER SECRET.
type Secret struct {
	Name               Name
	IfNotExists, Alter bool
	Options            []Option
	Value              string
}

func (*Secret) syntax() {}

// secret reads what follows CREATE SECRET or ALTER SECRET.
func (p *parser) secret(alter bool) Syntax {
	s := &Secret{Alter: alter, IfNotExists: !alter && p.accept("if not exists")}
	if s.Name = p.name(); p.accept("with") {
		s.Options = p.options()
	}
	p.expect("as")
	s.Value = p.literal()
	return s
}

// secretReference reads SECRET name [AS FILE], if that comes next. An option that names a
// file takes its contents too, so AS FILE changes nothing.
func (p *parser) secretReference() *Name {
	if !p.at("secret") || len(p.tokens) < 2 || p.tokens[1].Start == p.tokens[0].End || p.word(1) == "," || p.word(1) == ")" {
		return nil
	}
	p.take(1)
	name := p.name()
	p.accept("as file")
	return &name
}

// Confidential reports whether the option's value is not to be stored or shown.
func (o Option) Confidential() bool { return o.Secret != nil || option.IsCredential(o.Name, o.Value) }

var (
	// mayHoldCredential matches a statement in which any token may be one, since a
	// misplaced quote makes it impossible to tell which.
	mayHoldCredential = regexp.MustCompile(`(?is)\b(create|alter)\s+secret\b|\b(user|role|group)\b.*\bpassword\b|\bwith\s*\(.*(password|secret|token|\.pem|://[^/@]*:[^/@]*@)`)
)

// discreet takes the quotation out of a syntax error, if that could be of a credential.
// The position still says where it is.
func discreet(err error, sql string) error {
	e := *sqlerr.From(err)
	before, _, quotes := strings.Cut(e.Message, ` at or near "`)
	if !quotes || !mayHoldCredential.MatchString(sql) {
		return err
	}
	e.Message = before
	return &e
}
