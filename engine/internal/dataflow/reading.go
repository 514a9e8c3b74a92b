package dataflow

import (
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/sql/plan"
)

// Work is what has been done so far. Busy and Blocked are by the wall clock, so the first
// includes waits for the disk and for a processor. The second is waits for an edge's credit, or for Commits.
type Work struct {
	RowsIn, RowsOut int64
	Busy, Blocked   time.Duration
}

// Plus adds two amounts.
func (w Work) Plus(o Work) Work {
	return Work{w.RowsIn + o.RowsIn, w.RowsOut + o.RowsOut, w.Busy + o.Busy, w.Blocked + o.Blocked}
}

// Minus returns what has been done since an earlier amount.
func (w Work) Minus(o Work) Work { return w.Plus(Work{-o.RowsIn, -o.RowsOut, -o.Busy, -o.Blocked}) }

// Load is the shares of the Recent past that an actor has spent so, from 0 to 1.
type Load struct{ Busy, Blocked float64 }

// Connector is the Node of a source's reading of its topic, which is in no plan.
const Connector = -1

// Commits is the consumer that blocks a source while it is throttled.
const Commits plan.RelationID = 0

// OperatorReading describes one node on one actor, since the actor started.
type OperatorReading struct {
	// Node is the position at which Walk visits it, and so its line in Explain.
	Node int
	Work Work
	Load Load
}

// ActorReading describes one running actor.
type ActorReading struct {
	Name      string
	Load      Load
	Operators []OperatorReading
}

// Reading describes one relation. It is plain data.
type Reading struct {
	// Work is since the process started. Its rows are those that have entered and left the plan.
	Work Work
	// RowsFrom divides Work.RowsIn by the relation that the rows came from.
	RowsFrom map[plan.RelationID]int64
	// Load is the greatest of the actors', and BlockedBy its Blocked for each consumer.
	Load      Load
	BlockedBy map[plan.RelationID]float64
	Actors    []ActorReading
	// Processed counts the rows that have left its fragments.
	Processed int64
}

// Plus adds the reading of the same relation on another node.
func (r Reading) Plus(o Reading) Reading {
	sum := Reading{
		Work: r.Work.Plus(o.Work), Load: Load{max(r.Load.Busy, o.Load.Busy), max(r.Load.Blocked, o.Load.Blocked)},
		Actors: slices.Concat(r.Actors, o.Actors), Processed: r.Processed + o.Processed,
		RowsFrom: map[plan.RelationID]int64{}, BlockedBy: map[plan.RelationID]float64{},
	}
	for _, part := range []Reading{r, o} {
		for id, rows := range part.RowsFrom {
			sum.RowsFrom[id] += rows
		}
		for id, share := range part.BlockedBy {
			sum.BlockedBy[id] = max(sum.BlockedBy[id], share)
		}
	}
	return sum
}

// Read describes a relation as of now, whether or not its actors are in the middle of a batch.
func (p *Progress) Read(id plan.RelationID) Reading {
	found, ok := p.ledgers.Load(id)
	if !ok {
		return Reading{}
	}
	l := found.(*ledger)
	l.mu.Lock()
	defer l.mu.Unlock()
	r := Reading{Work: l.retired.Work, Processed: p.Rows(id), RowsFrom: map[plan.RelationID]int64{}, BlockedBy: map[plan.RelationID]float64{}}
	maps.Copy(r.RowsFrom, l.retired.RowsFrom)
	positions := map[*plan.Node]int{nil: Connector}
	for _, m := range l.meters {
		if _, known := positions[m.plan]; !known {
			next := 0
			m.plan.Walk(func(n *plan.Node) { positions[n] = next; next++ })
		}
		m.read(&r, positions)
	}
	return r
}

// read adds an actor to r.
func (m *meter) read(r *Reading, positions map[*plan.Node]int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(time.Since(origin))
	a := ActorReading{Name: m.actor}
	for _, d := range m.dials {
		work := Work{d.rowsIn.Load(), d.rowsOut.Load(), d.busy.total, d.blocked.total}
		load := Load{d.busy.share(m.since), d.blocked.share(m.since)}
		a.Operators = append(a.Operators, OperatorReading{positions[d.node], work, load})
		a.Load = Load{min(a.Load.Busy+load.Busy, 1), min(a.Load.Blocked+load.Blocked, 1)}
		r.Work = r.Work.Plus(Work{Busy: work.Busy, Blocked: work.Blocked})
		if d.node == nil {
			continue
		}
		if from, enters := inputOf(d.node); enters {
			r.Work.RowsIn += work.RowsOut
			r.RowsFrom[from] += work.RowsOut
		}
		if d.node == m.plan {
			r.Work.RowsOut += leaving(d.node, work)
		}
	}
	for consumer, w := range m.stalls {
		r.BlockedBy[consumer] = max(r.BlockedBy[consumer], w.share(m.since))
	}
	r.Load = Load{max(r.Load.Busy, a.Load.Busy), max(r.Load.Blocked, a.Load.Blocked)}
	r.Actors = append(r.Actors, a)
}

// inputOf reports whether a node's rows come from outside its plan, and from which relation.
func inputOf(n *plan.Node) (plan.RelationID, bool) {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return op.Relation, true
	case *plan.Exchange:
		switch below := n.Inputs[0].Op.(type) {
		case *plan.SourceScan:
			return below.Relation, true
		case *plan.Writes:
			return below.Relation, true
		}
	}
	return 0, false
}

// leaving returns the rows that the root of a plan has given. That of a sink keeps what it takes.
func leaving(root *plan.Node, w Work) int64 {
	switch root.Op.(type) {
	case *plan.Outbox, *plan.Blackhole:
		return w.RowsIn
	}
	return w.RowsOut
}

// retire keeps the totals of an actor that has ended.
func (m *meter) retire() {
	l := m.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	r := Reading{Work: l.retired.Work, RowsFrom: l.retired.RowsFrom, BlockedBy: map[plan.RelationID]float64{}}
	m.read(&r, nil)
	l.retired.Work = r.Work
	l.meters = slices.DeleteFunc(l.meters, func(other *meter) bool { return other == m })
}
