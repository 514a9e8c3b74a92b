package parser

import "math"

// Since says where a subscription cursor starts.
type Since string

// The starts, as SQL spells them.
const (
	SinceNow       Since = "SINCE now()"
	SinceBegin     Since = "SINCE begin()"
	SinceEpoch     Since = "SINCE EPOCH"
	SinceTimestamp Since = "SINCE"
	SinceFull      Since = "FULL"
)

// Subscribe is DECLARE ... SUBSCRIPTION CURSOR.
type Subscribe struct {
	Cursor string
	Name   Name
	Since  Since
	// At is the epoch, or the milliseconds since 1970.
	At int64
}

// FetchWith is a FETCH that has a WITH clause.
type FetchWith struct {
	Cursor  string
	Count   int64
	Options []Option
}

func (*Subscribe) syntax() {}
func (*FetchWith) syntax() {}

// subscription reads what follows the name in CREATE SUBSCRIPTION.
func (p *parser) subscription(c *Create) {
	if p.at("connection") {
		p.unsupported("a subscription to a PostgreSQL publication")
	}
	p.expect("from")
	if c.Query = p.wholeRelation(); p.accept("with") {
		c.Options = p.options()
	}
}

// declare reads what follows DECLARE, if that is a subscription cursor.
func (p *parser) declare() Syntax {
	if !p.ahead(1, "subscription cursor") {
		return nil
	}
	s := &Subscribe{Cursor: p.identifier(), Since: SinceNow}
	p.expect("subscription cursor for")
	switch s.Name = p.name(); {
	case p.accept("full"):
		s.Since = SinceFull
	case !p.accept("since"), p.accept("now ( )"), p.accept("proctime ( )"):
	case p.accept("begin ( )"):
		s.Since = SinceBegin
	case p.accept("epoch"):
		s.Since, s.At = SinceEpoch, p.natural("an epoch", 64)
	default:
		s.Since, s.At = SinceTimestamp, p.natural("now(), begin(), EPOCH and a number, or the milliseconds since 1970", 53)
	}
	return s
}

// fetch reads what follows FETCH, if that has a WITH clause.
func (p *parser) fetch() Syntax {
	if p.until(func(i int) bool { return p.ahead(i, "with (") }) == len(p.tokens) {
		return nil
	}
	f := &FetchWith{Count: 1}
	switch p.accept("forward"); {
	case p.accept("all"):
		f.Count = math.MaxInt64
	case !p.accept("next") && !p.at("from") && !p.at("in") && p.word(1) != "with":
		f.Count = p.natural("NEXT, ALL or a number of rows", 64)
	}
	if !p.accept("from") {
		p.accept("in")
	}
	f.Cursor = p.identifier()
	p.expect("with")
	f.Options = p.options()
	return f
}
