package client

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// CommitOffsets sets the offsets of a consumer group, by partition, without joining it.
func (c *Client) CommitOffsets(ctx context.Context, group, topic string, offsets map[int32]int64) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Topics = group, []kmsg.OffsetCommitRequestTopic{{Topic: topic}}
	for partition, offset := range offsets {
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, Offset: offset, LeaderEpoch: NoEpoch})
	}
	co := &coordinator{client: c, key: group, kind: groupCoordinator}
	_, err := ask(ctx, co, call{request: request, oldest: 2, newest: 8}, func(r *kmsg.OffsetCommitResponse) int16 {
		return firstCode(r.Topics, func(t kmsg.OffsetCommitResponseTopic) int16 {
			return firstCode(t.Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) int16 { return p.ErrorCode })
		})
	})
	if errors.Is(err, kerr.UnknownMemberID) {
		return errors.New("other consumers are members of it")
	}
	return err
}
