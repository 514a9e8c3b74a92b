package planner

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// maxJoinKeys bounds the equalities that key a join. Any more are tested on each pair.
const maxJoinKeys = 32

// joinFilters deals the conjuncts of a join's ON, and of the filters above it,
// to the places where they run.
type joinFilters struct {
	node      *plan.Node
	width     int             // of the left input
	inputs    [2][]*expr.Expr // filters on each input, in its own numbering
	keys      [2][]*expr.Expr // likewise
	condition []*expr.Expr
	above     []*expr.Expr
	poll      Poll
}

// pushIntoJoin is pushDown for a join, and finds the join's keys.
func pushIntoJoin(n *plan.Node, conjuncts []*expr.Expr, poll Poll) *plan.Node {
	op := n.Op.(*plan.Join)
	j := &joinFilters{node: n, width: len(n.Inputs[0].Columns), poll: poll}
	j.dropPadding(op, conjuncts)
	if op.Kind.AsOf() {
		return j.pushIntoAsOf(op, conjuncts)
	}
	if op.Kind == plan.InnerJoin {
		if reordered := reorderJoins(n, conjuncts, poll); reordered != nil {
			return reordered
		}
	}
	on, inner := factored(op.Condition), op.Kind == plan.InnerJoin || op.Kind == plan.TemporalJoin
	if inner {
		on, conjuncts = append(on, conjuncts...), nil
	}
	hasSafeKey := slices.ContainsFunc(on, func(e *expr.Expr) bool { return !e.MayFail() && j.operands(e) != nil })
	for _, e := range on {
		poll()
		// A key that may fail is computed on rows that match nothing. That is
		// what the statement asks for only if nothing else joins or guards them.
		early := !e.MayFail() || !hasSafeKey && len(j.keys[0])+len(j.condition)+len(j.above) == 0
		side, local := j.localize(e, func(side int) bool { return !op.Kind.Preserves(side) })
		switch operands := j.operands(e); {
		case early && operands != nil && len(j.keys[0]) < maxJoinKeys:
			j.addKey(op, e, operands)
		case local != nil && (!e.MayFail() || j.linksInnerJoin(side, local)):
			j.inputs[side] = append(j.inputs[side], local)
		case e.MayFail() && inner:
			j.above = append(j.above, e)
		default:
			j.condition = append(j.condition, e)
		}
	}
	j.keepRanges()
	for _, e := range conjuncts {
		if side, local := j.localize(e, func(side int) bool { return !op.Kind.Preserves(1 - side) }); local != nil && !e.MayFail() {
			j.inputs[side] = append(j.inputs[side], local)
		} else {
			j.above = append(j.above, e)
		}
	}

	j.shareConstants(op)
	if !op.Kind.Pairs() && len(j.condition) == 1 && j.isSeparable(j.condition[0]) && onlyOverflows(j.condition[0]) {
		return j.matchNearest(op, j.condition[0], nil) // if any row matches, the nearest does
	}
	op.Condition = nil
	if len(j.condition) > 0 {
		op.Condition = expr.And(j.condition...)
	}
	for side, in := range n.Inputs {
		n.Inputs[side], op.Keys[side] = computeKeys(pushDown(in, j.inputs[side], poll), j.keys[side])
	}
	leftGrew(n, j.width)
	return filter(n, j.above)
}

func (j *joinFilters) addKey(op *plan.Join, equality *expr.Expr, operands []*expr.Expr) {
	if equality.Name == expr.NotDistinct {
		op.NullSafe = append(op.NullSafe, len(j.keys[0]))
	}
	j.keys[0], j.keys[1] = append(j.keys[0], operands[0]), append(j.keys[1], operands[1])
}

// keepRanges takes back from above an inner join the conjuncts that may fail, as far
// as the last that narrows what the join has to read.
func (j *joinFilters) keepRanges() {
	for i, e := range slices.Backward(j.above) {
		if isRange(e, j.width) {
			j.condition, j.above = append(j.condition, j.above[:i+1]...), j.above[i+1:]
			return
		}
	}
}

// dropPadding stops an outer join from making the padded rows that conjuncts would drop.
func (j *joinFilters) dropPadding(op *plan.Join, conjuncts []*expr.Expr) {
	if !op.Kind.Pairs() {
		return
	}
	var keeps [2]bool
	for side := range keeps {
		padded := func(c int) bool { return (c >= j.width) == (side == 0) }
		keeps[side] = op.Kind.Preserves(side) && !slices.ContainsFunc(conjuncts, func(e *expr.Expr) bool { return rejects(e, padded) })
	}
	switch {
	case op.Kind.Temporal() && !keeps[0]:
		op.Kind = plan.TemporalJoin
	case op.Kind.AsOf() && !keeps[0]:
		op.Kind = plan.AsOfJoin
	case !op.Kind.Temporal() && !op.Kind.AsOf():
		op.Kind = map[[2]bool]plan.JoinKind{
			{false, false}: plan.InnerJoin, {true, false}: plan.LeftJoin, {false, true}: plan.RightJoin, {true, true}: plan.FullJoin,
		}[keeps]
	}
}

// shareConstants sets a key equal to a constant on one side if it is on the other.
func (j *joinFilters) shareConstants(op *plan.Join) {
	for side, filters := range j.inputs {
		for _, e := range filters {
			if !isEquality(e) || e.Args[1].Kind != expr.KindConst || op.Kind.Preserves(1-side) {
				continue
			}
			k := slices.IndexFunc(j.keys[side], func(key *expr.Expr) bool { return expr.Equal(key, e.Args[0]) })
			if k < 0 {
				continue
			}
			shared := expr.Test(e.Name, j.keys[1-side][k], e.Args[1])
			if !shared.MayFail() && !slices.ContainsFunc(j.inputs[1-side], func(o *expr.Expr) bool { return expr.Equal(o, shared) }) {
				j.inputs[1-side] = append(j.inputs[1-side], shared)
			}
		}
	}
}

// localize returns an allowed input that has all the columns of e, and e in
// that input's numbering, or nil.
func (j *joinFilters) localize(e *expr.Expr, allowed func(side int) bool) (int, *expr.Expr) {
	switch {
	case allowed(0) && reads(e, func(c int) bool { return c < j.width }):
		return 0, e
	case allowed(1) && reads(e, func(c int) bool { return c >= j.width }):
		return 1, e.Renumber(func(c int) int { return c - j.width })
	}
	return 0, nil
}

// operands returns the left input's and the right input's side of an equality
// between the two, or nil if e is no such thing.
func (j *joinFilters) operands(e *expr.Expr) []*expr.Expr {
	if !isJoinEquality(e) {
		return nil
	}
	return j.sidesOf(e)
}

// sidesOf is operands for any comparison.
func (j *joinFilters) sidesOf(e *expr.Expr) []*expr.Expr {
	operands := make([]*expr.Expr, 2)
	for _, arg := range e.Args {
		side, local := j.localize(arg, func(int) bool { return true })
		if local == nil || operands[side] != nil || len(arg.Columns()) == 0 {
			return nil
		}
		operands[side] = local
	}
	return operands
}

// linksInnerJoin reports whether e, which may fail, should go down to an input all the
// same: it is what links two items of a FROM list there. Left above, it would filter a
// cross product. A key goes if nothing that stays here comes before it, and a range if
// only its offsets can fail, by overflowing.
func (j *joinFilters) linksInnerJoin(side int, e *expr.Expr) bool {
	in := j.node.Inputs[side]
	if op, ok := in.Op.(*plan.Join); !ok || op.Kind != plan.InnerJoin && op.Kind != plan.TemporalJoin {
		return false
	}
	if len(j.keys[0])+len(j.condition)+len(j.above) > 0 && (isJoinEquality(e) || !onlyOverflows(e)) {
		return false
	}
	lower := &joinFilters{node: in, width: len(in.Inputs[0].Columns)}
	if side, local := lower.localize(e, func(int) bool { return true }); local != nil {
		return lower.linksInnerJoin(side, local)
	}
	return lower.operands(e) != nil || onlyOverflows(e) && isRange(e, lower.width)
}

// computeKeys returns in with a column for each key, and those columns.
func computeKeys(in *plan.Node, keys []*expr.Expr) (*plan.Node, []int) {
	project := plan.Pick(in, plan.Range(len(in.Columns)))
	var columns []int
	for _, e := range keys {
		columns = append(columns, project.Ensure(e))
	}
	if len(project.Columns) == len(in.Columns) {
		return in, columns
	}
	return project, columns
}
