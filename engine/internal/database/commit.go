package database

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// committerName is what weir.waits calls the committer.
const committerName = "committer"

// committer is the goroutine that commits a graph's epochs, in order, as each is
// sealed. It runs beside the driver so that a slow disk delays no barrier.
type committer struct {
	epochs    chan *epoch
	committed chan *epoch
	failed    chan error
	// crowded is set while the store's compactions lag.
	crowded atomic.Bool

	stopping chan struct{}
}

func startCommitter(db *DB) *committer {
	c := &committer{
		epochs:    make(chan *epoch, barrier.MaxUncommitted),
		committed: make(chan *epoch, barrier.MaxUncommitted),
		failed:    make(chan error, 1),
		stopping:  make(chan struct{}),
	}
	go func() {
		defer close(c.committed)
		if err := c.run(db); err != nil {
			c.failed <- err
		}
		<-c.stopping
	}()
	return c
}

func (c *committer) run(db *DB) error {
	for e := range c.epochs {
		if !c.awaitSeal(db, e) {
			return nil
		}
		wrote, err := db.commit(e)
		if err != nil {
			return err
		}
		if wrote || c.crowded.Load() {
			c.crowded.Store(db.Store.Crowded())
		}
		c.committed <- e
	}
	return nil
}

func (c *committer) awaitSeal(db *DB, e *epoch) bool {
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: committerName, Kind: "seal", Object: fmt.Sprintf("epoch %d", e.after.Epoch), Holders: e.barrier.Unsealed}))
	select {
	case <-e.barrier.Sealed():
		return true
	case <-c.stopping:
		return false
	}
}

// stop lets a commit that is under way finish, and returns the committed epochs
// that the driver has not yet received.
func (c *committer) stop() (committed []*epoch) {
	close(c.epochs)
	close(c.stopping)
	for e := range c.committed {
		committed = append(committed, e)
	}
	return committed
}

// commit makes a sealed epoch durable, then visible, and only then tells those who
// asked for it. An epoch in which nothing changed writes nothing.
func (db *DB) commit(e *epoch) (wrote bool, err error) {
	version, edited := &Version{State: e.after}, e.after.Catalog != e.before.Catalog
	if wrote = edited || e.after.Modes != e.before.Modes || db.Store.Pending(e.after.Epoch); wrote {
		if version.Snapshot, err = db.write(e); err != nil {
			return false, err
		}
	}
	db.observeEnd(e, nil)
	db.versions.publish(version)
	if edited || e.after.Paused != e.before.Paused {
		db.couriers.Follow(db.ctx, e.after)
	}
	if edited {
		// The next epoch may have created relations that neither catalog has.
		db.forgetUnless(func(id plan.RelationID) bool {
			return e.before.Catalog.Relation(id) == nil || e.after.Catalog.Relation(id) != nil
		})
	}
	if e.running {
		db.history.setFailure(nil)
	}
	finish(e.requests, nil)
	return wrote, nil
}

// write puts an epoch in the store, and returns the snapshot after it. Only an epoch
// without a graph, which is small and may be what frees the disk, can use the reserve.
func (db *DB) write(e *epoch) (*storage.Snapshot, error) {
	if err := db.Store.Room(); err != nil && e.running {
		return nil, err
	}
	id := e.after.Epoch
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: committerName, Kind: "write", Object: fmt.Sprintf("epoch %d", id), Holders: func() []string {
		return []string{cmp.Or(db.Store.Trouble(), errors.New("the disk")).Error()}
	}}))
	summary := EpochSummary{Epoch: id, Ended: e.ended, Sealed: time.Now()}
	db.observeWrite(e, &summary)
	dropped, err := metadata.Seal(db.Store, e.after.Record, e.before.Catalog, e.after.Catalog)
	if err == nil {
		summary.Committed, err = db.Store.Commit(id, dropped)
	}
	if err != nil {
		return nil, err
	}
	summary.Durable = time.Now()
	db.history.add(summary)
	return db.Store.Snapshot(), nil
}

// forgetUnless lets go of what is held for relations that no longer exist.
func (db *DB) forgetUnless(exists func(plan.RelationID) bool) {
	db.connectors.CloseUnless(exists)
	db.Progress.Keep(exists)
}
