package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/engine"
)

// withAndWithoutSpills runs a test on a new server for each of two sets of options.
func withAndWithoutSpills(t *testing.T, test func(*testing.T, *server)) {
	t.Parallel()
	for name, options := range map[string]engine.Options{
		"in memory": {Parallelism: 2},
		"spilling":  {Parallelism: 3, SpillThreshold: tinySpill},
	} {
		t.Run(name, func(t *testing.T) { test(t, serve(t, options)) })
	}
}

// series is a FROM item whose column i runs from 0 to count-1.
func series(count int) string {
	var from []string
	sum := "0"
	for place := 1; place < count; place *= 10 {
		from = append(from, fmt.Sprintf("(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) d%d (d)", place))
		sum += fmt.Sprintf(" + d%d.d * %[1]d", place)
	}
	return fmt.Sprintf("(SELECT %s AS i FROM %s WHERE %[1]s < %[3]d) series", sum, strings.Join(from, ", "), count)
}

// repeat calls round on a connection of its own until that fails or stop is called.
// The last round starts after stop has been called.
func (s *server) repeat(round func(*client) error) (stop func()) {
	c := s.connect()
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for last := false; !last; {
			last = stopped.Load()
			if err := round(c); err != nil {
				s.t.Error(err)
				return
			}
		}
	})
	stop = func() { stopped.Store(true); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// always checks a query's rows over and over, until stop is called.
func (s *server) always(sql string, want ...string) (stop func()) {
	return s.repeat(func(c *client) error {
		if o := c.try(sql); o.err != nil || !slices.Equal(o.rows, want) {
			return fmt.Errorf("%s\n got %q, error %w\nwant %q", sql, o.rows, o.err, want)
		}
		return nil
	})
}

// race runs the statements of several writers, each on its own connection.
func (s *server) race(writers, rounds int, statement func(writer, round int) string) {
	var running sync.WaitGroup
	defer running.Wait()
	for writer := range writers {
		c := s.connect()
		running.Go(func() {
			for round := range rounds {
				sql := statement(writer, round)
				if err := c.try(sql).err; err != nil {
					s.t.Errorf("%s\n%v", sql, err)
					return
				}
			}
		})
	}
}

func TestConcurrentIncrementsLoseNothing(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.exec(`CREATE TABLE keyed (id int PRIMARY KEY, n int); INSERT INTO keyed VALUES (0, 0), (1, 0);
			CREATE TABLE bag (n int); INSERT INTO bag VALUES (0);
			CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM (SELECT n FROM keyed UNION ALL SELECT n FROM bag) u`)
		s.race(8, 25, func(writer, round int) string {
			switch writer {
			case 0:
				return fmt.Sprintf("INSERT INTO keyed VALUES (%d, 0)", 2+round)
			case 1, 2:
				return "UPDATE bag SET n = n + 1"
			case 3:
				return "UPDATE keyed SET n = n + 1 WHERE id = 1"
			}
			return "UPDATE keyed SET n = n + 1 WHERE id < 2"
		})
		s.expect("SELECT * FROM keyed WHERE n > 0 ORDER BY id", "0|100", "1|125")
		s.expect("SELECT * FROM bag", "50")
		s.expect("SELECT * FROM total", "28|275")
	})
}

func TestConcurrentInsertsKeepEveryRow(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.exec(`CREATE TABLE bag (n int); CREATE TABLE keyed (id int PRIMARY KEY, writer int);
			CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM keyed`)
		s.race(8, 20, func(writer, round int) string {
			return fmt.Sprintf("INSERT INTO bag VALUES (1), (1); INSERT INTO keyed VALUES (%d, %d)", round, writer)
		})
		s.expect("SELECT count(*) FROM bag", "320")
		s.expect("SELECT * FROM total", "20|190")
	})
}

func TestCreditsAndDebitsBalanceInEveryRead(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.exec(`CREATE TABLE transfers (id int PRIMARY KEY, payer int, payee int, amount numeric(10,2));
			INSERT INTO transfers VALUES (-1, 0, 1, 1);
			CREATE MATERIALIZED VIEW credits AS SELECT payee AS account, sum(amount) FROM transfers GROUP BY 1;
			CREATE MATERIALIZED VIEW debits AS SELECT payer AS account, sum(amount) FROM transfers GROUP BY 1;
			CREATE MATERIALIZED VIEW balances AS
				SELECT account, coalesce(c.sum, 0) - coalesce(d.sum, 0) AS balance FROM credits c FULL JOIN debits d USING (account);
			CREATE MATERIALIZED VIEW total AS SELECT sum(balance) FROM balances;
			CREATE SINK alarms AS SELECT * FROM total WHERE sum <> 0 WITH (connector = 'blackhole')`)
		defer s.always(`SELECT sum FROM total
			UNION ALL SELECT sum(balance) FROM balances
			UNION ALL SELECT c - d FROM (SELECT sum(sum) AS c FROM credits) c, (SELECT sum(amount) AS d FROM transfers) d`,
			"0.00", "0.00", "0.00")()
		defer s.always("SELECT row_count, checksum FROM weir.sinks", "0|0")()
		s.race(3, 40, func(writer, round int) string {
			r := rand.New(rand.NewPCG(uint64(writer), uint64(round)))
			switch r.IntN(5) {
			case 0:
				return fmt.Sprintf("DELETE FROM transfers WHERE id >= 0 AND payer = %d", r.IntN(20))
			case 1:
				return fmt.Sprintf("UPDATE transfers SET payee = payer, payer = payee, amount = amount + 0.01 WHERE id %% 3 = %d", r.IntN(3))
			}
			return fmt.Sprintf("INSERT INTO transfers SELECT %d + i, i * %d %% 20, (i + %d) %% 23, i * 1.01 FROM %s", r.IntN(200), r.IntN(20), r.IntN(20), series(30))
		})
	})
}

func TestReadersOfViewsSeeWholeRewrites(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		s.execf(`CREATE TABLE t (id int PRIMARY KEY, version int); INSERT INTO t SELECT i, 0 FROM %s;
			CREATE MATERIALIZED VIEW grouped AS SELECT id, max(version) AS version FROM t GROUP BY id;
			CREATE MATERIALIZED VIEW joined AS SELECT id, version FROM t JOIN grouped USING (id, version)`, series(1000))
		for _, name := range []string{"t", "grouped", "joined"} {
			defer s.always("SELECT count(*), max(version) - min(version) FROM "+name, "1000|0")()
		}
		for round := range 5 {
			s.exec("UPDATE t SET version = version + 1")
			s.exec("UPDATE t SET id = (id + 1) % 1000, version = version + 1")
			s.execf("INSERT INTO t SELECT i, %d FROM %s", 3*(round+1), series(1000))
		}
		s.expect("SELECT version, count(*) FROM joined GROUP BY 1", "15|1000")
	})
}

func TestRacingDefinitionsHaveOneWinner(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	clients := []*client{s.connect(), s.connect(), s.connect()}
	codes := func(statements ...string) (codes []string) {
		var outcomes []<-chan outcome
		for i, sql := range statements {
			outcomes = append(outcomes, clients[i].background(sql))
		}
		for _, done := range outcomes {
			codes = append(codes, code((<-done).err))
		}
		return codes
	}
	for range 10 {
		got := codes(slices.Repeat([]string{"CREATE MATERIALIZED VIEW v AS SELECT * FROM t"}, 3)...)
		if slices.Sort(got); !slices.Equal(got, []string{"", "42P07", "42P07"}) {
			t.Fatalf("three creations of one name gave %q", got)
		}
		switch got := codes("CREATE MATERIALIZED VIEW w AS SELECT * FROM v", "DROP MATERIALIZED VIEW v"); {
		case slices.Equal(got, []string{"", "2BP01"}):
			s.expect("SELECT * FROM w", "1")
			s.exec("DROP MATERIALIZED VIEW v, w")
		case !slices.Equal(got, []string{"42P01", ""}):
			t.Fatalf("creating a reader of a view and dropping the view gave %q", got)
		}
		s.expect("SHOW MATERIALIZED VIEWS")
	}
}
