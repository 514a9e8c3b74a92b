//go:build integration

package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

const clientTables = `CREATE TABLE notes (id bigint); CREATE TABLE counter (k int PRIMARY KEY, n bigint); INSERT INTO counter VALUES (1, 0)`

// clients read and write through every node at once, whatever happens to it, and keep what they were told.
// A write adds a note and raises the counter, in one transaction.
type clients struct {
	t    *testing.T
	stop func()

	lastNote atomic.Int64
	// A read must see what had been acknowledged, and what any read had seen, when it began.
	acknowledged, seenNotes, seenTransfers atomic.Int64
	// reads counts those that have succeeded, by node.
	reads [3]atomic.Int64

	mu             sync.Mutex
	kept, doubtful []string
}

func startClients(t *testing.T, nodes []*weirtest.Node) *clients {
	c := &clients{t: t}
	open, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for i, n := range nodes {
		url := n.URL()
		running.Go(func() { keepAsking(open, url, c.write) })
		running.Go(func() { keepAsking(open, url, func(conn *pgconn.PgConn) { c.read(conn, &c.reads[i]) }) })
	}
	c.stop = func() { cancel(); running.Wait() }
	t.Cleanup(c.stop)
	return c
}

func keepAsking(open context.Context, url string, ask func(*pgconn.PgConn)) {
	for ; open.Err() == nil; time.Sleep(50 * time.Millisecond) {
		conn, err := pgconn.Connect(open, url)
		for ; err == nil && open.Err() == nil && !conn.IsClosed(); time.Sleep(50 * time.Millisecond) {
			ask(conn)
		}
		if err == nil {
			_ = conn.Close(context.Background())
		}
	}
}

// exec returns the rows of the last statement. It reports whether an error leaves the outcome open.
func (c *clients) exec(conn *pgconn.PgConn, sql string) (rows [][][]byte, doubt bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err == nil {
		return results[len(results)-1].Rows, false, nil
	}
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if ctx.Err() != nil || answered && !slices.Contains([]string{"40001", "40003", "58030", "57P01"}, refusal.Code) {
		c.t.Errorf("%.60s: %v", sql, err)
	}
	return nil, !answered || refusal.Code == "40003" || refusal.Severity == "FATAL", err
}

func (c *clients) write(conn *pgconn.PgConn) {
	if conn.TxStatus() != 'I' {
		_, _, _ = c.exec(conn, "ROLLBACK") // or the next attempt does
		return
	}
	note := fmt.Sprint(c.lastNote.Add(1))
	_, doubt, err := c.exec(conn, "BEGIN; UPDATE counter SET n = n + 1; INSERT INTO notes VALUES ("+note+"); COMMIT")
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.kept = append(c.kept, note)
		c.acknowledged.Add(1)
	} else if doubt {
		c.doubtful = append(c.doubtful, note)
	}
}

func (c *clients) read(conn *pgconn.PgConn, count *atomic.Int64) {
	leastNotes, leastTransfers := max(c.acknowledged.Load(), c.seenNotes.Load()), c.seenTransfers.Load()
	rows, _, err := c.exec(conn, `SELECT (SELECT sum(abs(balance)) FROM (`+imbalance+`) i), (SELECT n FROM counter WHERE k = 1),
		(SELECT count(*) FROM notes), (SELECT coalesce(sum(amount), 0) FROM credits)`)
	if err != nil {
		return
	}
	var got [4]int64
	for i, cell := range rows[0] {
		got[i], _ = strconv.ParseInt(string(cell), 10, 64) // NULL is 0, and fails below
	}
	if got[0] != 0 || got[1] != got[2] || got[2] < leastNotes || got[3] < leastTransfers {
		c.t.Errorf("a read has an imbalance of %d, a counter of %d, %d notes after %d, and credits of %d after %d", got[0], got[1], got[2], leastNotes, got[3], leastTransfers)
	}
	raise(&c.seenNotes, got[2])
	raise(&c.seenTransfers, got[3])
	count.Add(1)
}

func raise(n *atomic.Int64, to int64) {
	for old := n.Load(); old < to && !n.CompareAndSwap(old, to); old = n.Load() {
	}
}

// awaitProgress waits for another write, more transfers, and another read through each node.
func (c *clients) awaitProgress() {
	c.t.Helper()
	for i, counter := range []*atomic.Int64{&c.acknowledged, &c.seenTransfers, &c.reads[0], &c.reads[1], &c.reads[2]} {
		before := counter.Load()
		kafkatest.Eventually(c.t, func() error {
			if counter.Load() == before {
				return fmt.Errorf("counter %d stands at %d", i, before)
			}
			return nil
		})
	}
}

// check follows stop. A note that was refused outright must not be there.
func (c *clients) check(conn *weirtest.Conn) {
	c.t.Helper()
	conn.Expect("SELECT id FROM notes WHERE id NOT IN (0"+strings.Join(append([]string{""}, c.doubtful...), ", ")+")", c.kept...)
	conn.Expect("SELECT count(*) = count(DISTINCT id), count(*) = (SELECT n FROM counter) FROM notes", "t|t")
}

func (c *clients) String() string {
	return fmt.Sprintf("of %d writes %d were acknowledged and %d in doubt; %d reads",
		c.lastNote.Load(), len(c.kept), len(c.doubtful), c.reads[0].Load()+c.reads[1].Load()+c.reads[2].Load())
}

func etcdClient(t *testing.T, site *weirtest.Site) *etcd.Client {
	client, err := etcd.New(etcd.Config{Endpoints: []string{site.Etcd}, Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// auditLedger follows every change in etcd. The function that it returns checks that it has seen
// them all, and that no epoch committed under a leader or with a node that had been deposed.
func auditLedger(t *testing.T, site *weirtest.Site) func() {
	const prefix = "/weir/weir/"
	client := etcdClient(t, site)
	changes := client.Watch(t.Context(), prefix, etcd.WithPrefix(), etcd.WithRev(1))
	return func() {
		_, err := client.Put(t.Context(), prefix+"audited", "")
		must(t, err)
		a := &audit{members: map[string]int64{}}
		for change := range changes {
			must(t, change.Err())
			for _, e := range change.Events {
				if key := strings.TrimPrefix(string(e.Kv.Key), prefix); key != "audited" {
					must(t, a.take(key, e))
				} else if t.Logf("%d commits in %d terms", a.commits, a.term); a.commits == 0 {
					t.Fatal("the audit has seen no commit")
				} else {
					return
				}
			}
		}
		t.Fatal("the audit has lost its watch")
	}
}

type audit struct {
	// members has the incarnation of each name, and leader the revision of the last election, or 0.
	members map[string]int64
	leader  int64
	// term is the last that has begun, and beganUnder is what leader then was.
	term, beganUnder int64
	epoch, commits   int64
}

func (a *audit) take(key string, e *etcd.Event) error {
	var value struct {
		Term, Epoch int64
		Segments    []struct{ Incarnation int64 }
	}
	switch name, member := strings.CutPrefix(key, "live/nodes/"); {
	case member:
		a.members[name] = e.Kv.CreateRevision // which is 0 in a deletion
	case key == "live/leader":
		a.leader = e.Kv.CreateRevision
	case e.Type == etcd.EventTypeDelete || key != "head" && !strings.HasPrefix(key, "log/"):
	case json.Unmarshal(e.Kv.Value, &value) != nil:
		return fmt.Errorf("%s is %s", key, e.Kv.Value)
	case key == "head" && value.Term > a.term:
		a.term, a.beganUnder = value.Term, a.leader
	case key != "head":
		if value.Term != a.term || a.leader == 0 || a.leader != a.beganUnder || value.Epoch <= a.epoch {
			return fmt.Errorf("%s has committed after %+v", e.Kv.Value, *a)
		}
		for _, s := range value.Segments {
			if !a.isMember(s.Incarnation) {
				return fmt.Errorf("%s has committed, and the members are %v", e.Kv.Value, a.members)
			}
		}
		a.epoch, a.commits = value.Epoch, a.commits+1
	}
	return nil
}

func (a *audit) isMember(incarnation int64) bool {
	for _, member := range a.members {
		if member == incarnation {
			return true
		}
	}
	return false
}
