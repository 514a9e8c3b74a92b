package kafka

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/sql/catalog"
)

func TestARecreatedTopicStopsUntilResumed(t *testing.T) {
	for _, again := range []struct {
		name                string
		partitions, records int
	}{{"shorter", 2, 2}, {"longer", 2, 9}, {"with fewer partitions", 1, 5}, {"with more partitions", 4, 5}} {
		for _, down := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, down %v", again.name, down), func(t *testing.T) {
				topic := newTopic(t, 2)
				topic.Produce(0, events(0, 5)...)
				topic.Produce(1, events(5, 10)...)
				h := create(t, topic)
				h.restart(3)
				v := h.attach()
				h.must(h.flush())
				if down {
					h.crash()
				}
				topic.Delete()
				topic.Create(again.partitions)
				n := int64(100)
				for p := range int32(again.partitions) {
					topic.Produce(p, events(n, n+int64(again.records))...)
					n += int64(again.records)
				}
				if down {
					h.start(3)
				}
				expectError(t, h.flush(), "55000", `source "events"`, "deleted and created again", "ALTER SOURCE events RESUME AT EARLIEST")
				h.restart(3)
				expectError(t, h.resume(ResumeRequest{Mode: SkipMissing}), "AT EARLIEST")
				h.must(h.resume(ResumeRequest{}))
				h.expectStop("deleted and created again")
				v.expect(t, span(0, 10))

				h.must(h.resume(ResumeRequest{Mode: AtEarliest}))
				h.expect(v, span(0, 10), span(100, n))
				if status := h.status(); len(status.Partitions) != again.partitions || status.Lag != 0 || status.Gaps[0].Kind != NewTopic {
					t.Errorf("%+v", status)
				}
				h.restart(5)
				topic.Grow(5)
				topic.Produce(1, events(n, n+1)...)
				topic.Produce(4, events(n+1, n+2)...)
				h.expect(v, span(0, 10), span(100, n+2))
				h.expectNotice("earlier topic")
				h.expect(h.attach(), span(100, n+2))
			})
		}
	}
}

func (h *harness) expectNotice(part string) {
	h.t.Helper()
	targets, err := h.connector.Targets(h.t.Context())
	h.must(err)
	notices, err := h.connector.Unavailable(h.snapshot, targets)
	if err != nil || len(notices) != 1 || !strings.Contains(notices[0].Message, part) {
		h.t.Fatalf("notices %+v, error %v, want %q", notices, err, part)
	}
}

func TestRetentionPastTheOffsetStopsEveryPartition(t *testing.T) {
	topic := newTopic(t, 2)
	topic.Produce(0, events(0, 10)...)
	h := create(t, topic)
	v := h.attach()
	h.must(h.flush())
	h.crash()
	topic.Produce(0, events(10, 50)...)
	topic.Trim(0, 40)
	h.start(2)
	h.expectStop(`source "events": partition 0 no longer has offsets 10 to 39`, "ALTER SOURCE events RESUME SKIP MISSING")

	topic.Produce(1, events(100, 105)...)
	for range 2 {
		for range 30 {
			h.poll()
		}
		h.commit()
		h.expectOffsets("0 = 10, 1 = 0")
		h.restart(2)
	}
	h.must(h.resume(ResumeRequest{Mode: SkipMissing}))
	h.expect(v, span(0, 10), span(40, 50), span(100, 105))
	h.expectGaps("0 gap 10>40")
}

func TestAReaderOfAnEmptyTopicHasBegun(t *testing.T) {
	topic := newTopic(t, 1)
	h := create(t, topic)
	h.expect(h.attach())
	h.crash()
	topic.Produce(0, events(0, 5)...)
	topic.Trim(0, 3)
	h.relation.Name, h.relation.Kind = "My Events", catalog.Table
	h.start(1)
	h.expectStop("offsets 0 to 2", `ALTER TABLE "My Events" RESUME SKIP MISSING`)
}

func TestANewReaderBeginsAtWhatRetentionLeft(t *testing.T) {
	topic := newTopic(t, 1)
	h := create(t, topic)
	topic.Produce(0, events(0, 20)...)
	topic.Trim(0, 5)
	topic.Grow(2)
	topic.Produce(1, events(100, 103)...)
	topic.Trim(1, 1)
	h.expectNotice("partition 0 no longer has offsets 0 to 4; partition 1 no longer has offset 0")
	first := h.attach()
	h.expect(first, span(5, 20), span(101, 103))
	h.expectGaps("0 gap 0>5", "1 gap 0>1")

	h.must(h.resume(at(0, 7)))
	h.must(h.flush())
	topic.Trim(0, 12)
	h.expect(h.attach(), span(12, 20), span(12, 20), span(101, 103))
	h.expect(first, span(5, 20), span(7, 20), span(101, 103))
}

func TestRetentionThatOvertakesALaggingReaderStops(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, events(0, 20_000)...)
	h := create(t, topic)
	first := h.attach()
	h.must(h.flush())
	second := h.attach()
	h.until("some rows", func() bool { return len(second.rows) > 0 })
	h.crash()
	read := int64(len(second.rows))
	topic.Trim(0, 19_000)
	h.start(1)
	h.expectStop(fmt.Sprintf("offsets %d to 18999", read))
	h.must(h.resume(ResumeRequest{Mode: SkipMissing}))
	h.expect(second, span(0, read), span(19_000, 20_000))
	h.expect(first, span(0, 20_000))
	h.expectGaps(fmt.Sprintf("0 gap %d>19000", read))
}

func TestARunningSourceIsRepositioned(t *testing.T) {
	topic := newTopic(t, 2)
	base := time.Now().Add(-time.Hour)
	for i, value := range events(0, 4) {
		topic.NewProducer().Send(&kgo.Record{Value: []byte(value), Timestamp: base.Add(time.Duration(i) * time.Minute)})
	}
	h := create(t, topic)
	v := h.attach()
	h.must(h.flush())
	expectError(t, h.resume(at(2, 0)), "22023", "no partition 2", "0 to 1")
	expectError(t, h.resume(at(0, 5)), "22023", "offset 5 is out of range", "0 to 4")

	h.must(h.resume(ResumeRequest{Mode: AtTimestamp, Timestamp: base.Add(90 * time.Second)}))
	h.must(h.flush())
	topic.Produce(1, events(10, 13)...)
	h.must(h.resume(ResumeRequest{Mode: AtLatest}))
	h.must(h.resume(ResumeRequest{Mode: SkipMissing}))
	h.expect(v, span(0, 4), span(2, 4))
	h.must(h.resume(ResumeRequest{Mode: AtEarliest}))
	h.expect(v, span(0, 4), span(2, 4), span(0, 4), span(10, 13))
	h.expectGaps("0 overlap 4>2", "0 overlap 4>0", "1 gap 0>3", "1 overlap 3>0")
	late := h.attach()
	h.must(h.flush())
	expectAlike(t, v, late)
}
