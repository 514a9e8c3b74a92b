package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/operators/kafka/client"
)

// watchInterval is how soon a new partition is found if nobody asks for it.
const watchInterval = 3 * time.Second

// watch keeps a Source's description of its topic current.
type watch struct {
	// topic is nil until the topic is known to be the one that was read before.
	topic   *client.Topic
	due     time.Time
	retry   backoff
	pending *context.CancelFunc // the request whose answer counts
}

func (w *watch) reset() {
	if w.pending != nil {
		(*w.pending)()
	}
	*w = watch{}
}

func (s *Source) watchTopic(now time.Time) {
	w := &s.watch
	if w.pending != nil || !s.requests.due(w.due, now) || !s.requests.due(w.retry.until, now) {
		return
	}
	var topic *client.Topic
	var err error
	request := new(context.CancelFunc)
	w.pending, w.due = request, now.Add(watchInterval)
	*request = s.requests.start(func(ctx context.Context) {
		topic, err = s.shared.client.Topic(ctx, s.shared.options.topic)
	}, func() {
		if w.pending != request {
			return
		}
		w.pending = nil
		if err != nil {
			s.failed(&w.retry, s.shared.describeFailure(err))
			return
		}
		w.retry = backoff{}
		s.described(topic)
	})
}

// describeFailure puts the failure of a request for metadata in a user's words.
func (c *Connector) describeFailure(err error) error {
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return missingTopicError(c.options.topic)
	}
	return err
}

type missingTopicError string

func (e missingTopicError) Error() string { return fmt.Sprintf("topic %q does not exist", string(e)) }

// failed notes a failure that is worth another try, by when the leaders may
// have moved.
func (s *Source) failed(retry *backoff, err error) {
	if !s.reported.retrying {
		s.shared.logger.Warn("source is retrying", "source", s.shared.name(), "error", err)
	}
	retry.fail()
	if soon := time.Now().Add(firstPause); soon.Before(s.watch.due) {
		s.watch.due = soon
	}
	// While the topic cannot be described, its partitions' failures are symptoms.
	if retry == &s.watch.retry || !s.watch.retry.failing() {
		s.shared.locked(func() { s.shared.lastError = err })
	}
	s.report()
}

// isOurs reports whether topic is the one that the offsets belong to, and stops
// the source if not. An actor without partitions leaves the stop to the others.
func (s *Source) isOurs(topic *client.Topic) bool {
	if !s.incarnation.replacedBy(topic.ID, len(topic.Partitions)) {
		return true
	}
	if len(s.partitions) > 0 {
		s.halt(s.partitions[0], stop{Cause: recreated})
	}
	return false
}

func (s *Source) described(topic *client.Topic) {
	before := s.watch.topic
	if !s.isOurs(topic) {
		s.watch.topic = nil
		return
	}
	s.watch.topic = topic
	known := s.incarnation
	known.Partitions = max(known.Partitions, len(topic.Partitions))
	if known.ID == [16]byte{} { // the brokers may have been upgraded
		known.ID = topic.ID
	}
	if known != s.incarnation {
		s.incarnation, s.incarnationDirty = known, true
		s.extend(known.Partitions)
	}
	s.newcomers = nil
	for _, p := range s.partitions {
		if before != nil && leaderOf(before, p) != leaderOf(topic, p) {
			p.retry.until = time.Time{}
		}
	}
}

// leaderOf returns the zero Partition for one that a broker has not heard of yet.
func leaderOf(topic *client.Topic, p *partition) client.Partition {
	if int(p.id) >= len(topic.Partitions) {
		return client.Partition{}
	}
	return topic.Partitions[p.id]
}
