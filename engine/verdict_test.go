package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// expectVerdict waits for a system view to blame a cause, and checks that it and EXPLAIN ANALYZE
// give a verdict of one pattern. It returns the output of the latter.
func (s *server) expectVerdict(view, kind, name, cause, pattern string) string {
	s.t.Helper()
	s.await(fmt.Sprintf("SELECT held_by, CASE WHEN verdict ~ '^%s$' THEN 'as expected' ELSE verdict END FROM weir.%s WHERE name = '%s'", pattern, view, name), cause+"|as expected")
	lines := s.rows(fmt.Sprintf("EXPLAIN ANALYZE %s %s", kind, name))
	text := strings.Join(lines, "\n")
	if !regexp.MustCompile("^Verdict: " + pattern + "$").MatchString(lines[len(lines)-1]) {
		s.t.Fatalf("%s\ndoes not end with %s", text, pattern)
	}
	s.t.Log("\n" + text)
	return text
}

func expectMatch(t testing.TB, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s\nlacks %s", text, pattern)
		}
	}
}

// toil follows a relation in FROM, and makes hours of work for a Filter out of a row with a large n.
const toil = ", generate_series(1, n) g WHERE md5(md5(repeat(g::text, 1500)) || md5(repeat(g::text, 1501))) = ''"

func TestVerdictNamesASlowOperator(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	topic := s.createEvents()
	s.exec(`CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM events` + toil + `;
		CREATE TABLE t (n int); CREATE MATERIALIZED VIEW bystander AS TABLE t`)
	line := 1 + slices.IndexFunc(s.rows("EXPLAIN MATERIALIZED VIEW slow"), func(line string) bool { return strings.Contains(line, "Filter") })
	topic.Produce(0, `{"n": 2000000000}`)

	verdict := fmt.Sprintf(`operator Filter, line %d of the plan of materialized view "slow", is busy \d+%% of the time on actor slow/\d/0, and epoch \d+ has waited .* to commit`, line)
	plan := s.expectVerdict("views", "MATERIALIZED VIEW", "slow", "operator", verdict)
	// On a slow machine one batch can outlast a sample, which then has no rate.
	working := regexp.MustCompile(`Filter .*\[in \d+, [1-9]\d*/s; out 0, 0/s; busy ([5-9]\d|100)%; blocked 0%; actors 1\]`)
	for deadline := time.Now().Add(patience); !working.MatchString(plan) && time.Now().Before(deadline); {
		plan = s.expectVerdict("views", "MATERIALIZED VIEW", "slow", "operator", verdict)
	}
	expectMatch(t, plan, working.String())
	// All views commit together.
	s.expectVerdict("views", "MATERIALIZED VIEW", "bystander", "operator", verdict)
	s.expect("SELECT busy > 0.9, freshness > '2 seconds' FROM weir.views WHERE name = 'slow'", "t|t")
	s.expect("SELECT busy < 0.1, freshness > '2 seconds' FROM weir.views WHERE name = 'bystander'", "t|t")
	s.expect("SELECT operator, line FROM weir.operators ORDER BY busy DESC LIMIT 1", fmt.Sprint("Filter|", line))

	s.exec("DROP MATERIALIZED VIEW slow")
	s.expectVerdict("views", "MATERIALIZED VIEW", "bystander", "NULL", "up to date")
}

func TestBackpressureShowsOnTheEdgeToTheSlowReader(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	s.exec(`CREATE TABLE t (n int); CREATE MATERIALIZED VIEW quick AS SELECT count(*) FROM t;
		CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM t` + toil)
	// These rows are more than an edge's credit.
	write := s.connect().background("INSERT INTO t SELECT 2000000000 FROM generate_series(1, 200000)")
	s.await("SELECT name, backpressure > 0.9 FROM weir.dependencies ORDER BY name", "quick|f", "slow|t")
	s.expect("SELECT blocked_time > '1 second', busy < 0.5 FROM weir.operators WHERE relation = 't' AND line = 1", "t|t")
	expectMatch(t, strings.Join(s.rows("EXPLAIN ANALYZE MATERIALIZED VIEW slow"), "\n"), `Input: table "t" .* by this (9\d|100)%`)
	s.exec("DROP MATERIALIZED VIEW slow")
	expectCode(t, "the write", (<-write).err, "40001")
}

func TestSourceThatWaitsForCommitsShowsBackpressure(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	topic := s.createEvents()
	s.exec(`CREATE MATERIALIZED VIEW fed AS SELECT count(*) FROM events;
		CREATE TABLE t (n int); CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM t` + toil + `;
		ALTER SOURCE events SET source_rate_limit = 1`)
	topic.Produce(0, slices.Repeat([]string{`{"n": 1}`}, 1000)...)
	s.await("SELECT rows_in > 0 FROM weir.sources", "t")
	write := s.connect().background("INSERT INTO t VALUES (2000000000)")
	s.await(`SELECT backpressure > 0.9, verdict LIKE 'operator Filter%"slow"%' FROM weir.sources`, "t|t")
	s.expect("SELECT backpressure FROM weir.dependencies WHERE name = 'fed'", "0")
	s.exec("DROP MATERIALIZED VIEW slow")
	expectCode(t, "the write", (<-write).err, "40001")
}

func TestVerdictNamesAStalledDisk(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.exec("CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t")
	var stalled atomic.Bool
	moving := make(chan struct{})
	move := sync.OnceFunc(func() { close(moving) })
	defer move()
	s.files = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, path string) error {
		if stalled.Load() && op.OpKind() == errorfs.OpKindWrite && strings.HasSuffix(path, ".log") {
			<-moving
		}
		return nil
	}))
	s.restart()

	stalled.Store(true)
	write := s.connect().background("INSERT INTO t VALUES (1)")
	s.expectVerdict("views", "MATERIALIZED VIEW", "v", "commit", `the store has been writing for .*, and epoch \d+ has waited .* to commit`)
	s.expect("TABLE v", "0")

	move()
	succeed(t, write)
	s.expect("TABLE v", "1")
	s.expectVerdict("views", "MATERIALIZED VIEW", "v", "NULL", "up to date")
}

func TestVerdictNamesALaggingPartitionAndABrokenSource(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	topic := s.createEvents()
	s.exec(`CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM events; CREATE MATERIALIZED VIEW above AS TABLE v;
		ALTER SOURCE events SET source_rate_limit = 1`)
	topic.Produce(1, slices.Repeat([]string{`{"n": 1}`}, 1000)...)
	s.expectVerdict("views", "MATERIALIZED VIEW", "above", "partition", `partition 1 of source "events" has a lag of 9\d\d, unread for .*: its source_rate_limit is 1`)
	s.expect("SELECT held_by, lag > 900, freshness > '2 seconds' FROM weir.sources", "partition|t|t")

	s.exec("ALTER SOURCE events SET source_rate_limit = DEFAULT; FLUSH SOURCES")
	s.expect("SELECT verdict, lag FROM weir.views WHERE name = 'above'", "up to date|0")
	topic.withheld.Store(true)
	s.expectVerdict("views", "MATERIALIZED VIEW", "above", "source", `source "events" cannot read its topic: .*`)
	// The error is the source's, and only for those who may read that.
	s.exec("CREATE USER reader; GRANT SELECT ON above TO reader")
	reader := dial(t, "postgres://reader@"+s.address+"/dev?sslmode=disable")
	reader.await("SELECT verdict FROM weir.views", `source "events" cannot read its topic`)
	expectMatch(t, strings.Join(reader.rows("EXPLAIN ANALYZE MATERIALIZED VIEW above"), "\n"), "cannot read its topic$")
	expectCode(t, "watching another's view", reader.try("EXPLAIN ANALYZE MATERIALIZED VIEW v").err, "42501")
	s.exec("PAUSE")
	s.expect("SELECT DISTINCT held_by FROM weir.views", "pause")
}

func TestVerdictNamesASilentPartition(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	topic := kafkatest.NewTopic(t, kafkatest.DevBroker(t).Addr(), 2)
	s.execf(`CREATE SOURCE clicks (at timestamptz, WATERMARK FOR at AS at)
		WITH (connector = 'kafka', topic = '%s', properties.bootstrap.server = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM clicks;
		CREATE MATERIALIZED VIEW hits AS SELECT window_start, count(*) FROM TUMBLE(clicks, at, interval '1 minute') GROUP BY 1 EMIT ON WINDOW CLOSE`, topic.Name, topic.Broker)
	const early, late = `{"at": "2020-01-01T00:00:00Z"}`, `{"at": "2020-01-01T01:00:00Z"}`
	topic.Produce(0, early, late)
	topic.Produce(1, early)
	s.expectVerdict("views", "MATERIALIZED VIEW", "hits", "partition", `partition 1 of source "clicks" has been silent for .*watermark.*`)
	s.expect("SELECT count FROM hits")
	s.expect("SELECT verdict FROM weir.views WHERE name = 'total'", "up to date")

	topic.Produce(1, late)
	s.await("SELECT count FROM hits", "2")
	s.expect("SELECT verdict FROM weir.views WHERE name = 'hits'", "up to date")
}

func TestVerdictNamesAFailingDestination(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	dir := filepath.Join(t.TempDir(), "out")
	s.execf(`CREATE TABLE t (n int); CREATE SINK files FROM t WITH (connector = 'fs', fs.path = '%s', rollover_seconds = 1) FORMAT PLAIN ENCODE PARQUET (force_append_only = true);
		INSERT INTO t VALUES (1); FLUSH SINKS`, dir)
	if err := os.Rename(dir, dir+".away"); err != nil {
		t.Fatal(err)
	}
	s.exec("INSERT INTO t VALUES (2), (3)")
	const verdict = `the fs destination of sink "files" is failing, with a backlog of 2: .+`
	expectMatch(t, s.expectVerdict("sinks", "SINK", "files", "destination", verdict), "\nBacklog: 2\n")
	s.expect("SELECT held_by, freshness > '1 second', rows_in, rows_out FROM weir.views", "destination|t|3|3")

	if err := os.Rename(dir+".away", dir); err != nil {
		t.Fatal(err)
	}
	s.await("SELECT verdict, freshness < '1 second', sent_changes FROM weir.sinks", "up to date|t|3")
}

func TestRowsAreCountedByRelationEdgeAndOperator(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	topic := s.createEvents()
	s.exec(`CREATE TABLE t (n int); CREATE VIEW plain AS TABLE events; INSERT INTO t VALUES (1), (2);
		CREATE MATERIALIZED VIEW v AS SELECT n FROM plain WHERE n > 1 UNION ALL SELECT n FROM t;
		CREATE TABLE copy (n int) APPEND ONLY; CREATE SINK s INTO copy AS TABLE events`)
	topic.Produce(0, `{"n": 1}`, `{"n": 2}`, `{"n": 3}`)
	s.exec("FLUSH SOURCES")
	counts := func() {
		t.Helper()
		s.expect("SELECT name, kind, input, input_kind, rows FROM weir.dependencies ORDER BY name, input",
			"copy|table|s|sink|3", "s|sink|events|source|3", "v|materialized view|events|source|3", "v|materialized view|t|table|2")
		s.expect("SELECT name, rows_in, rows_out FROM weir.views ORDER BY name", "s|3|3", "v|5|4")
		s.expect("SELECT rows_in, rows_out FROM weir.sources", "3|3")
	}
	counts()
	s.expect("SELECT sum(rows_in), sum(rows_out), count(*) FROM weir.operators WHERE relation = 'v' AND operator = 'Filter'", "3|2|2")
	expectMatch(t, s.expectVerdict("views", "MATERIALIZED VIEW", "v", "NULL", "up to date"), `Filter .*\[in 3, 0/s; out 2, 0/s; busy 0%; blocked 0%; actors 2\]`, "\nRows: in 5, 0/s; out 4, 0/s\nLag: 0\n")
	expectMatch(t, s.expectVerdict("sources", "SOURCE", "events", "NULL", "up to date"), "^Connector ")

	// This restarts the dataflow.
	s.exec("ALTER TABLE t ADD COLUMN m int")
	counts()

	expectError(t, s.try("EXPLAIN ANALYZE VIEW plain").err, "42809", "runs no plan")
	expectError(t, s.try("EXPLAIN ANALYZE SINK v").err, "42809", "not a sink")
	expectError(t, s.try("SET statement_timeout = 100; EXPLAIN (ANALYZE) TABLE t").err, "57014")
}
