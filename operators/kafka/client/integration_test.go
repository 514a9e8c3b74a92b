//go:build integration

package client_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

func TestLogAppendTimeReplacesTheProducers(t *testing.T) {
	topic := kafkatest.NewTopic(t, kafkatest.Broker(t), 1, "message.timestamp.type", "LogAppendTime")
	old := time.Now().Add(-24 * time.Hour)
	topic.NewProducer().Send(&kgo.Record{Timestamp: old})
	c, described := describe(t, topic)
	var r client.Records
	r.Reset(&fetch(t, c, described, 1<<20, client.Position{})[0], 1<<20)
	if !r.Next() || r.Timestamp <= old.UnixMilli() || r.Value != nil {
		t.Errorf("timestamp %d, value %q, error %v", r.Timestamp, r.Value, r.Err())
	}
}
