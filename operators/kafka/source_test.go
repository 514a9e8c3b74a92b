package kafka

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/budget"
)

func TestEveryCodecInManyPartitions(t *testing.T) {
	topic := newTopic(t, 70) // more than there are vnodes
	h := create(t, topic)
	v := h.attach()
	var n int64
	for _, codec := range kafkatest.Codecs {
		var records []*kgo.Record
		for i, value := range events(n, n+7000) {
			records = append(records, &kgo.Record{Partition: int32(i % 70), Value: []byte(value)})
		}
		topic.NewProducer(kgo.ProducerBatchCompression(codec)).Send(records...)
		n += 7000
	}
	h.expect(v, span(0, n))
	if status := h.status(); status.State != Running || status.Lag != 0 || len(status.Partitions) != 70 {
		t.Errorf("%+v", status)
	}
	if !slices.Contains(v.rows, row{139, types.RecordID(0, 69, 1)}) {
		t.Error("the second record of the last partition does not have its row id")
	}
}

func TestTargetsAreReachedOverAnAbortedTail(t *testing.T) {
	topic := newTopic(t, 2)
	x := topic.Begin()
	x.Produce(0, events(0, 1)...)
	x.Commit()
	x.Produce(0, events(1, 3)...)
	x.Abort()
	topic.AwaitEnd(0, 5)
	x.Produce(0, events(3, 4)...)

	h := create(t, topic)
	v := h.attach()
	h.expect(v, span(0, 1))
	h.expectOffsets("0 = 5, 1 = 0")
	if lag := h.status().Lag; lag != 0 {
		t.Errorf("lag %d", lag)
	}
	x.Commit()
	h.until("the open transaction's row", func() bool { return len(v.rows) == 2 })
}

func TestStartingPoints(t *testing.T) {
	topic := newTopic(t, 1)
	base := time.Now().Add(-time.Hour)
	producer := topic.NewProducer()
	for i, value := range events(0, 4) {
		producer.Send(&kgo.Record{Value: []byte(value), Timestamp: base.Add(time.Duration(i) * time.Minute)})
	}
	latest := create(t, topic, optionMode, "latest")
	timed := create(t, topic, optionTimestamp, strconv.FormatInt(base.Add(90*time.Second).UnixMilli(), 10))
	topic.Produce(0, events(4, 6)...) // before either has a reader
	latest.expect(latest.attach(), span(4, 6))
	timed.expect(timed.attach(), span(2, 6))
}

func TestAnAddedPartitionIsReadFromItsBeginning(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, 1)
	topic.Produce(0, events(0, 5)...)
	h := create(t, topic, optionMode, "latest")
	v := h.attach()
	h.expect(v)

	topic.Grow(2)
	topic.Produce(1, events(10, 15)...)
	h.expect(v, span(10, 15))

	topic.Grow(3)
	topic.Produce(2, events(20, 25)...)
	h.until("a partition that nobody asked about", func() bool { return len(v.rows) == 10 })
	h.restart(3)
	h.expect(h.attach(), span(10, 15), span(20, 25))
}

func TestALateReaderReplaysJumpsAndJoinsTheHead(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, slices.Concat(events(0, 10), garbage(1), events(11, 20))...)
	h := create(t, topic)
	first := h.attach()
	h.must(h.flush())
	topic.Produce(0, events(20, 30)...)
	h.must(h.resume(at(0, 25)))
	h.must(h.flush())
	h.must(h.resume(at(0, 18)))
	h.must(h.flush())
	h.expectGaps("0 gap 20>25", "0 overlap 30>18")

	second := h.attach()
	topic.Produce(0, events(30, 35)...)
	h.expect(second, span(0, 10), span(11, 20), span(25, 30), span(18, 35))
	expectAlike(t, first, second)
	h.until("the merge", func() bool { return len(h.sources[0].partitions[0].Lagging) == 0 })
	if status := h.status(); status.DeadLetters != 1 || status.Partitions[0].Generation != 1 {
		t.Errorf("%+v", status)
	}
}

func TestALateReaderIsNotDoneUntilItHasWhatTheOthersHave(t *testing.T) {
	t.Parallel()
	const count = 20_000
	h := create(t, newTopic(t, 1))
	first := h.attach()
	empty, err := h.connector.Targets(t.Context())
	h.must(err)
	records := make([]string, count)
	for n := range records {
		records[n] = fmt.Sprintf(`{"n": %d, "note": "%s"}`, n, strings.Repeat("x", 2000))
	}
	h.topic.Produce(0, records...)
	h.until("a start", func() bool { return len(first.rows) >= count/10 })
	late := h.attach()
	h.until("the targets", func() bool {
		reached, err := h.connector.Reached(h.snapshot, empty, late.id)
		h.must(err)
		return reached
	})
	// They read equally fast, so they meet before the end only if the first waits.
	if expectAlike(t, first, late); len(first.rows) == count {
		t.Error("the readers have met only at the end of the topic")
	}
}

func TestReadersGetOnlyTheirColumnsFromOneDecoding(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, events(0, 3)...)
	h := create(t, topic)
	var notes []string
	var counted, built int
	h.connect(1, []int{1}, true, operators.OutputFunc(func(b *batch.Batch) error {
		for i := range b.Len() {
			notes = append(notes, string(b.Columns[0].Raw(i)))
		}
		return nil
	}))
	h.connect(2, nil, true, operators.OutputFunc(func(b *batch.Batch) error {
		counted += b.Len()
		built += h.sources[0].emitter.rows.Columns[0].Len()
		return nil
	}))
	h.until("three rows", func() bool { return counted == 3 })
	if got := strings.Join(notes, ","); got != "event 0,event 1,event 2" || built != 0 || len(h.sources[0].emitter.audience) != 2 {
		t.Errorf("notes %q, %d unused values built, readers %v", got, built, h.sources[0].emitter.audience)
	}
}

func TestNothingIsFetchedWithoutReadersOrWrittenWithoutRecords(t *testing.T) {
	topic := newTopic(t, 2)
	topic.Produce(0, events(0, 5)...)
	h := create(t, topic)
	rest := func(state State, offsets string) {
		t.Helper()
		for range 30 {
			if h.poll(); h.commit() != 0 {
				t.Fatal("an idle epoch wrote keys")
			}
		}
		h.expectOffsets(offsets)
		if got := h.status().State; got != state {
			t.Fatalf("state %s, want %s", got, state)
		}
	}
	rest(Idle, "0 = 0, 1 = 0")
	v := h.attach()
	h.expect(v, span(0, 5))
	rest(Running, "0 = 5, 1 = 0")
	h.detach(v)
	topic.Produce(0, events(5, 9)...)
	rest(Idle, "0 = 5, 1 = 0")
	h.until("the lanes to close", func() bool { return len(h.sources[0].lanes) == 0 })
	h.expect(h.attach(), span(0, 9))
}

func TestAReaderThatARecoveryDroppedIsForgotten(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, events(0, 5)...)
	h := create(t, topic)
	kept := h.attach()
	h.must(h.flush())
	delete(h.views, h.attach().id)
	h.restart(1)
	h.until("no lag", func() bool { return h.status().Lag == 0 })
	h.expect(kept, span(0, 5))
}

func TestPrefetchingAndPollsAreBounded(t *testing.T) {
	topic := newTopic(t, 8)
	record := fmt.Sprintf(`{"n":1,"note":%q}`, strings.Repeat("x", 5000))
	for p := range int32(8) {
		topic.Produce(p, slices.Repeat([]string{record}, 1000)...) // 40 MB in all
	}
	h := create(t, topic)
	var peak int64
	for range 3 {
		v, before := h.attach(), 0
		h.until("all rows", func() bool {
			if emitted := len(v.rows) - before; emitted > len(h.sources)*(pollBytes/len(record)+1) {
				t.Fatalf("%d rows in one round of Polls", emitted)
			}
			before, peak = len(v.rows), max(peak, h.budget.Used(budget.Flight))
			return before == 8000
		})
	}
	if peak == 0 || peak > h.budget.Limit(budget.Flight) {
		t.Errorf("the peak was %d bytes, and the pool has %d", peak, h.budget.Limit(budget.Flight))
	}
}

// Whatever happens meanwhile, every view ends with every good record once, in
// its partition's order, and every bad record is one dead letter.
func TestCrashesAndChangingViewsLoseAndRepeatNothing(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			topic := newTopic(t, 3)
			x := topic.Begin()
			h := create(t, topic)
			views := []*view{h.attach()}
			var n int64
			var bad int
			for range 150 {
				p, count := random.Int32N(3), random.Int64N(3000)
				switch random.IntN(16) {
				case 0, 1, 2:
					topic.Produce(p, events(n, n+count)...)
					n += count
				case 3:
					topic.Produce(p, slices.Concat(garbage(int(count%5)), events(n, n+1))...)
					n, bad = n+1, bad+int(count%5)
				case 4:
					x.Produce(p, slices.Concat(events(-5, 0), garbage(1))...)
					x.Abort()
				case 5:
					h.restart(1 + random.IntN(3))
				case 6:
					views = append(views, h.attach())
				case 7:
					if i := random.IntN(len(views)); len(views) > 1 {
						h.detach(views[i])
						views = slices.Delete(views, i, i+1)
					}
				case 8, 9, 10:
					h.poll()
					h.commit()
				default:
					for range random.IntN(8) {
						h.poll()
					}
				}
			}
			h.until("the last markers", func() bool { h.must(h.flush()); return int64(len(views[0].rows)) >= n })
			for _, v := range views {
				h.expect(v, span(0, n))
				expectAlike(t, views[0], v)
			}
			if got := len(h.deadLetters()); got != bad || h.status().DeadLetters != int64(bad) {
				t.Errorf("%d dead letters, counted as %d, want %d", got, h.status().DeadLetters, bad)
			}
		})
	}
}

// BenchmarkCatchUp times a new reader of 250-byte records, broker included.
func BenchmarkCatchUp(b *testing.B) {
	const partitions, each = 4, 100_000
	topic := newTopic(b, partitions)
	record := fmt.Sprintf(`{"n":1234567,"note":%q}`, strings.Repeat("x", 227))
	for p := range int32(partitions) {
		topic.Produce(p, slices.Repeat([]string{record}, each)...)
	}
	h := create(b, topic)
	h.restart(1)
	s := h.sources[0]
	b.ReportAllocs()
	for b.Loop() {
		rows := 0
		h.connect(1, []int{0, 2}, true, operators.OutputFunc(func(b *batch.Batch) error { rows += b.Len(); return nil }))
		for rows < partitions*each {
			<-s.Ready()
			h.must(s.Poll())
		}
		h.must(s.Detach(1))
	}
	b.ReportMetric(float64(b.N*partitions*each)/b.Elapsed().Seconds(), "records/s")
}

func TestASourceStaysBehindUntilItHasNearlyCaughtUp(t *testing.T) {
	h := create(t, newTopic(t, 1))
	h.attach()
	s := h.sources[0]
	h.until("the partition", func() bool { return len(s.partitions) == 1 })
	for i, step := range []struct {
		backlog int64
		behind  bool
	}{{behindOffsets, false}, {behindOffsets + 1, true}, {caughtUpOffsets + 1, true}, {caughtUpOffsets, false}, {behindOffsets, false}} {
		if s.partitions[0].end = step.backlog; s.Behind() != step.behind {
			t.Errorf("step %d: with a backlog of %d, Behind is %v", i, step.backlog, !step.behind)
		}
	}
}
