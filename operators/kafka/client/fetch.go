package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Position is an offset in a partition.
type Position struct {
	Partition int32
	Offset    int64
}

// Fetch asks one broker for committed records.
type Fetch struct {
	Topic *Topic
	// From lists distinct partitions that have the same leader. The broker
	// fills its answer in this order, so a fair caller rotates it.
	From []Position
	// MaxBytes bounds the answer, and PartitionBytes each partition's share.
	// The first batch is sent whatever its size.
	MaxBytes, PartitionBytes int
	// Wait is how long the broker holds the request while it has no records.
	Wait time.Duration
	// Buffer, if set, returns memory for an answer of the given size. It is
	// called only once the answer arrives, and again if that is cut short. It
	// may wait, and its error is the fetch's.
	Buffer func(ctx context.Context, size int) ([]byte, error)
}

// Fetched is one partition's part of an answer. Records reads it.
type Fetched struct {
	Position
	// Err is the broker's refusal of this partition. Nothing else is then set.
	Err error
	// End is the last stable offset, or -1 if the broker left the partition out
	// of its answer, as it does when it throttles.
	End int64

	batches []byte
	aborted []abortedTransaction // by first offset
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// Fetch returns a part for each entry of f.From, in that order. The parts point
// into the buffer. throttle is how long the broker wants to be left alone.
func (c *Client) Fetch(ctx context.Context, f Fetch) (parts []Fetched, throttle time.Duration, err error) {
	leader, err := f.Topic.leader(f.From[0].Partition)
	if err != nil {
		return nil, 0, err
	}
	asked := kmsg.FetchRequestTopic{Topic: f.Topic.Name, TopicID: f.Topic.ID}
	parts = make([]Fetched, len(f.From))
	place := make(map[int32]int, len(f.From))
	for i, from := range f.From {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = from.Partition, from.Offset, int32(f.PartitionBytes)
		p.CurrentLeaderEpoch = f.Topic.Partitions[from.Partition].Epoch
		asked.Partitions = append(asked.Partitions, p)
		parts[i], place[from.Partition] = Fetched{Position: from, End: -1}, i
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(f.Wait.Milliseconds()), 1, int32(f.MaxBytes)
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.FetchRequestTopic{asked}
	// Version 4 brought transactions. From 13 on, a topic is named by its id.
	fetch := call{request: request, oldest: 4, newest: 13, wait: f.Wait, buffer: f.Buffer}
	if f.Topic.ID == [16]byte{} {
		fetch.newest = 12
	}
	answer, err := c.send(ctx, leader, fetch)
	if err != nil {
		return nil, 0, err
	}
	response := answer.(*kmsg.FetchResponse)
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, 0, fmt.Errorf("broker %s: %w", leader, err)
	}
	for _, topic := range response.Topics {
		for j := range topic.Partitions {
			p := &topic.Partitions[j]
			if i, ok := place[p.Partition]; ok {
				parts[i].fill(p)
			}
		}
	}
	return parts, time.Duration(response.ThrottleMillis) * time.Millisecond, nil
}

func (f *Fetched) fill(p *kmsg.FetchResponseTopicPartition) {
	if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
		f.Err = partitionError(p.Partition, err)
		return
	}
	f.End, f.batches, f.aborted = p.LastStableOffset, p.RecordBatches, p.AbortedTransactions
	if f.End < 0 { // a broker that has no transactions
		f.End = p.HighWatermark
	}
	slices.SortFunc(f.aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
}

// Compacted reports whether compaction has removed records from among these.
// Aborted records and markers do not count: they are sent, and dropped here.
func (f *Fetched) Compacted() bool {
	for next, rest := f.Offset, f.batches; ; {
		b, _ := cutBatch(rest)
		if b == nil {
			return false
		}
		if b.baseOffset() > next || int64(b.count()) < b.nextOffset()-b.baseOffset() {
			return true
		}
		next, rest = b.nextOffset(), rest[len(b):]
	}
}

// Span reads only the batches' headers. It returns the offset to fetch next and
// the leader epoch of the last batch, and whether Records has anything to do:
// records to give, offsets to pass over, or damage to report.
func (f *Fetched) Span() (next int64, epoch int32, filled bool) {
	next, epoch = f.Offset, NoEpoch
	for rest := f.batches; ; {
		b, err := cutBatch(rest)
		if b == nil || b.baseOffset() >= f.End {
			return next, epoch, err != nil || next > f.Offset
		}
		if b.nextOffset() > next {
			next, epoch = b.nextOffset(), b.leaderEpoch()
		}
		rest = rest[len(b):]
	}
}
