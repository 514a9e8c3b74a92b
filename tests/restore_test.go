package tests

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// weir runs a command that must end with a status, and returns what it printed.
func weir(t *testing.T, status int, args ...string) string {
	t.Helper()
	got, output := weirtest.Run(t, "", weirtest.Binary(t), args...)
	if got != status {
		t.Fatalf("weir %s ended with %d, want %d:\n%s", args[0], got, status, output)
	}
	return output
}

func expectParts(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Fatalf("%q is not in:\n%s", part, output)
		}
	}
}

// clicks returns records with ids from first up to end, which happened so long from now.
func clicks(first, end int, when time.Duration) (records []string) {
	at := time.Now().Add(when).Format(time.RFC3339)
	for id := first; id < end; id++ {
		records = append(records, fmt.Sprintf(`{"id": %d, "at": %q, "page": "/%0200d"}`, id, at, id))
	}
	return records
}

// A day's clicks: when the restored database resumes, all but the last few have expired.
const expiring, staying = 20_000, 100

// loseADay backs up a database that keeps a day of clicks, and deletes it.
func loseADay(t *testing.T) (topic *kafkatest.Topic, location string) {
	topic, original := setUp(t, 1, "--memory", "256MiB", "--parallelism", "2")
	topic.Produce(0, append(clicks(0, expiring, 0), clicks(expiring, expiring+staying, 2*time.Hour)...)...)
	original.Exec("CREATE SOURCE clicks (id bigint, at timestamptz, page text, read_at AS proctime())" + from(topic) + `;
		CREATE MATERIALIZED VIEW today AS SELECT id, page FROM clicks WHERE at > now() - interval '1 day';
		CREATE MATERIALIZED VIEW totals AS SELECT count(*), min(id), max(id) FROM today;
		CREATE MATERIALIZED VIEW read_today AS SELECT count(*) FROM clicks WHERE read_at > now() - interval '1 day'`)
	location = t.TempDir()
	expectParts(t, weir(t, 0, "backup", "--addr", original.Addr, "--to", location), "is in file://"+location)
	original.Crash()
	if _, metrics := original.Get("/metrics"); !regexp.MustCompile(`\nweir_backup_age_seconds \d`).MatchString(metrics) {
		t.Errorf("after a restart the age of the backup is not in:\n%s", metrics)
	}
	original.Stop(syscall.SIGTERM)
	must(t, os.RemoveAll(original.Dir))
	return topic, location
}

// restoreLate starts the backup 25 hours on, and checks that nothing moves.
func restoreLate(t *testing.T, location string) *weirtest.Server {
	db := weirtest.NewServer(t)
	db.Tolerated = append(db.Tolerated, "the clock is put forward")
	weir(t, 0, "restore", "--from", location, "--data", db.Dir)
	db.Start("--memory", "256MiB", "--parallelism", "3", "--spill-threshold", "256KiB", "--clock-offset", "25h")
	now := db.Exec("SELECT now()")
	db.Exec("FLUSH; FLUSH")
	db.Crash()
	db.Exec("FLUSH")
	db.Expect("SELECT now()", now...)
	db.Expect("SELECT * FROM totals, read_today", fmt.Sprintf("%d|0|%d|%[1]d", expiring+staying, expiring+staying-1))
	db.Expect("SELECT offsets FROM weir.sources", fmt.Sprint("0 = ", expiring+staying))
	return db
}

// expectToday checks that the views have the clicks from those that stay up to end, of
// which so many were read since the restore.
func expectToday(db *weirtest.Server, end, read int) {
	db.Expect("SELECT id FROM today", ids(expiring, end)...)
	db.Expect("SELECT * FROM totals, read_today", fmt.Sprintf("%d|%d|%d|%d", end-expiring, expiring, end-1, read))
}

func TestADayExpiresOnlyWhenALateRestoreResumes(t *testing.T) {
	_, location := loseADay(t)
	expectParts(t, weir(t, 0, "restore", "--from", location, "--dry-run", "--clock-offset", "25h"), ": 25h0m",
		`source "clicks": Kafka still has its offsets, and 0 more`,
		fmt.Sprintf("will retract about %d rows\nview \"read_today\"", expiring), fmt.Sprintf("about %d rows\nThis was a dry run", expiring+staying))
	db := restoreLate(t, location)
	db.Exec("RESUME")
	expectToday(db, expiring+staying, 0)
}

func TestALateRestoreCatchesUpWithItsBacklog(t *testing.T) {
	const next, backlog = expiring + staying, 5000
	topic, location := loseADay(t)
	topic.Produce(0, append(clicks(next, next+backlog, 20*time.Hour), clicks(-10, 0, time.Minute)...)...)
	expectParts(t, weir(t, 0, "restore", "--from", location, "--dry-run"), fmt.Sprintf("and %d more to read", backlog+10), "about 0 rows")
	db := restoreLate(t, location)
	db.Exec("RESUME; FLUSH SOURCES")
	expectToday(db, next+backlog, backlog+10)

	topic.Trim(0, next+7)
	expectParts(t, weir(t, 0, "restore", "--from", location, "--dry-run"), fmt.Sprintf("partition 0 no longer has offsets %d to %d", next, next+6), "SKIP MISSING")
}

func TestALateRestoreMovesToAMirrorWithOtherOffsets(t *testing.T) {
	const next, mirrored = expiring + staying, 30
	topic, location := loseADay(t)
	mirror := newTopic(t, 1)
	mirror.Produce(0, clicks(next-mirrored, next+50, 20*time.Hour)...) // it began late, so its offsets are lower
	db := restoreLate(t, location)

	db.Refuse("ALTER SOURCE clicks CONNECTOR WITH (topic = 'no-such-topic')", "42704")
	db.Refuse("ALTER SOURCE clicks CONNECTOR WITH (scan.startup.mode = 'latest')", "22023", "cannot be changed")
	db.Refuse("ALTER SOURCE clicks CONNECTOR WITH (topik = 'x')", "22023", `"topic"`)
	db.Refuse("ALTER SOURCE today CONNECTOR WITH (topic = 'x')", "42809")
	topic.Delete()
	pointAt(db, "clicks", mirror)
	expectParts(t, strings.Join(db.Notices, "\n"), "is not the one that the stored offsets belong to")
	db.Expect("SHOW CREATE SOURCE clicks", "public.clicks|CREATE SOURCE clicks (id BIGINT, at TIMESTAMPTZ, page TEXT, read_at AS proctime()) "+
		"WITH (connector = 'kafka', topic = '"+mirror.Name+"', kafka.brokers = '"+mirror.Broker+"') FORMAT PLAIN ENCODE JSON")

	db.Exec("RESUME")
	db.Refuse("FLUSH SOURCES", "55000", "mirror")
	db.Refuse("ALTER SOURCE clicks CONNECTOR WITH (topic = '"+kafkatest.NewTopic(t, mirror.Broker, 1).Name+"')", "55000", "PAUSE")
	db.Exec(fmt.Sprintf("PAUSE; ALTER SOURCE clicks RESUME AT OFFSETS (0 = %d)", mirrored))
	db.Crash()
	db.Exec("RESUME; FLUSH SOURCES")
	expectToday(db, next+50, 50)
	db.Expect("SELECT kind, from_offset, to_offset FROM weir.source_gaps", fmt.Sprintf("new topic|%d|%d", next, mirrored))

	db.Exec("CREATE MATERIALIZED VIEW later AS SELECT id FROM clicks")
	expectParts(t, strings.Join(db.Notices, "\n"), "the records of an earlier topic")
	db.Expect("SELECT id FROM later", ids(next, next+50)...)
}
