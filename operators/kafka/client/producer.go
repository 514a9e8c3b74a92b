package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// Producer writes to one topic in transactions, each of which commits a note. The note is
// the metadata of an offset of partition 0, in a consumer group named like the producer.
//
// One goroutine uses it. It repairs nothing: after an error the next call is Begin, which
// aborts whatever was under way.
type Producer struct {
	client             *Client
	topic              string
	timeout            time.Duration
	codec              byte
	transaction, group coordinator

	id    int64
	epoch int16
	// sequences has the next sequence number of each partition that has been written to,
	// and enrolled those of the open transaction.
	sequences map[int32]int32
	enrolled  map[int32]bool
}

// NewProducer returns the producer that has a transactional id. The broker aborts a
// transaction that is open for longer than timeout. Codec indexes Codecs.
func (c *Client) NewProducer(name, topic string, timeout time.Duration, codec int) *Producer {
	return &Producer{
		client: c, topic: topic, timeout: timeout, codec: byte(codec),
		transaction: coordinator{client: c, key: name, kind: transactionCoordinator},
		group:       coordinator{client: c, key: name, kind: groupCoordinator},
	}
}

// Begin ends the open transaction of any producer of this name, and shuts that one out.
func (p *Producer) Begin(ctx context.Context) error {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &p.transaction.key, int32(p.timeout.Milliseconds())
	p.sequences, p.enrolled = map[int32]int32{}, map[int32]bool{}
	response, err := ask(ctx, &p.transaction, call{request: request, newest: 4}, func(r *kmsg.InitProducerIDResponse) int16 { return r.ErrorCode })
	if err == nil {
		p.id, p.epoch = response.ProducerID, response.ProducerEpoch
	}
	return err
}

// Note returns the last note that was committed, or "". If stable is set it waits for
// one that is being committed.
func (p *Producer) Note(ctx context.Context, stable bool) (note string, err error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = p.group.key, stable
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: p.topic, Partitions: []int32{0}}}
	_, err = ask(ctx, &p.group, call{request: request, oldest: 2, newest: 7}, func(r *kmsg.OffsetFetchResponse) int16 {
		return cmp.Or(r.ErrorCode, firstCode(r.Topics, func(t kmsg.OffsetFetchResponseTopic) int16 {
			return firstCode(t.Partitions, func(p kmsg.OffsetFetchResponseTopicPartition) int16 {
				if p.Metadata != nil {
					note = *p.Metadata
				}
				return p.ErrorCode
			})
		}))
	})
	if errors.Is(err, kerr.GroupIDNotFound) {
		return "", nil
	}
	return note, err
}

// Send adds to the transaction the drafts that have records, each to the partition of its index.
func (p *Producer) Send(ctx context.Context, t *Topic, drafts []Draft) error {
	var fresh []int32
	byLeader := map[string][]kmsg.ProduceRequestTopicPartition{}
	for i := range drafts {
		partition, d := int32(i), &drafts[i]
		if d.count == 0 {
			continue
		}
		leader, err := t.leader(partition)
		if err != nil {
			return err
		}
		records, err := d.finish(p.codec, p.id, p.epoch, p.sequences[partition])
		if err != nil {
			return err
		}
		p.sequences[partition] = (p.sequences[partition] + d.count) & math.MaxInt32
		byLeader[leader] = append(byLeader[leader], kmsg.ProduceRequestTopicPartition{Partition: partition, Records: records})
		if !p.enrolled[partition] {
			p.enrolled[partition], fresh = true, append(fresh, partition)
		}
	}
	if err := p.enrol(ctx, fresh); err != nil {
		return err
	}
	sending, ctx := errgroup.WithContext(ctx)
	for leader, partitions := range byLeader {
		sending.Go(func() error { return p.produce(ctx, leader, partitions) })
	}
	return sending.Wait()
}

func (p *Producer) enrol(ctx context.Context, partitions []int32) error {
	if len(partitions) == 0 {
		return nil
	}
	request := &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: p.transaction.key, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: p.topic, Partitions: partitions}},
	}
	_, err := ask(ctx, &p.transaction, call{request: request, newest: 3}, func(r *kmsg.AddPartitionsToTxnResponse) int16 {
		return firstCode(r.Topics, func(t kmsg.AddPartitionsToTxnResponseTopic) int16 {
			return firstCode(t.Partitions, func(p kmsg.AddPartitionsToTxnResponseTopicPartition) int16 { return p.ErrorCode })
		})
	})
	return err
}

// Rejection is a broker's refusal of the batch for a partition.
type Rejection struct {
	Partition int32
	Err       error
}

func (r *Rejection) Error() string { return partitionError(r.Partition, r.Err).Error() }
func (r *Rejection) Unwrap() error { return r.Err }

func (p *Producer) produce(ctx context.Context, leader string, partitions []kmsg.ProduceRequestTopicPartition) error {
	const allReplicas = -1
	request := &kmsg.ProduceRequest{
		TransactionID: &p.transaction.key, Acks: allReplicas, TimeoutMillis: int32(requestTimeout.Milliseconds()),
		Topics: []kmsg.ProduceRequestTopic{{Topic: p.topic, Partitions: partitions}},
	}
	// From version 12 on, the broker would expect another protocol of transactions.
	response, err := p.client.send(ctx, leader, call{request: request, oldest: 3, newest: 11})
	if err != nil {
		return err
	}
	answer, answered := response.(*kmsg.ProduceResponse), 0
	for _, t := range answer.Topics {
		for _, outcome := range t.Partitions {
			if answered++; outcome.ErrorCode != 0 {
				return &Rejection{outcome.Partition, explained(outcome.ErrorCode, outcome.ErrorMessage)}
			}
		}
	}
	if answered != len(partitions) {
		return errors.New("the broker's answer leaves out a partition that was written to")
	}
	// A broker that enforces a quota reads nothing more from the connection for so long. The
	// next request could time out, and then the whole transaction would be sent again.
	if throttle, afterAnswer := answer.Throttle(); afterAnswer && throttle > 0 {
		select {
		case <-time.After(time.Duration(throttle) * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Commit commits the transaction, which may be empty, with a note.
func (p *Producer) Commit(ctx context.Context, note string) error {
	name := p.transaction.key
	join := &kmsg.AddOffsetsToTxnRequest{TransactionalID: name, ProducerID: p.id, ProducerEpoch: p.epoch, Group: name}
	p.enrolled[noPartition] = true
	if _, err := ask(ctx, &p.transaction, call{request: join, newest: 3}, func(r *kmsg.AddOffsetsToTxnResponse) int16 { return r.ErrorCode }); err != nil {
		return err
	}
	request := kmsg.NewPtrTxnOffsetCommitRequest()
	request.TransactionalID, request.Group, request.ProducerID, request.ProducerEpoch = name, name, p.id, p.epoch
	request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{LeaderEpoch: NoEpoch, Metadata: &note}}}}
	_, err := ask(ctx, &p.group, call{request: request, newest: 3}, func(r *kmsg.TxnOffsetCommitResponse) int16 {
		return firstCode(r.Topics, func(t kmsg.TxnOffsetCommitResponseTopic) int16 {
			return firstCode(t.Partitions, func(p kmsg.TxnOffsetCommitResponseTopicPartition) int16 { return p.ErrorCode })
		})
	})
	if err != nil {
		return err
	}
	return p.end(ctx, true)
}

// noPartition is enrolled to mark a transaction that holds only a note.
const noPartition = -1

// Abort ends the open transaction, if there is one, so that consumers need not wait for
// its timeout.
func (p *Producer) Abort(ctx context.Context) error {
	if len(p.enrolled) == 0 {
		return nil
	}
	return p.end(ctx, false)
}

// end is sent once only. A repeat could overtake it, and leave it to end the next transaction.
func (p *Producer) end(ctx context.Context, commit bool) error {
	request := &kmsg.EndTxnRequest{TransactionalID: p.transaction.key, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commit}
	_, err := ask(ctx, &p.transaction, call{request: request, newest: 3, once: true}, func(r *kmsg.EndTxnResponse) int16 { return r.ErrorCode })
	if err == nil {
		clear(p.enrolled)
	}
	return err
}

func explained(code int16, message *string) error {
	if message == nil || *message == "" {
		return kerr.ErrorForCode(code)
	}
	return fmt.Errorf("%w (%.500s)", kerr.ErrorForCode(code), *message)
}
