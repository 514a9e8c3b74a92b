package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

const (
	// surveyTimeout is how long a statement waits for brokers that are silent,
	// or are electing a leader. One that refuses fails it at once.
	surveyTimeout = 10 * time.Second
	// creationGrace is how long a topic that was just created may take to show.
	creationGrace = 300 * time.Millisecond
	// maxListed is how many partitions a notice names.
	maxListed = 8
)

// survey describes the topic, and lists each point's offset in every partition.
func (c *Connector) survey(ctx context.Context, points ...client.Point) (*client.Topic, [][]int64, error) {
	limited, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	began := time.Now()
	for {
		topic, err := c.client.Topic(limited, c.options.topic)
		err = c.describeFailure(err)
		offsets := make([][]int64, len(points))
		for i := 0; i < len(points) && err == nil; i++ {
			offsets[i], err = c.client.Offsets(limited, topic, points[i])
		}
		if err == nil {
			return topic, offsets, nil
		}
		if kerr.IsRetriable(err) || errors.Is(err, missingTopicError(c.options.topic)) && time.Since(began) < creationGrace {
			select {
			case <-time.After(firstPause):
				continue
			case <-limited.Done():
			}
		}
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		return nil, nil, c.surveyFailure(topic != nil, err)
	}
}

func (c *Connector) surveyFailure(described bool, err error) error {
	brokers := strings.Join(c.options.cluster.Seeds, ",")
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", surveyTimeout)
	}
	failure := c.errorf(sqlerr.ConnectionFailure, "cannot read topic %q from Kafka at %s: %v", c.options.topic, brokers, err)
	switch {
	case errors.Is(err, missingTopicError(c.options.topic)):
		return c.errorf(sqlerr.UndefinedObject, "%v at %s", err, brokers).WithHint("Create the topic first: a source never does.")
	case errors.Is(err, client.ErrAuthentication):
		failure.Code = sqlerr.InvalidPassword
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		failure.Code = sqlerr.InsufficientPrivilege
	case errors.Is(err, client.ErrUnsupported):
		failure.Code, failure.Hint = sqlerr.FeatureNotSupported, "weir reads Kafka 0.11 and later."
	case described:
		failure.Hint = "The cluster answered, but a partition's leader did not. Check that the addresses which the brokers advertise can be reached from here."
	default:
		failure.Hint = fmt.Sprintf("Check that a broker runs there, and that %s is that of its listener.", client.OptionProtocol)
	}
	return failure
}

// Targets is what a topic held at one moment.
type Targets struct {
	TopicID [16]byte
	// Earliest and End bound each partition. End is the last stable offset.
	Earliest, End []int64
}

// Targets asks the brokers what the topic holds now. It also makes the Sources
// look at the topic at once, so that they need not be waited for.
func (c *Connector) Targets(ctx context.Context) (Targets, error) {
	asked := time.Now()
	topic, offsets, err := c.survey(ctx, client.Earliest, client.Latest)
	if err != nil {
		return Targets{}, err
	}
	c.nudge()
	c.locked(func() {
		if c.spread != nil {
			c.spread.nudged = true
		}
	})
	for p, end := range offsets[1] {
		c.sawEnd(int32(p), end, asked)
	}
	return Targets{TopicID: topic.ID, Earliest: offsets[0], End: offsets[1]}, nil
}

// Reached reports whether the readers have been given all that the targets
// cover, and all that other readers have, as of a snapshot in which they are attached.
// If the source has stopped it returns the reason. Where compaction has replaced a
// record that they cover by a later one, the readers must have that too.
func (c *Connector) Reached(snapshot *storage.Snapshot, targets Targets, readers ...plan.TableID) (bool, error) {
	st, err := c.committed(snapshot, len(targets.End))
	if err != nil {
		return false, err
	}
	if why := st.firstStop(); why != nil {
		return false, c.explain(why)
	}
	if len(readers) == 0 {
		return true, nil
	}
	if st.topic.replacedBy(targets.TopicID, len(targets.End)) {
		if targets.TopicID == st.topic.Replaced && targets.TopicID != [16]byte{} {
			return false, c.errorf(sqlerr.ObjectNotInPrerequisiteState, "topic %q was replaced during the wait", c.options.topic)
		}
		return false, nil // the stop is on its way
	}
	for id, end := range targets.End {
		p := st.partitions[int32(id)]
		for _, reader := range readers {
			if at := p.placeOf(reader); at != &p.Head || at.Offset < max(end, at.Whole) {
				return false, nil
			}
		}
	}
	return true, nil
}

// Unavailable returns notices of what a new reader will lack, because the source
// was declared to begin earlier than Kafka now does. The snapshot is one from
// before the reader is attached.
func (c *Connector) Unavailable(snapshot *storage.Snapshot, targets Targets) ([]sqlerr.Notice, error) {
	st, err := c.committed(snapshot, len(targets.End))
	if err != nil || st.topic.replacedBy(targets.TopicID, len(targets.End)) {
		return nil, err
	}
	var notices []sqlerr.Notice
	notify := func(hint, format string, args ...any) {
		notices = append(notices, sqlerr.Notice{Warning: true, Message: c.errorf("", format, args...).Message, Hint: hint})
	}
	if st.partitions[0].origin().Leg > 0 {
		notify("Reading begins where the new topic was resumed.", "the records of an earlier topic %q are gone", c.options.topic)
	}
	var ranges []string
	for id, earliest := range targets.Earliest {
		if from := st.partitions[int32(id)].origin().Offset; from < earliest {
			ranges = append(ranges, fmt.Sprintf("partition %d no longer has %s", id, describeRange(from, earliest)))
		}
	}
	if n := len(ranges); n > maxListed {
		ranges = append(ranges[:maxListed], fmt.Sprintf("and likewise %d more", n-maxListed))
	}
	if len(ranges) > 0 {
		notify("Kafka's retention removed them. Reading begins at the earliest offsets that are left.", "%s", strings.Join(ranges, "; "))
	}
	return notices, nil
}
