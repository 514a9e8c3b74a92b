package kafka

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// compacted writes a record for each key, numbered from 0, and waits until the
// topic is compacted. The targets cover the first three. The first key must not
// come again: the development broker, unlike Kafka, would move the log's start.
func compacted(t *testing.T, keys string, size int) (h *harness, early Targets) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 1,
		"cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0.01")
	h = create(t, topic)
	producer, distinct := topic.NewProducer(), map[rune]bool{}
	for i, key := range keys {
		// The last record is much later, so that the others' segment is closed.
		stamp := time.Now().Add(time.Duration(i/(len(keys)-1)-2) * time.Minute)
		producer.Send(&kgo.Record{Key: []byte{byte(key)}, Value: []byte(padded(i, size)), Timestamp: stamp})
		if distinct[key] = true; i == 2 {
			var err error
			early, err = h.connector.Targets(t.Context())
			h.must(err)
		}
	}
	kafkatest.Eventually(t, func() error {
		v := h.attach()
		h.must(h.flush())
		if h.detach(v); len(v.rows) > len(distinct) {
			return errors.New("the topic is not compacted")
		}
		return nil
	})
	return h, early
}

func TestCompactedOffsetsAreNotLoss(t *testing.T) {
	t.Parallel()
	h, _ := compacted(t, "axyxzxw", 0)
	h.expect(h.attach(), []int64{0, 2, 4, 5, 6})
	h.expectOffsets("0 = 7")
	h.expectGaps()
}

func TestTargetsAreNotReachedWithoutWhatReplacedACompactedRecord(t *testing.T) {
	t.Parallel()
	h, early := compacted(t, "axybcdefxw", pollBytes/3) // several Polls lie between y and the second x
	v := h.attach()
	h.until("the targets", func() bool {
		reached, err := h.connector.Reached(h.snapshot, early, v.id)
		h.must(err)
		return reached
	})
	v.expect(t, span(0, 1), span(2, 10))
}
