package dataflow

import (
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Change is what a barrier does to the graph. At most one field is set.
type Change struct {
	Create *catalog.Relation
	// Drop lists relations together with all their dependants.
	Drop   []*catalog.Relation
	Source *SourceChange
	// CaughtUp names a relation whose creation is complete.
	CaughtUp plan.RelationID
	// Switch is made by starting a new graph with it, ahead of the barrier.
	Switch *Switch
}

// Switch gives a relation new contents. Its readers receive the difference.
type Switch struct {
	// Old is the relation as it was, under the same id.
	Old *catalog.Relation
	// Columns is where each of Old's columns is now.
	Columns []int
	// MustOnlyGrow is set if a reader cannot take a row back.
	MustOnlyGrow bool
}

// SourceChange is handed to every operators.Source of one relation.
type SourceChange struct {
	Relation plan.RelationID
	Change   any
}

// Barrier ends an epoch. It enters at the actors that have no input and flows
// along every edge, behind the epoch's data.
type Barrier struct {
	Epoch barrier.Epoch
	// Now is the value of now() as of the epoch, in µs since 1970.
	Now int64
	// Paused is set if nothing is to move after this barrier.
	Paused bool
	Change Change
	// Writes enter their tables just ahead of the barrier, in this order.
	Writes []Staged

	// Backfills lists the relations that may go on scanning their inputs.
	Backfills []plan.RelationID
	// Delivered is passed on as that of operators.Epoch.
	Delivered map[plan.TableID]barrier.Epoch
	// Trace is set if the epoch is traced.
	Trace telemetry.Parent

	actors []*actor
	// attach holds the outputs that a new relation adds to running actors.
	attach   map[*actor][]*output
	unsealed atomic.Int64
	sealed   chan struct{}
}

// Sealed is closed once every actor has sealed the epoch, which can then commit.
func (b *Barrier) Sealed() <-chan struct{} { return b.sealed }

// Unsealed names the actors that have yet to seal the epoch.
func (b *Barrier) Unsealed() (names []string) {
	for _, a := range b.actors {
		if barrier.Epoch(a.sealed.Load()) < b.Epoch {
			names = append(names, a.name)
		}
	}
	return names
}

func (b *Barrier) acknowledge() {
	if b.unsealed.Add(-1) == 0 {
		close(b.sealed)
	}
}

// Drops reports whether the barrier drops a relation.
func (b *Barrier) Drops(id plan.RelationID) bool {
	return slices.ContainsFunc(b.Change.Drop, func(r *catalog.Relation) bool { return r.ID == id })
}
