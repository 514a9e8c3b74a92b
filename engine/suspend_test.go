package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/engine"
)

const states = "SELECT name, state FROM weir.views ORDER BY name"

// insist repeats a statement for as long as it is told to.
func (c *client) insist(sql string) {
	c.t.Helper()
	for range 10 {
		if err := c.try(sql).err; code(err) != "40001" {
			if err != nil {
				c.t.Fatalf("%s\n%v", sql, err)
			}
			return
		}
	}
	c.t.Fatalf("%s is abandoned every time", sql)
}

func TestViewThatKeepsFailingIsSuspendedUntilResumed(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2, Memory: engine.MinMemory})
	topic := s.createEvents()
	s.exec(`CREATE MATERIALIZED VIEW padded AS SELECT n, repeat('x', n) AS pad FROM events;
		CREATE MATERIALIZED VIEW dependant AS SELECT sum(length(pad)) FROM padded;
		CREATE MATERIALIZED VIEW bystander AS SELECT sum(n) FROM events`)
	topic.Produce(0, `{"n": 1}`, `{"n": 9000000}`)
	s.await(states, "bystander|running", "dependant|suspended", "padded|suspended")
	for _, sum := range []string{"9000011", "9000021"} {
		topic.Produce(1, `{"n": 10}`)
		s.insist("FLUSH SOURCES")
		s.expect("SELECT * FROM bystander", sum)
		s.expect("SELECT name FROM weir.views WHERE reason LIKE '%a row of \"padded\" takes%'", "padded")
		s.expectVerdict("views", "MATERIALIZED VIEW", "dependant", "suspension", `materialized view ".*" is suspended: .+`)
		s.expectMetrics("weir_suspended_relations 2", "weir_halted 0")
		expectError(t, s.try("SELECT * FROM dependant").err, "55000", `depends on materialized view "padded"`)
		expectError(t, s.try("CREATE MATERIALIZED VIEW more AS SELECT n FROM padded").err, "55000", "suspended")
		expectError(t, s.try("ALTER MATERIALIZED VIEW dependant RESUME").err, "55000", `"padded" is suspended`)
		s.restart()
	}
	if err := s.try("ALTER MATERIALIZED VIEW padded RESUME").err; err == nil {
		t.Fatal("the view resumed though the cause is still there")
	}
	s.await(states, "bystander|running", "dependant|suspended", "padded|suspended")

	s.options.Memory *= 2
	s.restart()
	s.exec("ALTER MATERIALIZED VIEW padded RESUME")
	topic.Produce(0, `{"n": 100}`)
	s.exec("FLUSH SOURCES")
	s.expect(states, "bystander|running", "dependant|running", "padded|running")
	s.expect("SELECT * FROM bystander, dependant", "9000121|9000121")
}

// corrupt flips a bit wherever a table file has the given text, and returns those files.
func (s *server) corrupt(text string) (damaged []string) {
	s.t.Helper()
	s.stop()
	paths, _ := filepath.Glob(filepath.Join(s.dir, "*", "*.sst"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err == nil && bytes.Contains(content, []byte(text)) {
			damaged = append(damaged, path)
			err = os.WriteFile(path, bytes.ReplaceAll(content, []byte(text), append([]byte{text[0] ^ 1}, text[1:]...)), 0o600)
		}
		if err != nil {
			s.t.Fatal(err)
		}
	}
	if len(damaged) == 0 {
		s.t.Fatalf("none of %q has %q", paths, text)
	}
	s.start()
	return damaged
}

func TestCorruptStateSuspendsItsViewWhichIsThenRebuilt(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	// Only v stores the mark, and its neighbours on disk keep that block from all else.
	s.execf(`CREATE TABLE t (id int PRIMARY KEY, n int);
		CREATE MATERIALIZED VIEW bystander AS SELECT sum(n) FROM t;
		CREATE MATERIALIZED VIEW v AS SELECT id, count(*), min(CASE id WHEN 1234 THEN upper('qzjxkvwy' || id) ELSE md5(id::text) END) FROM t GROUP BY id;
		INSERT INTO t SELECT i, 1 FROM %s`, series(20_000))
	damaged := s.corrupt("QZJXKVWY")
	expectError(t, s.try("SELECT * FROM v").err, "XX001", filepath.Dir(damaged[0]), ".sst is corrupt")

	s.insist("DELETE FROM t WHERE id = 1234")
	s.expect("SELECT name, state FROM weir.views WHERE reason LIKE '%.sst is corrupt%'", "v|suspended")
	s.expect("SELECT * FROM bystander", "19999")
	s.exec("ALTER MATERIALIZED VIEW v RESUME; DELETE FROM t WHERE id = 1235")
	s.expect("SELECT count(*), sum(count) FROM v", "19998|19998")
}
