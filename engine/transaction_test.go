package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/engine"
)

// servePair has tables a and b of one row each. Its own client is session 1.
func servePair(t *testing.T) *server {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.exec("CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (0); INSERT INTO b VALUES (0)")
	return s
}

func (s *server) expectNothingHeld() {
	s.t.Helper()
	s.await("SELECT owner FROM weir.memory WHERE bytes > 0 AND owner LIKE 'session %'")
}

func TestStatusAndTagsFollowTheTransaction(t *testing.T) {
	s := servePair(t)
	for _, step := range []struct {
		sql, tag string
		status   byte
	}{
		{"START TRANSACTION", "START TRANSACTION", 'T'},
		{"INSERT INTO a VALUES (1), (2) RETURNING n", "INSERT 0 2", 'T'},
		{"DECLARE c CURSOR FOR SELECT * FROM a", "DECLARE CURSOR", 'T'},
		{"MOVE c", "MOVE 1", 'T'},
		{"FETCH 5 FROM c", "FETCH 2", 'T'},
		{"SAVEPOINT s", "SAVEPOINT", 'T'},
		{"SELECT 1 / n FROM a", "", 'E'},
		{"ROLLBACK TO s", "ROLLBACK", 'T'},
		{"nonsense", "", 'E'},
		{"COMMIT", "ROLLBACK", 'I'},
		{"SELECT * FROM a", "SELECT 1", 'I'},
	} {
		if o := s.try(step.sql); o.tag != step.tag || s.conn.PgConn().TxStatus() != step.status {
			t.Fatalf("%s gave %q, %v and status %c", step.sql, o.tag, o.err, s.conn.PgConn().TxStatus())
		}
	}
	s.expectNothingHeld()
}

func TestTransfersLoseNothingAndAreNeverSeenHalfway(t *testing.T) {
	s := servePair(t)
	s.exec("CREATE TABLE log (n int); CREATE MATERIALIZED VIEW books AS SELECT a.n + b.n AS net, b.n - (SELECT count(*) FROM log) AS gap FROM a, b")
	const clients, transfers = 4, 15
	var group errgroup.Group
	for range clients {
		conn := s.connect().conn
		group.Go(func() (err error) {
			for i := 0; i < transfers && err == nil; i++ {
				err = pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error {
					work := &pgx.Batch{}
					work.Queue("INSERT INTO log VALUES ($1)", i)
					work.Queue("UPDATE a SET n = n - $1", 1)
					work.Queue("UPDATE b SET n = n + $1", 1)
					return tx.SendBatch(t.Context(), work).Close()
				})
			}
			return err
		})
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()
	for len(done) == 0 {
		s.expect("SELECT net, gap, a.n + b.n FROM books, a, b", "0|0|0")
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	s.restart()
	s.expect("SELECT n FROM b", fmt.Sprint(clients*transfers))
}

func TestDeadlockFailsOneTransaction(t *testing.T) {
	s := servePair(t)
	one, other := s.connect(), s.connect()
	one.exec("BEGIN; UPDATE a SET n = n + 1")
	other.exec("BEGIN; UPDATE b SET n = n + 1")
	first := one.background("UPDATE b SET n = n + 1; COMMIT")
	s.await("SELECT waiter, object, holder FROM weir.waits", `session 2|the rows of table "b"|session 3`)
	codes := []string{code(other.try("UPDATE a SET n = n + 1; COMMIT").err), code((<-first).err)}
	if slices.Sort(codes); !slices.Equal(codes, []string{"", "40P01"}) {
		t.Fatalf("the transactions gave %q", codes)
	}
	s.expect("SELECT * FROM a, b", "1|1")
}

func TestInsertsHoldUpNobodyUntilTheyCommit(t *testing.T) {
	s := servePair(t)
	inserter, updater := s.connect(), s.connect()
	inserter.exec("BEGIN; INSERT INTO a VALUES (10)")
	updater.exec("BEGIN; INSERT INTO a VALUES (20); UPDATE a SET n = n + 1")
	committing := inserter.background("COMMIT")
	s.await("SELECT kind, holder FROM weir.waits", "shared lock|session 3")
	updater.exec("COMMIT")
	expectCode(t, "COMMIT", (<-committing).err, "")
	s.expect("SELECT n FROM a ORDER BY n", "1", "10", "21")
}

func TestWhatATransactionSeesOfOthers(t *testing.T) {
	s := servePair(t)
	s.exec("CREATE TABLE sums (k int PRIMARY KEY, n int) WITH (merge.increment = 'n')")
	frozen, repeatable, writer := s.connect(), s.connect(), s.connect()
	frozen.expect("BEGIN READ ONLY; SELECT n FROM a", "0")
	repeatable.expect("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM a", "0")
	writer.expect("BEGIN; INSERT INTO b VALUES (7); INSERT INTO sums VALUES (1, 1); SELECT sum(b.n), max(sums.n) FROM b, sums", "7|1")
	s.exec("UPDATE b SET n = 1; INSERT INTO sums VALUES (1, 10); DROP TABLE a")
	frozen.expect("SELECT * FROM a, b", "0|0")
	repeatable.expect("SELECT * FROM b", "0")
	writer.expect("SELECT sum(b.n), max(sums.n) FROM b, sums", "8|11")
	frozen.expect("COMMIT; SELECT * FROM b", "1")
}

func TestCommitFailsWhollyIfATableIsGone(t *testing.T) {
	s := servePair(t)
	c := s.connect()
	c.exec("BEGIN; UPDATE a SET n = 1; UPDATE b SET n = 1")
	s.exec("DROP TABLE b")
	expectCode(t, "COMMIT", c.try("COMMIT").err, "42P01")
	c.expect("UPDATE a SET n = n + 2 RETURNING n", "2")
	s.expectNothingHeld()
}

func TestAnAbandonedTransactionFreesWhatItHolds(t *testing.T) {
	s := servePair(t)
	idle, gone := s.connect(), s.connect()
	gone.exec("BEGIN; UPDATE b SET n = 1; DECLARE c CURSOR WITH HOLD FOR SELECT * FROM b")
	idle.exec("BEGIN; UPDATE a SET n = 1; SET LOCAL idle_in_transaction_session_timeout = '20ms'")
	if err := gone.conn.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.expect("UPDATE a SET n = n + 2; UPDATE b SET n = n + 2; SELECT * FROM a, b", "2|2")
	_, err := idle.conn.PgConn().ReceiveMessage(t.Context())
	expectCode(t, "the idle connection", err, "25P03")
	s.expectNothingHeld()
}

func TestStatementTimeout(t *testing.T) {
	s := serveFanOut(t)
	s.exec(openGate + "; BEGIN; UPDATE t SET n = 1")
	c := s.connect()
	c.exec("SET statement_timeout = '20ms'")
	for _, sql := range []string{endless, "UPDATE t SET n = 2"} {
		_, err := c.conn.Exec(t.Context(), sql, pgx.QueryExecModeExec)
		for _, err := range []error{err, c.try(sql).err} {
			if err == nil || err.Error() != "ERROR: canceling statement due to statement timeout (SQLSTATE 57014)" {
				t.Fatalf("%s gave %v", sql, err)
			}
		}
	}
	if err := s.db.Exec(t.Context(), "SET statement_timeout = 20; "+endless); engine.SQLState(err) != "57014" {
		t.Fatalf("Exec gave %v", err)
	}
}

func TestAnErrorInReturningRowsSaysThatTheWriteHasCommitted(t *testing.T) {
	s := servePair(t)
	// The binary format cannot carry arrays of unequal lengths.
	err := s.conn.PgConn().ExecParams(t.Context(), "UPDATE a SET n = 1 RETURNING ARRAY[ARRAY[n], ARRAY[n, n]]", nil, nil, nil, []int16{pgx.BinaryFormatCode}).Read().Err
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || !strings.HasPrefix(e.Detail, "The write has committed") {
		t.Fatalf("the UPDATE gave %#v", err)
	}
	s.expect("SELECT n FROM a", "1")
}

func TestExecRollsBackATransactionThatIsLeftOpen(t *testing.T) {
	s := servePair(t)
	if err := s.db.Exec(t.Context(), "BEGIN; DELETE FROM a; COMMIT; BEGIN; DELETE FROM b"); engine.SQLState(err) != "25001" {
		t.Fatalf("Exec gave %v", err)
	}
	s.expect("SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)", "0|1")
}

// roundTrip sends messages and a Sync, and returns the rows, the errors' codes and the
// names of the columns that are described.
func (c *client) roundTrip(messages ...pgproto3.FrontendMessage) (got []string) {
	wire := c.conn.PgConn().Frontend()
	for _, m := range append(messages, &pgproto3.Sync{}) {
		wire.Send(m)
	}
	for err := wire.Flush(); ; {
		var m pgproto3.BackendMessage
		if err == nil {
			m, err = wire.Receive()
		}
		switch m := m.(type) {
		case nil:
			c.t.Fatal(err)
		case *pgproto3.DataRow:
			got = append(got, formatRow(m.Values))
		case *pgproto3.RowDescription:
			got = append(got, string(m.Fields[0].Name))
		case *pgproto3.ErrorResponse:
			got = append(got, m.Code)
		case *pgproto3.ReadyForQuery:
			return got
		}
	}
}

func TestPortalsLastAsLongAsTheTransaction(t *testing.T) {
	s := servePair(t)
	expect := func(want string, messages ...pgproto3.FrontendMessage) {
		t.Helper()
		if got := fmt.Sprint(s.roundTrip(messages...)); got != want {
			t.Fatalf("got %s; want %s", got, want)
		}
	}
	fetch := &pgproto3.Execute{Portal: "p", MaxRows: 2}
	s.exec("BEGIN; INSERT INTO a SELECT generate_series(1, 5000); DECLARE c CURSOR FOR SELECT 1 AS one")
	expect("[0 1]", &pgproto3.Parse{Query: "SELECT n FROM a ORDER BY n"}, &pgproto3.Bind{DestinationPortal: "p"}, fetch)
	s.exec("DELETE FROM a; SAVEPOINT s")
	expect("[2 3 one]", fetch, &pgproto3.Describe{ObjectType: 'P', Name: "c"})
	s.try("nonsense")
	expect("[25P02]", fetch)
	s.exec("ROLLBACK TO s")
	expect("[4 5]", fetch)
	for _, end := range []string{"COMMIT; BEGIN", "COMMIT AND CHAIN", "ROLLBACK AND CHAIN", "ROLLBACK TO s"} {
		s.exec(end)
		expect("[34000]", fetch)
		s.exec("ROLLBACK; BEGIN; SAVEPOINT s")
		expect("[1 2]", &pgproto3.Parse{Query: "SELECT generate_series(1, 5000)"}, &pgproto3.Bind{DestinationPortal: "p"}, fetch)
	}
	expect("[34000]", &pgproto3.Parse{Query: "COMMIT"}, &pgproto3.Bind{}, &pgproto3.Execute{}, fetch)
	s.expectNothingHeld()
}

// Each statement runs in a transaction on one table, and commits at once on its twin. A
// copy of the twin stands in for a savepoint.
func TestTransactionAgreesWithItsStatementsRunAlone(t *testing.T) {
	for name, definition := range map[string]string{
		"keyless":     "(k int, v int)",
		"overwriting": "(k int PRIMARY KEY, v int)",
		"ignoring":    "(k int PRIMARY KEY, v int) ON CONFLICT IGNORE",
		"versioned":   "(k int PRIMARY KEY, v int) WITH VERSION COLUMN (v)",
		"merging":     "(k int PRIMARY KEY, v int) WITH (merge.increment = 'v')",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, random := serve(t, engine.Options{Parallelism: 3, SpillThreshold: tinySpill}), rand.New(rand.NewPCG(1, 2))
			s.execf(`CREATE TABLE t %[1]s; CREATE TABLE twin %[1]s; CREATE TABLE saved (k int, v int);
				CREATE MATERIALIZED VIEW follower AS SELECT k, v FROM t`, definition)
			c := s.connect()
			const save = "DELETE FROM saved; INSERT INTO saved SELECT * FROM twin"
			c.exec("BEGIN; SAVEPOINT s")
			for step := range 60 {
				k := random.IntN(150)
				switch choice := random.IntN(9); choice {
				case 0:
					c.exec("SAVEPOINT s")
					s.exec(save)
				case 1:
					c.exec("ROLLBACK TO s")
					s.exec("DELETE FROM twin; INSERT INTO twin SELECT * FROM saved")
				case 2:
					c.exec("COMMIT; BEGIN; SAVEPOINT s")
					s.exec(save)
				default:
					sql := []string{
						"INSERT INTO %[1]s SELECT i, (i * %[2]d) %% 17 FROM generate_series(%[2]d, %[2]d + 80) i",
						"UPDATE %s SET v = v + 1 WHERE k > %d", "UPDATE %s SET k = k + 1 WHERE k >= %d", "DELETE FROM %s WHERE (k + %d) %% 5 = 0",
					}[(choice-3)%4]
					if got, want := c.execf(sql, "t", k).tag, s.execf(sql, "twin", k).tag; got != want {
						t.Fatalf("step %d gave %s; want %s", step, got, want)
					}
				}
				if d := difference(c.rows("SELECT * FROM t"), s.rows("SELECT * FROM twin")); d != "" {
					t.Fatalf("step %d:\n%s", step, d)
				}
			}
			c.exec("COMMIT")
			if d := difference(s.rows("SELECT * FROM follower"), s.rows("SELECT * FROM twin")); d != "" {
				t.Fatal(d)
			}
			s.expectNothingHeld()
		})
	}
}
