package kafkatest

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Codecs lists Kafka's compression codecs by name.
var Codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// Producer writes to a topic.
type Producer struct {
	topic  *Topic
	client *kgo.Client
}

// NewProducer returns a producer with options of its own.
func (topic *Topic) NewProducer(options ...kgo.Opt) *Producer {
	topic.t.Helper()
	return &Producer{topic, topic.connect(options...)}
}

// Produce appends records without keys to a partition.
func (p *Producer) Produce(partition int32, values ...string) {
	p.topic.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, v := range values {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(v)}
	}
	p.Send(records...)
}

// Send appends records, and sets their offsets.
func (p *Producer) Send(records ...*kgo.Record) {
	p.topic.t.Helper()
	ctx, cancel := context.WithTimeout(p.topic.t.Context(), patience)
	defer cancel()
	p.topic.must(p.client.ProduceSync(ctx, records...).FirstErr())
}

// Transaction is a producer within a transaction.
type Transaction struct{ *Producer }

// Begin opens a transaction.
func (topic *Topic) Begin() Transaction {
	topic.t.Helper()
	p := topic.NewProducer(kgo.TransactionalID(rand.Text()))
	topic.must(p.client.BeginTransaction())
	return Transaction{p}
}

// Commit commits what was produced, and opens the producer's next transaction.
func (x Transaction) Commit() { x.topic.t.Helper(); x.end(kgo.TryCommit) }

// Abort aborts what was produced, and opens the producer's next transaction.
func (x Transaction) Abort() { x.topic.t.Helper(); x.end(kgo.TryAbort) }

func (x Transaction) end(how kgo.TransactionEndTry) {
	x.topic.t.Helper()
	x.topic.must(x.client.EndTransaction(x.topic.t.Context(), how))
	x.topic.must(x.client.BeginTransaction())
}

// AwaitEnd waits until a partition's last stable offset is end. A broker writes
// a transaction's markers only after it has acknowledged the commit or abort.
func (topic *Topic) AwaitEnd(partition int32, end int64) {
	topic.t.Helper()
	Eventually(topic.t, func() error {
		got, err := topic.stableEnd(partition)
		if err == nil && got != end {
			err = fmt.Errorf("partition %d ends at %d, want %d", partition, got, end)
		}
		return err
	})
}
