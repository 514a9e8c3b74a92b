package jsonpath

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// maxTerms bounds the operands and accessors of a path, and with them its depth.
const maxTerms = 10_000

var methods = []string{"abs", "ceiling", "double", "floor", "keyvalue", "size", "type"}

type parser struct {
	scanner
	terms               int
	filters, subscripts int // that are open
}

// Parse reads a path.
func Parse(text []byte) (*Path, error) {
	p := parser{scanner: scanner{rest: string(text)}}
	if p.skipSpace(); p.rest == "" {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%.200s"`, text)
	}
	path := &Path{Strict: !p.keyword("lax") && p.keyword("strict")}
	path.root = p.disjunction()
	p.skipSpace()
	if p.require(p.rest == ""); p.err != nil {
		return nil, p.err
	}
	return path, nil
}

func (p *parser) count() {
	if p.terms++; p.terms > maxTerms {
		p.fail(sqlerr.New(sqlerr.StatementTooComplex, "jsonpath has more than %d terms", maxTerms))
	}
}

// One descent reads predicates and expressions alike. These two then say which was wanted.

func (p *parser) predicate(n *node) *node {
	p.require(n.isPredicate())
	return n
}

func (p *parser) expression(n *node) *node {
	p.require(!n.isPredicate())
	return n
}

func (p *parser) disjunction() *node {
	n := p.conjunction()
	for p.take("||") {
		n = &node{op: or, left: p.predicate(n), right: p.predicate(p.conjunction())}
	}
	return n
}

func (p *parser) conjunction() *node {
	n := p.test()
	for p.take("&&") {
		n = &node{op: and, left: p.predicate(n), right: p.predicate(p.test())}
	}
	return n
}

func (p *parser) test() *node {
	if p.take("!") {
		return &node{op: not, left: p.predicate(p.primary())}
	}
	n := p.sum()
	if symbol := p.takeAny("==", "!=", "<>", "<=", ">=", "<", ">"); symbol != "" {
		return &node{op: comparison, name: []byte(symbol), left: p.expression(n), right: p.expression(p.sum())}
	}
	switch {
	case p.keyword("starts"):
		p.require(p.keyword("with"))
		prefix := p.primary()
		p.require(prefix.op == variable || prefix.op == literal && prefix.literal.Kind() == jsonb.String)
		return &node{op: startsWith, left: p.expression(n), right: prefix}
	case p.keyword("like_regex"):
		return &node{op: likeRegex, left: p.expression(n), pattern: p.pattern()}
	}
	return n
}

func (p *parser) pattern() *regexp.Regexp {
	source, flags := string(p.quoted()), ""
	if p.keyword("flag") {
		flags = string(p.quoted())
	}
	switch {
	case strings.Trim(flags, "ismqx") != "":
		p.fail(sqlerr.New(sqlerr.SyntaxError, "invalid input syntax for type jsonpath").WithDetail("The flags of like_regex are i, s, m and q."))
	case strings.Contains(flags, "q"):
		source = regexp.QuoteMeta(source)
	case strings.Contains(flags, "x"):
		p.fail(sqlerr.Unsupported(`the flag "x" of like_regex`))
	}
	pattern, err := regexp.Compile("(?" + strings.NewReplacer("q", "", "x", "").Replace(flags) + ")" + source)
	if err != nil {
		p.fail(sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %.200s", err))
	}
	return pattern
}

func (p *parser) sum() *node { return p.chain(p.product, "+", "-") }

func (p *parser) product() *node { return p.chain(p.signed, "*", "/", "%") }

func (p *parser) chain(operand func() *node, symbols ...string) *node {
	n := operand()
	for symbol := p.takeAny(symbols...); symbol != ""; symbol = p.takeAny(symbols...) {
		n = &node{op: arithmetic, name: []byte(symbol), left: p.expression(n), right: p.expression(operand())}
	}
	return n
}

func (p *parser) signed() *node {
	if symbol := p.takeAny("+", "-"); symbol != "" {
		p.count()
		return &node{op: sign, name: []byte(symbol), left: p.expression(p.signed())}
	}
	n := p.primary()
	tail := n
	for tail.next != nil {
		tail = tail.next
	}
	for tail.next = p.accessor(); tail.next != nil; tail.next = p.accessor() {
		p.count()
		tail = tail.next
	}
	return n
}

func (p *parser) parenthesized() *node {
	p.require(p.take("("))
	if p.err != nil {
		return &node{op: root}
	}
	n := p.disjunction()
	p.require(p.take(")"))
	return n
}

func (p *parser) primary() *node {
	p.count()
	if text := p.number(); text != "" {
		d, err := decimal.Parse([]byte(text))
		if err != nil {
			p.fail(err)
		}
		return &node{op: literal, literal: jsonb.AppendNumber(nil, d)}
	}
	switch word := p.word(); {
	case word == "null" || word == "true" || word == "false":
		p.take(word)
		value, _ := jsonb.Parse(nil, []byte(word))
		return &node{op: literal, literal: value}
	case strings.HasPrefix(p.rest, `"`):
		return &node{op: literal, literal: jsonb.AppendString(nil, p.quoted())}
	case p.take("$"):
		if name, found := p.name(); found {
			return &node{op: variable, name: name}
		}
		return &node{op: root}
	case p.take("@"):
		if p.filters == 0 {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "@ is not allowed in root expressions"))
		}
		return &node{op: current}
	case p.keyword("last"):
		if p.subscripts == 0 {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "LAST is allowed only in array subscripts"))
		}
		return &node{op: last}
	case p.keyword("exists"):
		return &node{op: exists, left: p.expression(p.parenthesized())}
	}
	n := p.parenthesized()
	if p.keyword("is") {
		p.require(p.keyword("unknown"))
		return &node{op: isUnknown, left: p.predicate(n)}
	}
	return n
}

// accessor returns nil if none is next.
func (p *parser) accessor() *node {
	switch {
	case p.take("?"):
		p.filters++
		defer func() { p.filters-- }()
		return &node{op: filter, left: p.predicate(p.parenthesized())}
	case p.take("["):
		return p.subscript()
	case !p.take("."):
		return nil
	case p.take("**"):
		return p.descendants()
	case p.take("*"):
		return &node{op: anyMember}
	}
	p.require(p.number() == "")
	quoted := strings.HasPrefix(p.rest, `"`)
	name, found := p.name()
	if p.require(found); quoted || !p.take("(") {
		return &node{op: member, name: name}
	}
	lower := strings.ToLower(string(name))
	if lower == "datetime" {
		p.fail(sqlerr.Unsupported("the jsonpath method .datetime()"))
	}
	p.require(slices.Contains(methods, lower) && p.take(")"))
	return &node{op: method, name: []byte(lower)}
}

func (p *parser) subscript() *node {
	n := &node{op: anyElement}
	if !p.take("*") {
		p.subscripts++
		for n.op = subscript; len(n.ranges) == 0 || p.take(","); {
			bounds := [2]*node{p.expression(p.sum())}
			if p.keyword("to") {
				bounds[1] = p.expression(p.sum())
			}
			n.ranges = append(n.ranges, bounds)
		}
		p.subscripts--
	}
	p.require(p.take("]"))
	return n
}

func (p *parser) descendants() *node {
	n := &node{op: descendants, high: lastLevel}
	if p.take("{") {
		n.low = p.level()
		if n.high = n.low; p.keyword("to") {
			n.high = p.level()
		}
		p.require(p.take("}"))
	}
	return n
}

func (p *parser) level() int {
	if p.keyword("last") {
		return lastLevel
	}
	level, err := strconv.Atoi(p.number())
	p.require(err == nil)
	return min(level, lastLevel-1)
}
