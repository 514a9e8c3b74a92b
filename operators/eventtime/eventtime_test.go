package eventtime_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/aggregate"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/operators/join"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/operators/topn"
	"github.com/weirdb/weir/operators/window"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// The columns of every input.
const (
	declaration = "id:int8 name:text time:int8"
	id          = 0
	name        = 1
	time        = 2
)

// promise gives every input a watermark at the next barrier.
func promise(h *optest.Harness, inputs, at int) {
	h.Watermarks = nil
	for range inputs {
		h.Watermarks = append(h.Watermarks, operators.Watermarks{time: operators.WatermarkAt(int64(at))})
	}
}

// stream makes changes that keep to a rising watermark.
type stream struct {
	random *rand.Rand
	next   int
	// rows are those that it has now, and times theirs.
	rows  []optest.Row
	times []int
}

func (s *stream) changes(of []types.Type, watermark int) *batch.Batch {
	b := batch.New(of)
	for range 40 {
		if i := s.random.IntN(len(s.rows) + 1); i < len(s.rows) && s.times[i] >= watermark {
			b.AppendValues(batch.Delete, s.rows[i]...)
			s.rows, s.times = append(s.rows[:i], s.rows[i+1:]...), append(s.times[:i], s.times[i+1:]...)
			continue
		}
		s.next++
		at := watermark + s.random.IntN(8)
		row := optest.Row{optest.Int(s.next), types.TextValue(strings.Repeat("n", s.random.IntN(3))), optest.Int(at)}
		b.AppendValues(batch.Insert, row...)
		s.rows, s.times = append(s.rows, row), append(s.times, at)
	}
	return b
}

func holding(t *testing.T) (*plan.Node, optest.Build) {
	op := &plan.Hold{Column: time, Distribution: []int{id}, State: 1}
	n := plan.Over(optest.Input(t, declaration), op)
	return n, func(env operators.Env) (operators.Operator, error) { return eventtime.NewHold(env, n, op), nil }
}

func TestHoldEmitsExactlyTheRowsBelowTheWatermark(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		n, build := holding(t)
		h, s := optest.Start(t, mode, build), &stream{random: rand.New(rand.NewPCG(1, 2))}
		for watermark := -20; watermark < 20; {
			h.Push(0, s.changes(n.Types(), watermark))
			watermark += s.random.IntN(4)
			promise(h, 1, watermark)
			h.Barrier()
			want := optest.Multiset{}
			for i, row := range s.rows {
				if s.times[i] < watermark {
					want.Add(row)
				}
			}
			h.Expect(want)
		}
	})
}

func TestHoldReadsOnlyWhatItReleases(t *testing.T) {
	optest.ExpectFlatReads(t, func(rows int) int64 {
		_, build := holding(t)
		h := optest.Start(t, optest.Warm, build)
		h.Meter()
		h.PushRange(0, batch.Insert, 0, rows, func(i int) optest.Row { return optest.Row{optest.Int(i), types.TextValue(""), optest.Int(i)} })
		flush := func(at int) {
			promise(h, 1, at)
			if err := h.Operator.Flush(h.Epoch(), h.Output); err != nil {
				t.Fatal(err)
			}
		}
		flush(rows / 2) // its deletions stay uncommitted, where reading over them counts
		return h.Reads(func() { flush(rows/2 + 10) })
	})
}

// grouped returns a node of each kind that groups its state by name and time.
func grouped(t *testing.T) map[string]*plan.Node {
	in, group := optest.Input(t, declaration), []int{name, time}
	order := []plan.SortKey{{Column: id}}
	calls := []plan.AggregateCall{{Name: "max", Args: []int{id}, Filter: -1}, {Name: "count", Args: []int{id}, Filter: -1, Distinct: true}}
	pairs := plan.NewJoin(plan.FullJoin, in, in, nil)
	pairs.Op.(*plan.Join).Keys = [2][]int{group, group}
	rank := plan.WindowCall{AggregateCall: plan.AggregateCall{Name: plan.RowNumber, Filter: -1}}
	return map[string]*plan.Node{
		"aggregate": plan.NewAggregate(in, &plan.Aggregate{Group: group, Calls: calls}, []types.Type{types.Int64, types.Int64}),
		"join":      pairs,
		"top-n":     plan.Over(in, &plan.TopN{Partition: group, Order: order, Count: 1}),
		"window":    plan.NewWindow(in, &plan.Window{Partition: group, Order: order, Calls: []plan.WindowCall{rank}}, []types.Type{types.Int64}),
	}
}

func building(n *plan.Node) optest.Build {
	return func(env operators.Env) (op operators.Operator, err error) {
		switch spec := n.Op.(type) {
		case *plan.Aggregate:
			op, err = aggregate.New(env, n, spec)
		case *plan.Join:
			op, err = join.New(env, n, spec)
		case *plan.TopN:
			op = topn.New(env, n, spec)
		case *plan.Window:
			op, err = window.New(env, n, spec)
		}
		if err != nil || n.Expiry == nil {
			return op, err
		}
		return eventtime.Expiring(env, n, op)
	}
}

func TestExpiryDeletesStateAndChangesNoOutput(t *testing.T) {
	for kind, n := range grouped(t) {
		for i, table := range n.Tables() {
			*table = plan.TableID(i + 1)
		}
		expiring := *n
		expiring.Expiry = &plan.Watermark{Column: 1}
		for input := range n.Inputs {
			expiring.Expiry.From = append(expiring.Expiry.From, plan.Origin{Input: input, Column: time})
		}
		t.Run(kind, func(t *testing.T) {
			optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
				h, twin := optest.Start(t, mode, building(&expiring)), optest.Start(t, optest.Warm, building(n))
				random := rand.New(rand.NewPCG(3, 4))
				streams := []*stream{{random: random}, {random: random}}
				for watermark := -10; watermark < 20; {
					for input, in := range n.Inputs {
						b := streams[input].changes(in.Types(), watermark)
						h.Push(operators.Port(input), b)
						twin.Push(operators.Port(input), b)
					}
					watermark += random.IntN(4)
					promise(h, len(n.Inputs), watermark)
					h.Barrier()
					twin.Barrier()
					h.Expect(twin.Rows)
				}
				promise(h, len(n.Inputs), 100)
				h.Barrier()
				expectOnlyFences(t, h, n)
			})
		})
	}
}

func TestAnAggregateThatClosesEmitsAndForgetsThePassedGroups(t *testing.T) {
	n := grouped(t)["aggregate"]
	for i, table := range n.Tables() {
		*table = plan.TableID(i + 1)
	}
	closing := n.Clone()
	closing.Op.(*plan.Aggregate).Until, closing.Expiry = new(1), &plan.Watermark{Column: 1, From: []plan.Origin{{Column: time}}}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		h, s := optest.Start(t, mode, building(closing)), &stream{random: rand.New(rand.NewPCG(5, 6))}
		closeTo := func(watermark int) {
			promise(h, 1, watermark)
			h.Barrier()
			twin, passed := optest.Start(t, optest.Warm, building(n)), batch.New(n.Inputs[0].Types())
			for i, row := range s.rows {
				if s.times[i] < watermark {
					passed.AppendValues(batch.Insert, row...)
				}
			}
			if passed.Len() > 0 {
				twin.Push(0, passed)
			}
			twin.Barrier()
			h.Expect(twin.Rows)
		}
		for watermark := -10; watermark < 20; {
			h.Push(0, s.changes(n.Inputs[0].Types(), watermark))
			watermark += s.random.IntN(5)
			closeTo(watermark)
		}
		closeTo(100)
		expectOnlyFences(t, h, n)
	})
}

func expectOnlyFences(t *testing.T, h *optest.Harness, n *plan.Node) {
	t.Helper()
	for _, table := range n.Tables() {
		for _, e := range h.Stored(*table) {
			if len(e.Key.Parts()) > 1 {
				t.Fatalf("table %d still has key %x", *table, e.Key)
			}
		}
	}
}
