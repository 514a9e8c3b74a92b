package storage

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cockroachdb/pebble"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// Nothing could end the wait at stalledL0 if compactions keep failing, as on a damaged file. So from
	// refusedL0 a write is refused, for failureMemory after any has failed. A drop may
	// take the damaged file away, and is refused only from refusedDropL0.
	refusedL0, refusedDropL0 = stalledL0 - 10, stalledL0 - 4
	failureMemory            = time.Minute

	// Pebble repeats a failed flush or compaction at once, for ever. It is made to
	// pause for failurePause, and heard once in failureSilence.
	failurePause   = 20 * time.Millisecond
	failureSilence = 10 * time.Second
)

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
