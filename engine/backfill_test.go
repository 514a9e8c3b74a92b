package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

const backfillRows = 12_000

// backfillViews read slow, which is table t behind a costly filter that passes every row.
var backfillViews = map[string]string{
	"copied":  "SELECT id, k, n FROM slow",
	"grouped": "SELECT k, count(*), sum(n), max(id) FROM slow GROUP BY k",
	"joined":  "SELECT slow.id, slow.n, t.n AS other FROM slow LEFT JOIN t ON slow.k = t.id",
}

// rewriteAtRandom changes values and keys all over table t, deletes rows and brings them back.
func rewriteAtRandom(r *rand.Rand) func(*client) error {
	return func(c *client) error {
		some := fmt.Sprintf("id %% 97 = %d", r.IntN(97))
		return c.try([]string{
			"UPDATE t SET n = n + 1, k = k + 1 WHERE " + some,
			"UPDATE t SET id = id # 1 WHERE " + some,
			"DELETE FROM t WHERE " + some,
			fmt.Sprintf("INSERT INTO t SELECT i * 97 + %d, i, 0 FROM %s", r.IntN(97), series(100)),
		}[r.IntN(4)]).err
	}
}

func (s *server) createBackfillInput() {
	s.execf("CREATE TABLE t (id int PRIMARY KEY, k int, n int); INSERT INTO t SELECT i, i %% 500, i FROM %s", series(backfillRows))
}

func (s *server) createSlowView(name string, cost int) {
	s.execf("CREATE MATERIALIZED VIEW %s AS WITH slow AS (SELECT * FROM t WHERE md5(repeat(id::text, %d)) <> '') %s", name, cost, backfillViews[name])
}

func (s *server) checkSlowView(name string) {
	s.t.Helper()
	if d := difference(s.rows("SELECT * FROM "+name), s.rows("WITH slow AS (SELECT * FROM t) "+backfillViews[name])); d != "" {
		s.t.Errorf("view %s differs from its query:\n%s", name, d)
	}
}

func TestViewCreatedWhileItsInputIsRewrittenIsExact(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.createBackfillInput()
		stop := s.repeat(rewriteAtRandom(rand.New(rand.NewPCG(1, 0))))
		for name := range backfillViews {
			s.createSlowView(name, 1000)
		}
		stop()
		for name := range backfillViews {
			s.checkSlowView(name)
		}
	})
}

// pauseInMidBackfill creates a view, and pauses once it has read some of t and not all.
// A backfill that is too quick to be caught is tried again at a higher cost.
func (s *server) pauseInMidBackfill(name string) (read int) {
	s.exec("SET background_ddl = true")
	for cost := 1000; cost < 100_000; cost *= 2 {
		s.createSlowView(name, cost)
		s.await("SELECT backfilled_rows > 0 FROM weir.views", "t")
		s.exec("PAUSE")
		read, err := strconv.Atoi(s.rows("SELECT backfilled_rows FROM weir.views")[0])
		if err != nil {
			s.t.Fatal(err)
		}
		if read < backfillRows {
			return read
		}
		s.exec("RESUME; DROP MATERIALIZED VIEW " + name)
	}
	s.t.Fatal("no backfill took more than an epoch or two")
	return 0
}

// The filter slows only the right side, so the left rows come many epochs before their matches.
func TestTemporalJoinWaitsForTheBackfillOfItsRightSide(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.createBackfillInput()
		s.execf("CREATE TABLE wanted AS SELECT i * 40 AS id FROM %s", series(backfillRows/40))
		s.exec(`CREATE MATERIALIZED VIEW found AS WITH slow AS (SELECT * FROM t WHERE md5(repeat(id::text, 2000)) <> '')
			SELECT wanted.id, n FROM wanted LEFT JOIN slow FOR SYSTEM_TIME AS OF PROCTIME() ON n = wanted.id`)
		if d := difference(s.rows("SELECT * FROM found"), s.rows("SELECT wanted.id, n FROM wanted LEFT JOIN t ON n = wanted.id")); d != "" {
			t.Error(d)
		}
	})
}

func TestBackfillGoesOnAfterARestart(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.createBackfillInput()
		// One actor takes the most epochs, and leaves its positions to several.
		parallelism := s.options.Parallelism
		s.options.Parallelism = 1
		s.restart()
		read := s.pauseInMidBackfill("grouped")
		s.options.Parallelism, s.options.Paused = parallelism, true
		s.restart()
		s.expect("SELECT state, backfilled_rows FROM weir.views", fmt.Sprint("creating|", read))
		expectCode(t, "reading the view", s.try("SELECT * FROM grouped").err, "55000")
		s.exec("RESUME")
		stop := s.repeat(rewriteAtRandom(rand.New(rand.NewPCG(2, 0))))
		s.await("SELECT state FROM weir.views", "running")
		stop()
		s.checkSlowView("grouped")
	})
}
