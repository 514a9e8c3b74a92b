package kafka

import (
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
)

// In a cluster each node has a Connector for the source. What the actors of one node share
// through it, the nodes tell each other once an epoch: each adds a Note to its part of the
// commit, and hears them all with the outcome.

// Note is what one node's Sources have to tell at the end of an epoch.
type Note struct {
	Stopped, Reading, Retrying, Unsure, Nudged bool   `json:",omitempty"`
	Error                                      string `json:",omitempty"`
	Sightings                                  []Sighted
	Postings                                   []Posted
	// Least is their watermark, and Seated what that was at most when they started.
	Least, Seated operators.Watermark
	Replay        *ReplayNote `json:",omitempty"`
	// Ended names a replay that its statement has given up.
	Ended string `json:",omitempty"`
}

// Sighted is the end of a partition, and how long before the Note that was seen.
type Sighted struct {
	Partition int32
	End       int64
	Age       time.Duration
}

// Posted is a partition's posting on the board.
type Posted struct {
	Partition int32
	Watermark operators.Watermark
	Idle      bool
}

// ReplayNote is a node's part in a Replay.
type ReplayNote struct {
	ID      string
	Running int
	Epoch   barrier.Epoch
	Ended   bool
	Counts  Replayed
}

// spread is guarded by the Connector's lock.
type spread struct {
	// These have happened here since the last Note.
	sighted map[int32]sighting
	nudged  bool
	// These have been heard of the other nodes.
	others  []activity
	stopped bool
	// running is this node's part of the last replay, and awaited is the statement's, if that is here.
	running, awaited     *Replay
	runningID, awaitedID string
}

// Spread makes the Connector one of several. It comes before any other call.
func (c *Connector) Spread() { c.spread = &spread{sighted: map[int32]sighting{}} }

// activities returns those of the Sources on all nodes. The caller holds the lock.
func (c *Connector) activities() []activity {
	all := slices.Collect(maps.Values(c.sources))
	if c.spread != nil {
		all = append(all, c.spread.others...)
	}
	return all
}

// Tell follows the Flush of epoch e by all of this node's Sources.
func (c *Connector) Tell(e barrier.Epoch) Note {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, b := c.spread, &c.board
	n := Note{Nudged: s.nudged, Least: operators.Exhausted, Seated: operators.Exhausted}
	if holding := c.stopped.Load(); holding > 1 || holding == 1 && !s.stopped {
		n.Stopped = true
	}
	for _, a := range c.sources {
		n.Reading, n.Retrying = n.Reading || a.reading, n.Retrying || a.reading && a.retrying
		n.Unsure = n.Unsure || a.unsure
	}
	if n.Retrying && c.lastError != nil {
		n.Error = c.lastError.Error()
	}
	for id, seen := range s.sighted {
		n.Sightings = append(n.Sightings, Sighted{id, seen.end, time.Since(seen.at)})
	}
	clear(s.sighted)
	if least, ended := b.untold[e]; ended && len(c.sources) > 0 {
		n.Least, n.Seated = least, b.seated
		delete(b.untold, e)
		for id, p := range b.postings {
			if b.vnodes.Has(vnodeOf(id)) {
				n.Postings = append(n.Postings, Posted{id, p.watermark, p.idle})
			}
		}
	}
	if r := s.running; r != nil {
		r.locked(func() { n.Replay = &ReplayNote{s.runningID, r.running, r.epoch, r.ended, r.counts} })
	}
	if s.nudged = false; s.awaited != nil {
		if _, _, err := s.awaited.Outcome(0); err != nil {
			n.Ended, s.awaited = s.awaitedID, nil
		}
	}
	return n
}

// Hear takes the Notes of all nodes for epoch e. None was told before began.
func (c *Connector) Hear(e barrier.Epoch, began time.Time, own Note, others []Note) {
	stopped := slices.ContainsFunc(others, func(n Note) bool { return n.Stopped })
	var changed bool
	c.locked(func() {
		s, all := c.spread, append(others[:len(others):len(others)], own)
		s.others = s.others[:0]
		for _, n := range others {
			c.hear(n, began)
		}
		c.board.hear(e, all)
		s.hearOfReplay(all)
		if changed = stopped != s.stopped; changed && stopped {
			c.stopped.Add(1)
		} else if changed {
			c.stopped.Add(-1)
		}
		s.stopped = stopped
	})
	if slices.ContainsFunc(others, func(n Note) bool { return n.Nudged }) {
		c.nudge()
	} else if changed {
		c.eachSource(func(s *Source) { s.requests.signal() })
	}
}

func (c *Connector) hear(n Note, began time.Time) {
	if c.spread.others = append(c.spread.others, activity{n.Reading, n.Retrying, n.Unsure}); n.Error != "" {
		c.lastError = errors.New(n.Error)
	}
	for _, seen := range n.Sightings {
		c.sightings[seen.Partition] = c.sightings[seen.Partition].add(sighting{end: seen.End, at: began.Add(-seen.Age)})
	}
	if c.board.postings == nil {
		c.board.postings = map[int32]posting{}
	}
	for _, p := range n.Postings {
		c.board.post(p.Partition, posting{p.Watermark, p.Idle})
	}
}

// hear ends a round. Until the first, highest is the bound of this node's partitions alone.
func (b *board) hear(e barrier.Epoch, notes []Note) {
	least, seated := operators.Exhausted, operators.Exhausted
	for _, n := range notes {
		least, seated = min(least, n.Least), min(seated, n.Seated)
	}
	if b.ended == 0 {
		b.highest = seated
	}
	b.ended, b.highest = e, max(b.highest, least)
}

func (s *spread) hearOfReplay(notes []Note) {
	var sum ReplayNote
	for _, n := range notes {
		if s.running != nil && n.Ended == s.runningID {
			s.running.End()
			s.running = nil
		}
		// A node that has not begun it yet, or has been restarted, holds it up.
		if r := n.Replay; r == nil || r.ID != s.awaitedID {
			sum.Running++
		} else {
			sum.Running, sum.Epoch, sum.Ended = sum.Running+r.Running, max(sum.Epoch, r.Epoch), sum.Ended || r.Ended
			sum.Counts = sum.Counts.plus(r.Counts)
		}
	}
	if r := s.awaited; r != nil {
		r.locked(func() {
			r.running, r.epoch, r.counts, r.ended = sum.Running, sum.Epoch, sum.Counts, r.ended || sum.Ended
		})
	}
}

// Order is a change for Source.Apply, as plain data.
type Order struct {
	Pause  bool    `json:",omitempty"`
	Resume *Resume `json:",omitempty"`
	Replay string  `json:",omitempty"`
}

// Dispatch returns the Order for a change that has been planned on this node. A Replay then
// follows what the nodes tell of their parts.
func (c *Connector) Dispatch(change any) (o Order) {
	switch change := change.(type) {
	case Pause:
		o.Pause = true
	case Resume:
		o.Resume = &change
	case *Replay:
		o.Replay = rand.Text()
		change.locked(func() { change.running = 1 })
		c.locked(func() {
			if s := c.spread; s.awaited != nil {
				s.awaited.End()
			}
			c.spread.awaited, c.spread.awaitedID = change, o.Replay
		})
	}
	return o
}

// Accept returns the change that this node's Sources are to apply for an Order.
func (c *Connector) Accept(o Order) any {
	switch {
	case o.Pause:
		return Pause{}
	case o.Resume != nil:
		return *o.Resume
	}
	part := &Replay{}
	c.locked(func() { c.spread.running, c.spread.runningID = part, o.Replay })
	return part
}

// Interrupt follows the end of this node's Sources, and ends the replay that a statement here
// waits for. The node that had most of it may never tell.
func (c *Connector) Interrupt() {
	c.locked(func() {
		if c.board = (board{}); c.spread.awaited != nil {
			c.spread.awaited.End()
		}
	})
}
