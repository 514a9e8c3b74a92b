package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// freshenWithin is how long a read that has found a relation stale gives it to catch
// up. It covers a round trip to the brokers and a commit.
const freshenWithin = time.Second

// Freshness is how far a relation has read the topics that feed it, directly or not.
type Freshness struct {
	// Source is the one that is furthest behind, or nil if no topic feeds the relation.
	Source *catalog.Relation
	// Through is that source's, and Lag the sum over all.
	kafka.Freshness
	// Lagging is the source of the Laggard.
	Lagging *catalog.Relation
}

// upstream returns the feeds of r and of all whose changes reach it.
func (db *DB) upstream(c *catalog.Catalog, r *catalog.Relation) []*feed {
	return db.feeds(c, c.Upstream(r)...)
}

// Freshness asks no broker. Its time is by the database's clock.
func (db *DB) Freshness(v *Version, r *catalog.Relation) (all Freshness, err error) {
	for _, f := range db.upstream(v.Catalog, r) {
		one, err := f.connector.Freshness(v.Snapshot, db.options.Clock(), f.readers...)
		if err != nil {
			return all, err
		}
		if all.Source == nil || one.Through.Before(all.Through) {
			all.Source, all.Through = f.source, one.Through
		}
		if one.Laggard.Waited > all.Laggard.Waited {
			all.Lagging, all.Laggard = f.source, one.Laggard
		}
		all.Lag = kafka.AddLag(all.Lag, one.Lag)
	}
	return all, nil
}

// CheckFresh passes if each relation that a query's plan scans has all that its topics
// held up to a span of time before the statement began.
//
// A quiet topic is heard from only every few seconds. So before it fails a read, it asks
// the brokers and waits a moment. If that helps it returns ErrOutdated, for the
// statement to start again on a later Version.
func (db *DB) CheckFresh(ctx context.Context, waiter string, v *Version, root *plan.Node, began time.Time, limit time.Duration) error {
	var scanned []plan.RelationID
	root.Walk(func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok {
			scanned = append(scanned, scan.Relation)
		}
	})
	r, behind, err := db.stale(v, scanned, began, limit)
	if r == nil {
		return err
	}
	feeds := db.upstream(v.Catalog, r)
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "catch-up", Object: Names(r), Holders: func() []string { return db.describe(feeds) }}))
	limited, cancel := context.WithTimeout(ctx, freshenWithin)
	defer cancel()
	if err = aim(limited, feeds); err == nil {
		err = db.await(limited, func(v *Version) (bool, error) {
			still, latest, err := db.stale(v, []plan.RelationID{r.ID}, began, limit)
			behind = latest
			return still == nil, err
		})
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return ErrOutdated
	}
	failure := db.errStale(r, behind, limit)
	if !errors.Is(err, context.DeadlineExceeded) {
		return failure.WithDetail("%v.", err)
	}
	return failure
}

// stale returns the first of some relations that is too far behind, or nil.
func (db *DB) stale(v *Version, ids []plan.RelationID, began time.Time, limit time.Duration) (*catalog.Relation, Freshness, error) {
	cutoff := db.options.Clock().Add(-time.Since(began) - limit)
	for _, id := range ids {
		r := v.Catalog.Relation(id)
		if r == nil {
			continue
		}
		switch f, err := db.Freshness(v, r); {
		case err != nil:
			return nil, f, err
		case f.Source != nil && f.Through.Before(cutoff):
			return r, f, nil
		}
	}
	return nil, Freshness{}, nil
}

func (db *DB) errStale(r *catalog.Relation, f Freshness, limit time.Duration) *sqlerr.Error {
	read := "is not known to be up to date"
	if !f.Through.IsZero() {
		read = fmt.Sprintf("has been read only up to %v ago", db.options.Clock().Sub(f.Through).Round(time.Millisecond))
	}
	if f.Lag != kafka.Unknown {
		read += fmt.Sprintf(" (lag %d)", f.Lag)
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is staler than max_staleness (%v): %s %s", Names(r), limit, Names(f.Source), read).
		WithHint("weir.views shows how far each view has read. FLUSH SOURCES waits until it has caught up.")
}
