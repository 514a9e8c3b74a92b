package database

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/destinations"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// backlogInterval is how often backlogs are held to their limits.
const backlogInterval = 500 * time.Millisecond

// Backlog is how far a sink's destination has got, and how far it has to go.
type Backlog struct {
	sink.Status
	// Changes wait to be delivered. Bytes are in the outbox, and Counted of them against its limit.
	Changes, Bytes, Counted int64
}

// Backlog describes a sink that has a Delivery.
func (db *DB) Backlog(v *Version, r *catalog.Relation) (Backlog, error) {
	totals, err := outbox.ReadTotals(v.Snapshot, r.Outbox())
	b := Backlog{Status: db.lead().couriers.Status(r), Bytes: totals.WrittenBytes - totals.TrimmedBytes}
	b.Sent = min(max(b.Sent, totals.Trimmed), totals.Written) // the courier may be ahead of v
	b.Changes, b.Counted = totals.Written-b.Sent, totals.WrittenBytes-max(totals.TrimmedBytes, r.Delivery.Exempt)
	return b, err
}

// delivered returns, by outbox of a sink or a subscription, the epoch below which it may be trimmed.
func (db *DB) delivered() map[plan.TableID]barrier.Epoch {
	epochs := db.lead().couriers.Delivered()
	if expired := db.expired.Load(); expired != nil {
		maps.Copy(epochs, *expired)
	}
	return epochs
}

// prepareSink readies a new sink, or one that will start again from all its rows.
func (db *DB) prepareSink(ctx context.Context, r *catalog.Relation) error {
	d := r.Delivery
	if sink.Claim(d); r.Replaces == 0 {
		d.Identity = r.Name + "-" + strings.ToLower(rand.Text()[:12])
	} else {
		d.Since, d.Fork = 0, nil
		planner.SendEverything(r.Plan)
	}
	if d.Held {
		return nil
	}
	return destinations.With(db.Budget, db.reveal(r), func(to sink.Destination) error { return to.Prepare(ctx) })
}

// exempting returns a sink that has just caught up, with the rows that it has by then
// left out of its limit.
func (db *DB) exempting(r *catalog.Relation) (*catalog.Relation, error) {
	if r.Delivery == nil {
		return r, nil
	}
	v := db.Pin().Within(db.lead().ctx)
	defer v.Release()
	totals, err := outbox.ReadTotals(v.Snapshot, r.Outbox())
	return r.WithDelivery(func(d *catalog.Delivery) { d.Exempt = totals.WrittenBytes }), err
}

// TakeOver lets a sink write to its destination, whoever has done so last.
func (db *DB) TakeOver(ctx context.Context, by Caller, r *catalog.Relation) error {
	return db.alter(ctx, by.entry(r), []*catalog.Relation{r}, &request{edit: func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		v, current := db.Pin().Within(db.lead().ctx), c.Relation(r.ID)
		defer v.Release()
		totals, err := outbox.ReadTotals(v.Snapshot, current.Outbox())
		return c.With(current.WithDelivery(func(d *catalog.Delivery) {
			sink.Claim(d)
			d.Held, d.Since = false, uint64(totals.Delivered)
		})), dataflow.Change{}, err
	}})
}

// watchOutboxes holds subscriptions to their retention, and suspends the sinks that are over
// their limits. What those hold is still delivered.
func (db *DB) watchOutboxes(ctx context.Context) {
	var seen *storage.Snapshot
	for pace := time.Tick(backlogInterval); ; {
		select {
		case <-pace:
		case <-ctx.Done():
			return
		}
		v := db.Pin().Within(ctx)
		db.expire(v)
		var over *dataflow.Failure
		if !v.Snapshot.Same(seen) {
			over = db.overflowing(v)
		}
		if v.Release(); over == nil {
			seen = v.Snapshot
			continue
		}
		db.options.Logger.Error("suspending a sink that is too far behind", "cause", over)
		r := suspension(over)
		r.forced, r.rewires = false, true
		_ = db.submit(ctx, "the backlog of "+Names(over.Relation), r) // if that failed, it is still over
	}
}

func (db *DB) overflowing(v *Version) *dataflow.Failure {
	for _, r := range v.Catalog.All() {
		if r.Delivery == nil || r.Creating || r.Suspended != "" {
			continue
		}
		// An outbox that cannot be read is its courier's to report.
		if b, err := db.Backlog(v, r); err == nil && b.Counted > r.Delivery.MaxBacklog {
			return &dataflow.Failure{Relation: r, Err: fmt.Errorf("its backlog of %s is over its %s of %s", option.FormatSize(b.Counted), catalog.OptionMaxBacklog, option.FormatSize(r.Delivery.MaxBacklog))}
		}
	}
	return nil
}

// FlushSinks waits until the destinations have all that has entered the dataflow.
func (db *DB) FlushSinks(ctx context.Context, waiter string) error {
	if err := db.Flush(ctx, waiter); err != nil {
		return err
	}
	v := db.Pin().Within(ctx)
	targets := map[*catalog.Relation]int64{}
	for _, r := range v.Catalog.All() {
		if r.Delivery == nil || r.Creating {
			continue
		}
		b, err := db.Backlog(v, r)
		if targets[r] = b.Sent + b.Changes; err != nil {
			v.Release()
			return err
		}
	}
	v.Release()
	for r, target := range targets {
		if err := db.awaitDelivery(ctx, waiter, r, target); err != nil {
			return err
		}
	}
	return nil
}

// awaitDelivery outwaits an outage, but not a refused row. It gives that one more attempt, since
// the caller may just have put the destination right.
func (db *DB) awaitDelivery(ctx context.Context, waiter string, r *catalog.Relation, target int64) error {
	asked := time.Now()
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "delivery", Object: Names(r), Holders: waits.Fixed(Names(r))}))
	return db.await(ctx, func(v *Version) (bool, error) {
		now := v.Catalog.Relation(r.ID)
		if now == nil || now.Outbox().Pages != r.Outbox().Pages {
			return true, nil // those changes will never be sent
		}
		b, err := db.Backlog(v, now)
		switch refusal, refused := errors.AsType[*sink.Refusal](b.Err); {
		case err != nil || b.Sent >= target:
			return true, err
		case v.Paused:
			return false, errPaused("deliver the changes of " + Names(now))
		case now.Delivery.Held:
			return false, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s has been held since the restore", Names(now)).
				WithHint("ALTER SINK ... TAKE OVER lets it write.")
		case b.Stopped:
			return false, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s has stopped: %v", Names(now), b.Err)
		case refused && refusal.Tried.After(asked):
			return false, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is held up by a row: %v", Names(now), refusal)
		}
		return false, nil
	})
}
