package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// gauge is a reader of all columns that counts rows, and fails the test if the
// Flight pool is overdrawn when it is given any.
type gauge struct {
	h    *harness
	rows atomic.Int64
}

func (g *gauge) Emit(b *batch.Batch) error {
	g.rows.Add(int64(b.Len()))
	if used, limit := g.h.budget.Used(budget.Flight), g.h.budget.Limit(budget.Flight); used > limit {
		return fmt.Errorf("%d bytes are in flight, and the limit is %d", used, limit)
	}
	return nil
}

func (h *harness) gauge() *gauge {
	g := &gauge{h: h}
	h.nextView++
	h.connect(h.nextView, []int{0, 1, 2}, true, g)
	return g
}

func (h *harness) awaitRows(g *gauge, rows int) {
	h.t.Helper()
	h.until("the rows", func() bool { return g.rows.Load() == int64(rows) })
}

func (h *harness) awaitNothingInFlight() {
	h.t.Helper()
	h.until("the buffers to go", func() bool { return h.budget.Used(budget.Flight) == 0 })
}

func padded(n, size int) string {
	return fmt.Sprintf(`{"n":%d,"note":"%s"}`, n, strings.Repeat("x", size))
}

func producerOf(topic *kafkatest.Topic, codec string) *kafkatest.Producer {
	return topic.NewProducer(kgo.ProducerBatchCompression(kafkatest.Codecs[codec]), kgo.ProducerBatchMaxBytes(32<<20))
}

func roomyTopic(t *testing.T, partitions int) *kafkatest.Topic {
	return kafkatest.NewTopic(t, kafkatest.Broker(t), partitions, "max.message.bytes", "33554432")
}

func TestThousandPartitionsTakeTurnsWithinTheBudget(t *testing.T) {
	t.Parallel()
	const partitions, deep = 1000, 300
	topic := roomyTopic(t, partitions)
	producer, value := topic.NewProducer(kgo.ProducerBatchMaxBytes(64<<10)), []byte(padded(0, 32<<10))
	var records []*kgo.Record
	for i := range partitions + deep { // partition 0 has many fetches' worth
		records = append(records, &kgo.Record{Partition: int32(max(i-deep, 0)), Value: value})
	}
	producer.Send(records...)
	h := create(t, topic)
	g, v := h.gauge(), h.attach()
	h.awaitRows(g, len(records))
	var order []uint32 // on the actor of partition 0
	for _, r := range v.rows {
		if p := uint32(r.id.Stream); p%2 == 0 {
			order = append(order, p)
		}
	}
	if order[len(order)-1] != 0 {
		t.Errorf("partition %d waited for the whole backlog of partition 0", order[len(order)-1])
	}
	h.must(h.flush())
	h.awaitNothingInFlight()
	if h.poll(); h.commit() != 0 {
		t.Error("an idle epoch wrote")
	}
}

func TestHundredViewsStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, 2)
	for p := range int32(2) {
		topic.Produce(p, slices.Repeat([]string{padded(0, 10_000)}, 50)...)
	}
	h := create(t, topic)
	var views []*gauge
	for range 100 { // each comes at another moment, so many catch up on cursors of their own
		views = append(views, h.gauge())
		h.poll()
	}
	for _, g := range views {
		h.awaitRows(g, 100)
	}
	h.awaitNothingInFlight()
}

func TestHundredSourcesShareTheBudget(t *testing.T) {
	t.Parallel()
	const sources, records = 100, 20
	topic := roomyTopic(t, 2)
	values := slices.Repeat([]string{padded(0, 40_000)}, records)
	producerOf(topic, "none").Produce(0, values...)
	producerOf(topic, "zstd").Produce(1, values...)
	h := create(t, topic)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var actors sync.WaitGroup
	for range sources {
		connector, err := Open(h.relation, h.budget, slog.New(slog.DiscardHandler))
		h.must(err)
		shard := h.store.NewShard("events", 1<<storage.VnodeCount-1)
		s, err := connector.NewSource(operators.Env{State: shard})
		h.must(err)
		g := &gauge{h: h}
		h.must(s.Attach(plan.TableID(10), []int{0, 1}, true, g))
		actors.Go(func() {
			defer connector.Close()
			defer shard.Close()
			defer s.Close()
			for err := error(nil); g.rows.Load() < 2*records; {
				select {
				case <-s.Ready():
					err = s.Poll()
				case <-ctx.Done():
					err = ctx.Err()
				}
				if err != nil {
					t.Errorf("after %d rows: %v", g.rows.Load(), err)
					return
				}
			}
		})
	}
	actors.Wait()
}

func TestBatchesThatInflateManyfoldAreReadOneAtATime(t *testing.T) {
	t.Parallel()
	for codec := range kafkatest.Codecs {
		topic := roomyTopic(t, 1)
		producer := producerOf(topic, codec)
		for n := range 8 { // small ones between, so that the room grows in the middle of an answer
			producer.Produce(0, padded(2*n, 10))
			producer.Produce(0, padded(2*n+1, 3<<20))
		}
		h := create(t, topic)
		g, v := h.gauge(), h.attach()
		h.awaitRows(g, 16)
		h.expect(v, span(0, 16))
		h.awaitNothingInFlight()
	}
}

func TestHugeRecordStopsTheSourceByName(t *testing.T) {
	t.Parallel()
	for codec := range kafkatest.Codecs {
		topic := roomyTopic(t, 6)
		producer := producerOf(topic, codec)
		for _, value := range []string{padded(0, 10), "<xml/>", padded(1, 5<<20), padded(2, 10)} {
			producer.Produce(2, value)
		}
		h := create(t, topic)
		v := h.attach()
		h.expectStop("54000", "partition 2", "offset 2", fmt.Sprint(h.connector.intake.BatchBytes), "AT OFFSETS (2 = 3)")
		h.awaitNothingInFlight()
		h.must(h.resume(at(2, 3)))
		h.expect(v, []int64{0, 2})
		if letters := h.deadLetters(); len(letters) != 1 {
			t.Errorf("%s: %d dead letters", codec, len(letters))
		}
	}
}

func TestSourceThatIsNotPolledStandsStill(t *testing.T) {
	t.Parallel()
	topic := roomyTopic(t, 1)
	topic.Produce(0, slices.Repeat([]string{padded(0, 100_000)}, 100)...)
	h := create(t, topic)
	g := h.gauge()
	h.until("a first row", func() bool { return g.rows.Load() > 0 })
	for _, s := range h.sources {
		s.requests.running.Wait() // only Poll starts requests, so these were the last
	}
	if status := h.status(); status.State != Running || status.Lag <= 0 {
		t.Errorf("status: %+v", status)
	}
	h.awaitRows(g, 100)
}
