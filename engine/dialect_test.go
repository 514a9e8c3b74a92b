package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weirdb/weir/engine"
)

// agree fails the test unless two queries have the same rows, and some.
func (c *client) agree(sql, twin string) {
	c.t.Helper()
	want := c.rows(twin)
	if d := difference(c.rows(sql), want); d != "" || len(want) == 0 {
		c.t.Fatalf("%s differs from its twin of %d rows:\n%s", sql, len(want), d)
	}
}

// shake now and then restarts the server at another parallelism.
func (s *server) shake(random *rand.Rand) {
	if random.IntN(8) == 0 {
		s.options.Parallelism = 1 + random.IntN(4)
		s.restart()
	}
}

func TestGapFillAgreesWithAJoinOfNeighbours(t *testing.T) {
	t.Parallel()
	s, random := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), rand.New(rand.NewPCG(1, 2))
	s.exec(`CREATE TABLE t (p int, n int, v int, at AS timestamp '2026-01-01' + n * interval '1 second', PRIMARY KEY (p, n));
		INSERT INTO t VALUES (9, 0, 0);
		CREATE MATERIALIZED VIEW filled AS SELECT p, at, n, v FROM GAP_FILL(t, at, '3 seconds', PARTITION_BY(p), LOCF(n), INTERPOLATE(v))`)
	for range 30 {
		s.execf(`BEGIN; INSERT INTO t VALUES (%d, %d, %d), (%d, %d, nullif(%d, 0)); DELETE FROM t WHERE n %% 11 = %d AND p < 9; COMMIT`,
			random.IntN(2), random.IntN(99), random.IntN(99), random.IntN(2), random.IntN(99), random.IntN(5), random.IntN(11))
		s.shake(random)
		s.agree("SELECT * FROM filled", `SELECT p, at, n, v FROM t UNION ALL
			SELECT a.p, a.at + k * interval '1 second', a.n, round(a.v + (b.v - a.v) * k::numeric / (b.n - a.n))
			FROM t a JOIN t b ON a.p = b.p AND a.n < b.n, generate_series(3, b.n - a.n - 1, 3) k
			WHERE NOT EXISTS (SELECT FROM t c WHERE c.p = a.p AND c.n > a.n AND c.n < b.n)`)
	}
}

func TestGapFillChangesOnlyTheGapsBesideARow(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Memory: engine.MinMemory})
	s.exec(`CREATE TABLE t (n int PRIMARY KEY, at AS timestamp '2026-01-01' + n * interval '1 second');
		INSERT INTO t SELECT generate_series(0, 10000, 10);
		CREATE MATERIALIZED VIEW changes AS WITH filled AS (SELECT * FROM GAP_FILL(t, at, '1 second', LOCF(n))), c AS CHANGELOG FROM filled SELECT * FROM c;
		DELETE FROM t WHERE n = 5000`)
	s.expect("SELECT min(n), max(n), count(*) FROM changes WHERE _changelog_row_id > 10001", "4990|5010|40")
}

func TestSessionsAgreeWithTheirQueryWhileTheyAreForgotten(t *testing.T) {
	t.Parallel()
	const sessions = `SELECT p, n, first_value(n) OVER w AS first, last_value(n) OVER w AS last, count(*) OVER w FROM t
		WINDOW w AS (PARTITION BY p ORDER BY n SESSION WITH GAP 4)`
	s, random := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), rand.New(rand.NewPCG(1, 2))
	s.exec(`CREATE TABLE t (p int, n bigint, WATERMARK FOR n AS n - 6) APPEND ONLY; INSERT INTO t VALUES (0, -20), (0, 0);
		CREATE MATERIALIZED VIEW open AS ` + sessions + `; CREATE MATERIALIZED VIEW closed AS ` + sessions + ` EMIT ON WINDOW CLOSE`)
	if plan := strings.Join(s.rows("EXPLAIN CREATE MATERIALIZED VIEW v AS "+sessions), "\n"); strings.Count(plan, "expiring by") != strings.Count(plan, "Window") {
		t.Errorf("a Window keeps its rows:\n%s", plan)
	}
	for now := 0; now < 60; now += random.IntN(4) {
		s.execf("INSERT INTO t VALUES (%d, %d), (%d, %d)", random.IntN(3), now+random.IntN(7), random.IntN(3), now+random.IntN(7))
		s.shake(random)
		s.agree("SELECT * FROM open", sessions)
		s.agree("SELECT * FROM closed", "SELECT * FROM open WHERE last + 4 < (SELECT max(n) - 6 FROM t)")
	}
}

// The query's key is not the table's, so a rank passes from row to row, and between actors.
func TestATableFollowsItsSinkInEveryEpoch(t *testing.T) {
	t.Parallel()
	const ranking = "SELECT row_number() OVER (ORDER BY score, id), id FROM scores"
	s, random := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), rand.New(rand.NewPCG(1, 2))
	s.exec(`CREATE TABLE scores (id int PRIMARY KEY, score int); CREATE TABLE ranks (rank int PRIMARY KEY, id int);
		INSERT INTO scores SELECT i, i FROM generate_series(1, 200) i; CREATE SINK ranked INTO ranks AS ` + ranking)
	for round := range 30 {
		s.execf("BEGIN; UPDATE scores SET score = score * 7 %% 101 WHERE id %% 9 = %d; DELETE FROM scores WHERE id = %d; COMMIT", random.IntN(9), random.IntN(200))
		if s.shake(random); round == 15 {
			location := t.TempDir()
			s.exec("BACKUP TO '" + location + "'; DELETE FROM scores")
			s.restoreOver(location, "")
			s.exec("RESUME")
		}
		s.agree("SELECT * FROM ranks", ranking)
	}
}

func TestSinksComeAndGoWhileTheirTableIsWritten(t *testing.T) {
	t.Parallel()
	const writes, sinks = 150, 12
	s := serve(t, engine.Options{Parallelism: 3})
	s.exec(`CREATE TABLE feed (n int) APPEND ONLY; CREATE TABLE log (origin int, n int);
		CREATE MATERIALIZED VIEW counts AS SELECT origin, count(*), count(DISTINCT n) AS different FROM log GROUP BY 1`)
	var writers sync.WaitGroup
	for _, insert := range []string{"INSERT INTO feed VALUES (%d)", "INSERT INTO log VALUES (-1, %d)"} {
		c := s.connect()
		writers.Go(func() {
			for n := range writes {
				if err := c.try(fmt.Sprintf(insert, n)).err; err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range sinks {
		if s.execf("CREATE SINK s%d INTO log AS SELECT %[1]d, n FROM feed", i); i%2 == 1 {
			s.execf("DROP SINK s%d", i)
		}
		s.expect("SELECT count = (SELECT count(*) FROM feed) FROM (SELECT count(*) FROM log WHERE origin = 0) AS first", "t")
	}
	writers.Wait()
	s.expect(fmt.Sprintf("SELECT count(*) FROM counts WHERE count = %d AND (origin < 0 OR origin %% 2 = 0)", writes), fmt.Sprint(1+sinks/2))
	s.expect("SELECT * FROM counts WHERE count <> different")
}

func TestASinkThatHasMissedChangesIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2, Memory: engine.MinMemory})
	topic := s.createEvents()
	s.exec(`CREATE TABLE log (n int); CREATE SINK widest INTO log AS
		SELECT length(max(repeat('x', n))) FROM events GROUP BY n WITH (force_append_only = true)`)
	topic.Produce(0, `{"n": 1}`)
	s.await("SELECT * FROM log", "1")
	topic.Produce(0, `{"n": 9000000}`)
	s.await(states, "widest|suspended")
	s.insist("INSERT INTO log VALUES (2)")
	if notices := s.exec("ALTER SINK widest RESUME").notices; len(notices) != 1 || !strings.Contains(notices[0], "create it again") {
		t.Errorf("RESUME says %q", notices)
	}
	s.exec("DROP SINK widest")
	s.expect("SELECT * FROM log ORDER BY 1", "1", "2")
}

// Each view's dependant would keep a row for good if it were retracted with other values than it came with.
func TestVolatileValuesAreTakenBackAsTheyCame(t *testing.T) {
	t.Parallel()
	s, random := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), rand.New(rand.NewPCG(1, 2))
	s.exec(`CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, i FROM generate_series(1, 300) i;
		CREATE MATERIALIZED VIEW drawn AS SELECT id, n + random(0, 1) AS near, gen_random_uuid() AS token FROM t;
		CREATE MATERIALIZED VIEW tokens AS SELECT token, near, count(*) FROM drawn GROUP BY 1, 2;
		CREATE MATERIALIZED VIEW halves AS WITH d AS (SELECT id, random() AS r FROM t) SELECT id FROM d WHERE r < 0.5 UNION ALL SELECT id FROM d WHERE r >= 0.5;
		CREATE MATERIALIZED VIEW sampled AS SELECT count(*), sum(random(1, 9)) FROM t a JOIN t b ON a.n = b.id WHERE random() < 0.5 + a.id % 2`)
	const untouched = "SELECT * FROM drawn WHERE id % 10 = 0"
	first := s.rows(untouched)
	for range 20 {
		s.execf("BEGIN; UPDATE t SET n = n + 1 WHERE id %% 10 = %d; DELETE FROM t WHERE id = %d; COMMIT", 1+random.IntN(9), 10*random.IntN(30)+1)
		s.shake(random)
		s.agree("SELECT token, near, 1 FROM drawn", "SELECT * FROM tokens")
		s.agree("SELECT id FROM drawn JOIN t USING (id) WHERE near - n IN (0, 1)", "SELECT id FROM t")
		s.agree("SELECT * FROM halves", "SELECT id FROM t")
	}
	s.expect(untouched, first...)
	s.expect("SELECT count BETWEEN 100 AND 290 FROM sampled", "t")
	s.exec("DELETE FROM t")
	s.expect("SELECT *, (SELECT count(*) FROM tokens) FROM sampled", "0|NULL|0")
}

func TestTwoPhasesCanBeForcedOnASource(t *testing.T) {
	t.Parallel()
	const view = "CREATE MATERIALIZED VIEW v AS SELECT n, count(*) FROM events GROUP BY n"
	s := serve(t, engine.Options{Parallelism: 3})
	s.createEvents().Produce(0, slices.Repeat([]string{`{"n": 1}`, `{"n": 2}`}, 100)...)
	for _, forced := range []bool{false, true} {
		s.execf("SET force_two_phase_agg = %t", forced)
		if plan := strings.Join(s.rows("EXPLAIN "+view), "\n"); strings.Contains(plan, "PartialAggregate") != forced {
			t.Errorf("with force_two_phase_agg = %t:\n%s", forced, plan)
		}
	}
	s.exec(view)
	s.expect("SELECT * FROM v ORDER BY n", "1|100", "2|100")
}
