package parser

import (
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// MaxTextBytes bounds the text of one call to Parse.
	MaxTextBytes = 16 << 20
	// MaxTokens bounds its words and symbols, each of which takes a few hundred
	// bytes while it is parsed.
	MaxTokens = 1 << 20
	// MaxDepth bounds the height of a statement's tree. The C stack gives out
	// at some tens of thousands.
	MaxDepth = 1000

	// MaxNameBytes is where PostgreSQL's grammar cuts an identifier.
	MaxNameBytes = 63
	// maxMessageBytes cuts a message that quotes a token, which may be all the text.
	maxMessageBytes = 200
)

// checkText refuses text that the scanner must not see. It counts words and
// symbols inside strings too, since only the scanner can tell them apart.
func checkText(sql string) error {
	const hint = "Send several smaller statements, or pass long values as parameters."
	if len(sql) > MaxTextBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "SQL text of %d bytes is longer than the limit of %d", len(sql), MaxTextBytes).WithHint(hint)
	}
	tokens, inWord := 0, false
	for i, r := range sql {
		if r == 0 || r == utf8.RuneError && sql[i:min(i+3, len(sql))] != string(utf8.RuneError) {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, sql[i]).At(i)
		}
		word := r >= utf8.RuneSelf || r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
		if r > ' ' && (!word || !inWord) {
			tokens++
		}
		inWord = word
	}
	if tokens > MaxTokens {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "SQL text has more than %d words and symbols", MaxTokens).WithHint(hint)
	}
	return nil
}

// A level is an open bracket or CASE. Its content is a list of terms, cut at
// the separators that the grammar keeps flat.
type level struct {
	isCase   bool
	chain    int // operators and keywords in the current term
	nested   int // the tallest level closed in the current term
	tallest  int // the tallest finished term
	betweens int // BETWEENs that await their AND, which is no separator
}

func (l *level) height() int { return max(l.tallest, l.chain+l.nested) }

func (l *level) separate() { l.tallest, l.chain, l.nested = l.height(), 0, 0 }

// checkDepth bounds the height of the tree that tokens can parse to, to within
// a small factor. Any operator or keyword may add a node above the rest of its
// term. Joins and set operations nest across separators, so they count for the
// whole statement.
func checkDepth(tokens []*pg.ScanToken) error {
	levels := []level{{}}
	combined := 0
	top := func() *level { return &levels[len(levels)-1] }
	pop := func() {
		if len(levels) > 1 {
			height := top().height() + 1
			levels = levels[:len(levels)-1]
			top().nested = max(top().nested, height)
		}
	}
	for i, t := range tokens {
		kind := t.Token
		if i > 0 && t.KeywordKind != pg.KeywordKind_NO_KEYWORD && (tokens[i-1].Token == dot || tokens[i-1].Token == pg.Token_AS) {
			kind = pg.Token_IDENT
		}
		switch kind {
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, dot:
		case openParen, openBracket, pg.Token_CASE:
			if i > 0 && tokens[i-1].Token == closeBracket {
				top().chain++ // a subscript of a subscript
			}
			levels = append(levels, level{isCase: kind == pg.Token_CASE})
		case closeParen, closeBracket:
			for top().isCase {
				pop()
			}
			pop()
		case pg.Token_END_P:
			if top().isCase {
				pop()
			}
		case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
			combined++
			top().separate()
		case comma, pg.Token_OR, pg.Token_WHEN:
			top().separate()
		case pg.Token_AND:
			if top().betweens == 0 {
				top().separate()
			} else {
				top().betweens--
			}
		case pg.Token_BETWEEN:
			top().betweens++
			top().chain++
		default:
			top().chain++
		}
		if combined+len(levels)+top().height() > MaxDepth {
			return sqlerr.New(sqlerr.StatementTooComplex, "statement is nested more than %d levels deep", MaxDepth).
				WithHint("Each bracket, operator, join and set operation in a chain is a level.").At(int(t.Start))
		}
	}
	return nil
}
