package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Dead letters are replayed from Kafka, which has the whole record, by a lagging cursor with
// a reader of its own. No other cursor takes a record while it is a dead letter, so each
// reader that has passed one lacks it. A row is emitted in the epoch that deletes its letter.
//
// A row with a primary key must not undo a later record, and the table cannot tell: it
// keeps no offsets, and nothing of a deleted key. So such rows wait in a sieve while the
// cursor reads on to the head, and only those that no later record has met come out.
//
// Nothing of a replay is durable but its effects. After a recovery its cursor has an unknown
// reader, and is dismissed.

// leapOffsets is a distance to the next dead letter that is worth a new fetch.
const leapOffsets = 10_000

// Replay is the change that starts one, and its outcome. It is safe for concurrent use.
type Replay struct {
	mu sync.Mutex
	// running counts the Sources that are at it. Those that are not had finished by epoch.
	running int
	epoch   barrier.Epoch
	ended   bool
	counts  Replayed
}

// Replayed counts the dead letters that have become rows, those that were dropped for a
// later record of their key, and those that were found in Kafka and stay.
type Replayed struct{ Rows, Superseded, Kept int64 }

func (r Replayed) plus(s Replayed) Replayed {
	return Replayed{r.Rows + s.Rows, r.Superseded + s.Superseded, r.Kept + s.Kept}
}

// NewReplay checks that a relation's dead letters can be replayed.
func NewReplay(r *catalog.Relation) (*Replay, error) {
	switch {
	case r.EventTime != nil:
		return nil, sqlerr.Unsupported("replaying dead letters under a WATERMARK").WithHint("Their rows would be late.")
	case slices.ContainsFunc(r.Key, func(c int) bool { return r.Columns[c].Generated != nil }):
		return nil, sqlerr.Unsupported("replaying dead letters into a table whose primary key is generated")
	}
	return &Replay{}, nil
}

// Outcome reports whether the replay is complete in a commit after the one that began it.
func (r *Replay) Outcome(committed barrier.Epoch) (counts Replayed, done bool, err error) {
	r.locked(func() {
		if counts, done = r.counts, r.running == 0 && r.epoch <= committed; r.ended {
			err = sqlerr.New(sqlerr.SerializationFailure, "the replay was cut short").WithHint("Run it again, for the dead letters that are left.")
		}
	})
	return counts, done, err
}

// End stops the replay, if it is not complete.
func (r *Replay) End() { r.locked(func() { r.ended = true }) }

func (r *Replay) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// replayer is a Source's part in a Replay.
type replayer struct {
	*Replay
	reader plan.TableID
	// sieve is nil for a relation without a primary key.
	sieve *sieve
	own   Replayed
	// finished is set once it has no cursors, and reported once the Replay knows.
	finished, reported bool
}

func (s *Source) startReplay(r *Replay) error {
	if err := s.endReplay(); err != nil {
		return err
	}
	rel := s.shared.latest.Load()
	s.replayer = &replayer{Replay: r, reader: rel.Connector.DeadLetters}
	if rel.Keyed() {
		s.replayer.sieve = newSieve(rel, s.shard.Temporary())
	}
	r.locked(func() { r.running++ })
	s.emitter.attach(s.replayer.reader, plan.Range(len(rel.Columns)), operators.OutputFunc(func(*batch.Batch) error { return nil }))
	for _, p := range s.partitions {
		if at := p.origin(); p.Letters.Count > 0 && int(p.id) < s.incarnation.Partitions {
			at.Readers, at.Fresh, at.replays = []plan.TableID{s.replayer.reader}, true, true
			p.Lagging, p.dirty = append(p.Lagging, &at), true
		}
	}
	return s.steerReplay()
}

// endReplay lets go of the last replay, complete or not.
func (s *Source) endReplay() error {
	r := s.replayer
	if r == nil {
		return nil
	}
	r.End()
	s.replayer = nil
	return s.retireReplayer(r)
}

func (s *Source) retireReplayer(r *replayer) error {
	if r.finished {
		return nil
	}
	if r.finished = true; r.sieve != nil {
		r.sieve.close()
	}
	return errors.Join(s.emitter.emit(), s.Detach(r.reader))
}

// reportReplay ends an epoch.
func (s *Source) reportReplay(e barrier.Epoch) {
	if r := s.replayer; r != nil && r.finished && !r.reported {
		r.reported = true
		r.locked(func() {
			r.running, r.epoch = r.running-1, max(r.epoch, e)
			r.counts = r.counts.plus(r.own)
		})
	}
}

// steerReplay moves the replay's cursors over what holds nothing for them, and retires
// those that are done.
func (s *Source) steerReplay() error {
	r := s.replayer
	if r == nil || r.finished {
		return nil
	}
	if _, _, err := r.Outcome(0); err != nil {
		return s.endReplay()
	}
	left := false
	for _, p := range s.partitions {
		if at := p.placeOf(r.reader); at.replays {
			done, err := s.steer(p, at)
			if left = left || !done; err != nil {
				return err
			}
		}
	}
	if left {
		return nil
	}
	return s.retireReplayer(r)
}

func (s *Source) steer(p *partition, at *place) (done bool, err error) {
	r := s.replayer
	for !at.Fresh {
		if at.Leg == len(p.Jumps) && at.Offset >= p.Head.Offset {
			p.retire(at)
			if p.dirty = true; r.sieve == nil {
				return true, nil
			}
			return true, s.emitSieved(p)
		}
		if r.sieve != nil && r.sieve.holds[p.id] > 0 {
			break
		}
		next, err := s.nextLetter(p, at, at.Offset)
		if err != nil || next < p.legEnd(at) && next-at.Offset < leapOffsets {
			return false, err
		}
		at.Offset, at.Epoch = min(next, p.legEnd(at)), client.NoEpoch
		p.forget(at)
		p.settle(at)
	}
	return false, nil
}

// reread is read for a replay's cursor.
func (s *Source) reread(f *feed, end int64, allowance *int) (finished bool, err error) {
	p, at, records := f.partition, f.cursor, &s.queue.records
	letters, limit := s.lettersAhead(p, at), p.legEnd(at)
	for p.dirty = true; ; at.Offset, at.Epoch = records.Offset+1, records.Epoch() {
		if *allowance <= 0 {
			return false, nil
		}
		if !records.Next() || records.Offset >= limit {
			break
		}
		*allowance -= max(records.Size(), recordCost)
		isLetter, err := letters.has(records.Offset)
		if sieve := s.replayer.sieve; err == nil && (isLetter || sieve != nil && sieve.holds[p.id] > 0) {
			err = s.retry(p, at, records, isLetter)
		}
		if pending, ok := errors.AsType[*format.Pending](err); ok {
			s.await(f, pending)
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	if err := s.finish(f, limit, end); err != nil {
		return false, err
	}
	_, err = s.steer(p, at) // before the head can move on
	return true, err
}

// retry decodes a dead letter's record, or a later one that may have the key of one.
func (s *Source) retry(p *partition, at *place, record *client.Records, isLetter bool) error {
	r, e := s.replayer, s.emitter
	audience := at.Readers
	if r.sieve == nil {
		audience = with(audience, p.readersPast(at, record.Offset)...)
	}
	if err := e.address(audience); err != nil {
		return err
	}
	id, first := types.RecordID(p.generation(at.Leg), p.id, record.Offset), e.rows.Len()
	letter := letterKey(p, at.Leg, record.Offset)
	_, err := e.decode(record, p.id, id)
	switch _, pending := errors.AsType[*format.Pending](err); {
	case pending:
	case err != nil && isLetter:
		r.own.Kept++
		err = s.amendLetter(p, letter, err.Error())
	case err != nil:
		err = nil // the head made a dead letter of it, which has been trimmed since
	case r.sieve == nil:
		r.own.Rows++
		err = s.removeLetter(p, letter)
	default:
		err = r.sieve.pass(p.id, e.rows, first, letter, record.Offset, isLetter)
	}
	if err == nil && e.full() {
		return e.emit()
	}
	return err
}

// readersPast returns the readers that have gone by an offset on a cursor's leg.
func (p *partition) readersPast(at *place, offset int64) []plan.TableID {
	readers := p.current
	for _, other := range p.Lagging {
		if !other.replays && !other.Fresh && (other.Leg > at.Leg || other.Leg == at.Leg && other.Offset > offset) {
			readers = with(readers, other.Readers...)
		}
	}
	return readers
}

// emitSieved gives the head's readers the rows that no later record has met, and settles
// the letters.
func (s *Source) emitSieved(p *partition) error {
	r, e := s.replayer, s.emitter
	if err := e.address(with(p.current, r.reader)); err != nil {
		return err
	}
	err := r.sieve.drain(p.id, e.rows, func() error {
		if e.rows.Full() {
			return e.emit()
		}
		return nil
	}, func(letter []byte, met int64) error {
		switch {
		case met == unmet:
			r.own.Rows++
		case r.sieve.overwrites:
			r.own.Superseded++
		default:
			r.own.Kept++
			return s.amendLetter(p, letter, fmt.Sprintf("it can be read now, but the table has taken offset %d for the same key since", met))
		}
		return s.removeLetter(p, letter)
	})
	return errors.Join(err, e.emit())
}

// lettersAhead finds the dead letters among the records that a lagging cursor comes to.
type lettersAhead struct {
	source    *Source
	partition *partition
	cursor    *place
	// next is the first at or after the offset that was last looked up.
	next int64
}

func (s *Source) lettersAhead(p *partition, at *place) lettersAhead {
	if at == &p.Head || p.Letters.Count == 0 {
		return lettersAhead{next: math.MaxInt64}
	}
	return lettersAhead{s, p, at, -1}
}

// has takes offsets in ascending order.
func (l *lettersAhead) has(offset int64) (_ bool, err error) {
	if offset > l.next {
		l.next, err = l.source.nextLetter(l.partition, l.cursor, offset)
	}
	return offset == l.next, err
}

// nextLetter returns the offset of the first dead letter from an offset on, in the
// generation of a cursor's leg, or the highest there can be.
func (s *Source) nextLetter(p *partition, at *place, offset int64) (int64, error) {
	from := letterKey(p, at.Leg, offset)
	found := s.letters.ScanFrom(from[:len(from)-offsetBytes], from)
	if !found.Next() {
		return math.MaxInt64, found.Err()
	}
	return int64(binary.BigEndian.Uint64(found.Key()[len(from)-offsetBytes:])), nil
}
