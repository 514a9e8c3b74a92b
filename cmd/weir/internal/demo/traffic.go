package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	topic = "orders"
	// A burst of about burstOrders goes out every burstInterval: 2,000 a second.
	burstOrders   = 100
	burstInterval = 50 * time.Millisecond
	// products is the number of rows that shop.sql inserts.
	products = 6
)

var cities = []string{"Lisbon", "Nairobi", "Osaka", "Montréal", "Lima"}

type order struct {
	ID        int64     `json:"id"`
	ProductID int       `json:"product_id"`
	Quantity  int       `json:"quantity"`
	City      string    `json:"city"`
	PlacedAt  time.Time `json:"placed_at"`
}

// shoppers place orders on the topic.
type shoppers struct {
	kafka  *kgo.Client
	placed int64
}

func newShoppers(broker string) (*shoppers, error) {
	kafka, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic), kgo.AllowAutoTopicCreation(),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(burstInterval), kgo.RecordDeliveryTimeout(patience))
	return &shoppers{kafka: kafka}, err
}

// shop places orders until ctx ends. It finishes the burst that it has begun, so
// that placed is exact.
func (s *shoppers) shop(ctx context.Context) error {
	return every(ctx, burstInterval, func() error { return s.burst(context.WithoutCancel(ctx)) })
}

func (s *shoppers) burst(ctx context.Context) error {
	now := time.Now().UTC().Truncate(time.Microsecond)
	records := make([]*kgo.Record, burstOrders/2+rand.IntN(burstOrders+1))
	for i := range records {
		value, err := json.Marshal(order{
			ID:        s.placed + int64(i) + 1,
			ProductID: 1 + favour(products, 0),
			Quantity:  1 + favour(4, 0),
			City:      cities[favour(len(cities), int(now.Unix()/7))], // the busiest changes
			PlacedAt:  now,
		})
		if err != nil {
			return err
		}
		records[i] = &kgo.Record{Value: value}
	}
	if err := s.kafka.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("placing orders: %w", err)
	}
	s.placed += int64(len(records))
	return nil
}

// favour picks one of n choices: first most often, and each after it less often.
func favour(n, first int) int {
	x := rand.Float64()
	return (first + int(float64(n)*x*x)) % n
}
