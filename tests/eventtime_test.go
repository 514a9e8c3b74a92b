package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// timed declares a topic as the source events, whose time is the column n.
func timed(topic *kafkatest.Topic, options ...string) string {
	return "CREATE SOURCE events (n bigint, WATERMARK FOR n AS n - 5)" + from(topic, options...) + "; " + tens("closed")
}

// tens counts the events in windows of ten, as each closes.
func tens(name string) string {
	return "CREATE MATERIALIZED VIEW " + name + " AS SELECT n / 10 AS ten, count(*) FROM events GROUP BY 1 EMIT ON WINDOW CLOSE"
}

func at(times ...int) (records []string) {
	for _, n := range times {
		records = append(records, fmt.Sprintf(`{"n": %d}`, n))
	}
	return records
}

func TestARecordIsLateByItsOwnPartition(t *testing.T) {
	topic, db := setUp(t, 2, "--parallelism", "3")
	db.Exec(timed(topic))
	topic.Produce(0, at(1, 100, 95, 94)...)
	db.Exec("FLUSH SOURCES")
	db.Crash()
	topic.Produce(0, append(at(2), `{}`, `oops`)...)
	topic.Produce(1, at(3, 12, 25)...)
	db.Await("FLUSH SOURCES; SELECT * FROM closed", "0|2", "1|1")
	db.Expect(`SELECT partition, "offset", reason FROM weir.dead_letters WHERE "offset" < 6`,
		"0|3|late: n is 94, and the watermark was 95", "0|4|late: n is 2, and the watermark was 95", "0|5|no event time: n is NULL or infinite")
	db.Expect("SELECT watermark, watermark_partition, late_records, dead_letters FROM weir.sources", "20|1|3|4")
	db.Expect("CREATE MATERIALIZED VIEW again AS SELECT n FROM events; SELECT * FROM again", "1", "100", "95", "3", "12", "25")
	db.Expect("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM events; SELECT * FROM total", "6")
}

func TestASilentPartitionHoldsTheWatermarkUntilAnIdleTimeout(t *testing.T) {
	topic, db := setUp(t, 2, "--parallelism", "2")
	db.Exec(timed(topic))
	topic.Produce(0, at(1, 2, 11, 25)...)
	db.Expect("FLUSH SOURCES; SELECT * FROM closed")
	db.Expect("SELECT watermark, watermark_partition FROM weir.sources", "NULL|1")
	db.Expect("SELECT partition, watermark, idle FROM weir.source_partitions", "0|20|f", "1|NULL|f")

	db.Exec("PAUSE; ALTER SOURCE events CONNECTOR WITH (watermark.idle.timeout = '100 ms'); RESUME")
	db.Await("SELECT * FROM closed", "0|2", "1|1")
	db.Await("SELECT watermark, idle FROM weir.source_partitions WHERE partition = 1", "20|t")

	// What was promised binds the partition after a restart, and binds a later view.
	db.Kill()
	topic.Produce(1, at(15, 21, 45)...)
	db.Start("--parallelism", "1")
	db.Await("SELECT * FROM closed", "0|2", "1|1", "2|2")
	db.Expect(`SELECT partition, "offset", reason FROM weir.dead_letters`, "1|0|late: n is 15, and the watermark was 20")
	db.Exec(tens("later"))
	db.Await("SELECT * FROM later", "0|2", "1|1", "2|2")
}

func TestAPartitionWithABacklogIsNotIdle(t *testing.T) {
	topic, db := setUp(t, 2, "--parallelism", "2")
	db.Exec(timed(topic, "watermark.idle.timeout = '1 ms'"))
	db.Await("SELECT idle FROM weir.source_partitions", "t", "t")
	const backlog = 100_000
	var times []int
	for n := range 2 * backlog {
		times = append(times, n)
	}
	// The first partition is done at once, and far ahead all the while that the second is read.
	db.Exec("PAUSE")
	topic.Produce(1, at(times[:backlog]...)...)
	topic.Produce(0, at(backlog+5)...)
	db.Exec("RESUME")
	db.Await("SELECT sum(count) FROM closed", fmt.Sprint(backlog))

	db.Kill()
	topic.Produce(1, at(times[backlog:]...)...)
	topic.Produce(0, at(2*backlog+5)...)
	db.Start()
	db.Await("SELECT sum(count) FROM closed", fmt.Sprint(2*backlog+1))
	db.Expect("SELECT late_records FROM weir.sources", "0")
}

func TestAnAddedPartitionTakesOverThePromisedWatermark(t *testing.T) {
	topic, db := setUp(t, 1, "--parallelism", "2")
	db.Exec(timed(topic))
	topic.Produce(0, at(1, 25)...)
	db.Await("SELECT * FROM closed", "0|1")
	topic.Grow(2)
	topic.Produce(1, at(2, 20, 55)...)
	db.Exec("FLUSH SOURCES")
	db.Crash()
	topic.Produce(0, at(55)...)
	db.Await("SELECT * FROM closed", "0|1", "2|2")
	db.Expect("SELECT partition, reason FROM weir.dead_letters", "1|late: n is 2, and the watermark was 20")
}

func TestARecordFromTheFutureCanBeRefused(t *testing.T) {
	topic, db := setUp(t, 1)
	now := time.Now()
	for _, when := range []time.Time{now.Add(-time.Hour), now.AddDate(1, 0, 0), now.Add(-time.Minute), now} {
		topic.Produce(0, fmt.Sprintf(`{"seconds": %d}`, when.Unix()))
	}
	const columns = " (seconds bigint, at AS to_timestamp(seconds), WATERMARK FOR at AS at - interval '1 second') "
	db.Exec("CREATE TABLE trusting" + columns + "APPEND ONLY" + from(topic))
	db.Exec("CREATE SOURCE wary" + columns + from(topic, "watermark.max.future = '1 hour'"))
	db.Exec("CREATE MATERIALIZED VIEW minutes AS SELECT count(*) FROM TUMBLE(wary, at, '10 seconds') GROUP BY window_start EMIT ON WINDOW CLOSE")
	db.Exec("CREATE MATERIALIZED VIEW passed AS SELECT at FROM trusting EMIT ON WINDOW CLOSE")
	db.Crash()
	db.Await("SELECT * FROM minutes", "1", "1")
	db.Await("SELECT count(*) FROM passed", "1")
	db.Expect(`SELECT source, "offset", split_part(reason, ':', 1) FROM weir.dead_letters`, "trusting|2|late", "trusting|3|late", "wary|1|too far in the future")
	db.Expect("SELECT convert_from(raw, 'UTF8') FROM weir.dead_letters WHERE source = 'wary'", fmt.Sprintf(`{"seconds": %d}`, now.AddDate(1, 0, 0).Unix()))
	db.Expect("SELECT relation, late_rows FROM weir.watermarks", "trusting|2", "wary|1")
	db.Refuse("INSERT INTO trusting VALUES (1)", "0A000", "watermark from a topic")

	// A later view leaves the record out, even once its time has come.
	db.Kill()
	db.Tolerated = append(db.Tolerated, "the clock is put forward")
	db.Start("--clock-offset", "10000h")
	db.Exec("RESUME")
	db.Expect("CREATE MATERIALIZED VIEW later AS SELECT count(*) FROM wary; SELECT * FROM later", "3")
}

func TestTheOptionsOfAWatermarkAreChecked(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Refuse("CREATE SOURCE s (n bigint)"+from(topic, "watermark.idle.timeout = '1 s'"), "22023", "need a WATERMARK")
	for option, complaint := range map[string]string{"watermark.max.future = '1 s'": "with the clock", "watermark.idle.timeout = '-1 s'": "above zero"} {
		db.Refuse(strings.Split(timed(topic, option), ";")[0], "22023", complaint)
	}
}

func TestATableOfUpsertsForgetsWhatItsWatermarkHasPassed(t *testing.T) {
	topic, db := setUp(t, 1, "--parallelism", "2")
	db.Exec("CREATE TABLE latest (k text PRIMARY KEY, n bigint, WATERMARK FOR n AS n - 5 WITH TTL) INCLUDE key AS k" + strings.Replace(from(topic), "PLAIN", "UPSERT", 1))
	db.Exec("CREATE MATERIALIZED VIEW kept AS SELECT * FROM latest")
	producer := topic.NewProducer()
	send := func(key string, times ...int) {
		record := &kgo.Record{Topic: topic.Name, Key: []byte(key)}
		if len(times) > 0 {
			record.Value = []byte(at(times...)[0])
		}
		producer.Send(record)
	}
	send("old", 1)
	send("gone", 8)
	send("new", 10)
	db.Expect("FLUSH SOURCES; SELECT * FROM latest", "gone|8", "new|10")
	db.Crash()
	send("gone")
	send("new", 4)
	send("old", 11)
	db.Expect("FLUSH SOURCES; SELECT * FROM latest", "old|11", "new|10")
	db.Expect("SELECT * FROM kept", "old|1", "old|11", "new|10")
	db.Expect("SELECT reason FROM weir.dead_letters", "late: n is 4, and the watermark was 5")
}
