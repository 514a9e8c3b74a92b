package operators_test

import (
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

func TestASeriesOfTheClockEmitsOnlyItsNewMembers(t *testing.T) {
	now := expr.Column(0, types.Timestamptz)
	next, err := expr.Call("+", now, expr.Column(1, types.Interval))
	if err != nil {
		t.Fatal(err)
	}
	op := &plan.Clock{State: 1, Series: &plan.ClockSeries{
		First: types.ValueOf(now.Type, int64(100)), Step: types.ValueOf(types.Interval, types.Span{Micros: 10}), Last: now, Next: next,
	}}
	n := &plan.Node{Op: op, Columns: []types.Field{{Type: now.Type}, {Type: types.Int64}}}
	h := optest.Start(t, optest.Warm, func(env operators.Env) (operators.Operator, error) { return operators.NewClock(env, n, op) })
	meter := h.Meter()
	for _, step := range []struct{ now, members int }{{99, 0}, {100, 1}, {109, 1}, {100_100, 10_001}, {100_100, 10_001}, {100_110, 10_002}} {
		h.Now = int64(step.now)
		if reads := h.Reads(h.Barrier); reads > 0 || meter.Changes != step.members {
			t.Errorf("at %d there have been %d changes, not %d, and %d reads", step.now, meter.Changes, step.members, reads)
		}
		h.Recover()
	}
}
