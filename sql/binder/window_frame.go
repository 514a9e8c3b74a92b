package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// The bits of a WindowDef's FrameOptions, from PostgreSQL's parsenodes.h. The
// grammar has refused the frames that end before they can start.
const (
	frameWritten        = 0x1
	frameRows           = 0x4
	frameGroups         = 0x8
	frameStartUnbounded = 0x20
	frameEndUnbounded   = 0x100
	frameStartPreceding = 0x800
	frameEndPreceding   = 0x1000
	frameExcludeCurrent = 0x8000
	frameExcludeGroup   = 0x10000
	frameExcludeTies    = 0x20000
)

// rangeTypes gives, for the type of an ORDER BY, those in which RANGE measures it and an offset.
var rangeTypes = map[types.Type][2]types.Type{
	types.Int16: {types.Int64, types.Int64}, types.Int32: {types.Int64, types.Int64}, types.Int64: {types.Int64, types.Int64},
	types.Float32: {types.Float64, types.Float64}, types.Float64: {types.Float64, types.Float64}, types.Numeric: {types.Numeric, types.Numeric},
	types.Date: {types.Timestamp, types.Interval}, types.Timestamp: {types.Timestamp, types.Interval}, types.Timestamptz: {types.Timestamptz, types.Interval},
	types.Time: {types.Time, types.Interval}, types.Interval: {types.Interval, types.Interval},
}

// frame binds the frame of a call whose order is bound.
func (b *binder) frame(w *windowCall, def *pg.WindowDef) plan.Frame {
	has := func(option int32) bool { return def.FrameOptions&option != 0 }
	f := plan.Frame{
		Unit:  plan.RangeFrame,
		Start: plan.FrameEdge{Unbounded: has(frameStartUnbounded), Preceding: has(frameStartPreceding)},
		End:   plan.FrameEdge{Unbounded: has(frameEndUnbounded), Preceding: has(frameEndPreceding)},
	}
	offsetType, start := types.Int64, def.StartOffset
	switch marked := start.GetFuncCall(); {
	case builtin(marked.GetFuncname()) == parser.SessionGap:
		w.gap, f, start = b.sessionGap(w, def, marked), plan.WholePartition, nil
	case has(frameRows):
		f.Unit = plan.RowsFrame
	case has(frameGroups):
		if f.Unit = plan.GroupsFrame; len(w.order) == 0 {
			panic(b.fail(def, sqlerr.New(sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")))
		}
	case def.StartOffset != nil || def.EndOffset != nil:
		offsetType = b.measureRange(w, def)
	}
	f.Start.Offset = b.frameOffset(w, f.Unit, "starting", start, offsetType)
	f.End.Offset = b.frameOffset(w, f.Unit, "ending", def.EndOffset, offsetType)
	switch {
	case has(frameExcludeCurrent):
		f.Exclude = plan.ExcludeCurrent
	case has(frameExcludeGroup):
		f.Exclude = plan.ExcludeGroup
	case has(frameExcludeTies):
		f.Exclude = plan.ExcludeTies
	}
	return f
}

// sessionGap binds SESSION WITH GAP. The frame is then all of a partition that is cut at the gaps.
func (b *binder) sessionGap(w *windowCall, def *pg.WindowDef, marked *pg.FuncCall) *types.Value {
	if len(w.order) != 1 || len(marked.Args) != 1 {
		panic(b.fail(def, sqlerr.New(sqlerr.WindowingError, "SESSION WITH GAP requires one gap and exactly one ORDER BY column")))
	}
	gap := b.frameOffset(w, plan.RangeFrame, "gap", marked.Args[0], b.measureRange(w, def))
	if gap.Null {
		return gap
	}
	b.refuse(gap.Type == types.Interval && types.Load[types.Span](gap.Raw).Months != 0, def, "months or years in the gap between sessions")
	zero := b.implicit(def, expr.Const(types.Value{Type: types.Unknown, Raw: []byte("0")}), gap.Type)
	if above := b.constant(def, b.call(def, ">", expr.Const(*gap), zero), types.Bool); !types.Load[bool](above.Raw) {
		panic(b.fail(def, sqlerr.New(sqlerr.InvalidFrameSize, "the gap between sessions must be above zero")))
	}
	return gap
}

// measureRange widens the order of a RANGE with offsets, and returns their type.
func (b *binder) measureRange(w *windowCall, def *pg.WindowDef) types.Type {
	if len(w.order) != 1 {
		panic(b.fail(def, sqlerr.New(sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")))
	}
	order := &w.operands[w.order[0].Column]
	measure, known := rangeTypes[(*order).Type]
	b.refuse(!known, def, "RANGE with an offset over a column of type "+(*order).Type.String())
	*order = b.implicit(def, *order, measure[0])
	return measure[1]
}

func (b *binder) frameOffset(w *windowCall, unit plan.FrameUnit, edge string, n *pg.Node, t types.Type) *types.Value {
	if n == nil {
		return nil
	}
	where := at{n}
	e := b.expression(&clause{name: "window " + string(unit), scope: w.clause.scope}, n)
	switch {
	case len(e.Columns()) > 0:
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidColumnReference, "argument of %s must not contain variables", unit)))
	case unit == plan.RangeFrame:
		b.refuse(!expr.CanCast(e.Type, t, expr.Implicit), where, "RANGE with an offset of type "+e.Type.String()+" in place of "+t.String())
	case !expr.CanCast(e.Type, t, expr.Assignment):
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", unit, e.Type)))
	}
	offset := b.constant(where, e, t)
	switch {
	case offset.Null && b.describing:
	case offset.Null:
		panic(b.fail(where, sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", edge)))
	case !isSize(offset):
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidFrameSize, "frame %s offset must be zero or more", edge)))
	}
	return &offset
}

// isSize reports whether an offset is neither negative nor NaN.
func isSize(v types.Value) bool {
	switch v.Type {
	case types.Float64:
		return types.Load[float64](v.Raw) >= 0
	case types.Numeric:
		d := decimal.Unpack(v.Raw)
		return !d.IsNaN() && d.Sign() >= 0
	case types.Interval:
		return types.Load[types.Span](v.Raw).Compare(types.Span{}) >= 0
	}
	return types.Load[int64](v.Raw) >= 0
}
