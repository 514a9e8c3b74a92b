package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/database"
)

const (
	// baseBytes of log for each node bring the next base forward, since a recovery replays it all.
	baseBytes = 256 << 20
	// keptRevisions is for how long etcd keeps old values.
	keptRevisions = 5 * time.Minute
)

// bases is what the leader knows of the newest base, and of the log since.
type bases struct {
	// inUse is shared while a node may be fetching, and nothing is deleted meanwhile.
	inUse sync.RWMutex

	mu   sync.Mutex
	base ledger.Base
	// last is the epoch of the last entry, and bytes counts those since the base.
	last  barrier.Epoch
	bytes int64
}

func (b *bases) resume(h ledger.History) {
	b.mu.Lock()
	b.base = h.Base
	b.mu.Unlock()
	for _, e := range h.Log {
		b.add(e)
	}
}

func (b *bases) add(e ledger.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := 0; i < len(e.Segments) && e.Epoch > b.base.Epoch; i++ {
		b.last, b.bytes = e.Epoch, b.bytes+e.Segments[i].Bytes
	}
}

func (b *bases) current() ledger.Base {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.base
}

func (b *bases) log() (last barrier.Epoch, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last, b.bytes
}

// keepBases takes a base whenever the log has grown for an interval, or by a lot.
func (l *leader) keepBases() {
	interval := l.node.config.BaseInterval
	var swept ledger.Base
	for last := time.Now(); rest(l.ctx, min(interval, time.Second)/4, nil); {
		if _, bytes := l.bases.log(); time.Since(last) < interval && bytes < baseBytes*int64(len(l.seats.load())) {
			continue
		}
		if err := l.renewBase(&swept); err != nil && l.ctx.Err() == nil {
			l.node.complain("the log in the store cannot be trimmed yet", err)
			rest(l.ctx, time.Second, nil)
		}
		last = time.Now()
	}
}

// renewBase trims the log only as far as the base before. A node that has been away for a
// moment can then catch up from its own disk. Swept is the base whose garbage is known to be gone.
func (l *leader) renewBase(swept *ledger.Base) error {
	b, archive := &l.bases, l.node.archive
	old := b.current()
	next := old
	last, bytes := b.log()
	if last > old.Epoch {
		m, err := l.takeBase()
		if err != nil {
			return err
		}
		next.ID, next.Epoch = m.ID, barrier.Epoch(m.Epoch)
	}
	unused := b.inUse.TryLock()
	if unused {
		next.Trimmed = old.Epoch
	}
	// A sweep deletes only what etcd has just said it no longer names. Old may be ahead of
	// etcd, after a failure below.
	sweep := unused && next != *swept && next.ID != ""
	var err error
	if next != old || sweep {
		err = l.office.SetBase(l.ctx, next)
	}
	// If it is not known whether that took effect, the log must be taken for trimmed.
	b.mu.Lock()
	if b.base.Trimmed = next.Trimmed; err == nil {
		b.base, b.bytes = next, b.bytes-bytes
	}
	b.mu.Unlock()
	if unused {
		b.inUse.Unlock()
	}
	if err != nil || !sweep {
		return err
	}
	if err := archive.Trim(l.ctx, next.Trimmed); err != nil {
		return err
	}
	if _, err := archive.Bases.Prune(l.ctx, backup.Retention{Keep: 1, From: next.ID}, backup.Quietly); err != nil {
		return err
	}
	*swept = next
	return nil
}

func (l *leader) takeBase() (*backup.Manifest, error) {
	repository := l.node.archive.Bases
	w, err := repository.Begin(l.ctx, l.node.shown.load().Lineage, backup.Quietly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	c, err := l.cut(l.ctx)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	var run database.BackupRun
	c.Describe(&run)
	taken := time.Now()
	parts, err := c.copy(w.Context(), w, copyOrder{ID: w.ID}, func(int64, int64) {})
	if err != nil {
		return nil, err
	}
	return w.Finish(uint64(run.Epoch), taken, parts...)
}

// compactLedger keeps etcd from filling up with the heads of past epochs.
func (l *leader) compactLedger() {
	var revision int64
	for ok := true; ok; ok = rest(l.ctx, keptRevisions, nil) {
		present, err := l.node.ledger.Compact(l.ctx, revision)
		if revision = present; err != nil && context.Cause(l.ctx) == nil {
			l.node.complain("etcd's history cannot be compacted", err)
		}
	}
}
