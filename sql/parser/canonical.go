package parser

import (
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/types"
)

// Canonical returns a piece of SQL in a form that is for comparing: one that does not depend
// on spaces, comments, the case of words or needless quotes around names.
func Canonical(sql string) string { return canonical(sql, false) }

// CanonicalFunction is Canonical for a function, whose quoted body is SQL too.
func CanonicalFunction(sql string) string { return canonical(sql, true) }

func canonical(sql string, quotedBody bool) string {
	tokens, err := scan.Tokens(sql)
	if err != nil {
		return sql
	}
	p := &parser{sql: sql, tokens: tokens}
	var words []string
	for len(p.tokens) > 0 {
		switch t := p.tokens[0]; {
		case t.Token == pg.Token_SCONST && quotedBody && len(words) > 0 && words[len(words)-1] == "as":
			words = append(words, "{", strings.TrimSuffix(Canonical(p.literal()), " ;"), "}")
		case t.Token == pg.Token_IDENT && sql[t.Start] == '"':
			words = append(words, Quote(p.label()))
		case t.Token == pg.Token_IDENT, t.KeywordKind != pg.KeywordKind_NO_KEYWORD:
			words = append(words, p.label())
		default:
			words = append(words, p.text(p.take(1)))
		}
	}
	return strings.Join(words, " ")
}

// CanonicalType returns the same for all spellings of a type, or false if it is a struct, a
// map or unknown. Modifiers has its length or precision.
func CanonicalType(name *pg.TypeName) (base string, modifiers []string, ok bool) {
	names := name.GetNames()
	if len(names) == 0 {
		return "", nil, false
	}
	t, ok := types.ByName(names[len(names)-1].GetString_().GetSval())
	if !ok {
		return "", nil, false
	}
	for _, m := range name.Typmods {
		modifiers = append(modifiers, fmt.Sprint(m.GetAConst().GetIval().GetIval()))
	}
	return t.String() + strings.Repeat("[]", len(name.ArrayBounds)), modifiers, true
}
