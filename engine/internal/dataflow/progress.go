package dataflow

import (
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/sql/plan"
)

// Progress counts the rows that leave each relation's fragments. It outlives a
// graph and ignores commits, so it shows work within an epoch that takes long.
// The zero Progress is ready to use.
type Progress struct{ counters sync.Map }

func (p *Progress) counter(id plan.RelationID) *atomic.Int64 {
	counter, _ := p.counters.LoadOrStore(id, &atomic.Int64{})
	return counter.(*atomic.Int64)
}

// Rows returns a relation's count.
func (p *Progress) Rows(id plan.RelationID) int64 {
	if counter, ok := p.counters.Load(id); ok {
		return counter.(*atomic.Int64).Load()
	}
	return 0
}

// Keep forgets the relations that are not wanted.
func (p *Progress) Keep(wanted func(plan.RelationID) bool) {
	for id := range p.counters.Range {
		if !wanted(id.(plan.RelationID)) {
			p.counters.Delete(id)
		}
	}
}
