package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// Fill is how a column gets its value in a row that fills a gap.
type Fill int

// The ways to fill. A column of the partition has its one value.
const (
	FillNull        Fill = iota
	FillPartition        // the rows that agree on all such columns are one series
	FillCarried          // from the row before the gap
	FillInterpolate      // on the line between the rows on both sides
)

// GapFill describes a relation with more rows: between two that are neighbours in Time,
// one at each Step from the earlier. It needs no operator of its own. A Window gives each
// row the values of the one before, and an Unnest counts the steps between them.
//
// So a gap belongs to the row that ends it. Appending a row changes no other, and a gap is
// final as soon as a watermark has passed that row.
type GapFill struct {
	Time int
	Step types.Span
	// Fills has an element for each column.
	Fills []Fill
	// Call and Cast build expressions as the statement would, in its time zone.
	Call func(name string, args ...*expr.Expr) *expr.Expr
	Cast func(e *expr.Expr, to types.Type) *expr.Expr
}

// Over returns the filled rows of in.
func (g GapFill) Over(in *Node) *Node {
	fields := in.Columns
	in, before := g.lagged(in)
	instant := func(e *expr.Expr) *expr.Expr {
		if e.Type == types.Date {
			return g.Cast(e, types.Timestamp)
		}
		return e
	}
	start, end := instant(in.Ref(before[g.Time])), instant(in.Ref(g.Time))
	width, null := len(in.Columns), expr.Const(types.Null(end.Type))
	bounds := Pick(in, Range(width))
	steps := Set{Open: true, Next: g.Call("+", expr.Column(0, end.Type), expr.Column(1, types.Interval)), Args: []int{
		bounds.Add("_from", either(expr.And(g.Call("isfinite", start), g.Call("isfinite", end)), start, null)),
		bounds.Ensure(end),
		bounds.Add("_step", expr.Const(types.ValueOf(types.Interval, g.Step))),
	}}
	rows := NewUnnest(bounds, &Unnest{Keep: Range(width), Sets: []Set{steps}, Outer: true}, []types.Type{end.Type})

	// The first step is the earlier row's own time, so it stands for the row itself, as does no step.
	time, fills := rows.Ref(width), expr.Test(">", rows.Ref(width+1), expr.Const(types.ValueOf(types.Int64, int64(1))))
	out := NewProject(rows)
	for c, f := range fields {
		value := expr.Const(types.Null(f.Type))
		switch {
		case c == g.Time:
			value = g.Cast(time, f.Type)
		case g.Fills[c] == FillPartition:
			out.Add(f.Name, rows.Ref(c))
			continue
		case g.Fills[c] == FillCarried:
			value = rows.Ref(before[c])
		case g.Fills[c] == FillInterpolate:
			value = g.between(rows.Ref(before[c]), rows.Ref(c), g.seconds(start, time), g.seconds(start, end))
		}
		out.Add(f.Name, either(fills, value, rows.Ref(c)))
	}
	return out
}

// lagged adds to in the values of the row before, and returns where that of each column is.
func (g GapFill) lagged(in *Node) (_ *Node, before map[int]int) {
	var partition, needed []int
	for c, fill := range g.Fills {
		if fill == FillPartition {
			partition = append(partition, c)
		} else if fill != FillNull || c == g.Time {
			needed = append(needed, c)
		}
	}
	before = map[int]int{}
	for columns := range slices.Chunk(needed, MaxWindowCalls) {
		op, results := &Window{Partition: slices.Clone(partition), Order: []SortKey{{Column: g.Time}}}, []types.Type(nil)
		for i, c := range columns {
			op.Calls = append(op.Calls, WindowCall{AggregateCall: AggregateCall{Name: "lag", Args: []int{c}, Filter: -1}, Frame: RowsBefore(), Nth: -1})
			results, before[c] = append(results, in.Columns[c].Type), len(in.Columns)+i
		}
		in = NewWindow(in, op, results)
	}
	return in, before
}

func (g GapFill) seconds(from, to *expr.Expr) *expr.Expr {
	return g.Call("extract", expr.Const(types.TextValue("epoch")), g.Call("-", to, from))
}

// between returns low + (high - low) * part / whole. For integers that is computed exactly, and rounded.
func (g GapFill) between(low, high, part, whole *expr.Expr) *expr.Expr {
	t, wide := low.Type, types.Numeric
	if t == types.Float32 || t == types.Float64 {
		wide = types.Float64
	}
	low, high, part, whole = g.Cast(low, wide), g.Cast(high, wide), g.Cast(part, wide), g.Cast(whole, wide)
	rise := g.Call("/", g.Call("*", g.Call("-", high, low), part), whole)
	if t == types.Numeric {
		rise = g.Call("trim_scale", rise)
	}
	return g.Cast(g.Call("+", low, rise), t)
}

func either(condition, then, otherwise *expr.Expr) *expr.Expr {
	return &expr.Expr{Kind: expr.KindCase, Type: then.Type, Args: []*expr.Expr{condition, then, otherwise}}
}
