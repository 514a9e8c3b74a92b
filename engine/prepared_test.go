package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/heaptest"
)

// Drivers answer this error by preparing the statement again and running it a second time.
func TestAStatementWhoseColumnsHaveChangedHasNoEffect(t *testing.T) {
	s := servePair(t)
	s.exec("DECLARE c CURSOR WITH HOLD FOR SELECT 1")
	statements := []string{"INSERT INTO a VALUES (1) RETURNING *", "DELETE FROM a RETURNING *", "FETCH c"}
	for _, sql := range statements {
		if got := s.roundTrip(&pgproto3.Parse{Name: sql, Query: sql}); got != nil {
			t.Fatalf("preparing %s gave %s", sql, got)
		}
	}
	s.exec("ALTER TABLE a ADD COLUMN m int; CLOSE c; DECLARE c CURSOR WITH HOLD FOR SELECT 'first', 2")
	for _, sql := range statements {
		if got := fmt.Sprint(s.roundTrip(&pgproto3.Bind{PreparedStatement: sql}, &pgproto3.Execute{})); got != "[0A000]" {
			t.Errorf("%s gave %s", sql, got)
		}
	}
	s.expect("TABLE a", "0|NULL")
	s.expect("FETCH c", "first|2")
}

// By the tag a driver knows to forget the statements that it has prepared.
func TestDeallocateSaysWhetherItTookAll(t *testing.T) {
	s := servePair(t)
	for sql, want := range map[string]string{"DEALLOCATE p": "DEALLOCATE", "DEALLOCATE ALL": "DEALLOCATE ALL", "DISCARD ALL": "DISCARD ALL"} {
		if got := s.exec("PREPARE p AS SELECT 1; " + sql).tag; got != want {
			t.Errorf("%s has the tag %s", sql, got)
		}
	}
}

// dense returns a query that gives n, of 2 KB as text and over 150 KB as a tree.
func dense(n int) string {
	return fmt.Sprintf("SELECT %d WHERE 1 IN (1%s)", n, strings.Repeat(",1", 1000))
}

// It measures the heap, so it is not parallel.
func TestTreesOfPreparedStatementsStayWithinTheBudget(t *testing.T) {
	const each, bound = 90, 10 << 20 // the trees of any one kind would take 13 MB
	s := serve(t, engine.Options{Memory: engine.MinMemory})
	s.exec("BEGIN")
	before := heaptest.Live()
	for i := range each {
		s.execf("PREPARE sql%d AS %s", i, dense(i))
		s.expect(fmt.Sprint("EXECUTE sql", i), fmt.Sprint(i))
		if got := s.roundTrip(
			&pgproto3.Parse{Name: fmt.Sprint("named", i), Query: dense(each + i)},
			&pgproto3.Parse{Query: dense(2*each + i)}, &pgproto3.Bind{DestinationPortal: fmt.Sprint("portal", i)},
		); got != nil {
			t.Fatalf("preparing gave %s", got)
		}
	}
	if grown := heaptest.Live() - before; grown > bound {
		t.Errorf("the heap has grown by %d bytes", grown)
	}
	s.expect("SELECT bytes BETWEEN pool_limit / 16 AND pool_limit / 8 FROM weir.memory WHERE owner = 'prepared statements'", "t")

	// The first of each kind have long been evicted.
	s.expect("EXECUTE sql0", "0")
	s.expect("EXECUTE named1", "91")
	got := s.roundTrip(&pgproto3.Bind{PreparedStatement: "sql1"}, &pgproto3.Execute{},
		&pgproto3.Bind{PreparedStatement: "named0"}, &pgproto3.Execute{}, &pgproto3.Execute{Portal: "portal0"})
	if fmt.Sprint(got) != "[1 90 180]" {
		t.Errorf("got %s", got)
	}
}

func TestManyConnectionsKeepADriversWorthOfStatements(t *testing.T) {
	t.Parallel()
	const connections, statements = 8, 512
	s := serve(t, engine.Options{Memory: engine.MinMemory})
	s.exec("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	var reads []func(string, ...any)
	for range connections {
		c := s.connect()
		for i := range statements {
			read := c.prepared(fmt.Sprintf("SELECT s AS s%d FROM t WHERE id = $1", i))
			read("a", 1)
			reads = append(reads, read)
		}
	}
	for i := 0; i < len(reads); i += 7 {
		reads[i]("b", 2)
	}
	s.expect("SELECT bytes BETWEEN pool_limit / 8 AND pool_limit / 4 FROM weir.memory WHERE owner = 'prepared statements'", "t")
}

// A read that is remembered allocates a fraction of what one that is bound does. That is counted
// for the whole process, so the test is not parallel.
func TestAPointReadIsRememberedThoughTheCacheIsFull(t *testing.T) {
	s := serve(t, engine.Options{Memory: engine.MinMemory})
	s.exec("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a')")
	for i := range 20 {
		s.prepared(dense(i))
	}
	remembered, bound := s.prepared("SELECT s FROM t WHERE id = $1"), s.prepared("SELECT s FROM t WHERE id = $1 LIMIT 1")
	cost := func(read func(string, ...any)) float64 { return testing.AllocsPerRun(200, func() { read("a", 1) }) }
	if few, many := cost(remembered), cost(bound); 2*few > many {
		t.Errorf("a read by key allocates %v times, and one that is bound %v", few, many)
	}
}

func TestAPreparedStatementFailsAtAPlaceInItsOwnText(t *testing.T) {
	s := servePair(t)
	const own = "PREPARE p AS SELECT n FROM a"
	s.exec("SELECT 1; " + own + "; DROP TABLE a")
	err := s.conn.PgConn().ExecPrepared(t.Context(), "p", nil, nil, nil).Read().Err
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "42P01" || int(e.Position) != len(own) {
		t.Errorf("got %#v", err)
	}
}
