package storage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
)

// publish makes sealed segments visible to readers and to the commit.
func (s *Store) publish(sealed []*segment) {
	if len(sealed) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, seg := range sealed {
		s.sealed[seg.table] = append(s.sealed[seg.table], seg)
	}
}

// addSealed stacks a table's sealed segments through epoch e, then its durable
// keys. The segments are taken first and leave the list only once committed, so
// a key that is being handed over is in one layer or both, never in neither.
func (s *Store) addSealed(into *stack, id plan.TableID, vnodes Vnodes, e barrier.Epoch) error {
	var segments []*segment
	s.mu.Lock()
	for _, seg := range slices.Backward(s.sealed[id]) {
		if seg.vnodes&vnodes != 0 && seg.epoch <= e {
			segments = append(segments, seg.acquire())
		}
	}
	s.mu.Unlock()
	var err error
	for _, seg := range segments {
		err = errors.Join(err, into.addSegment(seg))
	}
	return errors.Join(err, into.addPebble(&s.durable, s.durable.db, tablePrefix(id)))
}

// Pending reports whether any table changed in epoch e, once all have sealed it.
func (s *Store) Pending(e barrier.Epoch) bool { return len(s.sealedIn(e)) > 0 }

func (s *Store) sealedIn(e barrier.Epoch) map[plan.TableID][]*segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	tables := map[plan.TableID][]*segment{}
	for id, segments := range s.sealed {
		for _, seg := range segments {
			if seg.epoch == e {
				tables[id] = append(tables[id], seg)
			}
		}
	}
	return tables
}

// Committed describes what a commit wrote.
type Committed struct{ Keys, Bytes int }

// Volume returns what a Commit of epoch e would write, once all have sealed it.
func (s *Store) Volume(e barrier.Epoch) Committed {
	_, total := partsOf(s.sealedIn(e), nil)
	return Committed{Keys: total.keys, Bytes: total.bytes}
}

// Commit makes all the segments of epoch e durable and erases the dropped
// tables, in one atomic step. Every shard must have sealed e, and the epochs
// before it must be committed. One goroutine commits and abandons.
func (s *Store) Commit(e barrier.Epoch, dropped []plan.TableID) (Committed, error) {
	parts, total := partsOf(s.sealedIn(e), dropped)
	if err := s.write(parts); err != nil {
		return Committed{}, fmt.Errorf("committing epoch %d: %w", e, err)
	}
	s.remove(func(seg *segment) bool { return seg.epoch == e })
	return Committed{Keys: total.keys, Bytes: total.bytes}, nil
}

func (s *Store) write(parts []part) error {
	if len(parts) == 0 {
		return nil
	}
	s.committing <- struct{}{} // a checkpoint bounds its own hold
	defer func() { <-s.committing }()
	return s.durable.write(parts)
}

// Abandon discards every sealed segment, which leaves the last commit. The
// shards that sealed them must have been closed.
func (s *Store) Abandon() { s.remove(func(*segment) bool { return true }) }

func (s *Store) remove(match func(*segment) bool) {
	var removed []*segment
	s.mu.Lock()
	for id, segments := range s.sealed {
		s.sealed[id] = slices.DeleteFunc(segments, func(seg *segment) bool {
			if !match(seg) {
				return false
			}
			removed = append(removed, seg)
			return true
		})
		if len(s.sealed[id]) == 0 {
			delete(s.sealed, id)
		}
	}
	s.mu.Unlock()
	for _, seg := range removed {
		seg.release()
	}
}
