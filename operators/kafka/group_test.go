package kafka

import "testing"

func TestAnAnnouncementThatADropOvertakesIsNoFailure(t *testing.T) {
	topic := newTopic(t, 1)
	topic.Produce(0, events(0, 10)...)
	h := create(t, topic)
	h.expect(h.attach(), span(0, 10))
	dropped := h.connector
	announce := dropped.Announcement(h.snapshot)
	h.restart(2)
	announce(t.Context())
	if _, failure := dropped.groupStatus(); failure != nil {
		t.Error(failure)
	}
}
