package kafka

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Each cursor has a Mark, the watermark of the records before it in its partition. A
// record below that is late, for the head and for any replay alike.
//
// The head also refuses records for reasons of timing: those dated too far ahead of the
// clock, and those below a Promise that the partition made beyond its own records. It
// notes their offsets, so that a replay leaves them out too.
//
// An idle partition is not left out of the minimum, for it could not know what the
// actors downstream then promised. It raises its own Promise to the others' watermark,
// which commits with its offsets and binds it like any other.

const (
	// maxRefusals bounds the ranges of offsets that a partition notes. A replay judges
	// the records of older ones by its own Mark and clock.
	maxRefusals = 256
	// idlePoll replaces longPoll under an idle timeout, since a partition is known to be
	// silent only by answers that say so.
	idlePoll = 250 * time.Millisecond
)

// timeline is the committed event time of a partition's head, apart from its Mark.
type timeline struct {
	Promise operators.Watermark `json:",omitempty"`
	// Joining is set in a partition that was added to the topic, until it has taken over
	// what was promised without it. It is not read meanwhile.
	Joining bool `json:",omitempty"`
	// Refusals ascend.
	Refusals []refusal `json:",omitempty"`
	// Late counts the records that were refused for their time.
	Late int64 `json:",omitempty"`
}

// refusal is the offsets from From up to To, on one leg.
type refusal struct {
	Leg      int `json:",omitempty"`
	From, To int64
}

func (t *timeline) refuse(leg int, offset int64) {
	if last := len(t.Refusals) - 1; last >= 0 && t.Refusals[last].Leg == leg && t.Refusals[last].To == offset {
		t.Refusals[last].To++
		return
	}
	t.Refusals = append(t.Refusals[max(len(t.Refusals)+1-maxRefusals, 0):], refusal{leg, offset, offset + 1})
}

func (t *timeline) refused(leg int, offset int64) bool {
	i, _ := slices.BinarySearchFunc(t.Refusals, refusal{Leg: leg, To: offset + 1}, func(a, b refusal) int {
		return cmp.Or(cmp.Compare(a.Leg, b.Leg), cmp.Compare(a.To, b.To))
	})
	return i < len(t.Refusals) && t.Refusals[i].Leg == leg && t.Refusals[i].From <= offset
}

// watermark returns what the partition promises the readers of a cursor.
func (p *progress) watermark(at *place) operators.Watermark {
	switch {
	case p.Joining:
		return 0
	case at == &p.Head:
		return max(at.Mark, p.Promise)
	}
	return at.Mark
}

// screen weighs the time of the record that was just decoded, and takes its row back if
// that is refused. The head then keeps it with the dead letters.
func (s *Source) screen(p *partition, at *place, id types.ID, record *client.Records) error {
	j, columns, row := s.emitter.judge, s.emitter.rows.Columns, s.emitter.rows.Len()-1
	if err := j.Generate(columns); err != nil {
		return err
	}
	limit := operators.Exhausted
	if ahead := s.shared.options.maxFuture; ahead > 0 {
		limit = j.Instant(s.emitter.clock() + ahead.Microseconds())
	}
	isHead := at == &p.Head
	when, timed := j.Time(columns, row)
	if !timed && s.emitter.rows.Ops[row].Retracts() {
		return nil // a record without a value has only a key
	}
	if timed && when >= p.watermark(at) && when <= limit && (isHead || !p.refused(at.Leg, record.Offset)) {
		var err error
		at.Mark, err = j.Raise(at.Mark, when, columns, row)
		return err
	}
	if s.emitter.retract(); !isHead {
		return nil
	}
	reason := j.Untimed()
	if timed && when > limit {
		reason = j.Early(when, limit)
	} else if timed {
		reason = j.Late(when, p.watermark(at))
	}
	if timed && when >= at.Mark {
		p.refuse(at.Leg, record.Offset)
	}
	p.Late++
	return s.keep(p, newLetter(id, record.Value, reason))
}

// silence is what the brokers have said of a partition's end.
type silence struct {
	end int64
	// The end has been the same from since until at least confirmed.
	since, confirmed time.Time
	// offer is the others' watermark as of offered. It becomes the Promise once the
	// partition is known to have had nothing unread at a later time. So a partition that
	// is merely not being fetched never loses a record to the others' progress.
	offer   operators.Watermark
	offered time.Time
}

func (q *silence) heard(end int64, asked time.Time) {
	if end != q.end || q.since.IsZero() {
		q.end, q.since = end, time.Now()
	}
	q.confirmed = asked
}

func (s *Source) idle(p *partition) bool {
	timeout, q := s.shared.options.idleTimeout, &p.silence
	return timeout > 0 && p.Head.Offset >= q.end && !q.since.IsZero() && q.confirmed.Sub(q.since) >= timeout
}

// advanceTime ends an epoch of a source that has a watermark.
func (s *Source) advanceTime(e barrier.Epoch) {
	s.shared.locked(func() {
		b := &s.shared.board
		for _, p := range s.partitions {
			s.join(p, b, e)
			b.post(p.id, posting{p.watermark(&p.Head), s.idle(p)})
		}
		var lead operators.Watermark
		if s.shared.options.idleTimeout > 0 {
			lead = b.lead(s.incarnation.Partitions)
		}
		for _, p := range s.partitions {
			s.followLead(p, lead)
		}
		b.promised(e, s.least(func(p *partition) *place { return &p.Head }), len(s.shared.sources))
	})
}

// join lets an added partition in, once every actor has ended an epoch in which it held
// the source's watermark still. All that was promised without it is known by then.
func (s *Source) join(p *partition, b *board, e barrier.Epoch) {
	switch {
	case int(p.id) >= s.incarnation.Partitions: // it belonged to an earlier topic, and may come again
		p.dirty, p.Joining, p.heldSince = p.dirty || !p.Joining, true, 0
	case !p.Joining:
	case p.heldSince == 0:
		p.heldSince = e
	case b.ended >= p.heldSince:
		p.Promise, p.Joining, p.dirty = max(p.Promise, b.highest), false, true
		s.requests.signal()
	}
}

func (s *Source) followLead(p *partition, lead operators.Watermark) {
	switch q := &p.silence; {
	case !s.idle(p):
		q.offer = 0
	case q.offer > p.watermark(&p.Head) && !q.confirmed.After(q.offered):
	default:
		if q.offer > p.watermark(&p.Head) {
			p.Promise, p.dirty = q.offer, true
		}
		q.offer, q.offered = lead, time.Now()
	}
}

// Watermark implements operators.Source.
func (s *Source) Watermark(reader plan.TableID) operators.Watermark {
	return s.least(func(p *partition) *place { return p.placeOf(reader) })
}

// unsure reports that the topic may have partitions which the Source has not heard of.
func (s *Source) unsure() bool { return s.watch.topic == nil || len(s.newcomers) > 0 }

// WithholdsWatermark reports that some actor gives none until it has heard from the brokers. It may
// have no partition, so the others can read all there is meanwhile. The answer is as of the last barrier at least.
func (c *Connector) WithholdsWatermark() (withholds bool) {
	c.locked(func() { withholds = slices.ContainsFunc(c.activities(), func(a activity) bool { return a.unsure }) })
	return withholds
}

// least returns the lowest watermark of a cursor in each partition, or none while the Source is unsure.
func (s *Source) least(cursor func(*partition) *place) operators.Watermark {
	if s.unsure() {
		return 0
	}
	least := operators.Exhausted
	for _, p := range s.partitions {
		if int(p.id) < s.incarnation.Partitions {
			least = min(least, p.watermark(cursor(p)))
		}
	}
	return least
}
