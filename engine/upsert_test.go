package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// keyedTopic is a topic of one partition whose records have keys.
type keyedTopic struct {
	producer *kafkatest.Producer
	// options is what a WITH clause needs to read the topic.
	options string
}

func newKeyedTopic(t *testing.T, configs ...string) keyedTopic {
	broker := kafkatest.Broker(t)
	topic := kafkatest.NewTopic(t, broker, 1, configs...)
	return keyedTopic{topic.NewProducer(), fmt.Sprintf("connector = 'kafka', topic = '%s', properties.bootstrap.server = '%s'", topic.Name, broker)}
}

// send produces records written as key=value, or as a key alone for a tombstone.
func (k keyedTopic) send(records ...string) {
	var list []*kgo.Record
	for _, text := range records {
		key, value, hasValue := strings.Cut(text, "=")
		if list = append(list, &kgo.Record{Key: []byte(key)}); hasValue {
			list[len(list)-1].Value = []byte(value)
		}
	}
	k.producer.Send(list...)
}

func TestAnUpsertTopicReplacesAndDeletesRows(t *testing.T) {
	t.Parallel()
	s, topic := serve(t, engine.Options{Parallelism: 3}), newKeyedTopic(t)
	topic.send(`1={"v": 1}`, `2={"v": 2}`, `1={"v": 3}`, `3`)
	s.execf(`CREATE TABLE raw (k text PRIMARY KEY, v int, twice AS v * 2) INCLUDE key AS k INCLUDE offset AS o WITH (%s) FORMAT UPSERT ENCODE JSON`, topic.options)
	s.execf(`CREATE TABLE decoded (id int PRIMARY KEY, v int NOT NULL) WITH (%s) FORMAT UPSERT ENCODE JSON`, topic.options)
	s.exec(`CREATE MATERIALIZED VIEW total AS SELECT sum(twice), count(*) FROM raw JOIN decoded ON k = id::text`)
	s.expect(`SELECT * FROM raw ORDER BY k`, "1|3|6|2", "2|2|4|1")

	s.restart()
	topic.send(`2`, `3={"v": 10}`)
	s.exec(`FLUSH SOURCES`)
	s.expect(`SELECT * FROM decoded ORDER BY id`, "1|3", "3|10")
	s.expect(`SELECT * FROM total`, "26|2")
}

func TestPartialUpsertsWithEqualVersionsApplyInOffsetOrder(t *testing.T) {
	t.Parallel()
	const keys, rounds = 20, 12
	s, topic := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), newKeyedTopic(t)
	s.execf(`CREATE TABLE t (id int PRIMARY KEY, v int, a int, b int, c int, trail text)
		ON CONFLICT DO UPDATE IF NOT NULL WITH VERSION COLUMN (v) WITH (%s, merge.append = trail) FORMAT UPSERT ENCODE JSON`, topic.options)
	for round := range rounds {
		var records []string
		for id := range keys {
			records = append(records, fmt.Sprintf(`%d={"v": 7, "%c": %d, "trail": "%x"}`, id, "abc"[round%3], round, round), fmt.Sprintf(`%d={"v": 6, "a": -1}`, id))
		}
		if topic.send(records...); round%2 == 0 {
			s.exec(`FLUSH SOURCES`)
		}
		if round == rounds/2+1 {
			s.restart()
		}
	}
	s.exec(`FLUSH SOURCES`)
	s.expect(`SELECT v, a, b, c, trail, count(*) FROM t GROUP BY 1, 2, 3, 4, 5`, fmt.Sprint("7|9|10|11|0123456789ab|", keys))
}

func TestATableOverACompactedTopicIsWholeOrNotReady(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	topic := newKeyedTopic(t, "cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0.01")
	// The last record is much later, so that the others' segment is closed.
	for i, key := range "xyxz" {
		stamp := time.Now().Add(time.Duration(i/3-2) * time.Minute)
		topic.producer.Send(&kgo.Record{Key: []byte{byte(key)}, Value: fmt.Appendf(nil, `{"v": %d}`, i), Timestamp: stamp})
	}
	kafkatest.Eventually(t, func() error {
		if o := s.try(`DROP TABLE IF EXISTS log; CREATE TABLE log (v int) WITH (` + topic.options + `) FORMAT PLAIN ENCODE JSON`); o.err != nil {
			return o.err // as when the compaction comes in the midst of it
		}
		if len(s.rows(`SELECT * FROM log`)) > 3 {
			return fmt.Errorf("the topic of %s is not compacted", t.Name())
		}
		return nil
	})

	s.exec(`SET background_ddl = true`)
	s.execf(`CREATE TABLE t (k text PRIMARY KEY, v int) INCLUDE key AS k WITH (%s) FORMAT UPSERT ENCODE JSON`, topic.options)
	kafkatest.Eventually(t, func() error {
		o := s.try(`SELECT * FROM t ORDER BY k`)
		if code(o.err) != "55000" && !slices.Equal(o.rows, []string{"x|2", "y|1", "z|3"}) {
			t.Fatalf("rows %q, error %v", o.rows, o.err)
		}
		return o.err
	})
	// Table log may have one: the start of the topic can move while that is being created.
	s.expect(`SELECT count(*) FROM weir.source_gaps WHERE source = 't'`, "0")
}

func TestColumnsAreGeneratedOnceForEachRecord(t *testing.T) {
	t.Parallel()
	s, topic := serve(t, engine.Options{Parallelism: 3}), newKeyedTopic(t)
	topic.send(`a={"name": "Ann", "n": 1}`, `b={"name": "ANN", "n": 0}`, `c={"n": 5}`)
	s.execf(`CREATE SOURCE s (n int, share AS 10 / n, due AS proctime() + interval '1 day') WITH (%s) FORMAT PLAIN ENCODE JSON`, topic.options)
	s.execf(`CREATE TABLE t (name text, k AS lower(name) PRIMARY KEY, n int, at AS proctime()) WITH (%s) FORMAT PLAIN ENCODE JSON`, topic.options)
	s.exec(`CREATE MATERIALIZED VIEW v AS SELECT * FROM s`)
	s.expect(`SELECT n, share, due - now() BETWEEN '23 hours' AND '1 day' FROM v ORDER BY n`, "0|NULL|t", "1|10|t", "5|2|t")
	s.expect(`SELECT name, k, n, now() - at BETWEEN '0' AND '1 hour' FROM t`, "ANN|ann|0|t")

	const times = `SELECT due FROM v UNION ALL SELECT at FROM t ORDER BY 1`
	before := s.rows(times)
	s.restart()
	s.exec(`FLUSH SOURCES`)
	s.expect(times, before...)
}

func TestReadersSeeEveryKeyWhileAllAreRewritten(t *testing.T) {
	t.Parallel()
	const keys, rewrites = 1000, 10
	s := serve(t, engine.Options{Parallelism: 2, SpillThreshold: tinySpill})
	s.exec(`CREATE TABLE t (k int PRIMARY KEY, n int) WITH (merge.increment = n, key.ttl = '1 day')`)
	s.exec(`CREATE MATERIALIZED VIEW v AS SELECT n, count(*) FROM t GROUP BY n`)
	values := make([]string, keys)
	for k := range values {
		values[k] = fmt.Sprintf("(%d, 1)", k)
	}
	insert := "INSERT INTO t VALUES " + strings.Join(values, ", ")
	s.exec(insert)
	writer := s.connect()
	for range rewrites {
		for done := writer.background(insert); done != nil; {
			s.expect(`SELECT count(*), min(t.n) = max(t.n), min(v.count) FROM t JOIN v USING (n)`, "1000|t|1000")
			select {
			case o := <-done:
				if done = nil; o.err != nil {
					t.Fatal(o.err)
				}
			default:
			}
		}
	}
	s.expect(`SELECT * FROM v`, fmt.Sprintf("%d|%d", rewrites+1, keys))
}
