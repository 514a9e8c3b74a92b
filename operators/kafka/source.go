package kafka

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// A source is behind from a backlog that takes several ordinary epochs to read, until one
// that a fetch or so would bring. Short epochs are slower, so they would prolong the rest.
const (
	behindOffsets   = 500_000
	caughtUpOffsets = 10_000
)

// Source is one actor's share of a connector. It implements operators.Source.
//
// All its state belongs to the actor. A request to a broker runs on a goroutine
// of its own, which touches none of that state: Poll takes in the answer, and
// decides what to ask next.
type Source struct {
	shared   *Connector
	shard    *storage.Shard
	vnodes   storage.Vnodes
	progress *storage.Table
	letters  *storage.Table
	memory   *budget.Account
	charged  int // the part of memory that is not answers
	held     int // the part of that which is bad records

	incarnation      incarnation
	incarnationDirty bool
	partitions       []*partition // those that the actor owns, by id

	emitter *emitter
	// replayer is that of the last Replay, if there has been one.
	replayer *replayer
	// newcomers are the fresh readers since the topic was last described. A
	// partition that is discovered then was there before them.
	newcomers []plan.TableID
	polled    bool
	holdsStop bool
	paused    bool
	behind    bool
	reported  activity

	requests  requests
	watch     watch
	nudged    atomic.Bool // someone waits: look at the topic now, and retry now
	lanes     map[laneKey]*lane
	served    uint64 // counts the turns that feeds have had
	queue     queue
	workspace workspace
	// quota is how many records may yet be read in this Poll, and resting is when a
	// Source that has run out looks for more.
	quota   int
	resting time.Time
	blocked *feed // one whose next batch was just found too large to fetch
}

var _ operators.Source = (*Source)(nil)

// NewSource returns the Source of the actor that env belongs to, as last committed.
// The actor's vnodes need not be those of the last run.
func (c *Connector) NewSource(env operators.Env) (*Source, error) {
	shard := env.State
	declared := c.relation.Connector
	emitter, err := newEmitter(c.latest.Load(), c.format, env.Now)
	if err != nil {
		return nil, err
	}
	emitter.emitted = &c.rows
	s := &Source{
		shared:   c,
		shard:    shard,
		vnodes:   shard.Vnodes(),
		progress: shard.Table(declared.Progress),
		letters:  shard.Table(declared.DeadLetters),
		emitter:  emitter,
		paused:   c.latest.Load().Connector.Paused,
		lanes:    map[laneKey]*lane{},
	}
	stored := newState(declared.Start)
	for v := range s.vnodes.All() {
		records := s.progress.Scan(storage.Key{byte(v)})
		for records.Next() {
			if err := stored.add(records.Key(), records.Value()); err != nil {
				return nil, err
			}
		}
		if err := records.Err(); err != nil {
			return nil, err
		}
	}
	s.incarnation = stored.topic
	for id, p := range stored.partitions {
		s.partitions = append(s.partitions, &partition{id: id, progress: *p})
	}
	s.extend(s.incarnation.Partitions)

	s.memory = shard.Account(budget.Flight)
	s.leaveWorkspace(leastRoom)
	s.requests.open()
	c.locked(func() {
		c.board.seat(s, len(c.sources) == 0, c.spread != nil)
		c.sources[s] = activity{}
	})
	s.holdStop(stored.firstStop() != nil)
	s.requests.signal()
	return s, nil
}

// extend adds the actor's partitions below count that it does not have yet.
func (s *Source) extend(count int) {
	byID := func(a, b *partition) int { return int(a.id - b.id) }
	slices.SortFunc(s.partitions, byID)
	for id := range int32(count) {
		if !s.vnodes.Has(vnodeOf(id)) {
			continue
		}
		p := &partition{id: id, progress: initialProgress(s.shared.relation.Connector.Start, id)}
		i, found := slices.BinarySearchFunc(s.partitions, p, byID)
		if found {
			continue
		}
		s.partitions = slices.Insert(s.partitions, i, p)
		if s.emitter.judge != nil && int(id) >= len(s.shared.relation.Connector.Start.Offsets) {
			p.Joining, p.dirty = true, true
		}
		for reader := range s.emitter.readers {
			if !slices.Contains(s.newcomers, reader) {
				p.current = with(p.current, reader)
			}
		}
		for _, reader := range s.newcomers {
			p.admit(reader)
		}
	}
}

// Attach implements operators.Source.
func (s *Source) Attach(reader plan.TableID, columns []int, fresh bool, out operators.Output) error {
	if s.emitter.has(reader) {
		return fmt.Errorf("reader %d is attached to %s twice", reader, s.shared.name())
	}
	s.emitter.attach(reader, columns, out)
	for _, p := range s.partitions {
		if fresh {
			p.dismiss(func(r plan.TableID) bool { return r == reader }) // a dropped one's id may be used again
			p.admit(reader)
		} else if p.placeOf(reader) == &p.Head {
			p.current = with(p.current, reader)
		}
	}
	if fresh {
		s.newcomers = append(s.newcomers, reader)
		s.nudged.Store(true)
	}
	s.changed()
	return nil
}

// Detach implements operators.Source.
func (s *Source) Detach(reader plan.TableID) error {
	s.emitter.detach(reader)
	s.dismiss(func(r plan.TableID) bool { return r == reader })
	s.changed()
	return nil
}

func (s *Source) dismiss(gone func(plan.TableID) bool) {
	s.newcomers = slices.DeleteFunc(s.newcomers, gone)
	for _, p := range s.partitions {
		p.dismiss(gone)
	}
}

// changed follows a change that came from the actor: Poll must plan again.
func (s *Source) changed() {
	s.report()
	s.requests.signal()
}

// Ready implements operators.Source.
func (s *Source) Ready() <-chan struct{} { return s.requests.ready }

// Poll implements operators.Source.
func (s *Source) Poll() error {
	if !s.polled {
		s.polled = true
		s.takeOver()
	}
	s.requests.collect()
	if f := s.blocked; f != nil {
		s.blocked = nil
		if err := s.haltAtBatch(f, s.tooLarge(f.next, f.next+1)); err != nil {
			return err
		}
	}
	if err := s.steerReplay(); err != nil {
		return err
	}
	s.plan(time.Now())
	if len(s.queue.chunks) > 0 {
		if err := s.consumeAtPace(time.Now()); err != nil {
			return err
		}
		s.plan(time.Now())
	}
	if len(s.queue.chunks) > 0 && s.requests.due(s.resting, time.Now()) && s.enterWorkspace() {
		s.requests.signal()
	}
	s.charge()
	s.report()
	return nil
}

// takeOver finishes what the last commit may have caught halfway: a view that
// was dropped without being detached, and a cursor at the very end of a leg.
func (s *Source) takeOver() {
	s.dismiss(func(r plan.TableID) bool { return !s.emitter.has(r) })
	for _, p := range s.partitions {
		for _, at := range slices.Clone(p.Lagging) {
			p.settle(at)
		}
	}
}

// active reports whether there is anyone to read for, and leave to do it.
func (s *Source) active() bool {
	return len(s.emitter.readers) > 0 && s.shared.stopped.Load() == 0 && !s.paused && s.shared.options.rate > 0
}

// plan makes the requests that are due, and sets the alarm for those that are not.
func (s *Source) plan(now time.Time) {
	if !s.active() {
		s.standStill()
		return
	}
	if s.nudged.Swap(false) {
		s.watch.due, s.watch.retry.until = now, now
		for _, p := range s.partitions {
			p.retry.until = now
		}
	}
	s.watchTopic(now)
	if s.watch.topic != nil {
		s.dispatch(now)
	}
}

// standStill gives up every request, and all that was fetched and not yet emitted.
func (s *Source) standStill() {
	s.watch.reset()
	for _, p := range s.partitions {
		p.retry = backoff{}
	}
	s.discardFetched()
}

func (s *Source) discardFetched() {
	for _, p := range s.partitions {
		for at := range p.cursors {
			p.forget(at)
		}
	}
	for len(s.queue.chunks) > 0 {
		s.dequeue()
	}
	s.leaveWorkspace(leastRoom)
	s.pruneLanes(true)
}

// halt stops the whole source. The other actors follow at their next Poll, and
// the stop commits with this epoch.
func (s *Source) halt(p *partition, why stop) {
	if s.holdsStop {
		return
	}
	why.Partition = p.id
	p.Stop, p.dirty = &why, true
	failure := s.shared.explain(&why)
	s.shared.logger.Error("source stopped", "source", s.shared.name(), "error", failure.Message, "hint", failure.Hint)
	s.holdStop(true)
}

func (s *Source) holdStop(holds bool) {
	if holds == s.holdsStop {
		return
	}
	if s.holdsStop = holds; holds {
		s.shared.stopped.Add(1)
	} else {
		s.shared.stopped.Add(-1)
	}
	s.shared.eachSource(func(other *Source) { other.requests.signal() })
}

func (s *Source) report() {
	now := activity{
		reading:  len(s.emitter.readers) > 0,
		retrying: s.watch.retry.failing() || slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.retry.failing() }),
		unsure:   s.active() && s.unsure(),
	}
	if now != s.reported {
		s.reported = now
		s.shared.locked(func() { s.shared.sources[s] = now })
	}
}

// Behind implements operators.Source.
func (s *Source) Behind() bool {
	var backlog int64
	for _, p := range s.partitions {
		if !p.retry.failing() {
			backlog += p.backlog()
		}
	}
	s.behind = backlog > behindOffsets || s.behind && backlog > caughtUpOffsets
	return s.behind && s.active() && s.shared.options.rate == unlimited
}

// Restless implements operators.Source.
func (s *Source) Restless() bool {
	return s.incarnationDirty || s.shared.options.idleTimeout > 0 || s.replayer != nil && !s.replayer.reported ||
		slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.dirty || p.Joining })
}

// Flush implements operators.Source. Poll leaves no rows to emit.
func (s *Source) Flush(e barrier.Epoch) error {
	if err := s.steerReplay(); err != nil {
		return err
	}
	s.reportReplay(e)
	if s.emitter.judge != nil {
		s.advanceTime(e)
		s.report()
	}
	if !s.workspace.used && len(s.queue.chunks) == 0 {
		s.leaveWorkspace(s.workspace.room)
	}
	s.workspace.used = false
	for _, p := range s.partitions {
		if err := s.trimLetters(p); err != nil {
			return err
		}
		if p.dirty {
			if err := put(s.progress, progressKey(p.id), &p.progress); err != nil {
				return err
			}
			p.dirty = false
		}
	}
	if s.incarnationDirty {
		for v := range s.vnodes.All() {
			if err := put(s.progress, tagged(v, incarnationTag), s.incarnation); err != nil {
				return err
			}
		}
		s.incarnationDirty = false
	}
	return nil
}

// Close implements operators.Source. A stop that was not committed goes with it.
func (s *Source) Close() {
	s.standStill()
	s.emitter.rows.Reset()
	_ = s.endReplay() // which can fail only in emitting rows
	s.requests.close()
	s.requests.collect() // to free the answers, none of which has a live feed
	s.charge()
	s.shared.locked(func() { delete(s.shared.sources, s) })
	s.holdStop(false)
	s.memory.Close()
}
