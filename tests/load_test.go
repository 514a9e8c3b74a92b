package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

const (
	accounts        = 50
	transferColumns = " (id bigint, payer int, payee int, amount bigint)"
	// The ledger's three views are fed by separate paths, which meet again in a join.
	ledger = `
		CREATE MATERIALIZED VIEW credits AS SELECT payee AS account, sum(amount) AS amount FROM transfers GROUP BY payee;
		CREATE MATERIALIZED VIEW debits AS SELECT payer AS account, sum(amount) AS amount FROM transfers GROUP BY payer;
		CREATE MATERIALIZED VIEW balances AS
			SELECT account, coalesce(c.amount, 0) - coalesce(d.amount, 0) AS balance FROM credits c FULL JOIN debits d USING (account);
		CREATE MATERIALIZED VIEW total AS SELECT coalesce(sum(balance), 0) AS balance FROM balances`
	// imbalance reads the ledger in three ways, each of which must give 0.
	imbalance = `
		SELECT balance FROM total UNION ALL
		SELECT coalesce(sum(balance), 0) FROM balances UNION ALL
		SELECT coalesce(sum(amount), 0) FROM (SELECT amount FROM credits UNION ALL SELECT -amount FROM debits) entries`
)

// bank produces transfers between accounts, with ids from 0, and keeps its own books.
type bank struct {
	// stop ends the traffic. Only then may the other fields be read.
	stop     func()
	sent     int
	balances map[int]int
}

// openBank sends a batch to one of the partitions every few milliseconds.
func openBank(t *testing.T, topic *kafkatest.Topic, partitions int32, batch int) *bank {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(topic.Broker), kgo.DefaultProduceTopic(topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RecordDeliveryTimeout(time.Minute), kgo.DisableClientMetrics())
	if err != nil {
		t.Fatal(err)
	}
	b, random := &bank{balances: map[int]int{}}, rand.New(rand.NewPCG(1, 1))
	open, cancel := context.WithCancel(t.Context())
	var sending sync.WaitGroup
	sending.Go(func() {
		defer client.Close()
		for pace := time.Tick(5 * time.Millisecond); open.Err() == nil; <-pace {
			records, partition := make([]*kgo.Record, batch), random.Int32N(partitions)
			for i := range records {
				records[i] = &kgo.Record{Partition: partition, Value: b.transfer(random)}
			}
			// A batch in flight is seen through, since it is in the books.
			if err := client.ProduceSync(context.WithoutCancel(open), records...).FirstErr(); err != nil {
				t.Error(err)
				return
			}
		}
	})
	b.stop = func() { cancel(); sending.Wait() }
	t.Cleanup(b.stop)
	return b
}

func (b *bank) transfer(random *rand.Rand) []byte {
	payer, payee, amount := random.IntN(accounts), random.IntN(accounts), 1+random.IntN(1000)
	b.balances[payer] -= amount
	b.balances[payee] += amount
	b.sent++
	return fmt.Appendf(nil, `{"id": %d, "payer": %d, "payee": %d, "amount": %d}`, b.sent-1, payer, payee, amount)
}

// books returns the rows that the view balances must have.
func (b *bank) books() (rows []string) {
	for account, balance := range b.balances {
		rows = append(rows, fmt.Sprintf("%d|%d", account, balance))
	}
	return rows
}
