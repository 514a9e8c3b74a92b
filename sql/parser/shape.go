package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
)

// Verb returns the statement's first keyword, in upper case.
func (s *Statement) Verb() string {
	text := strings.ToUpper(s.Text[:min(len(s.Text), len("DEALLOCATE"))])
	if end := strings.IndexFunc(text, func(r rune) bool { return r < 'A' || r > 'Z' }); end == 0 {
		return "SELECT" // only a query begins with a parenthesis
	} else if end > 0 {
		return text[:end]
	}
	return text
}

// maxShapeBytes bounds the statements that Shape describes.
const maxShapeBytes = 16 << 10

var constants = []pg.Token{pg.Token_SCONST, pg.Token_USCONST, pg.Token_BCONST, pg.Token_XCONST, pg.Token_ICONST, pg.Token_FCONST, pg.Token_TRUE_P, pg.Token_FALSE_P}

// Shape returns the text of a query or a write with ? for each constant, and no comments. It is empty for
// a long one, and for any other statement, where even a bare word may be a credential.
func (s *Statement) Shape() string {
	standard, ok := s.Syntax.(*Standard)
	if !ok || len(s.Text) > maxShapeBytes {
		return ""
	}
	switch standard.Node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt:
	default:
		return ""
	}
	tokens, err := scan.Tokens(s.Text)
	if err != nil {
		return ""
	}
	var shape strings.Builder
	var end int32
	for _, t := range tokens {
		if t.Start > end {
			shape.WriteByte(' ')
		}
		if end = t.End; slices.Contains(constants, t.Token) {
			shape.WriteByte('?')
		} else if t.Start < t.End {
			shape.WriteString(s.Text[t.Start:t.End])
		}
	}
	return shape.String()
}
