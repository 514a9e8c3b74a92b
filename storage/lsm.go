package storage

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/fifo"
	"github.com/cockroachdb/pebble"
	"github.com/cockroachdb/pebble/bloom"
	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/sql/sqlerr"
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
	// Nothing could end that wait if they keep failing, as on a damaged file. So from
	// refusedL0 a write is refused, for failureMemory after any has failed. A drop may
	// take the damaged file away, and is refused only from refusedDropL0.
	refusedL0, refusedDropL0 = stalledL0 - 10, stalledL0 - 4
	failureMemory            = time.Minute

	blockBytes = 16 << 10
	// manifestBytes is where Pebble starts its list of files anew. A checkpoint copies that
	// list while commits wait, and each flush and compaction adds to it.
	manifestBytes = 4 << 20

	// Pebble repeats a failed flush or compaction at once, for ever. It is made to
	// pause for failurePause, and heard once in failureSilence.
	failurePause   = 20 * time.Millisecond
	failureSilence = 10 * time.Second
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

type backgroundFailure struct {
	err error
	at  time.Time
}

func (l *lsm) backgroundFailed(err error) {
	f := &backgroundFailure{l.named(err), time.Now()}
	if l.failure.Store(f); f.at.UnixNano() >= l.quietUntil.Load() {
		l.quietUntil.Store(f.at.Add(failureSilence).UnixNano())
		l.logger.Error("background work on the store failed", "error", f.err)
	}
	time.Sleep(failurePause)
}

func (l *lsm) flushEnded(info pebble.FlushInfo) {
	// Pebble does not export the error by which it says that nothing was left to write.
	if info.Err == nil || info.Err.Error() == "pebble: empty table" {
		l.unflushed.Store(nil)
	} else {
		l.unflushed.Store(new(l.disk.Describe(info.Err)))
	}
}

// trouble returns the failure of a write that is being repeated, by the guard or by Pebble.
func (l *lsm) trouble() error {
	if err := l.unflushed.Load(); err != nil {
		return *err
	}
	return l.disk.Trouble()
}

// choked returns an error if more writes could come to wait for compactions that fail.
func (l *lsm) choked(drop bool) error {
	limit := refusedL0
	if drop {
		limit = refusedDropL0
	}
	if f := l.failure.Load(); f != nil && time.Since(f.at) < failureMemory && l.depth() >= limit {
		return fmt.Errorf("the store cannot compact: %w", f.err)
	}
	return nil
}

// tableNumber finds the file in Pebble's reports of corruption, which have no field for it.
var tableNumber = regexp.MustCompile(`(?:table|file) (\d{6,})`)

// named gives a failed read its SQLSTATE and, if a file is corrupt, that file's path.
func (l *lsm) named(err error) error {
	var described *sqlerr.Error
	switch {
	case err == nil || errors.As(err, &described):
		return err
	case l.disk.Cut() != nil: // which has left files unfinished
		return l.disk.Cut()
	case !pebble.IsCorruptionError(err):
		return sqlerr.New(sqlerr.IOError, "cannot read %s: %v", l.dir, err)
	}
	what := "a file in " + l.dir
	if found := tableNumber.FindStringSubmatch(err.Error()); found != nil {
		what = "file " + l.files.PathJoin(l.dir, found[1]+".sst")
	}
	return corrupt(what, err)
}

func corrupt(what string, err error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "%s is corrupt: %v", what, err).
		WithHint("Restore a backup, or drop the relations that cannot be read.")
}

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) { l.Debug(fmt.Sprintf(format, args...)) }

// Fatalf must not return. With failed writes kept from it, Pebble calls it only on
// a broken invariant. The next start recovers the last commit.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	panic("the store cannot go on: " + fmt.Sprintf(format, args...))
}
