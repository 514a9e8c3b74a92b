package dataflow

import (
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/sql/plan"
)

// Progress counts the work of each relation's actors. It outlives a
// graph and ignores commits, so it shows work within an epoch that takes long.
// The zero Progress is ready to use.
type Progress struct{ ledgers sync.Map }

// ledger is one relation's.
type ledger struct {
	processed atomic.Int64

	mu     sync.Mutex
	meters []*meter
	// retired has the totals of the actors that have ended.
	retired Reading
}

func (p *Progress) ledger(id plan.RelationID) *ledger {
	l, _ := p.ledgers.LoadOrStore(id, &ledger{retired: Reading{RowsFrom: map[plan.RelationID]int64{}}})
	return l.(*ledger)
}

func (p *Progress) counter(id plan.RelationID) *atomic.Int64 { return &p.ledger(id).processed }

// meter returns that of a new actor, which must retire it.
func (p *Progress) meter(a *actor) *meter {
	l := p.ledger(a.relation.ID)
	m := &meter{actor: a.name, plan: a.relation.Plan, ledger: l, stalls: map[plan.RelationID]*stopwatch{}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meters = append(l.meters, m)
	return m
}

// Rows counts the rows that have left a relation's fragments.
func (p *Progress) Rows(id plan.RelationID) int64 {
	if l, ok := p.ledgers.Load(id); ok {
		return l.(*ledger).processed.Load()
	}
	return 0
}

// Keep forgets the relations that are not wanted.
func (p *Progress) Keep(wanted func(plan.RelationID) bool) {
	for id := range p.ledgers.Range {
		if !wanted(id.(plan.RelationID)) {
			p.ledgers.Delete(id)
		}
	}
}
