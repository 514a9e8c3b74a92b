package database

import (
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/telemetry"
)

// underway is the epochs that have ended and not committed, oldest first, for any goroutine to see.
type underway struct {
	mu     sync.Mutex
	epochs []*passage
}

// passage is one epoch's way from its barrier to its commit.
type passage struct {
	epoch *epoch
	trace telemetry.Epoch
	// written is set once the store is being written. Until that is done, only its Sealed may be read.
	written *EpochSummary
}

// Pending is an epoch that has ended and not committed.
type Pending struct {
	Epoch barrier.Epoch
	// Age counts from its barrier.
	Age time.Duration
	// Writing counts from when the store began to write it, and is 0 until then.
	Writing time.Duration
}

// Pending returns the oldest such epoch, or the zero Pending.
func (db *DB) Pending() Pending {
	u := &db.underway
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.epochs) == 0 {
		return Pending{}
	}
	p := u.epochs[0]
	pending := Pending{Epoch: p.epoch.after.Epoch, Age: time.Since(p.epoch.ended)}
	if p.written != nil {
		pending.Writing = time.Since(p.written.Sealed)
	}
	return pending
}

// observeBarrier is called before an epoch's barrier is sent.
func (db *DB) observeBarrier(e *epoch) {
	p := &passage{epoch: e, trace: db.Telemetry().Epoch(uint64(e.after.Epoch), e.ended)}
	e.barrier.Trace = p.trace.Parent()
	u := &db.underway
	u.mu.Lock()
	defer u.mu.Unlock()
	u.epochs = append(u.epochs, p)
}

// observeWrite is called as an epoch's commit begins, with the summary that it goes on to fill.
func (db *DB) observeWrite(e *epoch, summary *EpochSummary) {
	u := &db.underway
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := u.index(e); i >= 0 {
		u.epochs[i].written = summary
	}
}

// observeEnd is called once an epoch has committed, or with the reason why it never will.
func (db *DB) observeEnd(e *epoch, err error) {
	u := &db.underway
	u.mu.Lock()
	i := u.index(e)
	if i < 0 {
		u.mu.Unlock()
		return
	}
	p := u.epochs[i]
	u.epochs = slices.Delete(u.epochs, i, i+1)
	u.mu.Unlock()
	if s := p.written; s != nil && err == nil {
		p.trace.Committed(telemetry.Commit{Ended: s.Ended, Sealed: s.Sealed, Durable: s.Durable, Keys: int64(s.Keys), Bytes: int64(s.Bytes)})
	}
	p.trace.End(err)
}

func (u *underway) index(e *epoch) int {
	return slices.IndexFunc(u.epochs, func(p *passage) bool { return p.epoch == e })
}
