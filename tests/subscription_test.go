package tests

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

// expectChanges checks the rows of a FETCH in their order, without their times and epochs.
// It returns the last one's.
func expectChanges(t *testing.T, c *weirtest.Conn, fetch string, want ...string) (timestamp, epoch string) {
	t.Helper()
	var got []string
	for _, row := range c.Exec(fetch) {
		cells := strings.Split(row, "|")
		own := len(cells) - 2
		got, timestamp, epoch = append(got, strings.Join(cells[:own], "|")), cells[own], cells[own+1]
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", fetch, got, want)
	}
	return timestamp, epoch
}

func TestASubscriptionCursorResumesFromAnEpoch(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'); CREATE SUBSCRIPTION sub FROM t WITH (retention = '1D')")
	db.Exec("UPDATE t SET v = 'b'")
	db.Exec("DECLARE now SUBSCRIPTION CURSOR FOR sub; DECLARE whole SUBSCRIPTION CURSOR FOR sub FULL; DECLARE past SUBSCRIPTION CURSOR FOR sub SINCE begin()")
	expectChanges(t, db.Conn, "FETCH NEXT FROM now")
	expectChanges(t, db.Conn, "FETCH now WITH (timeout = '10ms')")
	db.Exec("BEGIN; INSERT INTO t VALUES (2, 'x'), (3, 'c'); DELETE FROM t WHERE id = 2; COMMIT")
	timestamp, epoch := expectChanges(t, db.Conn, "FETCH 5 FROM now", "3|c|Insert")
	expectChanges(t, db.Conn, "FETCH ALL FROM whole", "1|b|Insert", "3|c|Insert")
	expectChanges(t, db.Conn, "FETCH NEXT FROM past", "1|a|UpdateDelete")
	expectChanges(t, db.Conn, "FETCH 2 FROM past", "1|b|UpdateInsert", "3|c|Insert")
	db.Refuse("FETCH PRIOR FROM past", "55000", "forward")

	db.Exec("ALTER TABLE t ADD extra int; DELETE FROM t WHERE id = 1")
	db.Crash()
	db.Exec("DECLARE again SUBSCRIPTION CURSOR FOR sub SINCE EPOCH " + epoch + "; DECLARE whole SUBSCRIPTION CURSOR FOR sub FULL")
	expectChanges(t, db.Conn, "FETCH ALL FROM again", "3|c|Insert", "1|b|Delete")
	expectChanges(t, db.Conn, "FETCH ALL FROM whole", "3|c|Insert")
	if rows := db.Exec("DECLARE timed SUBSCRIPTION CURSOR FOR sub SINCE " + timestamp + "; FETCH ALL FROM timed"); len(rows) < 2 {
		t.Errorf("since %s there is only %q", timestamp, rows)
	}
	db.Refuse("DECLARE c SUBSCRIPTION CURSOR FOR sub SINCE EPOCH 1", "55000", "does not have the changes before epoch")
	db.Refuse("DECLARE c SUBSCRIPTION CURSOR FOR sub SINCE EPOCH 999999999", "22023", "has not begun")
	db.Refuse("DECLARE c SUBSCRIPTION CURSOR FOR sub SINCE 1000", "55000", "from 1970")
	db.Refuse("DECLARE c SUBSCRIPTION CURSOR FOR t SINCE begin()", "42809", "no past changes")
	db.Refuse("CREATE SUBSCRIPTION other FROM t", "22023", "retention")
	db.Refuse("CREATE SUBSCRIPTION other FROM sub WITH (retention = '1h')", "42809", "cannot subscribe")
	db.Refuse("DROP TABLE t", "2BP01", `subscription "sub"`)
	db.Exec("DROP SUBSCRIPTION sub")
	db.Refuse("FETCH NEXT FROM again", "42P01", "dropped")
}

func TestACursorThatFallsBehindTheRetentionSaysSo(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Exec("CREATE TABLE t (id int) APPEND ONLY; CREATE SUBSCRIPTION sub FROM t WITH (retention = '1 second')")
	db.Exec("DECLARE slow SUBSCRIPTION CURSOR FOR sub; INSERT INTO t VALUES (1); DECLARE idle SUBSCRIPTION CURSOR FOR sub")
	db.Await("SELECT relation, changes, bytes FROM weir.subscriptions", "t|0|0")
	db.Refuse("FETCH NEXT FROM slow", "55000", "does not have the changes", "FULL")
	expectChanges(t, db.Conn, "FETCH NEXT FROM idle")
}

// Scenario R3, as a subscriber sees it: each epoch leaves a state that the view really had.
func TestASubscriberFollowsAViewThroughWholeEpochs(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t, "--parallelism", "3", "--spill-threshold", "1KiB")
	db.Exec(`CREATE TABLE transfers (payer int, payee int, amount int); INSERT INTO transfers VALUES (0, 1, 5);
		CREATE MATERIALIZED VIEW balances AS SELECT who, sum(amount) AS total
		FROM (SELECT payer, -amount FROM transfers UNION ALL SELECT payee, amount FROM transfers) x (who, amount) GROUP BY who`)
	subscriber, written := db.Connect(), make(chan error, 1)
	subscriber.Exec("DECLARE c SUBSCRIPTION CURSOR FOR balances FULL")
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			_, err = db.Try(fmt.Sprintf("INSERT INTO transfers SELECT g %% 500, g * %d %% 700, g FROM generate_series(1, 600) g", i))
		}
		if err == nil {
			_, err = db.Try("DELETE FROM transfers WHERE amount % 3 = 0; INSERT INTO transfers VALUES (-1, -1, 1)")
		}
		written <- err
	}()
	state, sum, epoch := map[string]bool{}, 0, 0
	for !state["-1|0"] {
		for _, row := range subscriber.Exec("FETCH 333 FROM c WITH (timeout = '1 minute')") {
			var who, total, at int
			var op, timestamp string
			_, err := fmt.Sscan(strings.ReplaceAll(row, "|", " "), &who, &total, &op, &timestamp, &at)
			if must(t, err); at != epoch && sum != 0 {
				t.Fatalf("epoch %d leaves a total of %d", epoch, sum)
			}
			key := fmt.Sprint(who, "|", total)
			if epoch = at; strings.HasSuffix(op, "Delete") != state[key] {
				t.Fatalf("%s does not fit the rows so far", row)
			} else if state[key] {
				delete(state, key)
				total = -total
			} else {
				state[key] = true
			}
			sum += total
		}
	}
	must(t, <-written)
	db.Expect("TABLE balances", slices.Collect(maps.Keys(state))...)
	must(t, subscriber.PG.Close(t.Context()))
	db.Await("SELECT name FROM weir.subscriptions")
}

func TestTheShellWatchesAView(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Exec("CREATE TABLE t (v int); CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
	expectParts(t, weir(t, 1, "sql", "--addr", db.Addr, "--watch", "n; DROP TABLE t CASCADE; --"), "ERROR")
	watcher := exec.CommandContext(t.Context(), weirtest.Binary(t), "sql", "--addr", db.Addr, "--watch", "N")
	out, err := watcher.StdoutPipe()
	must(t, err)
	must(t, watcher.Start())
	printed := bufio.NewScanner(out)
	expect := func(endings ...string) {
		t.Helper()
		for _, ending := range endings {
			if printed.Scan(); !strings.HasSuffix(strings.ReplaceAll(printed.Text(), " ", ""), ending) {
				t.Fatalf("got the line %q, which should end in %q", printed.Text(), ending)
			}
		}
	}
	expect("epoch||count", "--", "|+|0")
	db.Exec("INSERT INTO t VALUES (1), (2)")
	expect("|-|0", "|+|2")
	must(t, watcher.Process.Signal(os.Interrupt))
	must(t, watcher.Wait())
}
