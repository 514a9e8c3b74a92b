package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/cockroachdb/pebble/vfs/errorfs"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/plan"
)

// serveWithOnePermit has table t of the backfill tests.
func serveWithOnePermit(t *testing.T) *server {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1, MaintenancePermits: 1})
	s.createBackfillInput()
	return s
}

// holdPermit queues a job whose one step of I/O lasts until release is called.
func (s *server) holdPermit(name string) (release func()) {
	s.t.Helper()
	pass, err := s.db.Inner().Gate.Enter(s.t.Context(), waits.Entry[plan.RelationID]{Owner: name})
	if err != nil {
		s.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	var job sync.WaitGroup
	var holding atomic.Bool
	job.Go(func() {
		_ = pass.Do(ctx, func() error { holding.Store(true); <-ctx.Done(); return nil }) // it fails only if released early
	})
	for !holding.Load() && len(s.rows("SELECT 1 FROM weir.waits WHERE waiter = '"+name+"'")) == 0 {
		time.Sleep(time.Millisecond)
	}
	return func() { cancel(); job.Wait() }
}

// metrics returns the page at /metrics.
func (s *server) metrics() string {
	s.t.Helper()
	routes, err := s.db.Routes()
	if err != nil {
		s.t.Fatal(err)
	}
	page := httptest.NewRecorder()
	routes.ServeHTTP(page, httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

// expectMetrics checks that /metrics has some lines.
func (s *server) expectMetrics(lines ...string) {
	s.t.Helper()
	page := s.metrics()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			s.t.Errorf("%s\nlacks %s", page, line)
		}
	}
}

func succeed(t *testing.T, statements ...<-chan outcome) {
	t.Helper()
	for i, done := range statements {
		if err := (<-done).err; err != nil {
			t.Fatalf("statement %d: %v", i+1, err)
		}
	}
}

func (c *client) number(sql string) int {
	c.t.Helper()
	n, err := strconv.Atoi(c.rows(sql)[0])
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

func TestDependantsReceiveJustTheDifference(t *testing.T) {
	s := serveWithOnePermit(t)
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT id, n FROM t; CREATE MATERIALIZED VIEW copy AS SELECT * FROM v")
	const processed = "SELECT processed_rows FROM weir.views WHERE name = 'copy'"
	for _, c := range []struct {
		sql     string
		changes int
	}{
		{"REFRESH MATERIALIZED VIEW v", 0},
		{"ALTER MATERIALIZED VIEW v AS SELECT id, n, k FROM t", 0},
		{"ALTER MATERIALIZED VIEW v AS SELECT id, n, k FROM t WHERE id >= 10", 10},
		{"ALTER MATERIALIZED VIEW v AS SELECT id, greatest(n, 13) AS n, k FROM t WHERE id >= 5", 5 + 2*3},
	} {
		before := s.number(processed)
		if s.exec(c.sql); s.number(processed)-before != c.changes {
			t.Errorf("%s\nsent %d changes; want %d", c.sql, s.number(processed)-before, c.changes)
		}
		if d := difference(s.rows("SELECT * FROM copy"), s.rows("SELECT id, n FROM v")); d != "" {
			t.Errorf("%s\n%s", c.sql, d)
		}
	}
}

const stateOfV = "SELECT state FROM weir.views WHERE name = 'v'"

func TestRebuildGoesOnAfterARestart(t *testing.T) {
	s := serveWithOnePermit(t)
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT id, 0 AS n FROM t; CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM v")
	first := s.holdPermit("first")
	s.exec("SET background_ddl = on; ALTER MATERIALIZED VIEW v AS SELECT id, n FROM t WHERE md5(repeat(id::text, 4000)) <> ''")
	s.await("SELECT holder FROM weir.waits WHERE kind = 'permit'", "first")
	// The rebuild gets one step, between two others.
	second := s.holdPermit("second")
	first()
	s.await("SELECT holder FROM weir.waits WHERE kind = 'permit'", "second")
	progress := fmt.Sprintf("SELECT state, backfilled_rows BETWEEN 1 AND %d FROM weir.views WHERE name = 'v'", backfillRows-1)
	s.exec("PAUSE")
	second()
	s.options.Parallelism = 3
	s.restart()
	s.expect(progress, "rebuilding|t")
	s.expect("SELECT * FROM total", fmt.Sprint(backfillRows, "|0"))
	if jobs, err := s.rows("SHOW JOBS"), s.try("WAIT").err; len(jobs) != 1 || code(err) != "55000" {
		t.Errorf("while paused the jobs are %q, and WAIT gives %v", jobs, err)
	}

	s.exec("RESUME")
	stop := s.repeat(rewriteAtRandom(rand.New(rand.NewPCG(3, 0))))
	stopReading := s.always("SELECT total.sum = direct.sum FROM total, (SELECT sum(n) FROM v) direct", "t")
	s.exec("WAIT")
	s.expect(stateOfV, "running")
	stop()
	stopReading()
	s.expect("SELECT * FROM total", s.rows("SELECT count(*), sum(n) FROM t")...)
	s.expectNoStrayTables()
}

func TestRebuildCanBeCanceled(t *testing.T) {
	s := serveWithOnePermit(t)
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t")
	defer s.holdPermit("slow job")()
	const replace = "ALTER MATERIALIZED VIEW v AS SELECT 0::bigint AS count FROM t"
	unchanged := func() {
		t.Helper()
		s.expect(stateOfV, "running")
		s.expect("SELECT * FROM v", fmt.Sprint(backfillRows))
	}
	c, other := s.connect(), s.connect()

	done := c.background(replace)
	s.await(stateOfV, "rebuilding")
	expectCode(t, "a rebuild that its client cancels", c.cancel(done), "57014")
	unchanged()

	expectError(t, c.try("SET lock_timeout = '20ms'; "+replace).err, "55P03", "no permit", "held by slow job")
	unchanged()

	c.exec("SET background_ddl = on; RESET lock_timeout; " + replace)
	s.expect(stateOfV, "rebuilding")
	expectCode(t, "a rename", s.try("SET lock_timeout = '20ms'; ALTER MATERIALIZED VIEW v RENAME TO w").err, "55P03")
	done = other.background(replace)
	s.await("SELECT kind, holder FROM weir.waits WHERE waiter = 'session 3'", "exclusive lock|job 1 of session 2")
	s.exec("RESET lock_timeout; ALTER MATERIALIZED VIEW v CANCEL")
	expectCode(t, "a queued rebuild", (<-done).err, "57014")
	unchanged()

	c.exec("CREATE INDEX x ON v (count)")
	expectCode(t, "CANCEL of a new index", s.try("ALTER INDEX x CANCEL").err, "55000")
	done = other.background("REFRESH MATERIALIZED VIEW v")
	s.await(stateOfV, "rebuilding")
	s.exec("DROP MATERIALIZED VIEW v")
	expectCode(t, "the rebuild of a dropped view", (<-done).err, "57014")
	s.expect("SELECT * FROM weir.views")
	s.expectNoStrayTables()
}

func TestJobsQueuedBehindASlowOneAllFinish(t *testing.T) {
	s := serveWithOnePermit(t)
	s.exec("CREATE MATERIALIZED VIEW a AS SELECT k, count(*) FROM t GROUP BY k; CREATE INDEX x ON a (count)")
	release := s.holdPermit("job on b")
	const queue = "SELECT waiter, kind, object, holder, age >= '0' FROM weir.waits WHERE kind IN ('permit', 'exclusive lock') ORDER BY since"
	var statements []<-chan outcome
	var want []string
	for _, job := range [][2]string{
		{"REFRESH MATERIALIZED VIEW a", "session 2|permit|maintenance (1 permits)|job on b|t"},
		{"REINDEX TABLE a", "session 3|permit|maintenance (1 permits)|job on b|t"},
		{"REFRESH MATERIALIZED VIEW a", `session 4|exclusive lock|materialized view "a"|session 2|t`},
	} {
		statements, want = append(statements, s.connect().background(job[0])), append(want, job[1])
		s.await(queue, want...)
	}
	s.expectMetrics("weir_maintenance_permits_held 1", "weir_maintenance_permits_queued 2")
	before := s.db.Inner().Gate.Permits()
	release()
	succeed(t, statements...)
	after := s.db.Inner().Gate.Permits()
	if after.Released < before.Released+4 || after.HoldTime <= before.HoldTime {
		t.Errorf("the use of permits went from %+v to %+v", before, after)
	}
	s.expectMetrics("weir_maintenance_permits_held 0", "weir_maintenance_permits_queued 0",
		fmt.Sprint("weir_maintenance_permit_holds_total ", after.Released), fmt.Sprint("weir_maintenance_permit_hold_seconds_total ", after.HoldTime.Seconds()))
	s.expect("SELECT count(*) FROM a WHERE count = 24", "500")
}

func TestJobThatWaitsForKafkaHoldsNoPermit(t *testing.T) {
	s := serveWithOnePermit(t)
	topic := s.createEvents()
	topic.Produce(0, `{"n": 1}`)
	s.exec("CREATE MATERIALIZED VIEW a AS SELECT count(*) FROM t; CREATE MATERIALIZED VIEW b AS SELECT count(*) FROM events")
	topic.withheld.Store(true)
	stalled := s.connect().background("REFRESH MATERIALIZED VIEW b")
	const wait = `SELECT kind, holder LIKE 'source "events"%' FROM weir.waits WHERE waiter = 'session 2'`
	s.await(wait, "catch-up|t")
	s.exec("REFRESH MATERIALIZED VIEW a")
	s.await(wait, "catch-up|t")
	topic.withheld.Store(false)
	succeed(t, stalled)
	s.expect("SELECT * FROM b", "1")
}

func TestQueriesAndCancelAnswerWithAHundredJobsQueued(t *testing.T) {
	s := serveWithOnePermit(t)
	s.exec("CREATE TABLE small (n int); INSERT INTO small VALUES (1); SET background_ddl = on")
	release := s.holdPermit("slow job")
	for i := range 100 {
		s.execf("CREATE MATERIALIZED VIEW v%d AS SELECT n FROM small", i)
	}
	c := s.connect()
	done := c.background("CREATE INDEX ON t (k)")
	const queued = "SELECT count(*) FROM weir.waits WHERE kind = 'permit' AND holder = 'slow job'"
	s.await(queued, "101")
	s.exec("INSERT INTO small VALUES (2)")
	s.expect("SELECT sum(n) FROM small", "3")
	expectCode(t, "CREATE INDEX", c.cancel(done), "57014")
	s.exec("DROP MATERIALIZED VIEW v0")
	release()
	s.await("SELECT state, count(*) FROM weir.views GROUP BY state", "running|99")
	s.expect("SELECT sum(n) FROM v99", "3")
}

func TestWaitsTraceAStuckEpochToItsActors(t *testing.T) {
	s := serveFanOut(t)
	s.exec("CREATE MATERIALIZED VIEW v AS " + endless)
	write := s.connect().background("INSERT INTO gate SELECT 1 FROM " + series(200_000))
	const holders = "SELECT DISTINCT kind FROM weir.waits WHERE age > '0' AND holder LIKE '%v/%' AND kind = "
	for _, kind := range []string{"alignment", "backpressure", "seal"} {
		s.await(holders+"'"+kind+"'", kind)
	}
	s.expect("SELECT holder FROM weir.waits WHERE waiter = 'session 2'", "committer")
	s.stop()
	<-write
}

func TestViewIsCreatedOverSlowStorageWhileOthersStayFresh(t *testing.T) {
	t.Parallel()
	const rows, interval = 20_000, 5 * time.Millisecond
	s := serve(t, engine.Options{Parallelism: 2, BarrierInterval: interval})
	s.execf(`CREATE TABLE t (id int PRIMARY KEY, n int, padding text); CREATE MATERIALIZED VIEW other AS SELECT sum(n) FROM t;
		INSERT INTO t SELECT i, 0, repeat(md5(i::text), 8) FROM %s`, series(rows))
	s.files = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op, _ string) error {
		if op == errorfs.OpFileReadAt {
			time.Sleep(2 * interval)
		}
		return nil
	}))
	s.restart() // which also empties the cache
	s.exec("SET background_ddl = on; CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM t")
	progress, writes := map[int]bool{}, 0
	for r := rand.New(rand.NewPCG(4, 0)); s.rows(stateOfV)[0] == "creating"; {
		s.execf("UPDATE t SET n = n + 1 WHERE id = %d", r.IntN(rows))
		writes++
		s.expect("SELECT * FROM other", fmt.Sprint(writes))
		progress[s.number("SELECT backfilled_rows FROM weir.views WHERE name = 'v'")] = true
	}
	if len(progress) < 3 {
		t.Errorf("the other view advanced only at these points of the backfill: %v", progress)
	}
	s.expect("SELECT * FROM v", fmt.Sprint(rows, "|", writes))
}
