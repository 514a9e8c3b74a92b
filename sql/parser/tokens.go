package parser

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	openParen    = pg.Token_ASCII_40
	closeParen   = pg.Token_ASCII_41
	comma        = pg.Token_ASCII_44
	dot          = pg.Token_ASCII_46
	semicolon    = pg.Token_ASCII_59
	openBracket  = pg.Token_ASCII_91
	closeBracket = pg.Token_ASCII_93
)

// parser reads the tokens of one statement. The first error sticks and drops
// the remaining tokens, so that rules need not check after every step.
type parser struct {
	sql    string
	tokens []*pg.ScanToken // those not yet read
	end    int             // of the statement
	origin int
	edits  []edit // to what the grammar reads, in order
	err    *sqlerr.Error

	ignoresNulls map[int]bool
}

func (p *parser) position() int {
	if len(p.tokens) == 0 {
		return p.end
	}
	return int(p.tokens[0].Start)
}

func (p *parser) fail(err *sqlerr.Error) {
	if p.err == nil {
		p.err = err.At(p.position())
	}
	p.tokens = nil
}

func (p *parser) unsupported(feature string) { p.fail(sqlerr.Unsupported("%s", feature)) }

func (p *parser) unexpected(wanted string) {
	err := sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input")
	if len(p.tokens) > 0 {
		err = sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%.*s"`, maxMessageBytes, p.text(p.tokens[:1]))
	}
	p.fail(err.WithHint("Expected %s.", wanted))
}

func (p *parser) text(tokens []*pg.ScanToken) string {
	return p.sql[tokens[0].Start:tokens[len(tokens)-1].End]
}

// word returns the i-th token ahead, as scan.Word does.
func (p *parser) word(i int) string { return scan.Word(p.sql, p.tokens, i) }

func (p *parser) is(kind pg.Token) bool { return len(p.tokens) > 0 && p.tokens[0].Token == kind }

func (p *parser) take(n int) []*pg.ScanToken {
	taken := p.tokens[:n]
	p.tokens = p.tokens[n:]
	return taken
}

// at reports whether the words of phrase come next.
func (p *parser) at(phrase string) bool { return p.ahead(0, phrase) }

func (p *parser) ahead(i int, phrase string) bool {
	for w := range strings.SplitSeq(phrase, " ") {
		if p.word(i) != w {
			return false
		}
		i++
	}
	return true
}

func (p *parser) accept(phrase string) bool {
	found := p.at(phrase)
	if found {
		p.take(strings.Count(phrase, " ") + 1)
	}
	return found
}

func (p *parser) expect(phrase string) {
	for w := range strings.SplitSeq(phrase, " ") {
		if !p.accept(w) {
			p.unexpected(strconv.Quote(strings.ToUpper(w)))
		}
	}
}

// refuse fails if one of the phrases, each of which opens a feature, comes next.
func (p *parser) refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.at(phrase) {
			p.unsupported(strings.ToUpper(phrase))
		}
	}
}

// until counts the tokens ahead, as scan.Until does.
func (p *parser) until(stop func(i int) bool) int { return scan.Until(p.tokens, stop) }

// list reads one or more items between parentheses.
func (p *parser) list(item func()) {
	p.expect("(")
	for item(); p.accept(","); {
		item()
	}
	if !p.accept(")") {
		p.unexpected(`"," or ")"`)
	}
}

// label reads an identifier or any keyword.
func (p *parser) label() string {
	if len(p.tokens) > 0 {
		if name, ok := scan.Label(p.sql, p.tokens[0]); ok {
			p.take(1)
			return name
		}
	}
	p.unexpected("a name")
	return ""
}

// identifier reads a name that a query could also use.
func (p *parser) identifier() string {
	if len(p.tokens) > 0 && p.tokens[0].KeywordKind >= pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD {
		p.unexpected("a name. A reserved word needs double quotes to be one")
	}
	return truncate(p.label())
}

func truncate(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), MaxNameBytes)], "")
}

func (p *parser) name() Name {
	n := Name{Position: p.position()}
	n.Relation = p.identifier()
	for n.Database == "" && p.accept(".") {
		n.Database, n.Schema, n.Relation = n.Schema, n.Relation, truncate(p.label())
	}
	return n
}

// literal reads a string constant, in any of PostgreSQL's ways of quoting.
func (p *parser) literal() string {
	if !p.is(pg.Token_SCONST) && !p.is(pg.Token_USCONST) {
		p.unexpected("a string in single quotes")
		return ""
	}
	origin := p.origin
	node := p.grammar("SELECT ", p.take(1))
	p.origin = origin
	if node == nil {
		return ""
	}
	return node.GetSelectStmt().TargetList[0].GetResTarget().Val.GetAConst().GetSval().GetSval()
}

// natural reads an integer that is not negative and fits a signed one of so
// many bits, with or without quotes.
func (p *parser) natural(what string, bits int) int64 {
	n, err := strconv.ParseUint(strings.Trim(p.word(0), "'"), 10, bits-1)
	if err != nil {
		p.unexpected(what)
		return 0
	}
	p.take(1)
	return int64(n)
}
