package tests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

func TestASourceIsReadWhereItStands(t *testing.T) {
	topic, db := setUp(t, 3)
	db.Exec("CREATE SOURCE events (id bigint, twice AS id * 2) INCLUDE partition AS p" + from(topic))
	db.Expect("SELECT * FROM events")
	topic.Produce(0, events(0, 5000)...)
	topic.Produce(2, `{"id": 5000}`, `{"id": "x"}`, `{"id": 5001}`)
	aborted := topic.Begin()
	aborted.Produce(1, `{"id": -1}`)
	aborted.Abort()
	db.Expect("SELECT count(*), max(twice), max(p) FROM events", "5002|10002|2")
	expectParts(t, strings.Join(db.Notices, "\n"), "records that gave no row: 1")
	db.Expect("SELECT count(*) FROM (SELECT * FROM events LIMIT 7) x", "7")
	db.Expect("SELECT count(*) FROM events a JOIN events b ON a.id = b.twice", "2501")
	db.Expect("CREATE TABLE copied AS SELECT id FROM events WHERE p = 2; TABLE copied", "5000", "5001")
	topic.Trim(0, 4999)
	db.Expect("ALTER SOURCE events PAUSE; SELECT id FROM events", "4999", "5000", "5001")
	db.Expect("SELECT offsets, dead_letters FROM weir.sources", "0 = 0, 1 = 0, 2 = 0|0")
	topic.Delete()
	db.Refuse("SELECT * FROM events", "42704", "does not exist")
}

func TestAPausedSourceReadsNothing(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, events(0, 3)...)
	db.Exec(follow(topic) + "; ALTER SOURCE events PAUSE")
	topic.Produce(0, events(3, 6)...)
	db.Refuse("FLUSH SOURCES", "55000", "paused", "ALTER SOURCE events RESUME")
	db.Refuse("CREATE MATERIALIZED VIEW late AS SELECT id FROM events", "55000", "paused")
	db.Exec("ALTER SOURCE events ADD note text")
	db.Crash()
	db.Expect("FLUSH; SELECT state, offsets FROM weir.sources", "paused|0 = 3")
	db.Expect("ALTER SOURCE events RESUME; FLUSH SOURCES; TABLE seen", ids(0, 6)...)
}

func TestASourceKeepsToItsRate(t *testing.T) {
	const rate, burst, records = 200, 40, 20_000
	topic, db := setUp(t, 2)
	db.Exec(follow(topic, "source_rate_limit = 1000") + "; ALTER SOURCE events SET source_rate_limit = 0")
	topic.Produce(0, events(0, records/2)...)
	topic.Produce(1, events(records/2, records)...)
	db.Refuse("FLUSH SOURCES", "55000", "source_rate_limit is 0")
	began := time.Now()
	db.Exec(fmt.Sprint("ALTER SOURCE events SET source_rate_limit TO ", rate))
	db.Await("SELECT count(*) > 150 FROM seen", "t")
	// A slow machine can only read fewer.
	if read, _ := strconv.Atoi(db.Exec("SELECT count(*) FROM seen")[0]); float64(read) > burst+rate*time.Since(began).Seconds() {
		t.Errorf("%d records were read in %v", read, time.Since(began))
	}
	db.Refuse("ALTER SOURCE events SET source_rate_limit = fast", "22023", "whole number")
	db.Expect("ALTER SOURCE events SET source_rate_limit = DEFAULT; FLUSH SOURCES; TABLE seen", ids(0, records)...)
}

func TestProgressReachesAConsumerGroupUnlessItIsADrills(t *testing.T) {
	topic, original := setUp(t, 2)
	location, drill := t.TempDir(), weirtest.NewServer(t)
	topic.Produce(1, events(0, 3)...)
	original.Exec(follow(topic, "group.id.prefix = '"+topic.Name+"'"))
	group := topic.Name + "-events"
	awaitOffset := func(want int64) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			if got := topic.Committed(group, 1); got != want {
				return fmt.Errorf("the group is at offset %d, and should be at %d", got, want)
			}
			return nil
		})
	}
	awaitOffset(3)
	original.Expect("SELECT consumer_group, group_error FROM weir.sources", group+"|NULL")
	weir(t, 0, "backup", "--addr", original.Addr, "--to", location)
	original.Exec("PAUSE")

	weir(t, 0, "restore", "--from", location, "--data", drill.Dir)
	drill.Start()
	topic.Produce(1, events(3, 5)...)
	drill.Expect("RESUME; FLUSH SOURCES; SELECT group_error LIKE '%TAKE OVER' FROM weir.sources", "t")
	// A new source of the drill's shows when the held one has had its turn.
	drill.Exec("CREATE TABLE own (id bigint)" + from(topic, "properties.group.id = '"+topic.Name+"-own'"))
	group = topic.Name + "-own"
	awaitOffset(5)
	if group = topic.Name + "-events"; topic.Committed(group, 1) != 3 {
		t.Error("the drill has moved the original's group")
	}
	drill.Exec("ALTER SOURCE events TAKE OVER")
	awaitOffset(5)
}
