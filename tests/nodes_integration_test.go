//go:build integration

package tests

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// threeNodes has a table of so many rows of 1 KiB that hardly compress, and a view of it.
func threeNodes(t *testing.T, rows int, flags ...string) *weirtest.Site {
	site := weirtest.NewSite(t)
	site.Grow(3, flags...)
	site.Nodes[0].Exec(fmt.Sprintf(`CREATE TABLE kept (id int PRIMARY KEY, body text);
		CREATE MATERIALIZED VIEW summed AS SELECT id %% 100 AS part, count(*), sum(length(body)) FROM kept GROUP BY 1;
		INSERT INTO kept SELECT i, (SELECT string_agg(md5((i * 32 + j)::text), '') FROM generate_series(1, 32) j) FROM generate_series(1, %d) i`, rows))
	return site
}

// expectKept reads the table and its view through each node.
func expectKept(site *weirtest.Site, rows int) {
	for _, n := range site.Running() {
		n.Expect("SELECT count(*), sum(length(body)) FROM kept UNION ALL SELECT sum(count), sum(sum) FROM summed", slices.Repeat([]string{fmt.Sprintf("%d|%d", rows, rows<<10)}, 2)...)
	}
}

const placement = "SELECT name, vnodes FROM weir.nodes ORDER BY name"

func TestANodeIsNotReadyFromAPastLife(t *testing.T) {
	const rows = 5000
	site := threeNodes(t, rows)
	leader, n := site.Leader(), site.Followers()[0]
	incarnation := "SELECT incarnation FROM weir.nodes WHERE name = '" + n.Name + "'"
	past := leader.Number(incarnation)

	n.Kill()
	n.Wipe()
	site.StoreLink.Delay.Store(int64(50 * time.Millisecond))
	n.Launch(n.Flags...)
	leader.Await(fmt.Sprintf("SELECT state, incarnation > %d, bytes_to_fetch > 0 FROM weir.nodes WHERE name = '%s'", past, n.Name), "recovering|t|t")
	site.StoreLink.Delay.Store(int64(time.Second))
	if status, body := n.Get("/readyz"); status != http.StatusServiceUnavailable {
		t.Errorf("a node without its vnodes answers /readyz with %d %s", status, body)
	}
	if status, _ := n.Get("/healthz"); status != http.StatusOK {
		t.Errorf("a node that is recovering answers /healthz with %d", status)
	}
	if _, err := pgconn.Connect(t.Context(), n.URL()); err == nil || !strings.Contains(err.Error(), "57P03") {
		t.Errorf("a node without its vnodes answers a client with %v", err)
	}

	site.StoreLink.Delay.Store(0)
	n.AwaitReady()
	site.AwaitBalance()
	expectKept(site, rows)
	if status, body := n.Get("/readyz"); status != http.StatusOK {
		t.Errorf("a node that is ready answers /readyz with %d %s", status, body)
	}
}

func TestADisconnectShorterThanTheLeaseMovesNothing(t *testing.T) {
	site := threeNodes(t, 100, "--lease", "6s")
	leader, n := site.Leader(), site.Followers()[0]
	const members = "SELECT name, incarnation, vnodes FROM weir.nodes"
	before, logged := leader.Exec(members), len(leader.Log())
	for _, cut := range []func(bool){
		func(on bool) { n.Link.Set(map[bool]weirtest.LinkState{true: weirtest.Refusing}[on]) },
		func(on bool) { n.Signal(map[bool]syscall.Signal{true: syscall.SIGSTOP, false: syscall.SIGCONT}[on]) },
	} {
		cut(true)
		time.Sleep(1500 * time.Millisecond)
		cut(false)
		site.AwaitBalance()
		leader.Expect(members, before...)
		expectKept(site, 100)
	}
	if log := leader.Log()[logged:]; strings.Contains(log, "vnodes are placed") {
		t.Errorf("vnodes have moved:\n%s", log)
	}
}

func TestACleanStopHandsItsWorkOverFirst(t *testing.T) {
	site := threeNodes(t, 2000, "--lease", "60s") // so nothing below can be the lease's doing
	for _, n := range []*weirtest.Node{site.Followers()[0], site.Leader()} {
		n.Stop(syscall.SIGTERM)
		left := site.Running()
		left[0].Expect("SELECT sum(vnode_count) FROM weir.nodes WHERE state = 'ready'", "64")
		expectKept(site, 2000)
		if log := left[0].Log(); strings.Contains(log, "going back to the last commit") {
			t.Errorf("the stop has cost an epoch:\n%s", log)
		}
	}
}

// vnodesOf returns each node's.
func vnodesOf(c *weirtest.Conn) map[string][]string {
	all := map[string][]string{}
	for _, row := range c.Exec(placement) {
		name, vnodes, _ := strings.Cut(row, "|")
		all[name] = slices.DeleteFunc(strings.Split(vnodes, ","), func(v string) bool { return v == "NULL" })
	}
	return all
}

func tableFiles(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // files go as it walks
		if info, err := os.Stat(path); err == nil && strings.HasSuffix(path, ".sst") {
			size += info.Size()
		}
		return nil
	})
	return size
}

func TestOnlyTheVnodesThatMustMoveDoAndTheirOldOwnerKeepsNothing(t *testing.T) {
	const rows = 30_000
	site := threeNodes(t, rows)
	a := site.Nodes[0]
	before := vnodesOf(a.Conn)
	site.Grow(1)
	for name, now := range vnodesOf(a.Conn) {
		if gained := slices.DeleteFunc(now, func(v string) bool { return slices.Contains(before[name], v) }); name != "d" && len(gained) > 0 {
			t.Errorf("node %s has gained vnodes %v from a new node's coming", name, gained)
		}
	}
	expectKept(site, rows)

	if size := tableFiles(a.Dir); size < rows<<10/8 {
		t.Fatalf("node a has only %d bytes of %d rows", size, rows)
	}
	site.Nodes[1].Exec("ALTER NODE a DRAIN")
	a.Expect("SELECT state, vnode_count FROM weir.nodes WHERE name = 'a'", "drained|0")
	a.Exec("UPDATE kept SET body = reverse(body) WHERE id <= 1000")
	expectKept(site, rows)
	a.Await("SELECT coalesce(sum(bytes), 0) FROM weir.memory WHERE node = 'a' AND pool IN ('segments', 'caches', 'flight') AND owner <> 'prepared statements'", "0")
	kafkatest.Eventually(t, func() error {
		if size := tableFiles(a.Dir); size > 1<<20 {
			return fmt.Errorf("node a keeps %d bytes", size)
		}
		return nil
	})

	a.Exec("ALTER NODE b DRAIN; ALTER NODE c DRAIN")
	a.Refuse("ALTER NODE d DRAIN", "55000", "no other would take")
	a.Refuse("ALTER NODE e DRAIN", "42704", `"e"`)
	a.Exec("ALTER NODE a RESUME; ALTER NODE b RESUME; ALTER NODE c RESUME")
	site.AwaitBalance()
	expectKept(site, rows)
}

func TestACountHoldsWhileKeysAreRewrittenAndMoved(t *testing.T) {
	site := threeNodes(t, 1000, "--spill-threshold", "4KiB")
	a, b, c := site.Nodes[0], site.Nodes[1], site.Nodes[2]
	moved := make(chan error, 1)
	go func() {
		_, err := c.Try("ALTER NODE a DRAIN; ALTER NODE a RESUME; ALTER TABLE kept SET PARALLELISM = 4; ALTER NODE b DRAIN")
		moved <- err
	}()
	for len(moved) == 0 {
		a.Exec("UPDATE kept SET body = reverse(body)")
		b.Expect("SELECT count(*) FROM kept", "1000")
	}
	must(t, <-moved)
	expectKept(site, 1000)
}

func TestOldSegmentsAndBasesLeaveTheStore(t *testing.T) {
	site := threeNodes(t, 1000)
	store := place{t: t, bucket: s3Bucket(t, site.Direct)}
	for began := time.Now(); time.Since(began) < 5*time.Second; {
		site.Nodes[1].Exec("UPDATE kept SET body = reverse(body)")
	}
	kafkatest.Eventually(t, func() error {
		var stored int64
		for _, key := range store.keys("bases/files/") {
			if attributes, err := store.bucket.Attributes(t.Context(), key); err == nil {
				stored += attributes.Size
			}
		}
		if segments, bases := store.keys("segments/"), store.keys("bases/backups/"); len(segments) > 0 || len(bases) != 1 || stored > 32<<20 {
			return fmt.Errorf("the store has %d segments, and %d bases of %d bytes", len(segments), len(bases), stored)
		}
		return nil
	})
	for _, n := range site.Nodes {
		n.Kill()
		n.Wipe()
	}
	site.Nodes[2].Restart()
	expectKept(site, 1000)
}

func TestWithoutEtcdOrTheStoreNothingCommitsAndTheErrorSaysSo(t *testing.T) {
	site := threeNodes(t, 100)
	n := site.Followers()[0]
	n.Exec("CREATE TABLE written (id int)")
	refused := func(id int, cause string) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			_, err := n.Try(fmt.Sprint("INSERT INTO written VALUES (", id, ")"))
			if err == nil {
				t.Fatal("a write has been acknowledged")
			} else if !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "40003") {
				return err
			}
			return nil
		})
	}
	accepted := func(id int) {
		kafkatest.Eventually(t, func() error {
			_, err := n.Try(fmt.Sprint("INSERT INTO written VALUES (", id, ")"))
			return err
		})
	}

	site.StoreLink.Set(weirtest.Refusing)
	refused(-1, "s3://backups/")
	expectKept(site, 100)
	site.StoreLink.Set(weirtest.Up)
	accepted(1)

	site.KillEtcd()
	kafkatest.Eventually(t, func() error {
		if status, body := n.Get("/readyz"); status == http.StatusOK || !strings.Contains(body, "etcd") {
			return fmt.Errorf("/readyz says %d %s", status, body)
		}
		return nil
	})
	refused(-2, "cannot use etcd at "+site.Etcd)
	n.Expect("SELECT state, detail LIKE '%etcd%' FROM weir.nodes WHERE name = '"+n.Name+"'", "recovering|t")
	site.StartEtcd()
	accepted(2)
	site.AwaitBalance()
	n.Expect("SELECT id FROM written", "1", "2")
	expectKept(site, 100)
}

func TestANodeOfAnotherClusterOrVersionIsRefused(t *testing.T) {
	site, other := weirtest.NewSite(t), weirtest.NewSite(t)
	site.Grow(1)
	other.Grow(1)
	other.Stop()
	alone := weirtest.Start(t)
	alone.Exec("CREATE TABLE t (k int)")
	alone.Stop(syscall.SIGTERM)

	n := site.Add()
	refused := func(part string, flags ...string) {
		t.Helper()
		expectParts(t, weir(t, 1, n.Args(slices.Concat(n.Flags, flags)...)...), part)
	}
	refused("belongs to cluster", "--data", other.Nodes[0].Dir)
	refused("holds a database that is in no cluster", "--data", alone.Dir)
	refused("is not the store of cluster", "--store", other.Store.String())
	refused("is not the store of cluster", "--store", t.TempDir())
	refused("which etcd does not know", "--cluster", "another")
	refused("another node has that name", "--node", "a")
	refused("needs a certificate", "--advertise", "node.invalid:4570")
	expectParts(t, weir(t, 1, other.Nodes[0].Args()...), "belongs to a node of a cluster")

	_, err := etcdClient(t, site).Put(t.Context(), "/weir/weir/live/nodes/z", `{"Name": "z", "Protocol": 99}`)
	must(t, err)
	refused(`node "z" speaks version 99`)
}

// nodeTLS returns the flags of a node that shows one identity, and trusts another.
func nodeTLS(t *testing.T, own, authority *kafkatest.Identity) (flags []string) {
	for flag, content := range map[string]string{"--node-cert": own.Certificate, "--node-key": own.Key(""), "--node-ca": authority.Certificate} {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, []byte(content), 0o600))
		flags = append(flags, flag, path)
	}
	return flags
}

func TestNodesKnowEachOtherByTheirCertificates(t *testing.T) {
	authority, stranger := kafkatest.NewAuthority(t), kafkatest.NewAuthority(t)
	site := threeNodes(t, 100, nodeTLS(t, authority.Issue("127.0.0.1"), authority)...)
	expectKept(site, 100)

	plain := site.Add()
	expectParts(t, weir(t, 1, plain.Args(plain.Flags...)...), "only one has a certificate")
	n := site.Add(nodeTLS(t, stranger.Issue("127.0.0.1"), authority)...)
	n.Launch(n.Flags...)
	site.Nodes[0].Await("SELECT state, vnode_count, detail LIKE '%certificate%' FROM weir.nodes WHERE name = 'e'", "unreachable|0|t")
	if status, _ := n.Get("/readyz"); status == http.StatusOK {
		t.Error("a node whose certificate no other trusts is ready")
	}
	n.Kill()
	expectKept(site, 100)
}

func TestSessionsOnDifferentNodesShareLocksAndNotTemporaryTables(t *testing.T) {
	site := threeNodes(t, 10)
	followers := site.Followers()
	x, y := followers[0], followers[1]
	x.Exec("CREATE TABLE other (k int); INSERT INTO other VALUES (1); CREATE TEMP TABLE mine (k int); INSERT INTO mine VALUES (7)")
	y.Refuse("SELECT * FROM mine", "42P01")

	x.Exec("BEGIN; DELETE FROM kept WHERE id = 1")
	y.Exec("SET lock_timeout = '200ms'")
	y.Refuse("DELETE FROM kept", "55P03", "on "+x.Name)
	y.Exec("RESET lock_timeout; BEGIN; DELETE FROM other")
	blocked := make(chan error, 1)
	go func() {
		_, err := y.Try("DELETE FROM kept WHERE id = 2")
		blocked <- err
	}()
	site.Leader().Await("SELECT count(*) FROM weir.waits WHERE waiter LIKE '% on "+y.Name+"' AND holder LIKE '% on "+x.Name+"'", "1")
	must(t, y.PG.PgConn().CancelRequest(context.Background()))
	if err := <-blocked; err == nil || !strings.Contains(err.Error(), "57014") {
		t.Fatalf("a canceled wait for a lock has ended with %v", err)
	}
	y.Exec("ROLLBACK")

	// The locks were the leader's, so the transaction cannot commit under another.
	leader := site.Leader()
	leader.Kill()
	leader.Restart()
	site.AwaitBalance()
	x.Refuse("COMMIT", "40001")
	x.Expect("SELECT * FROM mine", "7")
	expectKept(site, 10)

	x.Kill()
	y.Await("SELECT count(*) FROM weir.nodes", "2")
	y.Await("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%'", "0")
}

func TestASessionThatEndsWithoutALeaderLeavesNoTemporaryTables(t *testing.T) {
	site := threeNodes(t, 10)
	n := site.Followers()[0]
	n.Exec("CREATE TEMP TABLE staying (k int)")
	leaving := n.Connect()
	leaving.Exec("CREATE TEMP TABLE leaving (k int)")

	site.Leader().Kill()
	must(t, leaving.PG.Close(t.Context()))
	n.Await("SELECT count(*) FROM weir.nodes", "2")
	n.Await("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%'", "1")
	n.Expect("SELECT count(*) FROM staying", "0")
}
