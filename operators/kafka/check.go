package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/operators/kafka/client"
)

// A feed's offset is checked before its first fetch from a leader, and after a
// fetch that finds it out of range. A fetch alone cannot tell that the log was
// cut back and has grown again, but the leader knows where each epoch ended.

// findings is what a leader says of the partitions in a check.
type findings struct {
	asked         time.Time
	earliest, end []int64
	// epochEnd is where the epoch of the last record read ends, or -1.
	epochEnd []int64
	// topic is described last. Offsets are asked for by name, and count only if
	// the name still belongs to the same topic.
	topic *client.Topic
}

// loneAfter is the number of failures after which a partition that its broker
// refuses is checked alone, in case it is what fails its neighbours' check.
const loneAfter = 3

func (s *Source) check(l *lane) {
	topic, feeds := s.watch.topic, l.takeTurn()
	suspect := func(f *feed) bool { return f.refused && f.partition.retry.failures >= loneAfter }
	if first := feeds[0]; slices.ContainsFunc(feeds, suspect) {
		if feeds = slices.DeleteFunc(feeds, suspect); len(feeds) == 0 {
			feeds = append(feeds, first)
		}
	}
	partitions, epochs := make([]int32, len(feeds)), make([]int32, len(feeds))
	for i, f := range feeds {
		s.served++
		partitions[i], epochs[i], f.served = f.partition.id, f.epoch, s.served
	}
	var found findings
	var err error
	s.send(l, feeds, func(ctx context.Context) {
		found, err = s.shared.investigate(ctx, topic, partitions, epochs)
	}, func() {
		switch {
		case errors.Is(err, context.Canceled) || !slices.ContainsFunc(feeds, (*feed).live):
		case err != nil:
			s.failedAll(feeds, err)
			_, refused := errors.AsType[*kerr.Error](err)
			for _, f := range feeds {
				f.refused = refused
			}
		case s.isOurs(found.topic):
			for i, f := range feeds {
				if f.live() {
					s.sawEnd(f.partition, found.end[i], found.asked)
					s.judge(f, topic.Partitions[f.partition.id], found.earliest[i], found.end[i], found.epochEnd[i])
				}
			}
		}
	})
}

func (c *Connector) investigate(ctx context.Context, topic *client.Topic, partitions, epochs []int32) (found findings, err error) {
	found.asked = time.Now()
	if found.earliest, err = c.client.Offsets(ctx, topic, client.Earliest, partitions...); err != nil {
		return found, err
	}
	if found.end, err = c.client.Offsets(ctx, topic, client.Latest, partitions...); err != nil {
		return found, err
	}
	found.epochEnd = slices.Repeat([]int64{-1}, len(partitions))
	for i, p := range partitions {
		if epochs[i] != client.NoEpoch && epochs[i] < topic.Partitions[p].Epoch {
			if found.epochEnd[i], err = c.client.EpochEnd(ctx, topic, p, epochs[i]); err != nil {
				return found, err
			}
		}
	}
	found.topic, err = c.client.Topic(ctx, topic.Name)
	return found, c.describeFailure(err)
}

// judge lets a feed go on under a leader, or stops the source.
func (s *Source) judge(f *feed, leader client.Partition, earliest, end, epochEnd int64) {
	p, at := f.partition, f.cursor
	outOfRange := f.outOfRange
	f.outOfRange = false
	switch {
	case at.Fresh:
		if earliest > at.Offset { // compaction, too, can move the start of a log
			at.Whole = end
		}
		at.Fresh, at.Floor, f.checked = false, earliest, leader
		p.settle(at)
	case f.next < earliest:
		s.halt(p, stop{Cause: expired, From: at.Offset, To: earliest})
	case epochEnd >= 0 && epochEnd < f.next:
		s.halt(p, stop{Cause: truncated, From: epochEnd, To: f.next})
	case outOfRange && end < f.next:
		// The end alone proves nothing: a new leader's trails its log for a moment.
		s.halt(p, stop{Cause: truncated, From: end, To: f.next})
	case outOfRange:
		s.failed(&p.retry, fmt.Errorf("partition %d: %w", p.id, kerr.OffsetOutOfRange))
	default:
		f.checked = leader
	}
}
