package kafka

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/weirdb/weir/operators/kafka/devbroker"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// These tests need a broker's controls, and so always use the development one.

func TestABrokerThatIsDownIsRetried(t *testing.T) {
	disk := kfake.DataDir(t.TempDir())
	broker, err := devbroker.Start("127.0.0.1:0", disk)
	if err != nil {
		t.Fatal(err)
	}
	topic := kafkatest.NewTopic(t, broker.Addr(), 2)
	topic.Produce(0, events(0, 5)...)
	h := create(t, topic)
	v := h.attach()
	h.must(h.flush())

	broker.Close()
	for range 2 {
		h.until("retries", func() bool { return h.status().State == Retrying })
		expectError(t, h.flush(), "08006", topic.Broker)
		h.restart(2)
	}
	h.until("retries", func() bool { return h.status().State == Retrying })
	broker, err = devbroker.Start(topic.Broker, disk)
	h.must(err)
	defer broker.Close()
	topic.NewProducer().Produce(1, events(5, 10)...)
	h.until("recovery", func() bool { return len(v.rows) == 10 && h.status().State == Running })
	v.expect(t, span(0, 10))
	if last := h.status().LastError; !strings.Contains(last, topic.Broker) {
		t.Errorf("last error %q", last)
	}
}

func TestASilentBrokerHoldsUpOnlyItsOwnPartitions(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	cluster := broker.Cluster()
	node, _, err := cluster.AddNode(-1, 0)
	if err != nil {
		t.Fatal(err)
	}
	topic := kafkatest.NewTopic(t, broker.Addr(), 2)
	h := create(t, topic)
	h.restart(1)
	h.must(cluster.MoveTopicPartition(topic.Name, 0, 0))
	h.must(cluster.MoveTopicPartition(topic.Name, 1, node))
	topic.Produce(1, events(100, 105)...)
	var swallowed atomic.Bool
	cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		silent := cluster.CurrentNode() == node
		if silent {
			swallowed.Store(true)
		}
		return nil, nil, silent
	})
	v := h.attach()
	h.until("a fetch that is never answered", swallowed.Load)
	topic.Produce(0, events(0, 5)...)
	h.until("the other broker's rows", func() bool { return len(v.rows) == 5 })
	v.expect(t, span(0, 5))

	h.must(cluster.MoveTopicPartition(topic.Name, 1, 0))
	h.expect(v, span(0, 5), span(100, 105))
}

func TestLeadersThatKeepMovingLoseNothing(t *testing.T) {
	broker := kafkatest.DevBroker(t, kfake.NumBrokers(3))
	topic := kafkatest.NewTopic(t, broker.Addr(), 4)
	h := create(t, topic)
	v := h.attach()
	for i := range int64(8) {
		topic.Produce(int32(i%4), events(10*i, 10*i+10)...)
		broker.Cluster().ShufflePartitionLeaders()
		h.until("the new rows", func() bool { return int64(len(v.rows)) >= 10*i+10 })
	}
	h.expect(v, span(0, 80))
}

func TestALogThatWasCutBackAndGrewAgainStops(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	topic := kafkatest.NewTopic(t, broker.Addr(), 1)
	topic.Produce(0, events(0, 10)...)
	h := create(t, topic)
	v := h.attach()
	h.must(h.flush())
	h.crash()

	// The next leader says that it had only six records when it took over.
	broker.Cluster().ShufflePartitionLeaders()
	topic.Produce(0, events(10, 12)...)
	broker.Cluster().ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{
			{Topic: topic.Name, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 6}}},
		}
		return response, nil, true
	})
	h.start(1)
	h.expectStop("partition 0 was truncated, and has lost offsets 6 to 9", "RESUME AT OFFSETS (0 = 6)")
	h.must(h.resume(at(0, 6)))
	h.expect(v, span(0, 10), span(6, 12))
	h.expect(h.attach(), span(0, 12)) // what the log has, once
}

func TestWithoutTopicIDsAShorterOrNarrowerTopicStops(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.DevBroker(t, kfake.MaxVersions(kversion.V2_3_0())).Addr(), 2)
	topic.Produce(0, events(0, 10)...)
	h := create(t, topic)
	v := h.attach()
	h.must(h.flush())
	for i, want := range []string{"has lost offsets 3 to 9", "deleted and created again"} {
		h.crash()
		topic.Delete()
		topic.Create(2 - i)
		topic.Produce(0, events(20, 23)...)
		h.start(2)
		h.expectStop(want)
		h.must(h.resume(ResumeRequest{Mode: AtEarliest}))
		h.must(h.flush())
	}
	h.expect(v, span(0, 10), span(20, 23), span(20, 23))
}

func TestAnUnreadableBatchStopsAndCanBeTriedAgain(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	topic := kafkatest.NewTopic(t, broker.Addr(), 1)
	topic.Produce(0, events(0, 3)...)
	h := create(t, topic)
	broker.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		withoutChecksum := kmsg.RecordBatch{Length: 49, Magic: 2, LastOffsetDelta: 2}
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{
			{Partitions: []kmsg.FetchResponseTopicPartition{{LastStableOffset: 3, RecordBatches: withoutChecksum.AppendTo(nil)}}},
		}
		return response, nil, true
	})
	v := h.attach()
	h.expectStop("XX001", "offsets 0 to 2", "checksum", "AT OFFSETS (0 = 3)")
	h.must(h.resume(ResumeRequest{}))
	h.expect(v, span(0, 3))
}

func TestOneRefusedPartitionHoldsUpNoOther(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	topic := kafkatest.NewTopic(t, broker.Addr(), 3)
	topic.Produce(0, events(0, 5)...)
	topic.Produce(2, events(5, 10)...)
	h := create(t, topic)
	h.restart(1)
	broker.Cluster().ControlKey(int16(kmsg.ListOffsets), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		asked := request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions
		response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{
			{Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 1, ErrorCode: kerr.KafkaStorageError.Code}}},
		}
		return response, nil, slices.ContainsFunc(asked, func(p kmsg.ListOffsetsRequestTopicPartition) bool { return p.Partition == 1 })
	})
	v := h.attach()
	h.until("the other partitions' rows", func() bool { return len(v.rows) == 10 })
	if status := h.status(); status.State != Retrying || !strings.Contains(status.LastError, "partition 1: KAFKA_STORAGE_ERROR") {
		t.Errorf("%+v", status)
	}
}
