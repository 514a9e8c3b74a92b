package tests

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/tests/weirtest"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses the moments of the kills, and the flags of each start")
	sinkKills = flag.Int("sink-kills", 5, "how often a server is killed between a source and a sink")
)

// writer is a client that sends numbered statements until its server dies.
type writer struct {
	// statement makes the nth, from 0.
	statement func(n int) string
	// applied is a query for how many have taken effect. Its second column is
	// whether those are exactly the first so many, each whole and once.
	applied      string
	acknowledged int
}

func inserter(id int) *writer {
	return &writer{
		statement: func(n int) string {
			return fmt.Sprintf("INSERT INTO notes VALUES (%d, %d), (%[1]d, %[2]d), (%[1]d, %[2]d)", id, n)
		},
		applied: fmt.Sprintf(`
			SELECT count(*), count(*) = coalesce(max(n) + 1, 0) AND count(*) FILTER (WHERE copies <> 3) = 0
			FROM (SELECT n, count(*) AS copies FROM notes WHERE writer = %d GROUP BY n) statements`, id),
	}
}

func updater() *writer {
	return &writer{
		statement: func(int) string { return "UPDATE counters SET n = n + 1" },
		applied:   "SELECT max(n), max(n) = min(n) AND count(*) = 3 FROM counters",
	}
}

func (w *writer) run(t *testing.T, conn *weirtest.Conn) {
	for ; ; w.acknowledged++ {
		if _, err := conn.Try(w.statement(w.acknowledged)); err != nil {
			if _, refused := errors.AsType[*pgconn.PgError](err); refused || pgconn.Timeout(err) {
				t.Error(err)
			}
			return
		}
	}
}

// check allows the statement that was in flight at the kill to have happened or not.
func (w *writer) check(t *testing.T, db *weirtest.Server) {
	t.Helper()
	switch got := db.Exec(w.applied)[0]; got {
	case fmt.Sprintf("%d|t", w.acknowledged):
	case fmt.Sprintf("%d|t", w.acknowledged+1):
		w.acknowledged++
	default:
		t.Fatalf("%s\ngives %s after %d acknowledged statements", w.applied, got, w.acknowledged)
	}
}

func TestKillsUnderLoadLoseNothingAndRepeatNothing(t *testing.T) {
	const kills, partitions = 20, 4
	topic, db := setUp(t, partitions)
	db.Exec("CREATE SOURCE transfers" + transferColumns + from(topic) + ";" + ledger + `;
		CREATE MATERIALIZED VIEW arrivals AS SELECT id, count(*) FROM transfers GROUP BY id;
		CREATE MATERIALIZED VIEW arrived AS SELECT count(*) FROM transfers;
		CREATE TABLE kept` + transferColumns + from(topic) + `;
		CREATE TABLE notes (writer int, n int);
		CREATE MATERIALIZED VIEW noted AS SELECT writer, count(*), max(n) FROM notes GROUP BY writer;
		CREATE TABLE counters (id int PRIMARY KEY, n int);
		INSERT INTO counters VALUES (1, 0), (2, 0), (3, 0)`)
	bank := openBank(t, topic, partitions, 30)
	writers := []*writer{inserter(0), inserter(1), inserter(2), updater()}

	random := rand.New(rand.NewPCG(*seed, 0))
	for range kills {
		var writing sync.WaitGroup
		t.Cleanup(writing.Wait)
		for _, w := range writers {
			conn := db.Connect()
			writing.Go(func() { w.run(t, conn) })
		}
		// The countdown begins once both kinds of load are getting through.
		for _, progress := range []string{"SELECT count FROM arrived", "SELECT count(*) FROM notes"} {
			db.Await(fmt.Sprintf("SELECT n > %s FROM (%s) progress (n)", db.Exec(progress)[0], progress), "t")
		}
		shown := db.Exec("SELECT count FROM arrived")[0]
		time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
		db.Kill()
		writing.Wait()

		flags := []string{"--parallelism", strconv.Itoa(1 + random.IntN(4)), "--spill-threshold", []string{"0", "4KiB"}[random.IntN(2)]}
		if random.IntN(3) == 0 { // and once more, during recovery
			db.Launch(flags...)
			time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond))))
			db.Kill()
		}
		db.Start(flags...)
		for _, w := range writers {
			w.check(t, db)
		}
		db.Expect("SELECT * FROM noted", db.Exec("SELECT writer, count(*), max(n) FROM notes GROUP BY writer")...)
		db.Expect(imbalance, "0", "0", "0")
		db.Expect("SELECT count >= "+shown+" FROM arrived", "t")
		db.Expect(`SELECT count - offsets FROM arrived,
			(SELECT sum(next_offset) AS offsets FROM weir.source_partitions WHERE source = 'transfers') stored`, "0")
	}

	bank.stop()
	db.Exec("FLUSH SOURCES")
	db.Expect("SELECT * FROM arrivals WHERE count <> 1")
	db.Expect("SELECT id FROM arrivals", ids(0, bank.sent)...)
	db.Expect("SELECT id FROM kept", ids(0, bank.sent)...)
	db.Expect("SELECT * FROM balances", bank.books()...)
	t.Logf("%d records, and %d statements from the first writer", bank.sent, writers[0].acknowledged)
}

// Writers keep epochs small. These are as large as a backlog and a backfill make
// them, and each life of the server is longer than the last, until it gets through.
func TestKillsWhileCatchingUpLoseNothingAndRepeatNothing(t *testing.T) {
	const records, partitions = 100_000, 4
	topic, db := setUp(t, partitions, "--spill-threshold", "256KiB")
	for p := range partitions {
		topic.Produce(int32(p), events(p*records/partitions, (p+1)*records/partitions)...)
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, step := range []struct{ create, totals string }{
		{"CREATE TABLE events (id bigint PRIMARY KEY)" + from(topic), "SELECT count(*), sum(id) FROM events"},
		{"CREATE MATERIALIZED VIEW seen AS SELECT id, count(*) AS n FROM events GROUP BY id", "SELECT sum(n), sum(id) FROM seen"},
	} {
		db.Exec("SET background_ddl = true;" + step.create)
		for life := 10 * time.Millisecond; ; life += life / 2 {
			time.Sleep(life/2 + time.Duration(random.Int64N(int64(life))))
			db.Crash()
			_, err := db.Try(step.totals)
			if err == nil {
				break
			}
			if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "55000" || life > 30*time.Second {
				t.Fatal(err)
			}
		}
		db.Expect(step.totals, fmt.Sprintf("%d|%d", records, int64(records)*(records-1)/2))
	}
}
