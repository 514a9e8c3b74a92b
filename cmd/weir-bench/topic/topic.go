// Package topic creates and fills the Kafka topics that the benchmarks read.
//
// It is not part of weir's public API.
package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partitions is the usual partition count of a topic. Record n goes to partition
// n mod that count, at offset n / that count.
const Partitions = 4

// bufferedRecords is enough for several full batches in each partition.
const bufferedRecords = 50_000

// A Source appends the value of record n to dst.
type Source func(dst []byte, n int64) []byte

// A Topic is a producer of uncompressed records to one topic.
type Topic struct {
	Name string
	// Partitions may be changed before the topic is created.
	Partitions int32
	client     *kgo.Client
	failure    atomic.Pointer[error] // the first record's that was not delivered
}

// Open connects to the broker. The topic need not exist yet. A record waits up
// to linger for others to share its batch.
func Open(ctx context.Context, broker, name string, linger time.Duration) (*Topic, error) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(broker),
		kgo.DefaultProduceTopic(name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(linger),
		kgo.MaxBufferedRecords(bufferedRecords),
		kgo.RecordDeliveryTimeout(time.Minute),
		kgo.MetadataMinAge(100*time.Millisecond), // a new topic has no leader at first
	)
	if err != nil {
		return nil, err
	}
	if err := client.Ping(ctx); err != nil {
		client.Close()
		return nil, fmt.Errorf("reach Kafka at %s: %w", broker, err)
	}
	return &Topic{Name: name, Partitions: Partitions, client: client}, nil
}

// Close disconnects, and leaves the topic as it is.
func (t *Topic) Close() { t.client.Close() }

// EndOffsets returns the end of each partition of a topic of count records.
func EndOffsets(count int64) []int64 { return endsOf(count, Partitions) }

func endsOf(count int64, partitions int32) []int64 {
	ends := make([]int64, partitions)
	for p := range ends {
		ends[p] = (count + int64(len(ends)-1-p)) / int64(partitions)
	}
	return ends
}

// Fill makes the topic hold records 0 to count-1. A topic that has that many
// already is kept, so its name must identify the source.
func (t *Topic) Fill(ctx context.Context, count int64, source Source) error {
	switch ends, err := t.endOffsets(ctx); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
	case err != nil:
		return err
	case slices.Equal(ends, endsOf(count, t.Partitions)):
		return nil
	default:
		if err := t.Delete(ctx); err != nil {
			return err
		}
	}
	if err := t.Create(ctx); err != nil {
		return err
	}
	if err := t.Produce(ctx, 0, count, source); err != nil {
		return err
	}
	return t.Flush(ctx)
}

// Produce queues records from to end-1, and waits only if the queue is full.
func (t *Topic) Produce(ctx context.Context, from, end int64, source Source) error {
	delivered := func(_ *kgo.Record, err error) {
		if err != nil {
			failure := fmt.Errorf("produce to topic %s: %w", t.Name, err)
			t.failure.CompareAndSwap(nil, &failure)
		}
	}
	var value []byte
	for n := from; n < end && t.failure.Load() == nil; n++ {
		value = source(value[:0], n)
		t.client.Produce(ctx, &kgo.Record{Partition: int32(n % int64(t.Partitions)), Value: slices.Clone(value)}, delivered)
	}
	return t.err()
}

// Flush waits until the broker has every queued record.
func (t *Topic) Flush(ctx context.Context) error {
	return errors.Join(t.client.Flush(ctx), t.err())
}

func (t *Topic) err() error {
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Create creates the topic, and returns once the broker serves it.
func (t *Topic) Create(ctx context.Context) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: t.Name, NumPartitions: t.Partitions, ReplicationFactor: 1}}
	resp, err := req.RequestWith(ctx, t.client)
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	if err == nil {
		err = t.awaitEmpty(ctx)
	}
	if err != nil {
		return fmt.Errorf("create topic %s: %w", t.Name, err)
	}
	return nil
}

// awaitEmpty waits out the moment in which the broker does not know a new
// topic yet, or still shows the deleted one of the same name.
func (t *Topic) awaitEmpty(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		t.client.PurgeTopicsFromClient(t.Name)
		ends, err := t.endOffsets(ctx)
		if err == nil && slices.Equal(ends, endsOf(0, t.Partitions)) {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Delete deletes the topic.
func (t *Topic) Delete(ctx context.Context) error {
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.TopicNames = []string{t.Name}
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &t.Name}}
	resp, err := req.RequestWith(ctx, t.client)
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	if err != nil {
		return fmt.Errorf("delete topic %s: %w", t.Name, err)
	}
	return nil
}

// Offsets returns how many the partitions have together, the markers of transactions included.
func (t *Topic) Offsets(ctx context.Context) (total int64, err error) {
	ends, err := t.endOffsets(ctx)
	for _, end := range ends {
		total += end
	}
	return total, err
}

func (t *Topic) endOffsets(ctx context.Context) ([]int64, error) {
	const latest = -1
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: t.Name}}
	for p := range t.Partitions {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = p, latest
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, partition)
	}
	resp, err := req.RequestWith(ctx, t.client)
	if err != nil {
		return nil, fmt.Errorf("list offsets of topic %s: %w", t.Name, err)
	}
	ends := make([]int64, t.Partitions)
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("list offsets of topic %s: %w", t.Name, err)
			}
			ends[p.Partition] = p.Offset
		}
	}
	return ends, nil
}
