package kafka

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

func TestAPartitionThatIsReadLateIsNotIdleAndLosesNothing(t *testing.T) {
	const backlog = 60_000
	topic := newTopic(t, 2)
	r := declare(topic.Broker, topic.Name, "watermark.idle.timeout", "1 ms")
	r.EventTime = &catalog.EventTime{Watermark: expr.Column(0, types.Int64)}
	h := createAs(t, topic, r, budget.New(256<<20))
	v := h.attach()
	partition := func(id int) PartitionStatus {
		if all := h.status().Partitions; len(all) > id {
			return all[id]
		}
		return PartitionStatus{}
	}
	h.until("silence", func() bool { return partition(0).Idle && partition(1).Idle })

	// The second partition's actor is kept from its backlog until the first has run ahead and fallen silent again.
	topic.Produce(1, events(0, backlog)...)
	topic.Produce(0, events(backlog, backlog+1)...)
	for deadline := time.Now().Add(time.Minute); partition(0).NextOffset == 0 || !partition(0).Idle; h.commit() {
		select {
		case <-h.sources[0].Ready():
			h.must(h.sources[0].Poll())
		case <-time.After(time.Until(deadline)):
			t.Fatalf("gave up: %+v", h.status())
		}
	}
	midway := 0
	h.until("the backlog", func() bool {
		p := partition(1)
		if p.NextOffset > 0 && p.NextOffset < backlog {
			if midway++; p.Idle {
				t.Fatalf("the partition is idle at offset %d", p.NextOffset)
			}
		}
		return p.NextOffset == backlog
	})
	if h.expect(v, span(0, backlog+1)); midway == 0 || h.status().Late > 0 {
		t.Errorf("%d records were late, and %d epochs ended within the backlog", h.status().Late, midway)
	}
}

func TestAPartitionThatIsThrottledIsNotIdleAndLosesNothing(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	topic := kafkatest.NewTopic(t, broker.Addr(), 2)
	topic.Produce(1, events(0, 10)...)
	topic.Produce(0, events(10, 20)...)
	var throttled atomic.Int32
	var lifted atomic.Bool
	broker.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		if lifted.Load() || request.(*kmsg.FetchRequest).Topics[0].Partitions[0].Partition != 1 {
			return nil, nil, false
		}
		throttled.Add(1)
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis = 5
		return response, nil, true
	})
	r := declare(topic.Broker, topic.Name, "watermark.idle.timeout", "1 ms")
	r.EventTime = &catalog.EventTime{Watermark: expr.Column(0, types.Int64)}
	h := createAs(t, topic, r, budget.New(256<<20))
	v := h.attach()
	h.until("the other partition", func() bool { return len(v.rows) == 10 })
	before := throttled.Load()
	h.until("empty answers", func() bool { return throttled.Load() > before+10 })
	lifted.Store(true)
	h.expect(v, span(0, 20))
}

func TestAnActorWithoutPartitionsIsKnownToWithholdTheWatermark(t *testing.T) {
	topic := newTopic(t, 1)
	r := declare(topic.Broker, topic.Name)
	r.EventTime = &catalog.EventTime{Watermark: expr.Column(0, types.Int64)}
	h := createAs(t, topic, r, budget.New(256<<20))
	v := h.attach()
	h.commit()
	topic.Produce(0, events(0, 10)...)
	for deadline := time.Now().Add(time.Minute); h.sources[0].Watermark(v.id) == 0; h.commit() {
		select {
		case <-h.sources[0].Ready():
			h.must(h.sources[0].Poll())
		case <-time.After(time.Until(deadline)):
			t.Fatalf("gave up: %+v", h.status())
		}
	}
	if idle := h.sources[1]; idle.Watermark(v.id) != 0 || !h.connector.WithholdsWatermark() {
		t.Fatalf("an actor that has not polled promises %v, or is not known to withhold that", idle.Watermark(v.id))
	}
	h.until("the second actor", func() bool { return !h.connector.WithholdsWatermark() })
	for i, s := range h.sources {
		if s.Watermark(v.id) == 0 {
			t.Errorf("actor %d has no watermark", i)
		}
	}
}
