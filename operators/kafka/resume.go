package kafka

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// ResumeMode is the form of an ALTER SOURCE ... RESUME.
type ResumeMode int

// The forms.
const (
	TryAgain ResumeMode = iota
	SkipMissing
	AtEarliest
	AtLatest
	AtTimestamp
	AtOffsets
)

// ResumeRequest is an ALTER SOURCE ... RESUME.
type ResumeRequest struct {
	Mode      ResumeMode
	Timestamp time.Time       // for AtTimestamp
	Offsets   map[int32]int64 // for AtOffsets, by partition
}

// Resume is a checked request, to be given to Apply on all of a connector's
// Sources at one barrier. The zero Resume lifts a stop and moves nothing.
type Resume struct {
	At       time.Time
	TopicID  [16]byte
	NewTopic bool
	// Moves has an entry for each partition of the topic.
	Moves []Move
}

// Move is what a Resume does to one partition.
type Move struct {
	// To is where the head goes, or -1 if it stays.
	To int64
	// Floor is the offset up to which any cursor below it skips.
	Floor int64
	// Lost is the offset from which the log has lost what was read from it, or -1.
	Lost int64
}

// PlanResume checks a request against the committed state and the brokers.
func (c *Connector) PlanResume(ctx context.Context, snapshot *storage.Snapshot, request ResumeRequest) (Resume, error) {
	points := []client.Point{client.Earliest, client.Latest}
	switch request.Mode {
	case TryAgain:
		return Resume{}, nil
	case AtTimestamp:
		points = append(points, client.At(request.Timestamp))
	}
	topic, offsets, err := c.survey(ctx, points...)
	if err != nil {
		return Resume{}, err
	}
	earliest, end := offsets[0], offsets[1]
	st, err := c.committed(snapshot, len(end))
	if err != nil {
		return Resume{}, err
	}
	r := Resume{At: time.Now(), TopicID: topic.ID, NewTopic: st.topic.replacedBy(topic.ID, len(end)), Moves: make([]Move, len(end))}
	why := st.firstStop()
	if r.NewTopic {
		why = &stop{Cause: recreated}
	}
	if request.Mode == SkipMissing && why != nil && why.Cause != expired {
		refusal := c.explain(why)
		return Resume{}, refusal.WithDetail("SKIP MISSING skips only what retention has removed.")
	}
	if err := c.checkOffsets(request.Offsets, earliest, end); err != nil {
		return Resume{}, err
	}
	for i := range r.Moves {
		m, p := Move{To: -1, Floor: earliest[i], Lost: -1}, st.partitions[int32(i)]
		switch offset, listed := request.Offsets[int32(i)]; {
		case request.Mode == AtLatest:
			m.To = end[i]
		case request.Mode == AtTimestamp:
			m.To = offsets[2][i]
		case listed:
			m.To = offset
		case request.Mode == AtEarliest || r.NewTopic:
			m.To = earliest[i]
		case request.Mode == AtOffsets:
			m.Floor = 0 // nothing was decided for this partition
		}
		if p.Stop != nil && p.Stop.Cause == truncated {
			m.Lost = p.Stop.From
		} else if end[i] < p.Head.Offset {
			m.Lost = end[i]
		}
		r.Moves[i] = m
	}
	return r, nil
}

func (c *Connector) checkOffsets(offsets map[int32]int64, earliest, end []int64) error {
	for _, p := range slices.Sorted(maps.Keys(offsets)) {
		if p < 0 || int(p) >= len(end) {
			return c.errorf(sqlerr.InvalidParameterValue, "topic %q has no partition %d", c.options.topic, p).
				WithHint("Its partitions are 0 to %d.", len(end)-1)
		}
		if offset := offsets[p]; offset < earliest[p] || offset > end[p] {
			return c.errorf(sqlerr.InvalidParameterValue, "offset %d is out of range for partition %d", offset, p).
				WithHint("It can be resumed at offsets %d to %d.", earliest[p], end[p])
		}
	}
	return nil
}

// Apply implements operators.Source.
func (s *Source) Apply(change any) (err error) {
	switch change := change.(type) {
	case Pause:
		s.standStill()
		s.paused = true
	case Resume:
		s.resume(change)
	case *Replay:
		err = s.startReplay(change)
	default:
		err = fmt.Errorf("a Kafka source cannot apply a %T", change)
	}
	s.changed()
	return err
}

// resume measures jumps from where each head is now, which may be past where the plan saw it.
func (s *Source) resume(r Resume) {
	s.standStill()
	s.paused = false
	if r.NewTopic {
		s.incarnation = incarnation{ID: r.TopicID, Replaced: s.incarnation.ID}
	}
	if len(r.Moves) > s.incarnation.Partitions {
		s.incarnation.Partitions, s.incarnationDirty = len(r.Moves), true
		s.extend(len(r.Moves))
	}
	for _, p := range s.partitions {
		if p.Stop != nil || p.Failures > 0 {
			p.Stop, p.Failures, p.dirty = nil, 0, true
		}
		m := Move{To: -1, Lost: -1}
		if int(p.id) < len(r.Moves) {
			m = r.Moves[p.id]
		}
		if r.NewTopic {
			// A partition that the new topic lacks waits at 0 for it to grow.
			p.replaceTopic(max(m.To, 0), r.At)
		} else {
			p.move(m, r.At)
		}
		if r.NewTopic || m.Lost >= 0 {
			p.end = 0
			s.shared.locked(func() { delete(s.shared.sightings, p.id) })
		}
	}
	s.holdStop(false)
}

// replaceTopic brings all readers to the head, as there is nothing left to replay.
func (p *partition) replaceTopic(offset int64, now time.Time) {
	for _, at := range p.Lagging {
		p.current = with(p.current, at.Readers...)
	}
	p.Lagging, p.Proven = nil, false
	p.jump(NewTopic, p.Head.Offset, offset, now)
}

func (p *partition) move(m Move, now time.Time) {
	from, to, lost := p.Head.Offset, m.To, int64(math.MaxInt64)
	if to < 0 {
		to = max(from, m.Floor)
	} else if m.Lost >= 0 {
		lost = m.Lost
	}
	switch {
	case to < from:
		p.jump(Overlap, from, to, now)
	case to > min(from, lost):
		p.jump(Skipped, min(from, lost), to, now)
	}
	for i := range p.Jumps {
		p.Jumps[i].Until = min(p.Jumps[i].Until, lost)
	}
	for _, at := range slices.Clone(p.Lagging) {
		if !at.Fresh {
			if until := min(m.Floor, p.legEnd(at)); at.Offset < until {
				p.Skips = append(p.Skips, jump{Kind: Skipped, From: at.Offset, To: until, At: now.UTC()})
			}
			at.Floor = max(at.Floor, m.Floor)
		}
		p.settle(at)
	}
}
