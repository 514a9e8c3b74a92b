package engine_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

// endless counts 10^12 rows, in little memory, once table gate has its rows.
const endless = "SELECT count(*) FROM gate JOIN wide a USING (k) JOIN wide b USING (k)"

var openGate = "INSERT INTO gate SELECT 1 FROM " + series(10_000)

// serveFanOut has the tables of endless, with gate empty. Its own client is session 1,
// and further ones count on from there.
func serveFanOut(t *testing.T) *server {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.execf(`CREATE TABLE gate (k int); CREATE TABLE wide (k int); INSERT INTO wide SELECT 1 FROM %s;
		CREATE TABLE t (n bigint); INSERT INTO t VALUES (0)`, series(10_000))
	return s
}

// cancel sends cancel requests until a statement ends, since one that comes before
// the statement has started does nothing.
func (c *client) cancel(done <-chan outcome) error {
	c.t.Helper()
	for {
		if err := c.conn.PgConn().CancelRequest(c.t.Context()); err != nil {
			c.t.Fatal(err)
		}
		select {
		case o := <-done:
			return o.err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// awaitWork waits until a session's query holds memory, and so has started.
func (s *server) awaitWork(session string) {
	s.t.Helper()
	s.await("SELECT count(*) > 0 FROM weir.memory WHERE bytes > 0 AND owner = '"+session+"'", "t")
}

func expectCode(t testing.TB, what string, err error, want string) {
	t.Helper()
	if code(err) != want {
		t.Fatalf("%s gave %v; want SQLSTATE %s", what, err, want)
	}
}

func TestCancelEndsAQueryAndFreesItsMemory(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate)
	c := s.connect()
	done := c.background(endless)
	s.awaitWork("session 2")
	expectCode(t, "the query", c.cancel(done), "57014")
	c.expect("SELECT n FROM t", "0")
	s.expect("SELECT * FROM weir.memory WHERE bytes > 0 AND owner = 'session 2'")
}

func TestLockWaitNamesItsHolderAndCanBeCanceled(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate)
	holder, impatient, patient := s.connect(), s.connect(), s.connect()
	holding := holder.background("UPDATE t SET n = (" + endless + ")")
	s.awaitWork("session 2")
	givingUp, waiting := impatient.background("UPDATE t SET n = n + 1"), patient.background("UPDATE t SET n = n + 10")
	const waits = "SELECT waiter, kind, object, holder FROM weir.waits ORDER BY waiter"
	s.await(waits, `session 3|exclusive lock|the rows of table "t"|session 2`, `session 4|exclusive lock|the rows of table "t"|session 2`)
	s.expect("SELECT n FROM t", "0")

	expectCode(t, "the waiting UPDATE", impatient.cancel(givingUp), "57014")
	s.await(waits, `session 4|exclusive lock|the rows of table "t"|session 2`)
	expectCode(t, "the first UPDATE", holder.cancel(holding), "57014")
	if o := <-waiting; o.err != nil || o.tag != "UPDATE 1" {
		t.Fatalf("the last UPDATE gave %q, %v", o.tag, o.err)
	}
	s.expect("SELECT n FROM t", "10")
	s.await(waits)
}

func TestCanceledCreateLeavesNothing(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate)
	c := s.connect()
	done := c.background("CREATE MATERIALIZED VIEW v AS " + endless)
	s.await("SELECT count(*) FROM weir.waits WHERE waiter = 'session 2'", "1")
	expectCode(t, "CREATE", c.cancel(done), "57014")
	s.expect("SHOW MATERIALIZED VIEWS")
	c.exec("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM gate")
	s.restart()
	s.expect("SELECT * FROM v", "10000")
}

func TestCreateOverAnEndlessSeriesCanBeCanceled(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	c := s.connect()
	done := c.background("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM generate_series(1, 1e17::bigint)")
	s.await("SELECT kind FROM weir.waits WHERE waiter = 'session 2' AND holder NOT LIKE 'the store%'", "commit")
	expectCode(t, "CREATE", c.cancel(done), "57014")
	s.expect("SHOW MATERIALIZED VIEWS")
	s.exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
}

func TestCreateCanBeCanceledWhileItCatchesUp(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 1})
	s.exec("CREATE TABLE t (id int); INSERT INTO t SELECT i FROM " + series(100_000))
	c := s.connect()
	done := c.background("CREATE MATERIALIZED VIEW v AS SELECT max(md5(repeat(id::text, 3000))) FROM t")
	s.await("SELECT state, backfilled_rows > 0 FROM weir.views", "creating|t")
	s.await("SELECT held_by, verdict LIKE '%has backfilled % rows' FROM weir.views", "backfill|t")
	expectCode(t, "CREATE", c.cancel(done), "57014")
	s.expect("SELECT * FROM weir.views")
	s.exec("DROP TABLE t")
}

// stick starts a write whose epoch will not end, and returns once it waits for its commit.
func (s *server) stick() <-chan outcome {
	s.exec("CREATE MATERIALIZED VIEW v AS " + endless)
	done := s.connect().background(openGate)
	s.await("SELECT kind FROM weir.waits WHERE waiter = 'session 2' AND holder NOT LIKE 'the store%'", "commit")
	return done
}

func TestDropAnswersWhileAnEpochIsStuck(t *testing.T) {
	s := serveFanOut(t)
	s.exec("CREATE MATERIALIZED VIEW bystander AS SELECT count(*) FROM gate")
	write := s.stick()
	s.expect("SELECT * FROM v, bystander", "0|0")

	s.exec("DROP MATERIALIZED VIEW v")
	expectCode(t, "the write in the abandoned epoch", (<-write).err, "40001")
	s.expect("SELECT count(*) FROM gate", "0")
	s.exec(openGate)
	s.expect("SELECT * FROM bystander", "10000")
}

func TestCloseEndsAStuckEpoch(t *testing.T) {
	s := serveFanOut(t)
	write := s.stick()
	s.restart()
	if err := (<-write).err; code(err) != "57P01" && code(err) != "40003" {
		t.Fatalf("the write gave %v", err)
	}
	s.expect("SELECT * FROM v, (SELECT count(*) FROM gate) g", "0|0")
}

func TestCloseEndsTheCallsUnderWay(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate + "; CREATE TABLE log (n int)")
	db, calls := s.db, make(chan error, 3)
	call := func(sql string) { go func() { calls <- db.Exec(context.Background(), sql) }() }
	call("UPDATE t SET n = (" + endless + ")")
	s.awaitWork("session 2")
	call("DELETE FROM t")
	s.await("SELECT holder FROM weir.waits", "session 2")
	call(endless)
	s.awaitWork("session 4")

	acknowledged, writing := 0, make(chan error, 1)
	go func() {
		for ; ; acknowledged++ {
			if err := db.Exec(context.Background(), "INSERT INTO log VALUES ($1)", acknowledged); err != nil {
				writing <- err
				return
			}
		}
	}()
	s.await("SELECT count(*) > 3 FROM log", "t")
	s.stop()

	for _, err := range []error{<-calls, <-calls, <-calls, db.Exec(t.Context(), "SELECT 1")} {
		if engine.SQLState(err) != "57P01" {
			t.Errorf("a call gave %v, with SQLSTATE %s", err, engine.SQLState(err))
		}
	}
	last := <-writing
	s.start()
	s.expect("SELECT n FROM t", "0")
	s.expect(fmt.Sprintf("SELECT count(*) FROM log WHERE n < %d", acknowledged), fmt.Sprint(acknowledged))
	// Only an error that admits it may leave the write's fate open.
	if engine.SQLState(last) != "40003" {
		s.expect("SELECT count(*) FROM log", fmt.Sprint(acknowledged))
	}
}
