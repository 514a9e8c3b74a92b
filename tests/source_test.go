package tests

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// noon is when the records that stamp writes begin.
var noon = time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC)

// stamp produces events to a partition, each dated as many minutes past noon as its id.
func stamp(topic *kafkatest.Topic, partition int32, first, end int) {
	producer := topic.NewProducer()
	for i, value := range events(first, end) {
		producer.Send(&kgo.Record{Partition: partition, Value: []byte(value), Timestamp: noon.Add(time.Duration(first+i) * time.Minute)})
	}
}

func TestRecordsReachAViewUnasked(t *testing.T) {
	topic, db := setUp(t, 3)
	db.Exec("CREATE SOURCE events (id bigint)" + from(topic))
	db.Expect("SELECT name, topic, state, partitions, last_error FROM weir.sources", "events|"+topic.Name+"|idle|3|NULL")
	db.Exec("CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM events")
	db.Expect("SELECT * FROM total", "0|NULL")

	topic.Produce(0, events(0, 10)...)
	topic.Produce(2, events(10, 15)...)
	db.Await("SELECT * FROM total", "15|105")
	db.Expect("SELECT state, offsets, lag, dead_letters, last_error FROM weir.sources", "running|0 = 10, 1 = 0, 2 = 5|0|0|NULL")
	db.Expect("SELECT partition, next_offset, end_offset, lag FROM weir.source_partitions", "0|10|10|0", "1|0|0|0", "2|5|5|0")
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	topic, db := setUp(t, 1)
	x := topic.Begin()
	x.Produce(0, events(0, 1)...)
	x.Commit()
	x.Produce(0, events(1, 2)...)
	x.Abort()
	topic.AwaitEnd(0, 4)
	db.Exec(follow(topic))
	db.Expect("SELECT id FROM seen", "0")
	db.Expect("SELECT state, offsets, lag FROM weir.sources", "running|0 = 4|0")

	// An open transaction holds back all that follows it, but not a statement.
	x.Produce(0, events(2, 3)...)
	topic.Produce(0, events(3, 4)...)
	db.Crash()
	db.Expect("FLUSH SOURCES; SELECT id FROM seen", "0")
	x.Commit()
	db.Await("SELECT id FROM seen", "0", "2", "3")
}

func TestEveryCodecIsRead(t *testing.T) {
	topic, db := setUp(t, 1)
	const each = 2000
	for i, name := range slices.Sorted(maps.Keys(kafkatest.Codecs)) {
		topic.NewProducer(kgo.ProducerBatchCompression(kafkatest.Codecs[name])).Produce(0, events(i*each, i*each+each)...)
	}
	db.Exec(follow(topic))
	db.Expect("SELECT id FROM seen", ids(0, each*len(kafkatest.Codecs))...)
}

func TestASourceStartsWhereItWasDeclaredTo(t *testing.T) {
	topic, db := setUp(t, 2)
	stamp(topic, 0, 0, 3)
	stamp(topic, 1, 3, 8)
	starts := map[string]struct {
		option string
		first  int
	}{
		"earliest": {"scan.startup.mode = 'earliest'", 0},
		"latest":   {"scan.startup.mode = 'latest'", 8},
		"dated":    {fmt.Sprintf("scan.startup.timestamp.millis = '%d'", noon.Add(5*time.Minute).UnixMilli()), 5},
	}
	for name, start := range starts {
		db.Exec("CREATE SOURCE " + name + " (id bigint)" + from(topic, start.option))
	}

	// The start is fixed now, although nothing reads yet.
	db.Kill()
	stamp(topic, 0, 8, 10)
	stamp(topic, 1, 10, 12)
	db.Start()
	for name, start := range starts {
		db.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW from_%s AS SELECT id FROM %[1]s", name))
		db.Expect("SELECT id FROM from_"+name, ids(start.first, 12)...)
	}
	db.Expect("SELECT * FROM weir.source_gaps")
}

func TestANewPartitionIsReadFromItsBeginning(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, events(100, 105)...)
	db.Exec(follow(topic, "scan.startup.mode = 'latest'"))

	db.Kill()
	topic.Grow(2)
	topic.Produce(1, events(0, 5)...)
	db.Start()
	db.Expect("FLUSH SOURCES; SELECT id FROM seen", ids(0, 5)...)

	topic.Grow(3)
	topic.Produce(2, events(5, 10)...)
	db.Await("SELECT id FROM seen", ids(0, 10)...)
	db.Expect("SELECT partitions, offsets, lag FROM weir.sources", "3|0 = 5, 1 = 5, 2 = 5|0")
	db.Expect("CREATE MATERIALIZED VIEW late AS SELECT id FROM events; SELECT id FROM late", ids(0, 10)...)
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0,
		`{"unused": 123456789012345678901, "exact": 123456789012345678901, "whole": 9223372036854775807}`,
		`{"unused": -1e400, "exact": -0.000000000000000000001, "whole": -1234567890123456789}`)
	db.Exec("CREATE TABLE numbers (exact numeric, whole bigint)" + from(topic))
	db.Exec("CREATE MATERIALIZED VIEW sums AS SELECT sum(exact) AS exact, sum(whole) AS whole FROM numbers")
	db.Crash()
	db.Expect("SELECT * FROM numbers", "123456789012345678901|9223372036854775807", "-0.000000000000000000001|-1234567890123456789")
	db.Expect("SELECT * FROM sums", "123456789012345678900.999999999999999999999|7988804146731319018")
	db.Expect("SELECT * FROM weir.dead_letters")
}
