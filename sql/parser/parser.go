package parser

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

const byteOrderMark = "\ufeff"

// Parse returns the statements of sql, without the empty ones. Every position,
// in an error here or from the binder, counts bytes from the start of sql.
func Parse(sql string) ([]*Statement, error) {
	statements, err := parse(sql)
	if err != nil {
		return nil, discreet(err, sql)
	}
	return statements, nil
}

func parse(sql string) ([]*Statement, error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	if rest, found := strings.CutPrefix(sql, byteOrderMark); found {
		sql = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	tokens, err := scan.Tokens(sql)
	if err != nil {
		return nil, grammarError(err, sql, 0).At(0) // a bad byte in an escape has no place of its own
	}
	var statements []*Statement
	for len(tokens) > 0 {
		n := statementLength(tokens)
		if n > 0 {
			p := &parser{sql: sql, tokens: tokens[:n], end: int(tokens[n-1].End)}
			if p.respell(); p.err != nil {
				return nil, p.err
			}
			if err := checkDepth(p.tokens); err != nil {
				return nil, err
			}
			all := p.tokens
			s := p.statement()
			if p.err != nil {
				return nil, p.blameTypography(all)
			}
			statements = append(statements, s)
		}
		tokens = tokens[min(n+1, len(tokens)):]
	}
	return statements, nil
}

// statementLength counts the tokens before the first semicolon outside BEGIN ATOMIC ... END.
func statementLength(tokens []*pg.ScanToken) int {
	atomic := false
	for i, t := range tokens {
		switch {
		case t.Token == pg.Token_ATOMIC && tokens[0].Token == pg.Token_CREATE && tokens[i-1].Token == pg.Token_BEGIN_P:
			atomic = true
		case t.Token == pg.Token_END_P && atomic:
			atomic = tokens[i-1].Token != semicolon && tokens[i-1].Token != pg.Token_ATOMIC
		case t.Token == semicolon && !atomic:
			return i
		}
	}
	return len(tokens)
}

func (p *parser) statement() *Statement {
	s := &Statement{Position: p.position(), Text: p.sql[p.position():p.end], tokens: len(p.tokens)}
	s.Syntax = p.syntax()
	s.Origin, s.IgnoresNulls = p.origin, p.ignoresNulls
	if len(p.tokens) > 0 {
		p.unexpected("the end of the statement")
	}
	return s
}

func (p *parser) syntax() Syntax {
	all := p.tokens
	own := p.access()
	switch {
	case own != nil:
	case p.accept("create"):
		own = p.create()
	case p.accept("drop"):
		own = p.drop()
	case p.accept("alter"):
		own = p.alter()
	case p.accept("refresh"):
		own = p.refresh()
	case p.accept("reindex"):
		own = p.reindex()
	case p.accept("show"):
		own = p.show()
	case p.accept("describe"):
		own = &ShowColumns{Name: p.name()}
	case p.accept("comment on"):
		own = p.comment()
	case p.accept("flush"):
		sources := p.accept("sources")
		own = &Flush{Sources: sources, Sinks: !sources && p.accept("sinks")}
	case p.accept("wait"):
		own = &Wait{}
	case p.accept("declare"):
		own = p.declare()
	case p.accept("fetch"):
		own = p.fetch()
	case p.accept("explain"):
		own = p.explain()
	case p.accept("backup"):
		own = p.backup()
	case p.accept("pause backups"):
		own = &PauseBackups{}
	case p.accept("resume backups"):
		own = &PauseBackups{Resume: true}
	case p.accept("pause"):
		own = &Pause{}
	case p.accept("resume"):
		own = &Pause{Resume: true}
	}
	if own != nil || p.err != nil {
		return own
	}
	p.tokens = all
	command := p.command()
	return &Standard{Command: command, Node: p.grammar("", p.take(len(p.tokens)))}
}

// command names the statement that starts here.
func (p *parser) command() string {
	n := 1
	if p.at("create") || p.at("alter") || p.at("drop") {
		n = 2
		for slices.Contains([]string{"or", "replace", "unique", "temp", "temporary", "unlogged", "foreign"}, p.word(n-1)) {
			n++
		}
	}
	words := make([]string, n)
	for i := range words {
		words[i] = p.word(i)
	}
	return strings.ToUpper(strings.Join(words, " "))
}

// grammar hands prefix and the text of tokens to PostgreSQL's grammar, and
// records the origin of the locations in the result.
func (p *parser) grammar(prefix string, tokens []*pg.ScanToken) *pg.Node {
	if !p.admits(tokens) {
		return nil
	}
	return p.grammarAt(int(tokens[0].Start), prefix, p.withoutNullTreatments(p.dotAggregates(tokens), tokens))
}

// dotAggregates returns the text of tokens with each aggregate:f( as aggregate.f(,
// which the grammar takes for a function in a schema.
func (p *parser) dotAggregates(tokens []*pg.ScanToken) string {
	text := []byte(p.text(tokens))
	for i := 1; i+2 < len(tokens); i++ {
		if tokens[i].Token == pg.Token_ASCII_58 && tokens[i-1].Token == pg.Token_AGGREGATE && tokens[i+2].Token == openParen {
			text[tokens[i].Start-tokens[0].Start] = '.'
		}
	}
	return string(text)
}

// admits reports that all is well so far, and names an extension in tokens that
// the grammar would report as a mere syntax error.
func (p *parser) admits(tokens []*pg.ScanToken) bool {
	for i := 1; i < len(tokens) && p.err == nil; i++ {
		if tokens[i].Token == pg.Token_ON && (&parser{sql: p.sql, tokens: tokens}).ahead(i-1, "emit on window close") {
			p.fail(sqlerr.Unsupported("EMIT ON WINDOW CLOSE other than on the whole query of a view or a sink").At(int(tokens[i-1].Start)))
		}
	}
	return p.err == nil
}

// grammarAt is grammar for text that stands for the statement's from start on.
func (p *parser) grammarAt(start int, prefix, text string) *pg.Node {
	if p.err != nil {
		return nil
	}
	p.origin, text = start-len(prefix), prefix+text
	respelled := p.applyEdits(text, len(prefix), p.origin)
	tree, err := pg.Parse(respelled.text)
	if err != nil {
		p.fail(respelled.blame(grammarError(err, respelled.text, 0), text, p.origin))
		return nil
	}
	respelled.relocate(tree.ProtoReflect())
	return tree.Stmts[0].Stmt
}

// grammarError converts an error that PostgreSQL's code found in text, whose
// cursor counts characters from 1.
func grammarError(err error, text string, origin int) *sqlerr.Error {
	var raised *pgparser.Error
	if !errors.As(err, &raised) {
		return sqlerr.New(sqlerr.StatementTooComplex, "statement is too complex: %v", err)
	}
	message := raised.Message
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + `..."`
	}
	e := sqlerr.New(sqlerr.SyntaxError, "%s", message)
	if raised.Cursorpos <= 0 {
		return e
	}
	characters := 0
	for i := range text {
		if characters++; characters == raised.Cursorpos {
			return e.At(origin + i)
		}
	}
	return e.At(origin + len(text))
}
