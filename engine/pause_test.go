package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

func TestPauseHoldsTheClockAndTheSourcesAcrossRestarts(t *testing.T) {
	t.Parallel()
	var hours atomic.Int64
	s := serve(t, engine.Options{Parallelism: 2, Clock: func() time.Time { return time.Date(2030, 1, 1, int(hours.Load()), 0, 0, 0, time.UTC) }})
	topic := s.createEvents()
	topic.Produce(0, `{"n": 1}`)
	s.exec(`CREATE TABLE t (at timestamptz); INSERT INTO t VALUES (now());
		CREATE MATERIALIZED VIEW recent AS SELECT count(*) FROM t WHERE at > now() - interval '1 day';
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM events;
		CREATE MATERIALIZED VIEW spare AS SELECT * FROM t;
		CREATE SINK out FROM events WITH (connector = 'blackhole');
		PAUSE`)
	const state = "SELECT now(), count, sum, row_count FROM recent, total, weir.sinks"
	for range 3 {
		hours.Add(10)
		topic.Produce(1, `{"n": 10}`)
		s.exec("FLUSH; FLUSH")
		s.expect(state, "2030-01-01 00:00:00+00|1|1|1")
		s.expect("SELECT DISTINCT state FROM weir.views", "paused")
		s.expectMetrics("weir_paused 1")
		expectError(t, s.try("DELETE FROM t").err, "55000", "paused")
		s.restart()
	}
	s.exec("DROP MATERIALIZED VIEW spare; RESUME")
	s.expect("SELECT * FROM recent", "0")
	s.exec("FLUSH SOURCES")
	s.restart()
	s.expect(state, "2030-01-02 06:00:00+00|0|31|4")
	s.expectMetrics("weir_paused 0")

	s.stop()
	hours.Add(10)
	s.options.Paused = true
	s.start()
	s.exec("FLUSH")
	s.expect(state, "2030-01-02 06:00:00+00|0|31|4")
}

func TestPauseAnswersWhileAnEpochIsStuck(t *testing.T) {
	s := serveFanOut(t)
	write := s.stick()
	s.await("SELECT processed_rows > 0 FROM weir.views", "t")
	s.exec("PAUSE")
	expectCode(t, "the write in the abandoned epoch", (<-write).err, "40001")
	s.expect("SELECT * FROM v, (SELECT count(*) FROM gate) g", "0|0")
}
