package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// headStart is how long a broker has to answer for metadata before the next is
// asked as well, so that a silent one costs this much and not a timeout.
const headStart = 250 * time.Millisecond

// NoEpoch stands for a leader epoch that is not known.
const NoEpoch = -1

// Topic is what a broker said about a topic at one moment. It is never changed.
type Topic struct {
	Name string
	// ID tells a topic from an earlier one of its name. It is zero before Kafka 2.8.
	ID         [16]byte
	Partitions []Partition
}

// Partition says where a partition is served.
type Partition struct {
	// Leader is a host:port, or empty while there is no leader.
	Leader string
	// Epoch rises with each change of leader. It is NoEpoch before Kafka 2.1.
	Epoch int32
}

// Topic asks the cluster about a topic, and never creates it. The error for one
// that does not exist is kerr.UnknownTopicOrPartition.
func (c *Client) Topic(ctx context.Context, name string) (*Topic, error) {
	return c.topic(ctx, name, false)
}

// AwaitTopic returns once a topic has partitions. With create it lets the brokers create
// the topic, if they are set to.
func (c *Client) AwaitTopic(ctx context.Context, name string, create bool) error {
	const creationTime = 2 * time.Second
	for began := time.Now(); ; {
		_, err := c.topic(ctx, name, create)
		if !kerr.IsRetriable(err) || errors.Is(err, kerr.UnknownTopicOrPartition) && time.Since(began) > creationTime {
			return err
		}
		select {
		case <-time.After(headStart / 5):
		case <-ctx.Done():
			return err
		}
	}
}

func (c *Client) topic(ctx context.Context, name string, create bool) (*Topic, error) {
	answer, answered, err := c.askAnyBroker(ctx, func() call {
		request := kmsg.NewPtrMetadataRequest()
		request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &name}}, create
		// Before version 4, asking about a topic could always create it.
		return call{request: request, oldest: 4, newest: 12}
	})
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.MetadataResponse)
	addresses := map[int32]string{}
	contacts := []string{answered}
	for _, b := range response.Brokers {
		addresses[b.NodeID] = net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
		contacts = append(contacts, addresses[b.NodeID])
	}
	c.setContacts(append(contacts, c.options.Seeds...))

	if len(response.Topics) != 1 {
		return nil, fmt.Errorf("broker %s described %d topics when asked for one", answered, len(response.Topics))
	}
	described := response.Topics[0]
	if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
		return nil, err
	}
	if len(described.Partitions) == 0 {
		return nil, kerr.LeaderNotAvailable // it is still being created
	}
	topic := &Topic{Name: name, ID: described.TopicID, Partitions: make([]Partition, len(described.Partitions))}
	for _, p := range described.Partitions {
		if p.Partition < 0 || int(p.Partition) >= len(topic.Partitions) {
			return nil, fmt.Errorf("broker %s listed partition %d among only %d", answered, p.Partition, len(topic.Partitions))
		}
		topic.Partitions[p.Partition] = Partition{Leader: addresses[p.Leader], Epoch: p.LeaderEpoch}
	}
	return topic, nil
}

func (c *Client) setContacts(addresses []string) {
	seen := map[string]bool{}
	addresses = slices.DeleteFunc(addresses, func(a string) bool {
		repeated := seen[a]
		seen[a] = true
		return repeated
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contacts = addresses
}

// askAnyBroker returns the first answer and who gave it, or else the first failure.
func (c *Client) askAnyBroker(ctx context.Context, question func() call) (kmsg.Response, string, error) {
	c.mu.Lock()
	contacts := c.contacts
	c.mu.Unlock()
	if len(contacts) == 0 {
		return nil, "", errors.New("no broker is known")
	}
	type answer struct {
		response kmsg.Response
		from     string
		err      error
	}
	answers := make(chan answer, len(contacts))
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var failure error
	for asked, failed := 0, 0; failed < len(contacts); {
		var impatient <-chan time.Time
		if asked < len(contacts) {
			address := contacts[asked]
			asking.Go(func() {
				response, err := c.send(ctx, address, question())
				answers <- answer{response, address, err}
			})
			asked++
			impatient = time.After(headStart)
		}
		select {
		case <-impatient:
		case a := <-answers:
			if a.err == nil {
				return a.response, a.from, nil
			}
			if failed++; failure == nil {
				failure = a.err
			}
		}
	}
	return nil, "", failure
}

// leader returns the address of a partition's leader.
func (t *Topic) leader(partition int32) (string, error) {
	switch {
	case int(partition) >= len(t.Partitions):
		return "", partitionError(partition, kerr.UnknownTopicOrPartition)
	case t.Partitions[partition].Leader == "":
		return "", partitionError(partition, kerr.LeaderNotAvailable)
	}
	return t.Partitions[partition].Leader, nil
}

func partitionError(partition int32, err error) error {
	return fmt.Errorf("partition %d: %w", partition, err)
}
