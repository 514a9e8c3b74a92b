package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

var stormSeeds = flag.Uint64("storms", 2, "how many seeds the storm of maintenance runs with")

// stormRecords is how many records are produced during a storm.
const stormRecords = 50

// stormStatement returns a statement of the storm, and the SQLSTATEs with which it may
// lose a race. Any statement may also be canceled or time out.
func stormStatement(r *rand.Rand, backups string) (sql, allowed string) {
	pick := func(items ...string) string { return items[r.IntN(len(items))] }
	view, extra := pick("base", "grouped", "fed"), pick("one", "two")
	const missing, taken, unready = "42P01 ", "42P07 ", "55000 "
	switch r.IntN(13) {
	case 0, 1:
		return "REFRESH MATERIALIZED VIEW " + view, ""
	case 2:
		return fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW base AS SELECT id, k, n + %d AS n FROM t WHERE id %% %d > 0", r.IntN(3), 2+r.IntN(5)), ""
	case 3:
		return "REINDEX " + pick("TABLE t", "TABLE base", "INDEX by_sum"), missing + unready
	case 4:
		return "ALTER MATERIALIZED VIEW " + view + " CANCEL", ""
	case 5:
		return "CREATE INDEX spare ON " + pick("t", "base") + " (n)", taken + missing
	case 6, 7:
		return fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW %s AS SELECT k, count(*) FROM %s GROUP BY k", extra, pick("t", "base", "grouped")), taken + missing + unready
	case 8:
		return "DROP " + pick("INDEX spare", "MATERIALIZED VIEW "+extra), missing
	case 9:
		return "ALTER MATERIALIZED VIEW one SWAP WITH two", missing
	case 10:
		return "SET background_ddl = " + pick("on", "off"), ""
	case 11:
		return "BACKUP TO 'file://" + backups + "'", ""
	}
	return "SET lock_timeout = " + pick("0", "0", "'5ms'"), ""
}

func (s *server) storm(c *client, r *rand.Rand, backups string) {
	for range 25 {
		sql, allowed := stormStatement(r, backups)
		done := c.background(sql)
		if r.IntN(6) == 0 {
			time.Sleep(time.Duration(r.IntN(10)) * time.Millisecond)
			if err := c.conn.PgConn().CancelRequest(s.t.Context()); err != nil {
				s.t.Error(err)
			}
		}
		if err := (<-done).err; err != nil && !slices.Contains(strings.Fields(allowed+"57014 55P03 40003"), code(err)) {
			s.t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestStormOfMaintenanceEndsAndLeaksNothing(t *testing.T) {
	t.Parallel()
	for seed := range *stormSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := serve(t, engine.Options{Parallelism: 2, MaintenancePermits: 1, SpillThreshold: int64(seed%2) * 16 * tinySpill})
			topic, backups := s.createEvents(), t.TempDir()
			s.execf(`CREATE TABLE t (id int PRIMARY KEY, k int, n int); INSERT INTO t SELECT i, i %% 50, i FROM %s;
				CREATE MATERIALIZED VIEW base AS SELECT id, k, n FROM t;
				CREATE MATERIALIZED VIEW grouped AS SELECT k, count(*), sum(n) FROM base GROUP BY k;
				CREATE MATERIALIZED VIEW fed AS SELECT count(*) FROM events;
				CREATE INDEX by_k ON t (k); CREATE INDEX by_sum ON grouped (sum)`, series(1000))
			stopWriting := s.repeat(rewriteAtRandom(rand.New(rand.NewPCG(seed, 100))))
			stopReading := s.always("SELECT a.sum = b.sum AND b.sum = c.sum FROM (SELECT sum(n) FROM base) a, (SELECT sum(sum) FROM grouped) b, (SELECT sum(sum) FROM by_sum) c", "t")
			var clients sync.WaitGroup
			for i := range uint64(6) {
				c := s.connect()
				clients.Go(func() { s.storm(c, rand.New(rand.NewPCG(seed, i)), backups) })
			}
			for i := range stormRecords {
				topic.Produce(int32(i%2), `{"n": 1}`)
				s.exec("FLUSH")
			}
			clients.Wait()
			stopWriting()
			stopReading()

			s.checkAfterStorm()
			s.exec("BACKUP TO '" + backups + "'")
			s.exec("DROP TABLE t CASCADE; DROP SOURCE events CASCADE")
			s.expectNoStrayTables()
			s.await("SELECT * FROM weir.memory WHERE bytes <> 0 AND pool IN ('segments', 'caches', 'flight') AND owner <> 'prepared statements'")

			// A backup from the midst of it has jobs to finish.
			taken := listBackups(t, backups)
			s.restoreOver(backups, taken[(len(taken)-1)/2].ID)
			s.exec("RESUME")
			s.checkAfterStorm()
		})
	}
}

// checkAfterStorm waits for the jobs to end, and checks what they have left.
func (s *server) checkAfterStorm() {
	s.await("SELECT name FROM weir.views WHERE state <> 'running'")
	s.exec("FLUSH SOURCES")
	s.expect("SELECT * FROM fed", fmt.Sprint(stormRecords))
	(&player{server: s}).checkViews(0)
	for _, index := range s.rows("SHOW INDEXES") {
		f := strings.Split(index, "|")
		if d := difference(s.rows("SELECT * FROM "+f[0]), s.execf("SELECT %s, %s FROM %s", f[2], f[3], f[1]).rows); d != "" {
			s.t.Errorf("index %s differs from its relation:\n%s", index, d)
		}
	}
	s.expectNoStrayTables()
	s.expectNoLocks()
}

// expectNoStrayTables checks that every stored row belongs to a relation.
func (s *server) expectNoStrayTables() {
	s.t.Helper()
	v := s.db.Inner().Pin()
	defer v.Release()
	const firstUserID = 16
	owned := map[plan.TableID]bool{}
	for _, r := range v.Catalog.All() {
		for _, id := range r.Tables() {
			owned[*id] = true
		}
	}
	for id := plan.TableID(firstUserID); id <= plan.TableID(v.LastID); id++ {
		if owned[id] {
			continue
		}
		if err := v.Snapshot.Each(id, func(storage.Key, []byte) error { return fmt.Errorf("table %d has rows and no owner", id) }); err != nil {
			s.t.Error(err)
		}
	}
}

// expectNoLocks takes the lock of every relation that there has been, and a permit.
func (s *server) expectNoLocks() {
	s.t.Helper()
	v := s.db.Inner().Pin()
	entry := waits.Entry[plan.RelationID]{Owner: "the test", Timeout: patience, Locks: map[plan.RelationID]string{}}
	for id := range plan.RelationID(v.LastID + 1) {
		entry.Locks[id] = fmt.Sprint("relation ", id)
	}
	v.Release()
	pass, err := s.db.Inner().Gate.Enter(s.t.Context(), entry)
	if err == nil {
		defer pass.Leave()
		err = pass.Do(s.t.Context(), func() error { return nil })
	}
	if err != nil {
		s.t.Error(err)
	}
}
