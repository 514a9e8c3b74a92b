package client

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// readCommitted is the isolation level that ends a log at its last stable offset.
const readCommitted = 1

// Point is a place that every partition has.
type Point int64

const (
	// Earliest is the first offset that retention has left.
	Earliest Point = -2
	// Latest is the last stable offset: the end of the log, or the start of
	// the oldest transaction that is still open.
	Latest Point = -1
)

// At is the first record stamped t or later, or Latest if there is none.
func At(t time.Time) Point { return Point(max(0, t.UnixMilli())) }

var errUnanswered = errors.New("the broker left it out of its answer")

// Offsets returns the offset of a point in each of the listed partitions, in the
// order listed. With none listed, it does so for all.
func (c *Client) Offsets(ctx context.Context, t *Topic, point Point, partitions ...int32) ([]int64, error) {
	if len(partitions) == 0 {
		for p := range t.Partitions {
			partitions = append(partitions, int32(p))
		}
	}
	// The end is asked for first: a record that arrives between the two
	// questions is then after it, and is not passed over.
	offsets, err := c.listOffsets(ctx, t, min(point, Latest), partitions)
	if err != nil || point < 0 {
		return offsets, err
	}
	found, err := c.listOffsets(ctx, t, point, partitions)
	if err != nil {
		return nil, err
	}
	for i, offset := range found {
		if offset >= 0 {
			offsets[i] = offset
		}
	}
	return offsets, nil
}

func (c *Client) listOffsets(ctx context.Context, t *Topic, point Point, partitions []int32) ([]int64, error) {
	places := map[string]map[int32]int{} // leader, then partition, to its index in the result
	for i, p := range partitions {
		leader, err := t.leader(p)
		if err != nil {
			return nil, err
		}
		if places[leader] == nil {
			places[leader] = map[int32]int{}
		}
		places[leader][p] = i
	}
	offsets := make([]int64, len(partitions))
	group, ctx := errgroup.WithContext(ctx)
	for leader, place := range places {
		group.Go(func() error { return c.listOffsetsOn(ctx, leader, t, point, place, offsets) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return offsets, nil
}

func (c *Client) listOffsetsOn(ctx context.Context, leader string, t *Topic, point Point, place map[int32]int, offsets []int64) error {
	asked := kmsg.ListOffsetsRequestTopic{Topic: t.Name}
	for p := range place {
		asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{
			Partition: p, CurrentLeaderEpoch: t.Partitions[p].Epoch, Timestamp: int64(point),
		})
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	response, err := c.send(ctx, leader, call{request: request, oldest: 2, newest: 7})
	if err != nil {
		return err
	}
	for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return partitionError(p.Partition, err)
			}
			if i, ok := place[p.Partition]; ok && (p.Offset >= 0 || point >= 0) {
				offsets[i] = p.Offset
				delete(place, p.Partition)
			}
		}
	}
	for p := range place {
		return partitionError(p, errUnanswered)
	}
	return nil
}

// EpochEnd returns the offset at which the records of a leader epoch end, in the
// log of the partition's present leader, or -1 if that leader cannot tell.
// Someone who has read further in that epoch holds records that the log lost.
func (c *Client) EpochEnd(ctx context.Context, t *Topic, partition, epoch int32) (int64, error) {
	leader, err := t.leader(partition)
	if err != nil {
		return 0, err
	}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic: t.Name,
		Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
			{Partition: partition, CurrentLeaderEpoch: t.Partitions[partition].Epoch, LeaderEpoch: epoch},
		},
	}}
	// Before version 3 the request was for brokers only.
	response, err := c.send(ctx, leader, call{request: request, oldest: 3, newest: 4})
	if errors.Is(err, ErrUnsupported) {
		return -1, nil
	} else if err != nil {
		return 0, err
	}
	topics := response.(*kmsg.OffsetForLeaderEpochResponse).Topics
	if len(topics) == 0 || len(topics[0].Partitions) == 0 {
		return 0, partitionError(partition, errUnanswered)
	}
	answer := topics[0].Partitions[0]
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		return 0, partitionError(partition, err)
	}
	return answer.EndOffset, nil
}
