package parser

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// The dialect has forms that PostgreSQL's grammar lacks, and that can stand deep
// in a query. They are respelled as forms that it has:
//
//	STRUCT<a int, b text>    struct("a"::int, "b"::text)
//	STRUCT<>                 struct(NULL)
//	MAP(text, int)           map(NULL::text, NULL::int)
//	MAP {k: v}               ("map{}"(k, v))
//	MAP(query)               ("map()"((query)))
//	f(a, |x, y| body)        f(a, "|"(x, y), body)
//	f(a)[1], ARRAY[a][1]     (f(a))[1], (ARRAY[a])[1]
//	SESSION WITH GAP g       RANGE "session gap"(g) PRECEDING
//	* EXCEPT (a, b)          *, "* except"(a, b)
//	AS CHANGELOG FROM r      AS (TABLE r ORDER BY "as changelog"())
//	UNION CORRESPONDING      UNION SELECT "corresponding by"() UNION
//
// Those of joins are in joins.go.
const (
	// MapLiteral is the function that stands for MAP {...}.
	MapLiteral = "map{}"
	// MapOfQuery is the function that stands for MAP(query).
	MapOfQuery = "map()"
	// LambdaParameters is the function that stands for the parameters of a lambda.
	LambdaParameters = "|"
	// SessionGap is the function that marks the offset of a frame as the gap between sessions.
	SessionGap = "session gap"
	// StarExcept is the function that stands for the columns that the * before it leaves out.
	StarExcept = "* except"
	// changelogMark is the function that marks a WITH query as the changes of its relation.
	changelogMark = "as changelog"
)

// A bracket is one that is open while a statement is respelled.
type bracket struct {
	kind bracketKind
	// callee is the name before it, or ARRAY, if a subscript could follow the two.
	callee *pg.ScanToken
	// separators counts the colons and commas of a map so far.
	separators int
	// gap is set while the gap of a window's session frame is being read.
	gap bool
	// with is set from a WITH to the next SELECT, where AS CHANGELOG is no alias.
	with bool
}

type bracketKind uint8

const (
	plainBracket bracketKind = iota
	castBracket
	signatureBracket // holds types without names
	mapQueryBracket
	structBracket
	mapTypeBracket
	mapBracket
	lambdaBracket
)

// respeller moves a statement's tokens to done, and notes the edits to its text.
type respeller struct {
	*parser
	done     []*pg.ScanToken
	brackets []bracket
	// typeNext is set where a nested type has one of its own.
	typeNext bool
}

// respell fills p.edits. It turns the new forms' brackets into parentheses among
// the tokens too, so that the rest of the parser sees how they nest.
func (p *parser) respell() {
	r := respeller{parser: p, brackets: []bracket{{}}}
	for len(p.tokens) > 0 {
		r.step()
	}
	if p.err == nil {
		p.tokens = r.done
		slices.SortFunc(p.edits, func(a, b edit) int { return a.start - b.start })
	}
}

func (r *respeller) top() *bracket { return &r.brackets[len(r.brackets)-1] }

// spells reports whether a token is that word or symbol.
func (r *respeller) spells(t *pg.ScanToken, word string) bool {
	return t != nil && strings.EqualFold(r.sql[t.Start:t.End], word)
}

// back returns the n-th token behind, and next the n-th ahead, counting the one at hand as 0.
func (r *respeller) back(n int) *pg.ScanToken {
	if n > len(r.done) {
		return nil
	}
	return r.done[len(r.done)-n]
}

func (r *respeller) next(n int) *pg.ScanToken {
	if n >= len(r.tokens) {
		return nil
	}
	return r.tokens[n]
}

// begins reports whether the n-th token ahead begins with a character.
func (r *respeller) begins(n int, c byte) bool {
	return r.next(n) != nil && r.sql[r.next(n).Start] == c
}

func (r *respeller) pass() { r.done = append(r.done, r.take(1)...) }

// replace passes a token, whose place is taken by text.
func (r *respeller) replace(text string) {
	r.edits = append(r.edits, edit{int(r.tokens[0].Start), int(r.tokens[0].End), text})
	r.pass()
}

// replaced reports whether the token just passed has an edit. It cannot have a second.
func (r *respeller) replaced(t *pg.ScanToken) bool {
	return len(r.edits) > 0 && r.edits[len(r.edits)-1].end > int(t.GetStart())
}

// replaceSymbol is replace for the first character of a token, such as that of >>.
func (r *respeller) replaceSymbol(as pg.Token, text string) {
	t := r.tokens[0]
	r.edits = append(r.edits, edit{int(t.Start), int(t.Start) + 1, text})
	r.done = append(r.done, &pg.ScanToken{Start: t.Start, End: t.Start + 1, Token: as})
	if t.Start++; t.Start == t.End {
		r.take(1)
	}
}

func (r *respeller) open(kind bracketKind, text string) {
	r.replaceSymbol(openParen, text)
	r.brackets = append(r.brackets, bracket{kind: kind})
}

func (r *respeller) close(text string) {
	r.replaceSymbol(closeParen, text)
	r.brackets = r.brackets[:len(r.brackets)-1]
}

func (r *respeller) step() {
	t, in, typeNext := r.tokens[0], r.top().kind, r.typeNext
	r.typeNext = false
	switch {
	case r.spells(t, "struct") && r.begins(1, '<') && (typeNext || r.typeFollows(0)):
		r.pass()
		if r.open(structBracket, "("); r.begins(0, '>') {
			r.close("NULL)")
		} else {
			r.fieldName()
		}
	case r.spells(t, "map") && r.begins(1, '(') && (r.word(2) == "select" || r.word(2) == "with" || r.word(2) == "values" && r.begins(3, '(')) &&
		r.back(1).GetToken() != pg.Token_INTO && r.back(1).GetToken() != dot:
		r.replace(`("` + MapOfQuery + `"`)
		r.open(mapQueryBracket, "((")
	case r.spells(t, "map") && r.begins(1, '(') && (typeNext || r.typeFollows(0)):
		r.pass()
		r.open(mapTypeBracket, "(NULL::")
		r.typeNext = true
	case r.spells(t, "map") && r.begins(1, '{'):
		r.replace(`("` + MapLiteral + `"`)
		r.open(mapBracket, "(")
	case t.Token == pg.Token_SESSION && len(r.brackets) > 1 && r.at("session with gap"):
		r.replace("RANGE")
		r.replace(`"` + SessionGap + `"`)
		r.replace("(")
		r.top().gap = true
	case r.top().gap && t.Token == pg.Token_EXCLUDE:
		r.replace(") PRECEDING EXCLUDE")
		r.top().gap = false
	case r.spells(t, "|") && r.back(1).GetToken() == comma && len(r.brackets) > 1:
		r.open(lambdaBracket, `"`+LambdaParameters+`"(`)
	case t.Token == pg.Token_EXCEPT && r.spells(r.back(1), "*") && r.begins(1, '(') && !slices.Contains(queryStarts, r.word(2)):
		r.replace(`,"` + StarExcept + `"`)
	case t.Token == pg.Token_SELECT, t.Token == pg.Token_WITH && !r.at("with time zone"):
		r.top().with = t.Token == pg.Token_WITH
		r.pass()
	case t.Token == pg.Token_AS && r.top().with && r.at("as changelog from"):
		r.changelog()
	case r.spells(t, "corresponding") && r.setOperatorBehind() != "":
		r.corresponding()
	case t.Token == pg.Token_FOR && r.at("for system_time"):
		r.systemTime()
	case r.spells(t, "asof") && r.asOfWords() > 0:
		r.asOf()
	case in == lambdaBracket && r.begins(0, '|'):
		r.close("),")
	case in == structBracket && r.begins(0, '>'):
		r.close(")")
	case in == structBracket && t.Token == comma:
		r.pass()
		r.fieldName()
	case in == mapTypeBracket && t.Token == comma:
		r.replace(",NULL::")
		r.typeNext = true
	case in == mapBracket && (t.Token == comma || r.spells(t, ":") || r.spells(t, "}")):
		r.mapSeparator()
	case t.Token == openParen || t.Token == openBracket:
		r.openPlain()
	case t.Token == closeParen || t.Token == closeBracket:
		r.closePlain()
	default:
		r.pass()
	}
}

// typeFollows reports whether only a type can stand at the token that was passed so
// many steps ago.
func (r *respeller) typeFollows(ago int) bool {
	before, earlier := r.back(ago+1), r.back(ago+2)
	listed := func(t *pg.ScanToken) bool { return t.GetToken() == openParen || t.GetToken() == comma }
	switch before.GetToken() {
	case pg.Token_TYPECAST, pg.Token_TYPE_P, pg.Token_RETURNS, pg.Token_SETOF:
		return true
	case pg.Token_AS:
		return r.top().kind == castBracket
	case openParen, comma:
		return r.top().kind == signatureBracket
	}
	named := before.GetToken() == pg.Token_IDENT ||
		before.GetKeywordKind() == pg.KeywordKind_UNRESERVED_KEYWORD || before.GetKeywordKind() == pg.KeywordKind_COL_NAME_KEYWORD
	return named && (listed(earlier) || slices.Contains([]pg.Token{pg.Token_COLUMN, pg.Token_ADD_P, pg.Token_EXISTS}, earlier.GetToken()) &&
		r.spells(r.done[0], "alter"))
}

func (r *respeller) fieldName() {
	at := r.tokens
	if name := r.label(); r.err == nil {
		r.tokens = at
		r.replace(`"` + strings.ReplaceAll(name, `"`, `""`) + `"::`)
		r.typeNext = true
	}
}

func (r *respeller) changelog() {
	r.pass()
	r.replace("(")
	r.replace("TABLE")
	at := r.tokens
	if r.name(); r.err == nil {
		last := len(at) - len(r.tokens) - 1
		r.done, r.tokens = append(r.done, at[:last]...), at[last:]
		r.replace(r.text(r.tokens[:1]) + ` ORDER BY "` + changelogMark + `"())`)
	}
}

// AsChangelog returns the relation of a WITH query that is AS CHANGELOG, or nil.
func AsChangelog(c *pg.CommonTableExpr) *pg.RangeVar {
	s := c.Ctequery.GetSelectStmt()
	if len(s.GetSortClause()) != 1 || len(s.FromClause) != 1 {
		return nil
	}
	if name := s.SortClause[0].GetSortBy().Node.GetFuncCall().GetFuncname(); len(name) != 1 || name[0].GetString_().GetSval() != changelogMark {
		return nil
	}
	return s.FromClause[0].GetRangeVar()
}

func (r *respeller) mapSeparator() {
	afterKey := r.top().separators%2 == 0
	r.top().separators++
	switch t := r.tokens[0]; {
	case r.spells(t, "}") && (!afterKey || r.back(1).Token == openParen):
		r.close("))")
	case r.spells(t, ":") && afterKey, t.Token == comma && !afterKey:
		r.replaceSymbol(comma, ",")
	default:
		r.unexpected("entries such as {key: value, key: value}")
	}
}

func (r *respeller) openPlain() {
	var b bracket
	isRoutine := func(t *pg.ScanToken) bool { return t.Token == pg.Token_FUNCTION || t.Token == pg.Token_PREPARE }
	switch before := r.back(1); {
	case before.GetToken() == pg.Token_CAST:
		b.kind = castBracket
	case len(r.brackets) == 1 && before.GetToken() == pg.Token_IDENT && len(r.done) < 10 && slices.ContainsFunc(r.done, isRoutine):
		b.kind = signatureBracket
	case r.back(2).GetToken() == dot || r.typeFollows(1) || r.replaced(before):
	case before.GetToken() == pg.Token_ARRAY, before.GetToken() == pg.Token_IDENT && r.is(openParen):
		b.callee = before
	}
	r.brackets = append(r.brackets, b)
	r.pass()
}

func (r *respeller) closePlain() {
	b := *r.top()
	switch {
	case b.kind == structBracket:
		r.unexpected(`"," or ">"`)
		return
	case b.kind >= mapBracket:
		r.unexpected(`"}" or "|" to close what was opened`)
		return
	case b.kind == mapQueryBracket && r.is(closeParen):
		r.replace(")))")
	case b.gap:
		r.replace(") PRECEDING)")
	case b.callee != nil && r.begins(1, '[') && !r.begins(2, ']'):
		r.edits = append(r.edits, edit{int(b.callee.Start), int(b.callee.End), "(" + r.sql[b.callee.Start:b.callee.End]})
		r.replace(r.text(r.tokens[:1]) + ")")
	default:
		r.pass()
	}
	r.brackets = r.brackets[:max(len(r.brackets)-1, 1)]
}
