package kafkatest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// startTime is how long several JVMs may take to start on a busy machine.
const startTime = 4 * time.Minute

// AwaitBrokers waits until a cluster has so many brokers.
func AwaitBrokers(t testing.TB, seed string, count int) {
	t.Helper()
	client := (&Topic{Broker: seed, t: t}).connect()
	ctx, cancel := context.WithTimeout(t.Context(), startTime)
	defer cancel()
	for {
		response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, client)
		if err == nil && len(response.Brokers) == count {
			return
		} else if ctx.Err() != nil {
			t.Fatalf("the cluster at %s does not have %d brokers: %v", seed, count, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// AwaitLeader waits until a broker leads a partition, with so many replicas in step.
func (topic *Topic) AwaitLeader(partition, leader int32, inSync int) {
	topic.t.Helper()
	Eventually(topic.t, func() error {
		response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic.Name}}}).RequestWith(topic.t.Context(), topic.admin)
		if err != nil {
			return err
		}
		for _, p := range response.Topics[0].Partitions {
			if p.Partition == partition && p.Leader == leader && len(p.ISR) == inSync {
				return nil
			}
		}
		return fmt.Errorf("broker %d does not lead partition %d with %d replicas: %+v", leader, partition, inSync, response.Topics[0].Partitions)
	})
}

// NewTopicOn is NewTopic with the brokers of each partition, of which the first should lead.
func NewTopicOn(t testing.TB, seed string, replicas [][]int32, configs ...string) *Topic {
	t.Helper()
	return newTopic(&Topic{Broker: seed, t: t, replicas: replicas}, len(replicas), configs)
}

// Via returns the topic as one that is only good for its name and another address.
func (topic *Topic) Via(address string) *Topic { return &Topic{Name: topic.Name, Broker: address} }
