//go:build integration

package topic

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestFillKeepsAFullTopicAndReplacesAnyOther(t *testing.T) {
	ctx, broker := t.Context(), os.Getenv("WEIR_TEST_KAFKA")
	if broker == "" {
		t.Fatal("WEIR_TEST_KAFKA is not set")
	}
	topic, err := Open(ctx, broker, fmt.Sprint("fill-", time.Now().UnixNano()), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer topic.Close()
	for _, fill := range []struct {
		count int64
		label string
	}{{6, "partial"}, {11, "full"}, {11, "again"}} {
		source := func(dst []byte, n int64) []byte { return fmt.Append(dst, fill.label, n) }
		if err := topic.Fill(ctx, fill.count, source); err != nil {
			t.Fatal(err)
		}
	}

	consumer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic.Name))
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	for seen := 0; seen < 11; {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		for _, r := range fetches.Records() {
			seen++
			if want := fmt.Sprint("full", r.Offset*Partitions+int64(r.Partition)); string(r.Value) != want {
				t.Errorf("partition %d has %s at offset %d, want %s", r.Partition, r.Value, r.Offset, want)
			}
		}
	}
	if err := topic.Delete(ctx); err != nil {
		t.Fatal(err)
	}
}
