package dataflow

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// origin is the time from which meters count. Since it they need only the monotonic clock.
var origin = time.Now()

// meter divides one actor's time among its operators. Operators nest, since each pushes into
// the next, so the time runs for one dial and is handed over as a batch enters an operator and
// as it leaves: two readings of the clock. A reader hands over too, from a dial to itself, so an
// operator that has been at one batch for a minute shows that minute.
//
// An actor that nothing has stirred in an epoch passes the barrier without timing its stages.
type meter struct {
	actor  string
	plan   *plan.Node
	ledger *ledger

	// Only the actor touches these. Arrived is when the latest barrier that it timed was aligned.
	stirred bool
	arrived time.Time

	mu sync.Mutex
	// dials begins with the root of the fragment, which also answers for sending and sealing.
	dials []*dial
	// at is the dial whose time has run since the given moment, or nil while the actor waits for input.
	at    *dial
	since time.Duration
	// stalled is set while the actor waits for credit. It is one of stalls, which is by consumer.
	stalled *stopwatch
	stalls  map[plan.RelationID]*stopwatch
	// share is the work since the last barrier.
	share telemetry.Share
}

// dial is the account of one node on one actor. The node is nil for a source's connector.
type dial struct {
	meter           *meter
	node            *plan.Node
	rowsIn, rowsOut atomic.Int64
	// marks stands for the watermarks of the last flush.
	marks operators.Watermark

	// These are guarded by meter.mu.
	busy, blocked stopwatch
}

// dial adds the account of a node.
func (m *meter) dial(n *plan.Node) *dial {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := &dial{meter: m, node: n}
	m.dials = append(m.dials, d)
	return d
}

// root returns the first dial.
func (m *meter) root() *dial { return m.dials[0] }

// settle charges the time up to now. The caller holds mu.
func (m *meter) settle(now time.Duration) {
	now = max(now, m.since)
	switch {
	case m.at == nil:
	case m.stalled != nil:
		m.at.blocked.add(m.since, now)
		m.stalled.add(m.since, now)
		m.share.Blocked += now - m.since
	default:
		m.at.busy.add(m.since, now)
		m.share.Busy += now - m.since
	}
	m.since = now
}

// handOver lets the time run for another dial, or for none, and returns the one that had it.
func (m *meter) handOver(to *dial, rows int) (from *dial) {
	m.stirred = true
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(time.Since(origin))
	if from, m.at = m.at, to; from == nil {
		m.share.Rows += int64(rows)
	}
	return from
}

// push is Push on the dial's time.
func (d *dial) push(op operators.Operator, port operators.Port, b *batch.Batch, out operators.Output) error {
	d.rowsIn.Add(int64(b.Len()))
	defer d.meter.handOver(d.meter.handOver(d, b.Len()), 0)
	return op.Push(port, b, out)
}

// timing has out work on the dial's time.
func (d *dial) timing(out operators.Output) operators.Output {
	return operators.OutputFunc(func(b *batch.Batch) error {
		defer d.meter.handOver(d.meter.handOver(d, b.Len()), 0)
		return out.Emit(b)
	})
}

// counting wraps the node's output.
func (d *dial) counting(out operators.Output) operators.Output {
	return operators.OutputFunc(func(b *batch.Batch) error {
		d.rowsOut.Add(int64(b.Len()))
		d.meter.stirred = true
		return out.Emit(b)
	})
}

// poll is Poll on the connector's time.
func (m *meter) poll(source operators.Source) error {
	defer m.handOver(m.handOver(m.root(), 0), 0)
	return source.Poll()
}

// stall tells an edge whom to charge for a wait for credit.
type stall struct {
	sender   *meter
	consumer plan.RelationID
}

// begin counts the sender as blocked, until the function that it returns is called.
func (s stall) begin() (end func()) {
	m := s.sender
	m.stirred = true
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(time.Since(origin))
	if m.stalls[s.consumer] == nil {
		maps.DeleteFunc(m.stalls, func(_ plan.RelationID, w *stopwatch) bool { return w.share(m.since) == 0 })
		m.stalls[s.consumer] = &stopwatch{}
	}
	at := m.at
	if m.stalled = m.stalls[s.consumer]; at == nil {
		m.at = m.root()
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.settle(time.Since(origin))
		m.stalled, m.at = nil, at
	}
}

// beginBarrier reads the clock for an actor that has work to time, or stages to give a deadline.
func (a *actor) beginBarrier(b *Barrier) {
	m := a.meter
	m.stirred = m.stirred || a.entrance != nil && slices.ContainsFunc(b.Writes, a.entrance.takes)
	if !m.stirred && len(a.stages) == 0 {
		return
	}
	m.arrived = time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(m.arrived.Sub(origin))
	m.at = m.root()
}

// flushing hands over to a stage that is about to be flushed. A watermark that has risen
// stirs the actor, since it may have much to sweep and nothing to emit.
func (d *dial) flushing(inputs []operators.Watermarks) {
	var marks operators.Watermark
	for _, input := range inputs {
		for _, w := range input {
			marks += w
		}
	}
	m := d.meter
	m.stirred, d.marks = m.stirred || marks != d.marks, marks
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stirred {
		m.settle(time.Since(origin))
	}
	m.at = d
}

// endBarrier closes the actor's share of an epoch, and reports it if the epoch is traced.
func (a *actor) endBarrier(b *Barrier) {
	m := a.meter
	m.mu.Lock()
	if m.stirred {
		m.settle(time.Since(origin))
	}
	share, worked := m.share, m.stirred
	m.at, m.share, m.stirred = nil, telemetry.Share{}, false
	m.mu.Unlock()
	if worked && b.Trace != "" {
		a.graph.Telemetry.Actor(b.Trace, a.name, m.arrived, share)
	}
}
