//go:build simulation

package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// simBroker has the topics of a simulation, and knows what each offset holds.
//
// Clicks has transactions, and gains partitions. Ticks has a key's records in one partition,
// and times that mostly rise.
type simBroker struct {
	clicks, ticks, outlet *kafkatest.Topic
	toClicks, toTicks     *kafkatest.Producer
	transaction           kafkatest.Transaction
	clickPartitions       int
	tickTime              int64
	// toDrop is how many more fetches are answered by closing their connection.
	toDrop atomic.Int64

	// mu is held while records are sent, so that no audit finds one that is not yet in the logs.
	mu                sync.Mutex
	clickLog, tickLog []simRecord
}

type simRecord struct {
	fact
	partition, offset int64
	// A record that is bad cannot be decoded.
	bad bool
}

const (
	tickPartitions = 2
	// The watermark of ticks trails by tickDelay seconds, and closes windows of tickWindow.
	tickDelay, tickWindow = 600, 1200
)

func newSimBroker(t *testing.T) *simBroker {
	broker := kafkatest.DevBroker(t)
	b := &simBroker{
		clicks: kafkatest.NewTopic(t, broker.Addr(), 2), clickPartitions: 2,
		ticks: kafkatest.NewTopic(t, broker.Addr(), tickPartitions), outlet: kafkatest.NewTopic(t, broker.Addr(), 1),
	}
	b.toTicks = b.ticks.NewProducer(kgo.ProducerLinger(0))
	b.connect()
	broker.Cluster().ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		if b.toDrop.Load() <= 0 {
			return nil, nil, false
		}
		b.toDrop.Add(-1)
		broker.Cluster().KeepControl()
		return nil, errors.New("dropped"), true
	})
	return b
}

// connect makes producers that know all the partitions of clicks.
func (b *simBroker) connect() {
	b.toClicks, b.transaction = b.clicks.NewProducer(kgo.ProducerLinger(0)), b.clicks.Begin()
}

func kafkaOptions(topic *kafkatest.Topic) string {
	return fmt.Sprintf("WITH (connector = 'kafka', topic = '%s', properties.bootstrap.server = '%s') FORMAT PLAIN ENCODE JSON", topic.Name, topic.Broker)
}

// produce sends a few records, around the given time.
func (b *simBroker) produce(r *rand.Rand, now int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	records, choice := make([]simRecord, 1+r.IntN(10)), r.IntN(20)
	b.tickTime = max(b.tickTime+120, now)
	for i := range records {
		f := fact{r.Int64N(factKeys), r.Int64N(factValues), now - 5400 + r.Int64N(7200)}
		records[i] = simRecord{fact: f, partition: r.Int64N(int64(b.clickPartitions)), bad: r.IntN(20) == 0}
		if choice < 9 { // an odd time is on no window's edge, and neither is its watermark
			records[i].t, records[i].partition = (b.tickTime-r.Int64N(tickDelay*3/2))|1, f.k%tickPartitions
		}
	}
	switch {
	case choice < 9:
		b.tickLog = append(b.tickLog, send(b.toTicks, records)...)
	case choice < 15:
		b.clickLog = append(b.clickLog, send(b.toClicks, records)...)
	case choice < 17:
		b.clickLog = append(b.clickLog, send(b.transaction.Producer, records)...)
		b.transaction.Commit()
	case choice < 19:
		send(b.transaction.Producer, records)
		b.transaction.Abort()
	default:
		b.clickPartitions++
		b.clicks.Grow(b.clickPartitions)
		b.connect()
	}
}

// send returns the records with their offsets.
func send(p *kafkatest.Producer, records []simRecord) []simRecord {
	sent := make([]*kgo.Record, len(records))
	for i, r := range records {
		value := fmt.Appendf(nil, `{"k": %d, "v": %d, "t": "%s"}`, r.k, r.v, time.Unix(r.t, 0).UTC().Format(time.RFC3339))
		if r.bad {
			value = value[:len(value)/2]
		}
		sent[i] = &kgo.Record{Partition: int32(r.partition), Value: value}
	}
	p.Send(sent...)
	for i := range records {
		records[i].offset = sent[i].Offset
	}
	return records
}

// reading is what a source should make of a topic, up to some offsets.
type reading struct {
	rows []fact
	// letters has the partition and the offset of each record that is refused.
	letters   []fact
	watermark int64
	// whole is set if no record is left to read.
	whole bool
}

// read takes the next offset of each partition, as its k and v.
func (b *simBroker) read(source string, next []fact) reading {
	b.mu.Lock()
	defer b.mu.Unlock()
	log := b.tickLog
	if source == "clicks" {
		log = b.clickLog
	}
	result := reading{whole: true}
	var marks [tickPartitions]int64
	for _, r := range log {
		switch {
		case !slices.ContainsFunc(next, func(f fact) bool { return f.k == r.partition && f.v > r.offset }):
			result.whole = false
		case r.bad || source == "ticks" && r.t < marks[r.partition]:
			result.letters = append(result.letters, fact{k: r.partition, v: r.offset})
		default:
			if result.rows = append(result.rows, r.fact); source == "ticks" {
				marks[r.partition] = max(marks[r.partition], r.t-tickDelay)
			}
		}
	}
	result.watermark = slices.Min(marks[:])
	return result
}
