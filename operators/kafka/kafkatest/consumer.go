package kafkatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Consumer reads the committed records of a topic, with a client that is not weir's.
type Consumer struct {
	topic   *Topic
	mu      sync.Mutex
	records []*kgo.Record
}

// Consume starts to read the topic from its beginning, until the test ends.
func (topic *Topic) Consume() *Consumer {
	c := &Consumer{topic: topic}
	client := topic.connect(kgo.ConsumeTopics(topic.Name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(pollWait))
	ctx, cancel := context.WithCancel(context.Background())
	var polling sync.WaitGroup
	polling.Go(func() {
		for ctx.Err() == nil {
			records := client.PollFetches(ctx).Records() // it outlasts the errors of a broker that restarts
			c.mu.Lock()
			c.records = append(c.records, records...)
			c.mu.Unlock()
		}
	})
	topic.t.Cleanup(func() { cancel(); polling.Wait() })
	return c
}

// Records returns those that have been read so far.
func (c *Consumer) Records() []*kgo.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.records)
}

// Drain returns all the records that are committed by now. It knows that it has them when
// it reads a marker that it sends to each partition, and which it leaves out.
func (c *Consumer) Drain(partitions int32) (records []*kgo.Record) {
	c.topic.t.Helper()
	marker := rand.Text()
	for p := range partitions {
		c.topic.Produce(p, markerPrefix+marker)
	}
	Eventually(c.topic.t, func() error {
		seen := int32(0)
		records = slices.DeleteFunc(c.Records(), func(r *kgo.Record) bool {
			if string(r.Value) == markerPrefix+marker {
				seen++
			}
			return bytes.HasPrefix(r.Value, []byte(markerPrefix))
		})
		if seen < partitions {
			return fmt.Errorf("the consumer has reached the end of %d partitions of %d", seen, partitions)
		}
		return nil
	})
	return records
}

const (
	markerPrefix = "marker "
	pollWait     = 50 * time.Millisecond
)

// Committed returns a consumer group's offset in a partition, or -1.
func (topic *Topic) Committed(group string, partition int32) int64 {
	topic.t.Helper()
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = group, []kmsg.OffsetFetchRequestTopic{{Topic: topic.Name, Partitions: []int32{partition}}}
	response, err := request.RequestWith(topic.t.Context(), topic.admin)
	if topic.must(err); len(response.Topics) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}
