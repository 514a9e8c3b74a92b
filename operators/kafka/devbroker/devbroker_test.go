package devbroker_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/devbroker"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

func TestAProducerCreatesItsTopic(t *testing.T) {
	broker := kafkatest.DevBroker(t, kfake.DefaultNumPartitions(3))
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.AllowAutoTopicCreation())
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	if err := producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	if n := len(broker.Cluster().PartitionInfos("orders")); n != 3 {
		t.Errorf("the topic has %d partitions", n)
	}
	if err := broker.CreateTopic("orders", 1); err == nil {
		t.Error("the topic was created twice")
	}
}

func TestAPortInUseIsNamed(t *testing.T) {
	addr := kafkatest.DevBroker(t).Addr()
	if _, err := devbroker.Start(addr); !errors.Is(err, syscall.EADDRINUSE) || !strings.Contains(err.Error(), addr) {
		t.Errorf("got %v", err)
	}
}
