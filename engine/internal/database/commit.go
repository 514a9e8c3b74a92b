package database

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
)

// committerName is what weir.waits calls the committer.
const committerName = "committer"

// committer is the goroutine that commits a graph's epochs, in order, as each is
// sealed. It runs beside the driver so that a slow disk delays no barrier.
type committer struct {
	db     *DB
	tenure *tenure
	shift  Shift

	epochs    chan *epoch
	committed chan *epoch
	failed    chan error
	// crowded is set while the store's compactions lag.
	crowded atomic.Bool

	stopping chan struct{}
}

func (d *driver) startCommitter(shift Shift) *committer {
	c := &committer{
		db: d.db, tenure: d.tenure, shift: shift,
		epochs:    make(chan *epoch, barrier.MaxUncommitted),
		committed: make(chan *epoch, barrier.MaxUncommitted),
		failed:    make(chan error, 1),
		stopping:  make(chan struct{}),
	}
	go func() {
		defer close(c.committed)
		if err := c.run(); err != nil {
			c.failed <- err
		}
		<-c.stopping
	}()
	return c
}

func (c *committer) run() error {
	for e := range c.epochs {
		if !c.awaitSeal(e) {
			return nil
		}
		if !c.db.commit(c.tenure, c.shift, e) {
			return e.outcome
		}
		if e.wrote || c.crowded.Load() {
			c.crowded.Store(c.db.Store.Crowded())
		}
		if c.committed <- e; e.outcome != nil {
			return e.outcome
		}
	}
	return nil
}

func (c *committer) awaitSeal(e *epoch) bool {
	db, step := c.db, e.step()
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: committerName, Kind: "seal", Object: fmt.Sprintf("epoch %d", e.after.Epoch), Holders: func() []string {
		return c.shift.Unsealed(step)
	}}))
	select {
	case <-c.shift.Sealed(step):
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

// commit makes a sealed epoch durable, then visible, and only then tells those who asked
// for it. It reports whether it got as far as the first, and leaves any error in the epoch.
func (db *DB) commit(t *tenure, shift Shift, e *epoch) (durable bool) {
	if e.wrote = shift.Writes(e.step()); e.wrote {
		e.outcome = db.write(shift, e)
	} else {
		_, e.outcome = shift.Commit(e.step())
	}
	if e.outcome != nil && !errors.As(e.outcome, new(Unseen)) {
		return false
	}
	if db.observeEnd(e, nil); e.outcome != nil {
		return true
	}
	if e.step().Edits() {
		t.couriers.Follow(t.ctx, e.after)
	}
	if e.running {
		db.history.setFailure(nil)
	}
	finish(e.requests, nil)
	return true
}

// write is the commit of an epoch that has changed something.
func (db *DB) write(shift Shift, e *epoch) (err error) {
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: committerName, Kind: "write", Object: fmt.Sprintf("epoch %d", e.after.Epoch), Holders: func() []string {
		if db.cluster != nil {
			return []string{"etcd, and the disk"}
		}
		return []string{cmp.Or(db.Store.Trouble(), errors.New("the disk")).Error()}
	}}))
	summary := EpochSummary{Epoch: e.after.Epoch, Ended: e.ended, Sealed: time.Now()}
	db.observeWrite(e, &summary)
	if summary.Committed, err = shift.Commit(e.step()); err == nil {
		summary.Durable = time.Now()
		db.history.add(summary)
	}
	return err
}
