package database

import (
	"github.com/weirdb/weir/engine/internal/connectors"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// Hand is this node's part in a Shift: its actors, and what it shows its sessions.
type Hand struct {
	db   *DB
	site dataflow.Site
	// Graph is nil until a step has started it.
	Graph *dataflow.Graph
}

// NewHand follows the Close of the last.
func (db *DB) NewHand(site dataflow.Site) *Hand { return &Hand{db: db, site: site} }

// Connectors returns those that are open on this node.
func (db *DB) Connectors() *connectors.Set { return db.connectors }

// Begin makes the commit that the Shift starts from visible, and takes over a reference to its snapshot.
func (h *Hand) Begin(from metadata.State, snapshot *storage.Snapshot) {
	h.db.versions.publish(&Version{State: from, Snapshot: snapshot})
	h.db.forgetUnless(func(id plan.RelationID) bool { return from.Catalog.Relation(id) != nil })
}

// Inject is that of a Shift.
func (h *Hand) Inject(s Step) (err error) {
	if db := h.db; !s.Running {
		return nil
	} else if h.Graph == nil {
		h.Graph, err = dataflow.Start(dataflow.Config{
			Store: db.Store, Waits: db.Waits, Logger: db.options.Logger, Progress: &db.Progress, Telemetry: db.Telemetry(),
			Site: h.site, NewSource: db.connectors.NewSource,
			Epoch: s.After.Epoch, Now: s.After.Now, Paused: s.After.Paused,
		}, s.After.Catalog, s.Barrier.Change.Switch)
	}
	if err != nil {
		return err
	}
	return h.Graph.Inject(s.Barrier)
}

// Tick is that of a Shift.
func (h *Hand) Tick(now int64) {
	h.Graph.Tick(now)
	v := h.db.Pin()
	defer v.Release()
	later := &Version{State: v.State}
	later.Now = now
	h.db.versions.publish(later)
}

var alreadySealed = func() <-chan struct{} {
	sealed := make(chan struct{})
	close(sealed)
	return sealed
}()

// Sealed is that of a Shift, for this node's actors.
func (h *Hand) Sealed(s Step) <-chan struct{} {
	if !s.Running {
		return alreadySealed
	}
	return s.Barrier.Sealed()
}

// Show makes a committed step visible. It takes over a reference to the snapshot, which is
// nil if nothing was written.
func (h *Hand) Show(s Step, snapshot *storage.Snapshot) {
	h.db.versions.publish(&Version{State: s.After, Snapshot: snapshot})
	if s.After.Catalog != s.Before.Catalog {
		// The next epoch may have created relations that neither catalog has.
		h.db.forgetUnless(func(id plan.RelationID) bool {
			return s.Before.Catalog.Relation(id) == nil || s.After.Catalog.Relation(id) != nil
		})
	}
}

// Stop is that of a Shift.
func (h *Hand) Stop() {
	if h.Graph != nil {
		h.Graph.Stop()
	}
}

// Close is that of a Shift.
func (h *Hand) Close(committed metadata.State) {
	h.db.Store.Abandon()
	h.db.forgetUnless(func(id plan.RelationID) bool { return committed.Catalog.Relation(id) != nil })
}

// forgetUnless lets go of what is held for relations that no longer exist.
func (db *DB) forgetUnless(exists func(plan.RelationID) bool) {
	db.connectors.CloseUnless(exists)
	db.Progress.Keep(exists)
}
