package tests

import (
	"fmt"
	"syscall"
	"testing"
)

const gaps = "SELECT partition, kind, from_offset, to_offset FROM weir.source_gaps"

func TestARecreatedTopicStopsItsSourceUntilResumed(t *testing.T) {
	t.Parallel()
	for _, again := range []struct {
		name                string
		partitions, records int
	}{{"shorter", 2, 2}, {"longer", 2, 9}, {"with fewer partitions", 1, 5}} {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, running %v", again.name, running), func(t *testing.T) {
				topic, db := setUp(t, 2)
				topic.Produce(0, events(0, 5)...)
				topic.Produce(1, events(5, 10)...)
				db.Exec(follow(topic))
				if !running {
					db.Stop(syscall.SIGTERM)
				}
				topic.Delete()
				topic.Create(again.partitions)
				end := 100
				for p := range int32(again.partitions) {
					topic.Produce(p, events(end, end+again.records)...)
					end += again.records
				}
				if !running {
					db.Start()
				}
				db.Await("SELECT state, last_error LIKE '%deleted and created again%' FROM weir.sources", "stopped|t")

				db.Crash()
				db.Refuse("CREATE MATERIALIZED VIEW late AS SELECT id FROM events", "55000", "deleted and created again")
				db.Refuse("ALTER SOURCE events RESUME SKIP MISSING", "55000", "AT EARLIEST")
				db.Exec("ALTER SOURCE events RESUME")
				db.Refuse("FLUSH SOURCES", "55000", `source "events"`, topic.Name, "ALTER SOURCE events RESUME AT EARLIEST")
				db.Expect("SELECT id FROM seen", ids(0, 10)...)

				db.Exec("ALTER SOURCE events RESUME AT EARLIEST; FLUSH SOURCES")
				db.Expect("SELECT id FROM seen", ids(0, 10, 100, end)...)
				db.Expect("SELECT state, partitions, lag FROM weir.sources", fmt.Sprintf("running|%d|0", again.partitions))
				db.Expect(gaps, "0|new topic|5|0", "1|new topic|5|0")
				db.Expect("CREATE MATERIALIZED VIEW late AS SELECT id FROM events; SELECT id FROM late", ids(100, end)...)
			})
		}
	}
}

func TestRecordsLostToRetentionAreSkippedOnlyOnRequest(t *testing.T) {
	topic, db := setUp(t, 1)
	other := newTopic(t, 1)
	topic.Produce(0, events(0, 10)...)
	db.Exec(follow(topic) + "; CREATE TABLE other (id bigint)" + from(other))
	db.Kill()
	topic.Produce(0, events(10, 50)...)
	topic.Trim(0, 40)

	db.Start()
	db.Refuse("FLUSH SOURCES", "55000", `source "events": partition 0 no longer has offsets 10 to 39`, "ALTER SOURCE events RESUME SKIP MISSING")
	db.Crash()
	other.Produce(0, events(0, 3)...)
	db.Await("SELECT id FROM other", ids(0, 3)...)
	db.Expect("SELECT state, offsets, last_error LIKE '%offsets 10 to 39%' FROM weir.sources WHERE name = 'events'", "stopped|0 = 10|t")
	db.Expect("SELECT id FROM seen", ids(0, 10)...)
	db.Expect(gaps)

	db.Exec("ALTER SOURCE events RESUME SKIP MISSING")
	db.Crash()
	db.Expect("FLUSH SOURCES; SELECT id FROM seen", ids(0, 10, 40, 50)...)
	db.Expect(gaps, "0|gap|10|40")
}

func TestANewViewIsToldWhatRetentionTook(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, events(0, 20)...)
	db.Exec(follow(topic))
	topic.Trim(0, 5)
	db.Exec("CREATE MATERIALIZED VIEW late AS SELECT id FROM events")
	if want := `source "events": partition 0 no longer has offsets 0 to 4`; len(db.Notices) != 1 || db.Notices[0] != want {
		t.Errorf("got the notices %q, want %q", db.Notices, want)
	}
	db.Expect("SELECT id FROM late", ids(5, 20)...)
	db.Expect("SELECT id FROM seen", ids(0, 20)...)
}

func TestEveryFormOfResumeRecordsItsMove(t *testing.T) {
	t.Parallel()
	// Partition 0 has the ids 0 to 9, and is stopped at 3 because those below 5
	// are gone. Partition 1 has 10 to 13, all read. Id n is dated n minutes past noon.
	for form, then := range map[string]struct{ read, gaps []string }{
		"SKIP MISSING":                          {ids(5, 10), []string{"0|gap|3|5"}},
		"AT EARLIEST":                           {ids(5, 14), []string{"0|gap|3|5", "1|overlap|4|0"}},
		"AT LATEST":                             {nil, []string{"0|gap|3|10"}},
		"AT TIMESTAMP '2024-03-01 12:06:30+00'": {ids(7, 14), []string{"0|gap|3|7", "1|overlap|4|0"}},
		"AT TIMESTAMP '2024-03-01 14:12:00+02'": {ids(12, 14), []string{"0|gap|3|10", "1|overlap|4|2"}},
		"AT OFFSETS (0 = 8)":                    {ids(8, 10), []string{"0|gap|3|8"}},
		"AT OFFSETS (1 = 3, 0 = 6)":             {ids(6, 10, 13, 14), []string{"0|gap|3|6", "1|overlap|4|3"}},
	} {
		t.Run(form, func(t *testing.T) {
			topic, db := setUp(t, 2)
			stamp(topic, 0, 0, 3)
			stamp(topic, 1, 10, 14)
			db.Exec(follow(topic))
			db.Kill()
			stamp(topic, 0, 3, 10)
			topic.Trim(0, 5)
			db.Start()
			db.Refuse("FLUSH SOURCES", "55000", "offsets 3 to 4")

			db.Exec("ALTER SOURCE events RESUME " + form)
			db.Crash()
			topic.Produce(0, events(20, 22)...)
			db.Expect("FLUSH SOURCES; SELECT id FROM seen", append(ids(0, 3, 10, 14, 20, 22), then.read...)...)
			db.Expect(gaps, then.gaps...)
			db.Expect("SELECT state, offsets, lag FROM weir.sources", "running|0 = 12, 1 = 4|0")
		})
	}
}

func TestALateViewRepeatsAnOverlap(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, events(0, 10)...)
	db.Exec(follow(topic))
	db.Refuse("ALTER SOURCE events RESUME AT OFFSETS (1 = 0)", "22023", "no partition 1")
	db.Refuse("ALTER SOURCE events RESUME AT OFFSETS (0 = 11)", "22023", "offset 11 is out of range", "0 to 10")

	db.Exec("ALTER SOURCE events RESUME AT OFFSETS (0 = 6); FLUSH SOURCES; CREATE MATERIALIZED VIEW late AS SELECT id FROM events")
	db.Expect("SELECT id FROM seen", ids(0, 10, 6, 10)...)
	db.Expect("SELECT id FROM late", ids(0, 10, 6, 10)...)
	db.Expect(gaps, "0|overlap|10|6")
	db.Expect("SELECT generation FROM weir.source_partitions", "1")
}
