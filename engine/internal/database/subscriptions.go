package database

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// expiries holds, by the outbox of a subscription, the epoch below which its changes have
// outlived their retention. The map is replaced, never changed.
type expiries = atomic.Pointer[map[plan.TableID]barrier.Epoch]

// expire finds what the subscriptions need no longer keep, for the next barrier to say.
func (db *DB) expire(v *Version) {
	expired := map[plan.TableID]barrier.Epoch{}
	for _, r := range v.Catalog.All() {
		if r.Kind != catalog.Subscription || r.Creating {
			continue
		}
		// An outbox that cannot be read is its cursors' to report.
		if totals, err := outbox.ReadTotals(v.Snapshot, r.Outbox()); err == nil {
			if e, err := outbox.Since(v.Snapshot, r.Plan, totals.Delivered, v.Epoch, v.Now-r.Retention.Microseconds()); err == nil {
				expired[r.Outbox().Pages] = e
			}
		}
	}
	db.expired.Store(&expired)
}

// Follower is a place in the changes of a subscription. It holds nothing of the store.
type Follower struct {
	db           *DB
	subscription *catalog.Relation
	reader       *outbox.Reader
}

// Follow returns a Follower at the place that a statement names.
func (db *DB) Follow(v *Version, s *stmt.Subscribe) (*Follower, error) {
	r := s.Subscription
	totals, err := outbox.ReadTotals(v.Snapshot, r.Outbox())
	if err != nil {
		return nil, err
	}
	from := v.Epoch + 1
	switch s.Since {
	case parser.SinceBegin:
		from = totals.Delivered
	case parser.SinceEpoch:
		if from = barrier.Epoch(s.At); from > v.Epoch+1 {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "epoch %d has not begun: the last is %d", from, v.Epoch).
				WithHint("The database may have been restored from a backup. FULL starts again with all rows.")
		}
	case parser.SinceTimestamp:
		if s.At*1000 < v.Now-r.Retention.Microseconds() {
			return nil, errExpired(r, "from "+time.UnixMilli(s.At).UTC().Format(time.RFC3339))
		}
		if from, err = outbox.Since(v.Snapshot, r.Plan, totals.Delivered, v.Epoch, s.At*1000); err != nil {
			return nil, err
		}
	}
	f := &Follower{db: db, subscription: r, reader: outbox.ReadFrom(r.Plan, from)}
	return f, f.check(v)
}

func errExpired(r *catalog.Relation, which string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s does not have the changes %s", Names(r), which).
		WithHint("It keeps those since its creation, for %v. A FULL cursor starts again with all rows.", r.Retention)
}

// check fails if going on would miss changes, or wait for some that will not come.
func (f *Follower) check(v *Version) error {
	r := v.Catalog.Relation(f.subscription.ID)
	switch {
	case r == nil:
		return errDropped(f.subscription)
	case r.Suspended != "":
		return r.ErrSuspended()
	case r.Outbox().Pages != f.subscription.Outbox().Pages:
		return errExpired(r, "from while it was suspended")
	}
	totals, err := outbox.ReadTotals(v.Snapshot, r.Outbox())
	if err == nil && f.reader.Epoch < totals.Delivered {
		err = errExpired(r, fmt.Sprint("before epoch ", totals.Delivered))
	}
	return err
}

// Read lends take the next chunks of one commit, until it has had at least so many rows. If
// there are none it waits for them, as long as its patience lasts. If it fails, the Follower
// stays where it was.
func (f *Follower) Read(ctx context.Context, waiter string, rows int64, patience time.Duration, take func(outbox.Chunk) error) error {
	name := Names(f.subscription)
	defer f.db.Waits.End(f.db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "changes", Object: name, Holders: waits.Fixed(name)}))
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reader, failure := f.reader.Clone(), error(nil)
	// The wait's own error is the end of either context.
	_ = f.db.await(limited, func(v *Version) (took bool, _ error) {
		v = v.Within(ctx) // the limit is on the wait for changes, not on reading them
		failure = f.check(v)
		for found := true; failure == nil && found && rows > 0 && ctx.Err() == nil; {
			if found, failure = reader.Read(v.Snapshot); found && failure == nil {
				took, rows, failure = true, rows-int64(reader.Chunk.Len()), take(reader.Chunk)
			}
		}
		return took || failure != nil, nil
	})
	if failure == nil {
		failure = context.Cause(ctx)
	}
	if reader.Release(); failure == nil {
		f.reader = reader
	}
	return failure
}
