package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/weirtest"
)

const tooLarge = 5_000_000_000

func expectReplay(t *testing.T, db *weirtest.Server, of, want string) {
	t.Helper()
	db.Exec("ALTER " + of + " REPLAY DEAD LETTERS")
	expectParts(t, strings.Join(db.Notices, "\n"), want)
}

func TestAReplayGivesEachViewTheRowOnce(t *testing.T) {
	topic, db := setUp(t, 2)
	wide := func(id int) string { return fmt.Sprintf(`{"id": %d, "n": %d, "pad": "%9000s"}`, id, tooLarge, "") }
	topic.Produce(0, `{"id": 0}`, wide(1), `{"id": 2}`, wide(3), `{"id": "never"}`)
	topic.Produce(0, events(4, 30_000)...)
	topic.Produce(0, wide(30_000))
	topic.Produce(1, wide(30_001), `{"id": 30002}`)
	db.Exec("CREATE SOURCE events (id bigint, n int)" + from(topic) + "; CREATE MATERIALIZED VIEW before AS SELECT id FROM events")
	expectReplay(t, db, "SOURCE events", "0 replayed, 0 dropped for a later record of their key, 5 left")

	db.Exec("ALTER SOURCE events ALTER n TYPE bigint; CREATE MATERIALIZED VIEW between_ AS SELECT id, n FROM events")
	db.Expect("SELECT count(n) FROM between_", "0")
	topic.Trim(1, 1)
	expectReplay(t, db, "SOURCE events", "3 replayed, 0 dropped for a later record of their key, 2 left")
	db.Crash()
	expectReplay(t, db, "SOURCE events", "0 replayed")
	db.Exec("CREATE MATERIALIZED VIEW after AS SELECT id FROM events")
	for _, view := range []string{"before", "between_", "after"} {
		db.Expect("SELECT id FROM "+view, ids(0, 30_001, 30_002, 30_003)...)
	}
	db.Expect(`SELECT partition, "offset" FROM weir.dead_letters`, "0|4", "1|0")
}

// The table must end as if its column had always been wide.
func TestAReplayUndoesNoLaterRecord(t *testing.T) {
	const partitions, keys = 3, 300
	topic, db := setUp(t, partitions, "--spill-threshold", "1KiB")
	random, latest := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	traffic := func(count int, fits func() bool) {
		var records []*kgo.Record
		for range count {
			id, n := random.IntN(keys), random.IntN(1000)
			if !fits() {
				n += tooLarge
			}
			r := &kgo.Record{Partition: int32(id % partitions), Key: fmt.Appendf(nil, `{"id": %d}`, id), Value: fmt.Appendf(nil, `{"n": %d}`, n)}
			if latest[id] = n; random.IntN(4) == 0 {
				r.Value = nil
				delete(latest, id)
			}
			records = append(records, r)
		}
		topic.NewProducer().Send(records...)
	}
	traffic(1500, func() bool { return random.IntN(3) > 0 })
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, n int)" + to(topic, "UPSERT") + "; ALTER TABLE t ALTER n TYPE bigint")
	replayed, other := make(chan error), db.Connect()
	go func() {
		_, err := other.Try("ALTER TABLE t REPLAY DEAD LETTERS")
		replayed <- err
	}()
	for range 5 {
		traffic(20, func() bool { return true })
	}
	must(t, <-replayed)
	var want []string
	for id, n := range latest {
		want = append(want, fmt.Sprint(id, "|", n))
	}
	db.Expect("FLUSH SOURCES; TABLE t", want...)
	db.Expect("SELECT dead_letters, (SELECT count(*) > 20 FROM t WHERE n > 1000) FROM weir.sources", "0|t")
}

func TestAReplayKeepsTheLettersThatAMergeWouldLose(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, `{"id": 1, "n": 5000000000}`, `{"id": 1, "n": 1}`, `{"id": 2, "n": 5000000000}`)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, n int) ON CONFLICT DO UPDATE IF NOT NULL" + from(topic) + "; ALTER TABLE t ALTER n TYPE bigint")
	expectReplay(t, db, "TABLE t", "1 replayed, 0 dropped for a later record of their key, 1 left")
	db.Expect("TABLE t", "1|1", "2|5000000000")
	db.Expect("SELECT reason LIKE '%offset 1 for the same key%' FROM weir.dead_letters", "t")

	db.Exec("ALTER TABLE t PAUSE")
	db.Refuse("ALTER TABLE t REPLAY DEAD LETTERS", "55000", "paused")
	db.Exec("CREATE SOURCE timed (at timestamp, WATERMARK FOR at AS at)" + from(topic))
	db.Refuse("ALTER SOURCE timed REPLAY DEAD LETTERS", "0A000", "WATERMARK")
}
