package client_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

func TestAProducerThatIsThrottledWaitsUntilItIsCanceled(t *testing.T) {
	broker := kafkatest.DevBroker(t)
	c, topic := describe(t, kafkatest.NewTopic(t, broker.Addr(), 1))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	broker.Cluster().ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.ThrottleMillis = int32(time.Hour.Milliseconds())
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic.Name, Partitions: []kmsg.ProduceResponseTopicPartition{{}}}}
		time.AfterFunc(200*time.Millisecond, cancel)
		return response, nil, true
	})
	producer, drafts := c.NewProducer("throttled", topic.Name, time.Minute, 0), make([]client.Draft, 1)
	if err := producer.Begin(ctx); err != nil {
		t.Fatal(err)
	}
	drafts[0].Add(nil, []byte("value"))
	if err := producer.Send(ctx, topic, drafts); !errors.Is(err, context.Canceled) {
		t.Errorf("sending to a broker that asks for an hour's pause gave %v", err)
	}
}
