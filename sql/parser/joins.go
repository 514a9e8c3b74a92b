package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
)

// The dialect's joins are respelled so that the mark lies in their right side:
//
//	a ASOF LEFT JOIN b ON c                 a LEFT JOIN "asof join"() CROSS JOIN b ON c
//	t FOR SYSTEM_TIME AS OF PROCTIME() x    t x TABLESAMPLE "processing time"(0)
const (
	asOfMark           = "asof join"
	processingTimeMark = "processing time"
)

// AsOfSide returns what is written on the right of an ASOF join, given the right
// side of a join. For any other join it returns nil.
func AsOfSide(right *pg.Node) *pg.Node {
	if j := right.GetJoinExpr(); IsAsOfMark(j.GetLarg()) {
		return j.Rarg
	}
	return nil
}

// IsAsOfMark reports whether an item of FROM stands for the word ASOF.
func IsAsOfMark(item *pg.Node) bool {
	functions := item.GetRangeFunction().GetFunctions()
	return len(functions) == 1 && isMark(functions[0].GetList().Items[0].GetFuncCall().GetFuncname(), asOfMark)
}

// AtProcessingTime returns the relation of an item of FROM that has FOR SYSTEM_TIME AS
// OF PROCTIME(), or nil.
func AtProcessingTime(item *pg.Node) *pg.Node {
	if s := item.GetRangeTableSample(); isMark(s.GetMethod(), processingTimeMark) {
		return s.Relation
	}
	return nil
}

func isMark(name []*pg.Node, mark string) bool {
	return len(name) == 1 && name[0].GetString_().GetSval() == mark
}

// beforeName lists the words and symbols after which "asof" can only be a name.
var beforeName = []string{"as", "from", "join", "only", "on", "and", "or", "not", "(", ",", ".", "=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/"}

// asOfWords returns how many words from the ASOF at hand to its JOIN, or 0 if it has none.
func (r *respeller) asOfWords() int {
	if before := r.back(1); before == nil || slices.Contains(beforeName, scan.Lower(r.sql[before.Start:before.End])) {
		return 0
	}
	n := 1
	for n < 3 && slices.Contains([]string{"inner", "left", "right", "full", "outer"}, r.word(n)) {
		n++
	}
	if r.word(n) != "join" {
		return 0
	}
	return n + 1
}

func (r *respeller) asOf() {
	words := r.asOfWords()
	r.replace("")
	for range words - 2 {
		r.pass()
	}
	r.replace(`JOIN "` + asOfMark + `"() CROSS JOIN `)
}

func (r *respeller) systemTime() {
	const clause, words = "for system_time as of proctime ( )", 7
	const mark = ` TABLESAMPLE "` + processingTimeMark + `"(0) `
	switch {
	case !r.at(clause):
		r.unsupported("FOR SYSTEM_TIME other than AS OF PROCTIME()")
		return
	case r.back(1).GetToken() == closeParen:
		r.unsupported("FOR SYSTEM_TIME AS OF PROCTIME() other than after the name of a relation")
		return
	}
	for range words - 1 {
		r.replace("")
	}
	alias := r.aliasWords(1)
	if alias == 0 {
		r.replace(mark)
		return
	}
	r.replace(" ")
	for range alias - 1 {
		r.pass()
	}
	r.replace(r.text(r.tokens[:1]) + mark)
}

// aliasWords returns how many tokens, from the n-th ahead, are an alias and its columns.
func (r *respeller) aliasWords(n int) int {
	end := n
	if r.word(end) == "as" {
		end++
	}
	name := r.next(end)
	isName := name.GetToken() == pg.Token_IDENT ||
		name.GetKeywordKind() == pg.KeywordKind_UNRESERVED_KEYWORD || name.GetKeywordKind() == pg.KeywordKind_COL_NAME_KEYWORD
	if !isName || end == n && (r.ahead(n, "emit on") || r.ahead(n, "emit immediately") || r.word(n) == "asof") {
		return 0
	}
	if end++; r.word(end) == "(" {
		end += 1 + slices.IndexFunc(r.tokens[end:], func(t *pg.ScanToken) bool { return t.Token == closeParen })
	}
	return end - n
}
