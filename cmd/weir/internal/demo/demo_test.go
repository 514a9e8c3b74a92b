package demo

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/devbroker"
)

func TestFrameIsPlainOutsideATerminal(t *testing.T) {
	var out strings.Builder
	err := newDisplay(&out).show(61500*time.Millisecond, []panel{
		{"by_product", []row{{"Kettle", 1200, 50400}, {"急須\x1b and a very long name", 3, 2475.5}, {"Refund", 1, -10}}},
		{"by_city", []row{{"Lima", 0, 0}}},
	})
	const want = `
  1,204 orders   $52,865.50 revenue   after 1m1s

  by_product             orders          revenue
  Kettle                  1,200       $50,400.00  ████████████████████████████
  急須  and a very l          3        $2,475.50  █▍
  Refund                      1          $-10.00

  by_city                orders          revenue
  Lima                        0            $0.00
`
	if err != nil || out.String() != want {
		t.Errorf("error %v, and output\n%s", err, &out)
	}
}

func TestEveryOrderPlacedIsOnTheTopic(t *testing.T) {
	broker, err := devbroker.Start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	s, err := newShoppers(broker.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer s.kafka.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for range 3 {
		if err := s.burst(ctx); err != nil {
			t.Fatal(err)
		}
	}

	reader, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.ConsumeTopics(topic))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for seen := int64(0); seen < max(s.placed, 1); {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		for _, record := range fetches.Records() {
			seen++
			var o order
			if err := json.Unmarshal(record.Value, &o); err != nil || o.ID != seen || o.ProductID < 1 || o.ProductID > products || o.Quantity < 1 {
				t.Fatalf("order %d is %s (%v)", seen, record.Value, err)
			}
		}
	}
}
