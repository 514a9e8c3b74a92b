package kafka

import (
	"errors"
	"math"

	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

const (
	// A Poll reads until it has spent pollBytes, and a record costs at least
	// recordCost, so that it ends after four batches of any width.
	pollBytes  = 4 * batch.MaxBytes
	recordCost = batch.MaxBytes / batch.MaxRows
)

// consume decodes and emits a Poll's worth of the queue. It leaves every cursor
// just after the last row that its readers were given.
func (s *Source) consume() error {
	q := &s.queue
	for allowance := pollBytes; allowance > 0 && s.quota > 0 && len(q.chunks) > 0 && !s.holdsStop; {
		first := q.chunks[0]
		if !first.feed.live() {
			s.dequeue()
			continue
		}
		if !s.enterWorkspace() {
			break
		}
		if !q.opened {
			q.records.Reset(first.part, s.workspace.room)
			q.opened = true
		}
		read := s.read
		if first.feed.cursor.replays {
			read = s.reread
		}
		finished, err := read(first.feed, first.part.End, &allowance)
		switch largest := q.records.Largest(); {
		case err != nil || !finished:
		case s.cramped():
			first.part.Offset, q.opened = q.records.Position(), false
			err = s.moveWorkspace(s.workspace.room * roomGrowth)
		default:
			s.dequeue()
			err = s.yieldWorkspace(largest)
		}
		if err != nil {
			return err
		}
	}
	return s.emitter.emit()
}

// cramped reports whether the open chunk has come to a batch that needs more room,
// and may have it.
func (s *Source) cramped() bool {
	return errors.Is(s.queue.records.Err(), client.ErrTooLarge) && s.workspace.room < s.shared.intake.BatchBytes
}

// read goes on through the open chunk, and reports whether it is done with it.
func (s *Source) read(f *feed, end int64, allowance *int) (finished bool, err error) {
	p, at, records := f.partition, f.cursor, &s.queue.records
	if err := s.emitter.address(p.readersOf(at)); err != nil {
		return false, err
	}
	isHead, limit := at == &p.Head, int64(math.MaxInt64)
	if !isHead {
		limit = p.legEnd(at)
	}
	id, letters := types.RecordID(p.generation(at.Leg), p.id, 0), s.lettersAhead(p, at)
	p.dirty = true
	for {
		if *allowance <= 0 || s.quota == 0 {
			return false, nil
		}
		if !records.Next() || records.Offset >= limit {
			break
		}
		if records.Offset >= letters.next {
			// The columns may take it now, but the other readers lack it until it is replayed.
			if isLetter, err := letters.has(records.Offset); err != nil {
				return false, err
			} else if isLetter {
				at.Offset, at.Epoch, *allowance = records.Offset+1, records.Epoch(), *allowance-recordCost
				continue
			}
		}
		id.Sequence = uint64(records.Offset)
		rows := s.emitter.rows.Len()
		bytes, refusal := s.emitter.decode(records, p.id, id)
		if *allowance -= max(bytes, recordCost); refusal != nil {
			if pending, ok := errors.AsType[*format.Pending](refusal); ok {
				s.await(f, pending)
				return true, nil
			}
		}
		switch {
		case !isHead: // the head has been here, and kept the dead letters
		case refusal != nil:
			if err := s.hold(p, id, records.Value, refusal); err != nil || s.holdsStop {
				return true, err
			}
			if len(p.held.letters) > 0 {
				continue
			}
		case p.Failures > 0 || len(p.held.letters) > 0 || !p.Proven:
			if err := s.release(p); err != nil {
				return false, err
			}
			p.Proven, p.Failures = true, 0
		}
		if s.emitter.judge != nil && s.emitter.rows.Len() > rows {
			if err := s.screen(p, at, id, records); err != nil {
				return false, err
			}
		}
		s.quota--
		at.Offset, at.Epoch, at.Time = records.Offset+1, records.Epoch(), records.Timestamp
		if s.emitter.full() {
			if err := s.emitter.emit(); err != nil {
				return false, err
			}
		}
	}
	return true, s.finish(f, limit, end)
}

// finish moves a cursor over what a chunk has after its last record for it.
func (s *Source) finish(f *feed, limit, end int64) error {
	p, at, records := f.partition, f.cursor, &s.queue.records
	isHead, position := at == &p.Head, records.Position()
	if isHead && position >= end {
		if err := s.releaseAtEnd(p); err != nil {
			return err
		}
	}
	if s.holdsStop {
		return nil
	}
	if position > at.Offset && (!isHead || len(p.held.letters) == 0) {
		at.Offset, at.Epoch = min(position, limit), records.Epoch()
	}
	if unreadable, ok := errors.AsType[*client.BatchError](records.Err()); ok && position < limit && !s.cramped() {
		why := stop{Cause: damaged, From: position, To: unreadable.Next, Detail: unreadable.Cause.Error()}
		if errors.Is(unreadable, client.ErrTooLarge) {
			why = s.tooLarge(position, unreadable.Next)
		}
		if err := s.haltAtBatch(f, why); err != nil {
			return err
		}
	}
	if !isHead {
		p.settle(at)
	}
	return nil
}

// haltAtBatch stops the source before a batch that a feed cannot read.
func (s *Source) haltAtBatch(f *feed, why stop) error {
	if p := f.partition; f.cursor == &p.Head {
		// Skipping the batch must not take the bad records before it along.
		if err := s.release(p); err != nil {
			return err
		}
		p.Head.Offset, p.dirty = why.From, true
	}
	s.halt(f.partition, why)
	return nil
}
