package engine_test

import (
	"fmt"
	"iter"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
)

// places is how many large queries run at once in the least memory.
const (
	places     = 7
	largeQuery = "SELECT * FROM t ORDER BY body"
)

func serveInLeastMemory(t *testing.T, spillThreshold int64) *server {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2, Memory: engine.MinMemory, SpillThreshold: spillThreshold})
	s.exec("CREATE TABLE t (id int, body text);" + bulk("t", 5000))
	return s
}

// occupy starts large queries and leaves their rows unread. It returns what ends each.
func (s *server) occupy(count int) (ends []func()) {
	for range count {
		next, stop := iter.Pull2(s.db.Query(s.t.Context(), largeQuery))
		s.t.Cleanup(stop)
		if _, err, _ := next(); err != nil {
			s.t.Fatal(err)
		}
		ends = append(ends, stop)
	}
	return ends
}

func TestLargeQueriesTakeTurnsWhileSmallOnesPass(t *testing.T) {
	s := serveInLeastMemory(t, 0)
	impatient, patient := s.connect(), s.connect()
	ends := s.occupy(places)
	s.expect("SELECT count(*), sum(bytes) <= max(pool_limit) FROM weir.memory WHERE pool = 'queries'", fmt.Sprint(places, "|t"))
	s.expectMetrics(`weir_memory_bytes{pool="queries"} 7.340032e+06`)

	givingUp, waiting := impatient.background(largeQuery), patient.background(largeQuery)
	const waits = "SELECT waiter FROM weir.waits WHERE object LIKE 'memory for a large query%' AND holder LIKE 'session 4, session 5, %' ORDER BY 1"
	s.await(waits, "session 2", "session 3")
	s.expect("SELECT id FROM t WHERE id < 3 ORDER BY id DESC", "2", "1", "0")
	s.expect("SELECT count(*), max(length(body)) FROM t", "5000|128")
	expectError(t, s.try("SET lock_timeout = '1ms';"+largeQuery).err, "55P03", "session 4")
	expectCode(t, "the waiting query", impatient.cancel(givingUp), "57014")

	ends[0]()
	if o := <-waiting; o.err != nil || len(o.rows) != 5000 {
		t.Fatalf("the last query gave %d rows, %v", len(o.rows), o.err)
	}
	for _, end := range ends {
		end()
	}
	s.expect("SELECT * FROM weir.memory WHERE pool = 'queries'")
}

func TestPortalDoesNotWaitForItsOwnConnection(t *testing.T) {
	s := serveInLeastMemory(t, 0)
	s.occupy(places - 1)
	wire := s.connect().conn.PgConn().Frontend()
	wire.Send(&pgproto3.Parse{Query: largeQuery})
	for _, portal := range []string{"first", "second"} {
		wire.Send(&pgproto3.Bind{DestinationPortal: portal})
		wire.Send(&pgproto3.Execute{Portal: portal, MaxRows: 1})
	}
	wire.Send(&pgproto3.Sync{})
	for err := wire.Flush(); ; {
		if err != nil {
			t.Fatal(err)
		}
		var message pgproto3.BackendMessage
		switch message, err = wire.Receive(); m := message.(type) {
		case *pgproto3.ErrorResponse:
			if m.Code != "53200" {
				t.Fatalf("the second portal gave %+v", m)
			}
			return
		case *pgproto3.ReadyForQuery:
			t.Fatal("both portals ran")
		}
	}
}

func TestStatementStaysWithinItsScratchSpace(t *testing.T) {
	s := serveInLeastMemory(t, 64<<10)
	s.exec("SET temp_file_limit = '256kB'")
	for _, sql := range []string{largeQuery, "INSERT INTO t SELECT * FROM t", "SELECT count(*) FROM t a JOIN t b USING (body)"} {
		expectError(t, s.try(sql).err, "53400", "256 kB of scratch space")
	}
	s.expect("SELECT * FROM weir.memory WHERE owner = 'session 1' AND pool <> 'flight'")
	s.exec("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t a JOIN t b USING (body); RESET temp_file_limit; INSERT INTO t SELECT * FROM t")
	s.expect("SELECT * FROM v", "20000")
}

func TestRowBeyondItsShareOfMemoryIsRefusedByName(t *testing.T) {
	s := serveInLeastMemory(t, 0)
	const insert = "INSERT INTO t VALUES (-1, repeat('x', 3000000))"
	expectError(t, s.try(insert).err, "54000", `a row of "t" takes`)
	expectError(t, s.try("SELECT repeat('x', 9000000 + id) FROM t WHERE id < 2 ORDER BY id").err, "54000", "a row of")
	s.options.Memory *= 2
	s.restart()
	s.exec(insert)
	s.options.Memory /= 2
	s.restart()
	s.expect("SELECT length(body) FROM t WHERE id < 0", "3000000")
	s.exec("DELETE FROM t WHERE id < 0")
}
