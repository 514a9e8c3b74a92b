package parser

import pg "github.com/pganalyze/pg_query_go/v6"

// Corresponding is the function that stands for the columns after CORRESPONDING BY.
const Corresponding = "corresponding by"

// setOperatorBehind returns the UNION, INTERSECT or EXCEPT that was just passed, with its ALL, or "".
func (r *respeller) setOperatorBehind() string {
	n := 1
	if t := r.back(1).GetToken(); t == pg.Token_ALL || t == pg.Token_DISTINCT {
		n++
	}
	if t := r.back(n); r.spells(t, "union") || r.spells(t, "intersect") || r.spells(t, "except") {
		return r.text(r.done[len(r.done)-n:]) + " "
	}
	return ""
}

// corresponding makes the clause a query of its own, between two of the same operator.
func (r *respeller) corresponding() {
	operator, call := r.setOperatorBehind(), `SELECT "`+Corresponding+`"`
	r.tokens[0].Token = pg.Token_UNION // as which it adds to the depth
	if r.word(1) != "by" {
		r.replace(call + "() " + operator)
		return
	}
	r.replace(call)
	r.replace("")
	all := r.tokens
	if r.list(func() { r.label() }); r.err == nil {
		n := len(all) - len(r.tokens)
		r.done, r.tokens = append(r.done, all[:n-1]...), all[n-1:]
		r.replace(") " + operator)
	}
}
