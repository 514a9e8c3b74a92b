package kafka

import (
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/plan"
)

// partition is a partition's progress as its actor moves it on.
type partition struct {
	progress
	id    int32
	dirty bool // progress has changed since it was written
	// current are the readers at the head. Like every list of readers it is
	// sorted, and replaced instead of changed.
	current []plan.TableID
	// held is the run of bad records that the head has read and not yet passed.
	held  run
	end   int64 // the last stable offset, as last seen
	retry backoff

	silence silence
	// heldSince is the first epoch that ended while the partition was Joining.
	heldSince barrier.Epoch
}

func with(readers []plan.TableID, more ...plan.TableID) []plan.TableID {
	return slices.Sorted(slices.Values(slices.Concat(readers, more)))
}

// cursors yields the cursors that have readers, the head first.
func (p *partition) cursors(yield func(*place) bool) {
	if len(p.current) > 0 && !yield(&p.Head) {
		return
	}
	for _, at := range p.Lagging {
		if !yield(at) {
			return
		}
	}
}

func (p *partition) readersOf(at *place) []plan.TableID {
	if at == &p.Head {
		return p.current
	}
	return at.Readers
}

// admit starts a new reader at the origin. Readers that come together, such as
// both sides of a self-join, share a cursor.
func (p *partition) admit(reader plan.TableID) {
	p.dirty = true
	if i := slices.IndexFunc(p.Lagging, func(at *place) bool { return at.Fresh && !at.replays }); i >= 0 {
		p.Lagging[i].Readers = with(p.Lagging[i].Readers, reader)
		return
	}
	at := p.origin()
	at.Readers, at.Fresh = []plan.TableID{reader}, true
	p.Lagging = append(p.Lagging, &at)
	p.settle(&at)
}

// dismiss removes the readers for which gone is true.
func (p *partition) dismiss(gone func(plan.TableID) bool) {
	if p.current = slices.DeleteFunc(slices.Clone(p.current), gone); len(p.current) == 0 {
		p.forget(&p.Head)
	}
	for _, at := range slices.Clone(p.Lagging) {
		if slices.ContainsFunc(at.Readers, gone) {
			p.dirty = true
			if at.Readers = slices.DeleteFunc(slices.Clone(at.Readers), gone); len(at.Readers) == 0 {
				p.retire(at)
			}
		}
	}
}

// forget discards all that was fetched or held ahead of a cursor.
func (p *partition) forget(at *place) {
	at.feed = nil
	if at == &p.Head {
		p.held = run{}
	}
}

func (p *partition) retire(at *place) {
	p.forget(at)
	p.Lagging = slices.DeleteFunc(p.Lagging, func(other *place) bool { return other == at })
}

// settle carries a lagging cursor over the jumps that it has come to, and
// merges it into the head if it has come to that.
func (p *partition) settle(at *place) {
	p.dirty = true
	move := func(leg int, offset int64) {
		at.Leg, at.Offset, at.Epoch = leg, offset, client.NoEpoch
		p.forget(at)
	}
	for {
		if at.Offset < at.Floor {
			move(at.Leg, at.Floor)
		}
		if at.Offset < p.legEnd(at) {
			if at.Leg == len(p.Jumps) && !at.replays {
				at.chase.note(at.Offset, p.Head.Offset)
			}
			return
		}
		if at.Leg == len(p.Jumps) {
			break
		}
		at.Whole = 0 // the next leg may be of a shorter log
		move(at.Leg+1, p.Jumps[at.Leg].To)
	}
	if at.replays {
		return
	}
	if len(p.current) == 0 {
		// No reader keeps the head where it is, so retention may have passed it
		// with no harm done. Whether it has is known once the floor is.
		if at.Fresh {
			return
		}
		if at.Floor > p.Head.Offset && len(p.Lagging) == 1 {
			p.jump(Skipped, p.Head.Offset, at.Floor, time.Now())
		}
	}
	p.current, p.Head.Whole = with(p.current, at.Readers...), max(p.Head.Whole, at.Whole)
	p.Promise = max(p.Promise, at.Mark) // it is the higher only if the replay took other records
	p.retire(at)
}

// chase follows a lagging cursor by laps, each of which ends where the head stood when it
// began. Its view cannot be read until the two have met, or it would disagree with the
// other views. So once a lap fails to close a quarter of the gap, the head waits.
type chase struct {
	goal, gap int64
	losing    bool
}

func (c *chase) note(offset, head int64) {
	if offset >= c.goal {
		gap := head - offset
		*c = chase{goal: head, gap: gap, losing: c.losing || c.gap > 0 && gap > c.gap-c.gap/4}
	}
}

// headWaits reports whether a lagging cursor would otherwise never come to the head.
func (p *partition) headWaits() bool {
	return slices.ContainsFunc(p.Lagging, func(at *place) bool { return at.chase.losing })
}

// jump moves the head, and begins a new leg.
func (p *partition) jump(kind GapKind, from, to int64, now time.Time) {
	p.Jumps = append(p.Jumps, jump{Kind: kind, From: from, To: to, Until: p.Head.Offset, At: now.UTC()})
	p.forget(&p.Head)
	p.Head, p.silence = place{Leg: len(p.Jumps), Offset: to, Epoch: client.NoEpoch, Mark: p.Head.Mark}, silence{}
	if kind == NewTopic { // a replay starts here, without the old topic's records
		p.Promise, p.Head.Mark = p.watermark(&p.Head), 0
	}
	p.dirty = true
}

// backlog returns how many offsets lie ahead of the partition's cursors.
func (p *partition) backlog() (offsets int64) {
	for at := range p.cursors {
		offsets += max(0, p.end-at.Offset)
	}
	return offsets
}
