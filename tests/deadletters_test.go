package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestABadRecordBecomesOneDeadLetter(t *testing.T) {
	topic, db := setUp(t, 2)
	db.Exec(follow(topic))
	const bad = "{\"id\": \x00\xff"
	topic.Produce(1, `{"id": 1}`, bad, `{"id": 2}`)
	// The first crash may come before the commit, and the second comes after it.
	for range 2 {
		db.Crash()
		db.Expect("FLUSH SOURCES; SELECT id FROM seen", "1", "2")
		db.Expect(`SELECT source, partition, "offset", raw, length, reason LIKE '%JSON%' FROM weir.dead_letters`, fmt.Sprintf(`events|1|1|\x%x|%d|t`, bad, len(bad)))
	}
	db.Expect("CREATE MATERIALIZED VIEW late AS SELECT id FROM events; SELECT id FROM late", "1", "2")
	db.Expect("SELECT state, lag, dead_letters, dead_letters_trimmed FROM weir.sources", "running|0|1|0")
	db.Expect("DROP SOURCE events CASCADE; SELECT * FROM weir.dead_letters")
}

func TestADeadLetterNamesItsCause(t *testing.T) {
	topic, db := setUp(t, 1)
	long := `{"id": "` + strings.Repeat("x", 20_000) + `"}`
	topic.Produce(0, `{"id": 1}`, `{"id": 1.5}`, `{}`, long)
	topic.NewProducer().Send(&kgo.Record{Key: []byte("deleted")})
	db.Exec("CREATE TABLE events (id bigint NOT NULL)" + from(topic))
	db.Expect("SELECT id FROM events", "1")
	reasons := db.Exec(`SELECT reason FROM weir.dead_letters ORDER BY "offset"`)
	if want := []string{`field "id": 1.5 has a fraction`, `field "id"`, `field "id"`, "tombstone"}; !slices.EqualFunc(reasons, want, strings.Contains) {
		t.Errorf("got the reasons %q, want %q in them", reasons, want)
	}
	db.Expect(`SELECT length, raw FROM weir.dead_letters WHERE "offset" = 3`, fmt.Sprintf(`%d|\x%x`, len(long), long[:8<<10]))
}

func TestAWrongEncodingStopsTheSourceWithoutAdvancing(t *testing.T) {
	t.Parallel()
	for _, records := range []int{20, 3000} { // fewer than max.consecutive.errors, and more
		t.Run(fmt.Sprint(records, " records"), func(t *testing.T) {
			topic, db := setUp(t, 1)
			topic.Produce(0, slices.Repeat([]string{"7,in stock,2024-03-01"}, records)...)
			db.Exec("CREATE SOURCE events (id bigint)" + from(topic))
			db.Refuse("CREATE MATERIALIZED VIEW seen AS SELECT id FROM events", "22000", "too many bad records in a row", "Check the encoding")
			db.Crash()
			db.Expect("SHOW MATERIALIZED VIEWS")
			db.Expect("SELECT state, offsets, dead_letters, dead_letters_trimmed FROM weir.sources", "stopped|0 = 0|0|0")

			db.Exec("ALTER SOURCE events RESUME AT LATEST")
			topic.Produce(0, events(0, 3)...)
			db.Expect("CREATE MATERIALIZED VIEW seen AS SELECT id FROM events; SELECT id FROM seen", ids(0, 3)...)
			db.Expect(gaps, fmt.Sprintf("0|gap|0|%d", records))
		})
	}
}

func TestAProducerThatChangesItsEncodingStopsTheSource(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, events(0, 3)...)
	db.Exec(follow(topic, "max.consecutive.errors = 5"))
	db.Kill()
	topic.Produce(0, append(slices.Repeat([]string{"<id>7</id>"}, 5), events(3, 6)...)...)
	db.Start()
	for range 2 {
		db.Refuse("FLUSH SOURCES", "22000", "offsets 3 to 7", "ALTER SOURCE events RESUME AT OFFSETS (0 = 8)")
		db.Expect("SELECT state, offsets, dead_letters FROM weir.sources", "stopped|0 = 3|0")
		db.Exec("ALTER SOURCE events RESUME")
	}
	db.Expect("ALTER SOURCE events RESUME AT OFFSETS (0 = 8); FLUSH SOURCES; SELECT id FROM seen", ids(0, 6)...)
}

func TestTheOldestDeadLettersAreTrimmedAndCounted(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec(follow(topic, "max.dead.letters = 4"))
	for round := range 3 {
		for _, good := range events(10*round, 10*round+10) {
			topic.Produce(0, good, "bad")
		}
		db.Exec("FLUSH SOURCES")
		db.Crash()
		last := 20*round + 19
		db.Expect(fmt.Sprintf(`SELECT %d - "offset" FROM weir.dead_letters`, last), "0", "2", "4", "6")
		db.Expect("SELECT dead_letters, dead_letters_trimmed FROM weir.sources", fmt.Sprintf("4|%d", 10*round+6))
	}
	db.Expect("SELECT id FROM seen", ids(0, 30)...)
}
