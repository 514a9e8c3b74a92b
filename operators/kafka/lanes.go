package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
)

// feed is the fetching that runs ahead of a cursor. A cursor that moves other
// than by reading drops its feed, which voids whatever was asked for or queued.
type feed struct {
	partition *partition
	cursor    *place
	// next is the offset after what is queued, and epoch the leader epoch before it.
	next  int64
	epoch int32
	// checked is the leader that confirmed next. Nothing is fetched from another.
	checked    client.Partition
	outOfRange bool   // the last fetch was
	refused    bool   // the last check failed on a broker that could be reached
	oversized  bool   // it was in a fetch whose answer was too large, and is now fetched alone
	lane       *lane  // the one whose request it is in, if any
	queued     int    // chunks
	served     uint64 // when it last had its turn
	// pending is the schema that the record at next needs, and resolving is set while it is asked for.
	pending   *format.Pending
	resolving bool
}

func (f *feed) live() bool { return f.cursor.feed == f }

// job is what a lane's requests are for.
type job uint8

const (
	checking   job = iota // confirming offsets before they are fetched
	following             // fetching for heads, which waits for new records
	catchingUp            // fetching for lagging cursors
)

type laneKey struct {
	broker string
	job    job
}

// lane is a series of requests to one broker, one at a time, each for as many
// feeds as are ready. Lanes do not wait for one another, and memory is bounded
// by the lane, so it grows with the brokers and not with partitions or readers.
type lane struct {
	laneKey
	cancel  context.CancelFunc // set while a request is out
	asked   []*feed
	waiting []*feed
	used    bool // some cursor's next request belongs here
	// queued counts the answers that are not yet consumed.
	queued    int
	throttled time.Time
}

// dispatch sorts the feeds into lanes, and starts a request on each that is free.
func (s *Source) dispatch(now time.Time) {
	for _, l := range s.lanes {
		l.waiting, l.used = l.waiting[:0], false
	}
	for _, p := range s.partitions {
		if int(p.id) >= s.incarnation.Partitions || p.Joining {
			continue // it belonged to an earlier topic, or cannot yet judge its records
		}
		for at := range p.cursors {
			s.assign(p, at, now)
		}
	}
	for _, l := range s.lanes {
		switch {
		case l.cancel != nil:
			// A long poll must not keep a cursor waiting that it does not cover.
			if l.job == following && len(l.waiting) > 0 && !l.asked[0].oversized || !slices.ContainsFunc(l.asked, (*feed).live) {
				l.cancel()
			}
		case len(l.waiting) == 0 || !s.requests.due(l.throttled, now):
		case l.job == checking:
			s.check(l)
		default:
			s.fetch(l)
		}
	}
	s.pruneLanes(false)
}

func (s *Source) assign(p *partition, at *place, now time.Time) {
	if at.feed == nil {
		at.feed = &feed{partition: p, cursor: at, next: at.Offset, epoch: at.Epoch}
	}
	f, leader := at.feed, leaderOf(s.watch.topic, p)
	if f.lane != nil && f.lane.broker != leader.Leader {
		f.lane.cancel() // the old leader may never answer
	}
	if f.lane != nil || !s.requests.due(p.retry.until, now) {
		return
	}
	if f.pending != nil {
		if !f.resolving {
			s.resolve(f)
		}
		return
	}
	if leader.Leader == "" {
		s.failed(&p.retry, fmt.Errorf("partition %d has no leader", p.id))
		s.requests.due(p.retry.until, now)
		s.requests.due(s.watch.due, now)
		return
	}
	key, ready := laneKey{leader.Leader, following}, !p.headWaits()
	switch {
	case f.checked != leader:
		// What is queued is emitted first, so that a stop names an exact offset.
		key.job, ready = checking, f.queued == 0
	case at != &p.Head:
		key.job, ready = catchingUp, f.next < p.legEnd(at)
	}
	ready = ready && (!f.oversized || f.queued == 0)
	l := s.lanes[key]
	if l == nil {
		l = &lane{laneKey: key}
		s.lanes[key] = l
	}
	if l.used = true; ready {
		l.waiting = append(l.waiting, f)
	}
}

// pruneLanes removes the lanes that have nothing to do. With all set, it ends
// the others' requests, so that they follow.
func (s *Source) pruneLanes(all bool) {
	for key, l := range s.lanes {
		switch {
		case l.cancel != nil && all:
			l.cancel()
		case l.cancel == nil && l.queued == 0 && (all || !l.used):
			delete(s.lanes, key)
		}
	}
}

// takeTurn returns the feeds for a lane's next request. A request names a
// partition once, and those that have gone longest without records come first.
func (l *lane) takeTurn() []*feed {
	slices.SortStableFunc(l.waiting, func(a, b *feed) int { return cmp.Compare(a.served, b.served) })
	named := make(map[*partition]bool, len(l.waiting))
	return slices.DeleteFunc(slices.Clone(l.waiting), func(f *feed) bool {
		again := named[f.partition]
		named[f.partition] = true
		return again
	})
}

// send runs a lane's request for some feeds.
func (s *Source) send(l *lane, feeds []*feed, ask func(context.Context), answer func()) {
	for _, f := range feeds {
		f.lane = l
	}
	l.asked = feeds
	l.cancel = s.requests.start(ask, func() {
		for _, f := range feeds {
			f.lane = nil
		}
		l.asked, l.cancel = nil, nil
		answer()
	})
}

// failedAll is failed for every partition of a request. They keep in step, so
// that they are retried in one request too.
func (s *Source) failedAll(feeds []*feed, err error) {
	var first *backoff
	for _, f := range feeds {
		switch retry := &f.partition.retry; {
		case !f.live():
		case first == nil:
			first = retry
			s.failed(first, err)
		default:
			*retry = *first
		}
	}
}
