package storage

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cockroachdb/pebble"
)

const (
	// settle lets the snapshots from before a deletion be released, and lets Pebble
	// drop by itself the files that a range deletion covers whole.
	settle = 500 * time.Millisecond
	// A table is compacted once it has had leastDeletes, and one for every
	// entriesPerDelete of its entries: each delete pays to rewrite that many.
	leastDeletes     = 4096
	entriesPerDelete = 4
	// sliceBytes is about how much one step compacts, since a step cannot be canceled.
	sliceBytes = 64 << 20
)

// reclaimer gives back the disk space of deleted keys. Pebble compacts as it is
// written to, so alone it would keep a day of expired rows until as much again
// had arrived.
type reclaimer struct {
	lsm  *lsm
	wake chan struct{}
	stop func()

	mu sync.Mutex
	// deletes counts, by prefix, the keys deleted since its last compaction.
	deletes map[string]int
	erased  [][]byte
}

func startReclaimer(l *lsm) *reclaimer {
	r := &reclaimer{lsm: l, wake: make(chan struct{}, 1), deletes: map[string]int{}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for sleep(ctx, r.wake) {
			if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
				l.logger.Warn("the space of deleted rows is not free yet", "error", l.named(err))
			}
		}
	})
	r.stop = func() { cancel(); running.Wait() }
	return r
}

// sleep waits for c, and returns false if ctx has ended.
func sleep[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// deleted notes that some keys under a prefix have been deleted.
func (r *reclaimer) deleted(prefix []byte, keys int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.deletes[string(prefix)]
	r.deletes[string(prefix)] += keys
	if before/leastDeletes != (before+keys)/leastDeletes {
		r.signal()
	}
}

// erase notes that the keys under a prefix, or those of some vnodes, are gone. The scratch
// store's tombstone is written only here, for even that write can stall.
func (r *reclaimer) erase(prefix []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.deletes, string(prefix))
	if n := len(r.erased); n == 0 || !bytes.Equal(r.erased[n-1], prefix) {
		r.erased = append(r.erased, prefix)
	}
	r.signal()
}

func (r *reclaimer) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *reclaimer) sweep(ctx context.Context) error {
	if !sleep(ctx, time.After(settle)) {
		return nil
	}
	r.mu.Lock()
	erased, thinned := r.erased, map[string]int{}
	r.erased = nil
	for prefix, deletes := range r.deletes {
		if deletes >= leastDeletes {
			thinned[prefix] = deletes
		}
	}
	r.mu.Unlock()
	err := r.sweepErased(ctx, erased)
	for prefix, deletes := range thinned {
		err = errors.Join(err, r.sweepThinned(ctx, []byte(prefix), deletes))
	}
	return err
}

func (r *reclaimer) sweepErased(ctx context.Context, prefixes [][]byte) error {
	if len(prefixes) == 0 {
		return nil
	}
	db := r.lsm.db
	for _, prefix := range prefixes {
		if !r.lsm.scratch {
			break
		}
		if err := db.DeleteRange(prefix, prefixEnd(prefix), pebble.NoSync); err != nil {
			return err
		}
	}
	flushed, err := db.AsyncFlush()
	if err != nil || !sleep(ctx, flushed) || !sleep(ctx, time.After(settle)) {
		return err
	}
	for _, prefix := range prefixes {
		err = errors.Join(err, r.compact(ctx, prefix))
	}
	return err
}

func (r *reclaimer) sweepThinned(ctx context.Context, prefix []byte, deletes int) error {
	levels, err := r.lsm.db.SSTables(pebble.WithKeyRangeFilter(prefix, prefixEnd(prefix)), pebble.WithProperties())
	if err != nil {
		return err
	}
	entries := 0
	for _, files := range levels {
		for _, f := range files {
			entries += int(f.Properties.NumEntries)
		}
	}
	if entries == 0 || deletes*entriesPerDelete < entries {
		return nil
	}
	r.mu.Lock()
	if r.deletes[string(prefix)] -= deletes; r.deletes[string(prefix)] <= 0 {
		delete(r.deletes, string(prefix))
	}
	r.mu.Unlock()
	return r.compact(ctx, prefix)
}

// compact rewrites the keys under a prefix, a few vnodes at a time, unless they are
// so few that they share their files with others.
func (r *reclaimer) compact(ctx context.Context, prefix []byte) error {
	size, err := r.lsm.db.EstimateDiskUsage(prefix, prefixEnd(prefix))
	if err != nil || size < ownFileBytes {
		return err
	}
	step := int(max(VnodeCount/(1+size/sliceBytes), 1))
	for v := 0; v < VnodeCount && err == nil && ctx.Err() == nil; v += step {
		err = r.lsm.db.Compact(append(bytes.Clone(prefix), byte(v)), append(bytes.Clone(prefix), byte(v+step)), false)
	}
	return err
}
