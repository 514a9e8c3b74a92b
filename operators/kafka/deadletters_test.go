package kafka

import (
	"slices"
	"strings"
	"testing"
)

func TestABadRecordIsOneDeadLetterThroughACrash(t *testing.T) {
	topic := newTopic(t, 2)
	long := `{"n":"` + strings.Repeat("é", MaxRawBytes) + `"}`
	topic.Produce(1, slices.Concat(events(0, 1), []string{long}, events(2, 3))...)
	h := create(t, topic)
	v := h.attach()
	for len(v.rows) < 2 {
		h.poll()
	}
	h.restart(1)
	h.must(h.flush())
	h.restart(2)
	h.expect(v, span(0, 1), span(2, 3))

	letters := h.deadLetters()
	if len(letters) != 1 {
		t.Fatalf("%d dead letters", len(letters))
	}
	l := letters[0]
	if l.Partition != 1 || l.Offset != 1 || string(l.Raw) != long[:MaxRawBytes] || l.Length != int64(len(long)) ||
		!strings.Contains(l.Reason, `"n"`) || l.RecordedAt.IsZero() {
		l.Raw = l.Raw[:20]
		t.Errorf("%+v", l)
	}
}

func TestABadRecordAtTheEndOfTheLogIsNotWaitedOn(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, garbage(unprovenFailures-1)...)
	h := create(t, topic)
	h.expect(h.attach())
	if got := len(h.deadLetters()); got != unprovenFailures-1 {
		t.Errorf("%d dead letters", got)
	}
	h.restart(1)
	topic.Produce(0, garbage(1)...) // a slow stream of them adds up
	h.expectStop("at offset 9")
}

func TestTheWrongEncodingStopsWithoutAdvancing(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, garbage(50)...)
	h := create(t, topic)
	v := h.attach()
	expectError(t, h.flush(), "22000", "offsets 0 to 49", "ALTER SOURCE events RESUME AT OFFSETS (0 = 50)")
	h.expectOffsets("0 = 0")
	if got := len(h.deadLetters()); got != 0 {
		t.Errorf("%d dead letters", got)
	}
	expectError(t, h.resume(ResumeRequest{Mode: SkipMissing}), "AT OFFSETS")

	topic.Produce(0, events(50, 51)...)
	h.must(h.resume(ResumeRequest{}))
	h.expect(v, span(50, 51))
	if got := len(h.deadLetters()); got != 50 {
		t.Errorf("%d dead letters", got)
	}
}

func TestALongRunStopsAtItsStartAcrossEpochs(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, slices.Concat(events(0, 3), garbage(9999), events(3, 4), garbage(10_000), events(4, 5))...)
	h := create(t, topic, optionMaxFailures, "10000") // more than a Poll reads
	v := h.attach()
	h.expectStop("offsets 10003 to 20002")
	h.expectOffsets("0 = 10003")
	if got := h.status().DeadLetters; got != 9999 {
		t.Errorf("%d dead letters", got)
	}
	h.must(h.resume(at(0, 20003)))
	h.expect(v, span(0, 5))
	h.expect(h.attach(), span(0, 5))
}

func TestARunOfLargeRecordsStopsBeforeItFillsMemory(t *testing.T) {
	topic := newTopic(t, 1)
	h := create(t, topic, optionMaxFailures, "1000000")
	large := slices.Repeat([]string{strings.Repeat("x", MaxRawBytes)}, h.connector.intake.HeldBytes/MaxRawBytes)
	topic.Produce(0, slices.Concat(events(0, 1), large, events(1, 2))...)
	h.attach()
	h.expectStop("offsets 1 to")
}

func TestTheOldestDeadLettersAreTrimmedAndCounted(t *testing.T) {
	topic := newTopic(t, 2)
	h := create(t, topic, optionMaxFailures, "0", optionMaxLetters, "20")
	v := h.attach()
	topic.Produce(1, garbage(2)...)
	for range 3 {
		topic.Produce(0, garbage(700)...)
		h.expect(v)
		h.restart(1)
	}
	var offsets []int64
	for _, l := range h.deadLetters() {
		offsets = append(offsets, l.Offset)
	}
	if want := slices.Concat(span(2090, 2100), span(0, 2)); !slices.Equal(offsets, want) {
		t.Errorf("kept %v, want %v", offsets, want)
	}
	if status := h.status(); status.DeadLetters != 12 || status.DeadLettersTrimmed != 2090 {
		t.Errorf("%+v", status)
	}
}
