// Package diagnosis says how far behind a relation is, and what holds it back. The system
// views, EXPLAIN ANALYZE and the metrics all ask it, so they agree. It is not part of weir's
// public API.
package diagnosis

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Unknown stands for a span of time that cannot be told.
const Unknown time.Duration = -1

// Survey joins a commit to what is happening now. It asks no broker and waits for nothing.
// It looks at each thing once, so its answers about many relations fit together.
type Survey struct {
	db      *database.DB
	v       *database.Version
	pending database.Pending
	epochs  []database.EpochSummary

	readings  map[plan.RelationID]dataflow.Reading
	statuses  map[plan.RelationID]kafka.Status
	standings map[plan.RelationID]Standing
}

// New begins a survey, which is for one goroutine and lasts as long as v is pinned.
func New(db *database.DB, v *database.Version) *Survey {
	return &Survey{
		db: db, v: v, pending: db.Pending(), epochs: db.Epochs(),
		readings: map[plan.RelationID]dataflow.Reading{}, statuses: map[plan.RelationID]kafka.Status{}, standings: map[plan.RelationID]Standing{},
	}
}

// Across is New for the actors of all the nodes that answer. New sees those of this one.
func Across(ctx context.Context, db *database.DB, v *database.Version) *Survey {
	s := New(db, v.Within(ctx))
	if c := db.Cluster(); c != nil {
		s.readings = c.Readings(ctx)
	}
	return s
}

// Reading returns the work of a relation's actors.
func (s *Survey) Reading(r *catalog.Relation) dataflow.Reading {
	reading, ok := s.readings[r.ID]
	if !ok {
		reading = s.db.Reading(r)
		s.readings[r.ID] = reading
	}
	return reading
}

// Status returns that of a relation's connector, or the zero Status if it has none.
func (s *Survey) Status(r *catalog.Relation) (status kafka.Status, err error) {
	status, known := s.statuses[r.ID]
	if c, ok := s.db.Connector(r); ok && !known {
		if status, err = c.Status(s.v.Snapshot); err == nil {
			s.statuses[r.ID] = status
		}
	}
	return status, err
}

// Standing is how far behind a relation is.
type Standing struct {
	// Topics is how far it has read those that feed it. Its Source is nil if none does.
	Topics database.Freshness
	// Freshness is the age of the oldest change that it, or a sink's destination, may lack. It may be Unknown.
	Freshness time.Duration
	// Backlog is set for a sink that has a destination. Undelivered is how long the oldest of its
	// changes has waited, which is Unknown for the rows that it began with.
	Backlog     database.Backlog
	Undelivered time.Duration
}

// Lag returns the offsets that the relation has yet to read, or kafka.Unknown if there are no topics to tell.
func (st Standing) Lag() int64 {
	if st.Topics.Source == nil {
		return kafka.Unknown
	}
	return st.Topics.Lag
}

// Standing returns that of any relation that runs. A source's is that of its foremost reader.
func (s *Survey) Standing(r *catalog.Relation) (st Standing, err error) {
	st, known := s.standings[r.ID]
	if known {
		return st, nil
	}
	if r.Delivery != nil {
		if st.Backlog, err = s.db.Backlog(s.v, r); err == nil && st.Backlog.Changes > 0 {
			st.Undelivered, err = s.undelivered(r, st.Backlog.Delivered)
		}
	}
	if r.Suspended != "" {
		err = nil // unreadable state may be why, and then the reason says so
	} else if err == nil {
		st.Topics, err = s.topics(r)
	}
	if err != nil {
		return st, err
	}
	st.Freshness = max(s.pending.Age, st.Undelivered)
	if fed := st.Topics.Source != nil; r.Suspended != "" || r.Creating || st.Undelivered == Unknown || fed && st.Topics.Through.IsZero() {
		st.Freshness = Unknown
	} else if fed {
		st.Freshness = max(st.Freshness, s.db.Now().Sub(st.Topics.Through))
	}
	s.standings[r.ID] = st
	return st, nil
}

func (s *Survey) topics(r *catalog.Relation) (f database.Freshness, err error) {
	c, ok := s.db.Connector(r)
	if !ok || r.Plan != nil {
		return s.db.Freshness(s.v, r)
	}
	f.Source, f.Lagging = r, r
	f.Freshness, err = c.Freshness(s.v.Snapshot, s.db.Now(), kafka.Head)
	return f, err
}

// undelivered counts from the commit of a sink's first epoch that has not been delivered. If that
// commit is forgotten, it counts from the time that the outbox has, which is of the barrier before.
func (s *Survey) undelivered(r *catalog.Relation, from barrier.Epoch) (time.Duration, error) {
	epoch, now, found, err := outbox.Oldest(s.v.Snapshot, r.Plan, from)
	if err != nil || !found {
		return 0, err
	}
	i, remembered := slices.BinarySearchFunc(s.epochs, epoch, func(e database.EpochSummary, epoch barrier.Epoch) int { return cmp.Compare(e.Epoch, epoch) })
	switch {
	case remembered:
		return time.Since(s.epochs[i].Durable), nil
	case epoch == outbox.SnapshotEpoch:
		return Unknown, nil
	}
	return max(s.db.Now().Sub(time.UnixMicro(now)), 0), nil
}
