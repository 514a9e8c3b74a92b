package cluster

import (
	"fmt"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/cluster/archive"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// settle takes an epoch from its barrier to being shown. The node's disk gets nothing that
// has not committed, so it is always the copy of some commit, and may be lost at any time.
func (w *worker) settle(s database.Step, injected time.Time) error {
	if err := w.showing("seal", s, s.Barrier.Unsealed, func() error {
		_, err := receive(w.ctx, w.hand.Sealed(s))
		return err
	}); err != nil {
		return err
	}
	dropped := metadata.Dropped(s.Before.Catalog, s.After.Catalog)
	p, err := w.prepare(s, dropped)
	if err == nil {
		err = w.tell(report{Prepared: p, Holds: w.node.shelf.holding()})
	}
	if err != nil {
		return err
	}
	o, err := receive(w.ctx, w.decisions)
	if err != nil {
		return err
	}
	w.hear(s, injected, o.Apply.Notes)
	return w.apply(s, dropped, o)
}

// showing puts a part of the work on an epoch into weir.waits.
func (w *worker) showing(kind string, s database.Step, holders func() []string, work func() error) error {
	registry := w.node.db.Waits
	defer registry.End(registry.Begin(waits.Wait{Waiter: nodeWaiter(w.node.config.Node), Kind: kind, Object: fmt.Sprintf("epoch %d", s.After.Epoch), Holders: holders}))
	return work()
}

func nodeWaiter(name string) string { return "node " + name }

// prepare makes what the node has sealed durable. The catalog is in vnode 0, like any other state.
func (w *worker) prepare(s database.Step, dropped []plan.TableID) (_ *prepared, err error) {
	n, e := w.node, s.After.Epoch
	store := n.db.Store
	if w.vnodes.Has(0) && (s.Edits() || store.Pending(e)) {
		if _, err := metadata.Seal(store, s.After.Record, s.Before.Catalog, s.After.Catalog); err != nil {
			return nil, err
		}
	}
	p := &prepared{Epoch: e, Written: store.Volume(e), Notes: notes{}}
	for _, r := range s.After.Catalog.All() {
		if c, ok := n.db.Connector(r); ok {
			p.Notes[r.ID] = c.Tell(e)
		}
	}
	if !store.Pending(e) {
		return p, nil
	} else if err := store.Room(); err != nil && s.Running {
		return nil, err
	}
	return p, w.showing("upload", s, waits.Fixed(n.archive.String()), func() error {
		p.Segment, err = n.archive.Upload(w.ctx, store, n.db.Budget,
			ledger.Entry{Epoch: e, Term: w.Term, Dropped: dropped}, ledger.Segment{Incarnation: w.Seats[w.Self].Incarnation, Vnodes: w.vnodes})
		return err
	})
}

func (w *worker) hear(s database.Step, injected time.Time, all []notes) {
	for id, own := range all[w.Self] {
		var others []kafka.Note
		for i, told := range all {
			if note, ok := told[id]; ok && i != w.Self {
				others = append(others, note)
			}
		}
		if c, ok := w.node.db.Connectors().Get(id); ok {
			c.Hear(s.After.Epoch, injected, own, others)
		}
	}
}

func (w *worker) apply(s database.Step, dropped []plan.TableID, o order) error {
	n, e := w.node, s.After.Epoch
	store := n.db.Store
	w.applying.Lock()
	defer w.applying.Unlock()
	if store.Pending(e) || len(dropped) > 0 {
		stamps := store.NewShard("stamps", w.vnodes)
		defer stamps.Close()
		if err := archive.Stamp(stamps, w.vnodes, e); err != nil {
			return err
		}
		stamps.Seal(e)
		if _, err := store.Commit(e, dropped); err != nil {
			return err
		}
	}
	var snapshot *storage.Snapshot
	if at := (position{w.Term, n.shown.load().Step + 1}); o.Apply.Wrote {
		n.shelf.put(at, store.SnapshotOf(w.vnodes))
		snapshot = n.whole(at, w.Seats, w.Self)
	}
	w.hand.Show(s, snapshot)
	n.shelf.keep(o.Keep.has)
	w.advance(func(at *shown) { at.Record = s.After.Record })
	return nil
}
