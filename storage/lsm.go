package storage

import (
	"bytes"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"

	"github.com/cockroachdb/fifo"
	"github.com/cockroachdb/pebble"
	"github.com/cockroachdb/pebble/bloom"
	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/storage/disk"
)

const (
	// A commit's files span all vnodes, so compacting Pebble's top level rewrites the whole of
	// the next. The deeper it may get, in overlapping files, the less is written, but a seek asks
	// a filter at each depth. So it gets a depth for each cachePerDepth, within these limits.
	shallowestL0, deepestL0 = 3, 8
	cachePerDepth           = 32 << 20
	// From crowdedL0 beyond that depth epochs grow longer; at stalledL0 commits wait for compactions.
	crowdedL0 = 9
	stalledL0 = 48

	blockBytes = 16 << 10
	// manifestBytes is where Pebble starts its list of files anew. A checkpoint copies that
	// list while commits wait, and each flush and compaction adds to it.
	manifestBytes = 4 << 20
)

// lsm is a Pebble that takes sorted changes atomically: the durable store at a
// commit, the scratch store at a spill.
type lsm struct {
	dir string
	// staging is where files are built before Pebble ingests them.
	staging string
	// checkpoints is where the durable store's are made.
	checkpoints string
	// scratch is set for a store that is not synced and keeps deletes as values.
	scratch bool
	brief   bool
	files   vfs.FS
	disk    *disk.Disk
	logger  *slog.Logger

	db         *pebble.DB
	options    *pebble.Options
	reclaimer  *reclaimer
	filters    filterUse
	staged     atomic.Uint64
	quietUntil atomic.Int64
	failure    atomic.Pointer[backgroundFailure]
	// unflushed is why the last flush failed, until one succeeds.
	unflushed atomic.Pointer[error]
	// batched counts the bytes since pinsMemtables last found none.
	batched atomic.Uint64
	// linking is set while Pebble makes a checkpoint.
	linking atomic.Bool
	// misread is the last failure that watchedFS has seen, each at an address of its own.
	misread atomic.Pointer[error]
}

func (l *lsm) open(cache *pebble.Cache) (err error) {
	if err := l.files.MkdirAll(l.staging, dirMode); err != nil {
		return err
	}
	l.options, l.filters.tolerance = l.pebbleOptions(cache), cache.MaxSize()
	if l.db, err = pebble.Open(l.dir, l.options); err != nil {
		return l.named(err)
	}
	l.reclaimer = startReclaimer(l)
	return l.disk.Cut()
}

func (l *lsm) close() error {
	if l.db == nil {
		return nil
	}
	l.reclaimer.stop()
	return l.db.Close()
}

func (l *lsm) pebbleOptions(cache *pebble.Cache) *pebble.Options {
	guarded := watchedFS{l.disk.Guard(l.files, l.staging), l}
	o := &pebble.Options{
		Cache:                       cache,
		Comparer:                    comparer,
		DisableAutomaticCompactions: l.brief,
		DisableWAL:                  l.scratch,
		FS:                          checkpointFS{FS: guarded, unguarded: unsyncedFS{l.files}, dir: l.checkpoints, linking: &l.linking},
		FormatMajorVersion:          pebble.FormatVirtualSSTables,
		Logger:                      pebbleLogger{l.logger},
		MemTableSize:                uint64(min(max(cache.MaxSize()/12, 2*batchBytes), 32<<20)),
		L0CompactionThreshold:       2 * depthOfL0(cache), // Pebble halves it
		L0StopWritesThreshold:       stalledL0,
		MaxManifestFileSize:         manifestBytes,
		LBaseMaxBytes:               256 << 20,
		MaxConcurrentCompactions:    func() int { return max(1, runtime.GOMAXPROCS(0)/2) },
		Levels:                      make([]pebble.LevelOptions, 7),
		EventListener:               &pebble.EventListener{BackgroundError: l.backgroundFailed, FlushEnd: l.flushEnded},
	}
	for i := range o.Levels {
		o.Levels[i] = pebble.LevelOptions{BlockSize: blockBytes, FilterPolicy: bloom.FilterPolicy(10), TargetFileSize: fileBytes}
	}
	// A block that is being read is outside the cache's count, and every actor may want one.
	o.LoadBlockSema = fifo.NewSemaphore(int64(4 * runtime.GOMAXPROCS(0)))
	// A checkpoint of an ingest that is still queued as a memtable may not open.
	o.Experimental.DisableIngestAsFlushable = func() bool { return true }
	// Pebble takes the later keys of a group for old versions. It would keep their values
	// in memory until the file ends, and give nil for one that it later fails to read.
	o.Experimental.RequiredInPlaceValueBound = pebble.UserKeyPrefixBound{Lower: []byte{0}, Upper: bytes.Repeat([]byte{0xff}, tableIDSize+1)}
	return o.EnsureDefaults()
}

func depthOfL0(cache *pebble.Cache) int {
	return int(min(max(cache.MaxSize()/cachePerDepth, shallowestL0), deepestL0))
}

func (l *lsm) depth() int { return int(l.db.Metrics().Levels[0].Sublevels) }

func (l *lsm) crowded() bool { return l.depth() >= depthOfL0(l.options.Cache)+crowdedL0 }

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) { l.Debug(fmt.Sprintf(format, args...)) }

// Fatalf must not return. With failed writes kept from it, Pebble calls it only on
// a broken invariant. The next start recovers the last commit.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	panic("the store cannot go on: " + fmt.Sprintf(format, args...))
}
