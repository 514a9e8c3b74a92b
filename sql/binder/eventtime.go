package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxHops bounds the windows of a HOP that one row falls into.
const maxHops = 100_000

// windowSpans names the intervals that each function needs.
var windowSpans = map[string][]string{"tumble": {"size"}, "hop": {"slide", "size"}, "gap_fill": {"step"}}

// timeWindow binds TUMBLE, HOP or GAP_FILL.
func (b *binder) timeWindow(n *pg.RangeFunction, w *parser.TimeWindow) *scope {
	f, names, title := w.Call, windowSpans[w.Name], strings.ToUpper(w.Name)
	b.refuse(n.Ordinality || len(n.Coldeflist) > 0, f, "WITH ORDINALITY or column definitions on "+title)
	b.refuseAggregateClauses(f, title)
	bind, most, rest := func(s *scope) { b.windowBounds(w, s) }, len(names)+1, "offset"
	if w.Name == "gap_fill" {
		bind, most, rest = func(s *scope) { b.gapFill(f, s) }, len(f.Args), "fill, ..."
	}
	if given := len(f.Args) - 2; given < len(names) || given > most || w.Relation == nil {
		panic(b.fail(f, sqlerr.New(sqlerr.UndefinedFunction, "%s takes (relation, column, %s [, %s])", title, strings.Join(names, ", "), rest).
			WithHint("The relation is the name of a table, a view, a source or a WITH query.")))
	}
	v := w.Relation
	v.Alias = nil // its column names may cover the window's too
	s := b.fromItem(&pg.Node{Node: &pg.Node_RangeVar{RangeVar: v}})
	bind(s)
	t := s.tables[0]
	if n.Alias != nil {
		t = table{name: n.Alias.Aliasname, hides: t.name}
	}
	b.rename(f, s, t, identifiers(n.Alias.GetColnames()))
	return s
}

func (b *binder) refuseAggregateClauses(f *pg.FuncCall, title string) {
	b.refuse(f.Over != nil || f.AggFilter != nil || f.AggDistinct || f.FuncVariadic || len(f.AggOrder) > 0, f, "a clause of an aggregate's on "+title)
}

// windowBounds adds to s the columns of a TUMBLE or a HOP. Windows start at the offset from
// 1970 plus each multiple of the slide, which for TUMBLE is the size.
func (b *binder) windowBounds(w *parser.TimeWindow, s *scope) {
	f, names, title := w.Call, windowSpans[w.Name], strings.ToUpper(w.Name)
	time := b.windowedTime(s, f.Args[1], title)
	spans := map[string]int64{}
	for i, arg := range f.Args[2:] {
		name := append(slices.Clip(names), "offset")[i]
		spans[name] = b.windowSpan(arg, name, title)
	}
	size, slide := spans["size"], cmp.Or(spans["slide"], spans["size"])
	if size/slide > maxHops {
		panic(b.fail(f, sqlerr.New(sqlerr.ProgramLimitExceeded, "the size of a HOP can be at most %d times its slide", maxHops)))
	}

	// No call here is in the session's zone: every window has the same length.
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		e, err := expr.Call(name, args...)
		b.check(f, err)
		return e
	}
	span := func(micros int64) *expr.Expr {
		return expr.Const(types.ValueOf(types.Interval, types.Span{Micros: micros}))
	}
	origin := expr.Const(types.ValueOf(time.Type, spans["offset"]%slide))
	width, start := len(s.node.Columns), call("date_bin", span(slide), time, origin)
	if w.Name == "hop" {
		first := call("+", call("date_bin", span(slide), call("-", time, span(size)), origin), span(slide))
		bounds := plan.Pick(plan.Over(s.node, &plan.Filter{Predicate: call("isfinite", time)}), plan.Range(width))
		starts := plan.Set{
			Args: []int{bounds.Add("_first", first), bounds.Add("_last", start), bounds.Add("_slide", span(slide))},
			Next: call("+", expr.Column(0, time.Type), expr.Column(1, types.Interval)),
		}
		s.node = plan.NewUnnest(bounds, &plan.Unnest{Keep: plan.Range(width), Sets: []plan.Set{starts}, Panes: size/slide > 1}, []types.Type{time.Type})
		start = s.node.Ref(width)
	}
	s.node = plan.Pick(s.node, plan.Range(width))
	s.node.Add("window_start", start)
	s.node = plan.Pick(s.node, plan.Range(width+1))
	s.node.Add("window_end", call("+", s.node.Ref(width), span(size)))
	b.grow(f, 4*width)
	for i, field := range s.node.Columns[width:] {
		s.columns = append(s.columns, column{name: field.Name, value: s.node.Ref(width + i)})
	}
}

// columnOf binds an argument that names a column of the function's relation.
func (b *binder) columnOf(s *scope, n *pg.Node, title string) *expr.Expr {
	if n.GetColumnRef() == nil {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.SyntaxError, "this argument of %s must be a column's name", title)))
	}
	e := b.expression(&clause{name: title, scope: s}, n)
	if e.Kind != expr.KindColumn || e.Column < 0 {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.InvalidColumnReference, "this argument of %s must be a column of its relation", title)))
	}
	return e
}

// windowedTime binds the column by which rows fall into windows. A date counts as its midnight.
func (b *binder) windowedTime(s *scope, n *pg.Node, title string) *expr.Expr {
	time := b.columnOf(s, n, title)
	switch {
	case time.Type == types.Date:
		return b.implicit(at{n}, time, types.Timestamp)
	case time.Type != types.Timestamp && time.Type != types.Timestamptz:
		panic(b.fail(at{n}, sqlerr.New(sqlerr.DatatypeMismatch, "%s needs a column of type timestamp, timestamptz or date, not %s", title, time.Type)))
	}
	return time
}

// constantSpan binds an argument that is a constant interval.
func (b *binder) constantSpan(n *pg.Node, name, title string) types.Span {
	e := b.expression(&clause{name: title, scope: &scope{}}, n)
	if len(e.Columns()) > 0 || e.Volatile() || !expr.CanCast(e.Type, types.Interval, expr.Implicit) {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.DatatypeMismatch, "the %s of %s must be a constant interval", name, title)))
	}
	value := b.constant(at{n}, e, types.Interval)
	if value.Null && b.describing {
		return types.Span{Days: 1}
	}
	if value.Null {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.InvalidParameterValue, "the %s of %s must not be null", name, title)))
	}
	return types.Load[types.Span](value.Raw)
}

// windowSpan returns a constant interval in µs, with 24 hours to the day.
func (b *binder) windowSpan(n *pg.Node, name, title string) int64 {
	invalid := func(rule string) failure {
		return b.fail(at{n}, sqlerr.New(sqlerr.InvalidParameterValue, "the %s of %s must %s", name, title, rule))
	}
	span := b.constantSpan(n, name, title)
	if span.Months != 0 {
		panic(b.fail(at{n}, sqlerr.Unsupported("months or years in the %s of %s", name, title).WithHint("They differ in length. Group by date_trunc('month', column).")))
	}
	high, low := span.Total()
	micros := int64(low)
	switch {
	case high != micros>>63:
		panic(invalid("be shorter"))
	case micros <= 0 && name != "offset":
		panic(invalid("be above zero"))
	}
	return micros
}

// defineWatermark binds the WATERMARK clause of a relation whose columns are complete.
func (b *binder) defineWatermark(r *catalog.Relation, c *parser.Create) {
	if len(c.Watermarks) == 0 {
		return
	}
	clauseOf := c.Watermarks[0]
	where, node := position(clauseOf.Position), at{clauseOf.Expr}
	b.refuse(len(c.Watermarks) > 1, position(c.Watermarks[len(c.Watermarks)-1].Position), "more than one WATERMARK")
	b.refuse(r.Upsert.Follows, where, "a WATERMARK under FORMAT DEBEZIUM")
	if r.Kind == catalog.Table && !r.AppendOnly && !clauseOf.TTL {
		panic(b.fail(where, sqlerr.Unsupported("a WATERMARK on a table that is not APPEND ONLY").
			WithHint("An update or a delete could change a row of any age. Add APPEND ONLY after the columns, or WITH TTL after the watermark, which deletes the rows that it passes.")))
	}
	i := b.declaredColumn(where, r, clauseOf.Column, "WATERMARK")
	b.refuse(clauseOf.TTL && r.Kind == catalog.Source, where, "WITH TTL on a source, which keeps no rows,")
	b.refuse(r.Upsert.TTL > 0, where, "both WITH TTL and "+clauses.OptionTTL)
	b.refuse(r.Columns[i].Merge != "" || r.Columns[i].Generated != nil && r.Combines(), where, "a WATERMARK for a column that is merged, or generated from combined rows,")
	t := r.Columns[i].Type
	if !plan.CanHaveWatermark(t) {
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" of type %s cannot have a watermark`, clauseOf.Column, t).
			WithHint("Use a timestamp, a timestamptz, a date or an integer. A generated column can convert to one.")))
	}
	s := &scope{tables: []table{{name: r.Name, schema: r.Schema}}}
	for at, c := range r.Visible() {
		s.columns = append(s.columns, column{table: s.tables[0].key(), name: c.Name, value: cmp.Or(c.Generated, expr.Column(at, c.Type))})
	}
	b.watermarking = true
	e := b.expression(&clause{name: "WATERMARK", scope: s}, clauseOf.Expr)
	b.watermarking = false
	// A date less an interval is a timestamp, and a smallint less a literal is an integer.
	integer := func(t types.Type) bool { return t == types.Int16 || t == types.Int32 || t == types.Int64 }
	if fits := e.Type == t || integer(t) && integer(e.Type) || t == types.Date && e.Type == types.Timestamp; !fits {
		panic(b.fail(node, sqlerr.New(sqlerr.DatatypeMismatch, `the watermark of column "%s" must be of type %s, not %s`, clauseOf.Column, t, e.Type)))
	}
	r.Columns[i].Watermarked = true
	r.EventTime = &catalog.EventTime{Column: i, TTL: clauseOf.TTL, Watermark: expr.Fold(b.cast(node, e, t, types.Modifier{}, expr.Assignment))}
}
