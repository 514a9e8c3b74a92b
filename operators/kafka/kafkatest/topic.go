// Package kafkatest makes and fills topics for tests. It works through Kafka's
// protocol with franz-go, so that a test runs unchanged against the development
// broker and a real one, and reads what another client wrote.
// It is not part of weir's public API.
package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/operators/kafka/devbroker"
)

// patience is how long a test waits for something that is bound to happen.
const patience = 60 * time.Second

// Eventually calls check until it returns nil, and fails the test with its last
// error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// DevBroker starts a development broker that lives as long as the test.
func DevBroker(t testing.TB, options ...kfake.Opt) *devbroker.Broker {
	t.Helper()
	b, err := devbroker.Start("127.0.0.1:0", options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// Topic is a topic that a test owns. Its methods fail the test on any error,
// and return once their effect can be seen.
type Topic struct {
	Name, Broker string

	t        testing.TB
	admin    *kgo.Client
	producer *Producer
	// replicas is nil where the brokers choose.
	replicas [][]int32
}

// NewTopic creates a topic with a name of its own, and deletes it when the test
// ends. configs alternates the names and values of topic settings.
func NewTopic(t testing.TB, broker string, partitions int, configs ...string) *Topic {
	t.Helper()
	return newTopic(&Topic{Broker: broker, t: t}, partitions, configs)
}

func newTopic(topic *Topic, partitions int, configs []string) *Topic {
	topic.t.Helper()
	topic.Name = "test-" + rand.Text()
	topic.admin = topic.connect()
	topic.Create(partitions, configs...)
	topic.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = topic.delete(ctx) // the test may have deleted it, or stopped the broker
	})
	return topic
}

func (topic *Topic) connect(options ...kgo.Opt) *kgo.Client {
	topic.t.Helper()
	c, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(topic.Broker), kgo.DefaultProduceTopic(topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.DisableClientMetrics(),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
	}, options...)...)
	topic.must(err)
	topic.t.Cleanup(c.Close)
	return c
}

func (topic *Topic) must(err error) {
	topic.t.Helper()
	if err != nil {
		topic.t.Fatalf("topic %s: %v", topic.Name, err)
	}
}

// Create creates the topic again after Delete.
func (topic *Topic) Create(partitions int, configs ...string) {
	topic.t.Helper()
	asked := kmsg.CreateTopicsRequestTopic{Topic: topic.Name, NumPartitions: int32(partitions), ReplicationFactor: -1}
	for p, brokers := range topic.replicas {
		asked.NumPartitions = -1
		asked.ReplicaAssignment = append(asked.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(p), Replicas: brokers})
	}
	for i := 0; i < len(configs); i += 2 {
		asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: configs[i], Value: &configs[i+1]})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, asked)
	response, err := request.RequestWith(topic.t.Context(), topic.admin)
	topic.must(err)
	topic.must(kerr.ErrorForCode(response.Topics[0].ErrorCode))
	topic.awaitLeaders(partitions)
}

// Grow raises the number of partitions.
func (topic *Topic) Grow(partitions int) {
	topic.t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic.Name, Count: int32(partitions)}}
	response, err := request.RequestWith(topic.t.Context(), topic.admin)
	topic.must(err)
	topic.must(kerr.ErrorForCode(response.Topics[0].ErrorCode))
	topic.awaitLeaders(partitions)
}

func (topic *Topic) awaitLeaders(partitions int) {
	topic.t.Helper()
	topic.producer = nil // it knows the old partitions
	for p := range int32(partitions) {
		Eventually(topic.t, func() error { _, err := topic.stableEnd(p); return err })
	}
}

// AwaitOpenTransaction waits until a partition has records that are not yet committed.
func (topic *Topic) AwaitOpenTransaction(partition int32) {
	topic.t.Helper()
	Eventually(topic.t, func() error {
		written, err := topic.end(partition, 0)
		if stable, _ := topic.stableEnd(partition); err == nil && stable >= written {
			return errors.New("no transaction is open")
		}
		return err
	})
}

func (topic *Topic) stableEnd(partition int32) (int64, error) { return topic.end(partition, 1) }

func (topic *Topic) end(partition int32, isolation int8) (int64, error) {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = isolation
	request.Topics = []kmsg.ListOffsetsRequestTopic{{
		Topic:      topic.Name,
		Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Partition: partition, CurrentLeaderEpoch: -1, Timestamp: -1}},
	}}
	response, err := request.RequestWith(topic.t.Context(), topic.admin)
	if err == nil {
		answer := response.Topics[0].Partitions[0]
		if err = kerr.ErrorForCode(answer.ErrorCode); err == nil {
			return answer.Offset, nil
		}
	}
	topic.admin.PurgeTopicsFromClient(topic.Name)
	return 0, err
}

// Delete deletes the topic.
func (topic *Topic) Delete() {
	topic.t.Helper()
	topic.must(topic.delete(topic.t.Context()))
	Eventually(topic.t, func() error {
		if _, err := topic.stableEnd(0); err == nil {
			return errors.New("the deleted topic is still served")
		}
		return nil
	})
}

func (topic *Topic) delete(ctx context.Context) error {
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames, request.Topics = []string{topic.Name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &topic.Name}}
	response, err := request.RequestWith(ctx, topic.admin)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// Trim removes the records before offset, as retention would.
func (topic *Topic) Trim(partition int32, offset int64) {
	topic.t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{
		Topic: topic.Name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: offset}},
	}}
	response, err := request.RequestWith(topic.t.Context(), topic.admin)
	topic.must(err)
	topic.must(kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

// Produce appends records without keys to a partition.
func (topic *Topic) Produce(partition int32, values ...string) {
	topic.t.Helper()
	if topic.producer == nil {
		topic.producer = topic.NewProducer()
	}
	topic.producer.Produce(partition, values...)
}
