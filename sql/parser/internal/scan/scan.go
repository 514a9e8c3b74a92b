// Package scan cuts SQL text into PostgreSQL's tokens, and finds places among them. It is
// not part of weir's public API.
package scan

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Tokens returns those of sql, without its comments.
func Tokens(sql string) ([]*pg.ScanToken, error) {
	scanned, err := pg.Scan(sql)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(scanned.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	}), nil
}

// At returns the index of the token that starts at a position.
func At(tokens []*pg.ScanToken, position int) int {
	i, _ := slices.BinarySearchFunc(tokens, position, func(t *pg.ScanToken, at int) int { return cmp.Compare(int(t.Start), at) })
	return i
}

// Until counts the tokens before the first that stop picks outside brackets,
// or before a bracket that closes none of them.
func Until(tokens []*pg.ScanToken, stop func(i int) bool) int {
	depth := 0
	for i, t := range tokens {
		if depth == 0 && (t.Token == ')' || t.Token == ']' || stop(i)) {
			return i
		}
		switch t.Token {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
	}
	return len(tokens)
}

// Item counts the tokens before the comma or the bracket that ends an item of a list.
func Item(tokens []*pg.ScanToken) int {
	return Until(tokens, func(i int) bool { return tokens[i].Token == ',' })
}

// Word returns the i-th token in lower case, or "" past the end. Quotes
// stay on, so a quoted name never equals a keyword.
func Word(sql string, tokens []*pg.ScanToken, i int) string {
	if i >= len(tokens) {
		return ""
	}
	return Lower(sql[tokens[i].Start:tokens[i].End])
}

// Label returns the name that a token spells, or false if it is no identifier and no keyword.
func Label(sql string, t *pg.ScanToken) (string, bool) {
	if t.Token != pg.Token_IDENT && t.KeywordKind == pg.KeywordKind_NO_KEYWORD {
		return "", false
	}
	text := sql[t.Start:t.End]
	if text[0] == '"' {
		return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`), true
	}
	return Lower(text), true
}

// Lower folds a name as PostgreSQL does, in its ASCII letters only.
func Lower(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r | 0x20
		}
		return r
	}, name)
}
