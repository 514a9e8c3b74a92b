package dataflow

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

func TestStopwatchForgetsWhatIsNotRecent(t *testing.T) {
	var w stopwatch
	w.add(0, 5*Recent)
	for _, c := range []struct {
		now  time.Duration
		want float64
	}{{5 * Recent, 1}, {5*Recent + Recent/4, 0.75}, {6 * Recent, 0}, {60 * Recent, 0}} {
		if got := w.share(c.now); got != c.want {
			t.Errorf("at %v the share is %v; want %v", c.now, got, c.want)
		}
	}
	if w.add(60*Recent, 60*Recent+Recent/2); w.share(60*Recent+Recent/2) != 0.5 || w.total != 5*Recent+Recent/2 {
		t.Errorf("got %+v", w)
	}
}

// meterOfTwo returns the meter of an actor that runs two nodes, and their dials.
func meterOfTwo(p *Progress) (m *meter, upper, lower *dial) {
	root := &plan.Node{Op: &plan.Project{}, Inputs: []*plan.Node{{Op: &plan.Filter{}}}}
	m = p.meter(&actor{relation: &catalog.Relation{ID: 1, Plan: root}})
	return m, m.dial(root), m.dial(root.Inputs[0])
}

func TestMeterChargesEachOperatorItsOwnTime(t *testing.T) {
	defer func(saved time.Time) { origin = saved }(origin)
	synctest.Test(t, func(t *testing.T) {
		origin = time.Now()
		var p Progress
		m, upper, lower := meterOfTwo(&p)
		send := upper.timing(operators.OutputFunc(func(*batch.Batch) error {
			time.Sleep(3 * time.Second)
			if load := p.Read(1).Actors[0].Operators[0].Load; load.Busy < 0.7 {
				t.Errorf("in the middle of a batch the load is %v", load)
			}
			defer stall{m, 2}.begin()()
			time.Sleep(4 * time.Second)
			return nil
		}))
		_ = lower.timing(operators.OutputFunc(func(b *batch.Batch) error {
			time.Sleep(time.Second)
			defer time.Sleep(time.Second)
			return send.Emit(b)
		})).Emit(&batch.Batch{})
		r := p.Read(1)
		time.Sleep(time.Minute) // waiting for input is nobody's time
		got := p.Read(1).Actors[0].Operators
		if got[0].Work != (Work{Busy: 3 * time.Second, Blocked: 4 * time.Second}) || got[1].Work != (Work{Busy: 2 * time.Second}) || r.BlockedBy[2] != 0.5 {
			t.Errorf("got %+v, blocked by %v", got, r.BlockedBy)
		}
		if m.retire(); p.Read(1).Work != r.Work || len(p.Read(1).Actors) > 0 {
			t.Errorf("after the actor's end got %+v; want the work of %+v", p.Read(1), r)
		}
	})
}

func BenchmarkMeteredPush(b *testing.B) {
	_, upper, _ := meterOfTwo(&Progress{})
	rows, out := &batch.Batch{Ops: []batch.Op{batch.Insert}}, upper.counting(operators.OutputFunc(func(*batch.Batch) error { return nil }))
	b.ReportAllocs()
	for b.Loop() {
		_ = upper.push(operators.Union{}, 0, rows, out)
	}
}
