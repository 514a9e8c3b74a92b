package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/sqlerr"
)

// blameTypography returns p's error. To a syntax error it adds a likely cause that is hard
// to see: a space or a quote from a web page or a word processor, which SQL takes for a letter.
func (p *parser) blameTypography(tokens []*pg.ScanToken) *sqlerr.Error {
	for _, t := range tokens {
		word := p.sql[t.Start:t.End]
		if p.err.Code != sqlerr.SyntaxError || t.Token != pg.Token_IDENT || word[0] == '"' {
			continue
		}
		if i := strings.IndexFunc(word, func(r rune) bool { return unicode.In(r, unicode.Zs, unicode.Cf, unicode.Pi, unicode.Pf) }); i >= 0 {
			r, _ := utf8.DecodeRuneInString(word[i:])
			return p.err.WithHint("%q has the character %U, which SQL takes for a letter. Use a plain space or quote.", truncate(word), r)
		}
	}
	return p.err
}
