//go:build integration

package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults the cluster's fault run injects")
	faultSeed  = flag.Uint64("fault-seed", 1, "the seed of that run")
)

// pastTheLease is longer than the lease of weirtest's nodes, with the time that etcd takes to notice.
const pastTheLease = 3500 * time.Millisecond

// A fault begins, lasts for the given time and is put right.
var faults = []struct {
	name   string
	inject func(site *weirtest.Site, n *weirtest.Node, lasts time.Duration)
}{
	{"kill", func(_ *weirtest.Site, n *weirtest.Node, lasts time.Duration) {
		n.Kill()
		time.Sleep(lasts)
		n.Restart()
	}},
	{"wipe", func(_ *weirtest.Site, n *weirtest.Node, lasts time.Duration) {
		n.Kill()
		n.Wipe()
		time.Sleep(lasts)
		n.Restart()
	}},
	{"freeze", func(_ *weirtest.Site, n *weirtest.Node, lasts time.Duration) {
		n.Signal(syscall.SIGSTOP)
		time.Sleep(pastTheLease + lasts/4)
		n.Signal(syscall.SIGCONT)
	}},
	{"refusing link", func(_ *weirtest.Site, n *weirtest.Node, lasts time.Duration) { cut(n.Link, weirtest.Refusing, lasts) }},
	{"silent link", func(_ *weirtest.Site, n *weirtest.Node, lasts time.Duration) { cut(n.Link, weirtest.Silent, 2*lasts) }},
	{"store", func(site *weirtest.Site, _ *weirtest.Node, lasts time.Duration) {
		cut(site.StoreLink, []weirtest.LinkState{weirtest.Refusing, weirtest.Silent}[lasts%2], lasts)
	}},
	{"etcd", func(site *weirtest.Site, _ *weirtest.Node, lasts time.Duration) {
		site.KillEtcd()
		time.Sleep(lasts)
		site.StartEtcd()
	}},
}

func cut(link *weirtest.Relay, state weirtest.LinkState, lasts time.Duration) {
	link.Set(state)
	time.Sleep(lasts)
	link.Set(weirtest.Up)
}

// busyBank is a cluster that keeps the ledger, sends it to Kafka, and has clients on every node.
type busyBank struct {
	*weirtest.Site
	t               *testing.T
	bank            *bank
	clients         *clients
	copies, balance *kafkatest.Consumer
	audit           func()
}

func openBusyBank(t *testing.T) *busyBank {
	const partitions = 6
	b := &busyBank{Site: weirtest.NewSite(t), t: t}
	b.audit = auditLedger(t, b.Site)
	b.Grow(3)
	in, copies, balance := newTopic(t, partitions), newTopic(t, 2), newTopic(t, 1)
	b.Nodes[0].Exec("CREATE TABLE transfers" + transferColumns + " APPEND ONLY" + from(in) + ";" + ledger + ";" + clientTables + `;
		CREATE SINK copies AS SELECT id FROM transfers` + to(copies, "PLAIN") + `;
		CREATE SINK balance AS SELECT 1 AS k, balance, (SELECT count(*) FROM transfers) AS n FROM total` + to(balance, "UPSERT", "primary_key = 'k'"))
	b.copies, b.balance = copies.Consume(), balance.Consume()
	b.bank, b.clients = openBank(t, in, partitions, 4), startClients(t, b.Nodes)
	return b
}

// close checks that nothing is lost, and nothing is there twice.
func (b *busyBank) close() {
	b.bank.stop()
	b.clients.stop()
	n := b.Nodes[0]
	n.Exec("FLUSH SOURCES; FLUSH SINKS")
	n.Expect("SELECT * FROM balances", b.bank.books()...)
	n.Expect("SELECT count(*), count(DISTINCT id) FROM transfers", fmt.Sprintf("%d|%[1]d", b.bank.sent))
	b.clients.check(n.Conn)
	expectEachOnce(b.t, b.copies.Drain(2), 0, b.bank.sent)
	last := -1
	for _, r := range b.balance.Drain(1) {
		var row struct {
			Balance json.Number
			N       int
		}
		if must(b.t, json.Unmarshal(r.Value, &row)); row.Balance != "0" || row.N <= last {
			b.t.Fatalf("after %d transfers the sink has sent %s", last, r.Value)
		}
		last = row.N
	}
	if last != b.bank.sent {
		b.t.Errorf("the sink has sent the total of %d transfers, out of %d", last, b.bank.sent)
	}
	b.audit()
	b.t.Logf("%d transfers; %s", b.bank.sent, b.clients)
}

func TestFaultsLoseNothingRepeatNothingAndShowNothingStale(t *testing.T) {
	b, random := openBusyBank(t), rand.New(rand.NewPCG(*faultSeed, 0))
	var order []int
	for i := range *faultCount {
		if len(order) == 0 {
			order = random.Perm(len(faults))
		}
		fault, victim, lasts := faults[order[0]], b.Nodes[random.IntN(3)], time.Duration(random.Int64N(int64(pastTheLease+time.Second)))
		if order = order[1:]; random.IntN(3) == 0 {
			victim = b.Leader()
		}
		rescale := []string{
			"ALTER NODE " + b.Nodes[random.IntN(3)].Name + " DRAIN",
			fmt.Sprint("ALTER MATERIALIZED VIEW balances SET PARALLELISM = ", 1+random.IntN(9)),
		}[random.IntN(4)/3]
		began, through := time.Now(), b.Nodes[(slices.Index(b.Nodes, victim)+1)%3].Connect()
		var rescaling sync.WaitGroup
		rescaling.Go(func() { _, _ = through.Try(rescale) }) // the fault may fail it, at any point
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		fault.inject(b.Site, victim, lasts)
		rescaling.Wait()

		kafkatest.Eventually(t, func() error {
			_, err := through.Try("ALTER NODE a RESUME; ALTER NODE b RESUME; ALTER NODE c RESUME")
			return err
		})
		b.AwaitBalance()
		b.clients.awaitProgress()
		t.Logf("fault %d: %s of node %s for %v during %s, and all is well after %v", i+1, fault.name, victim.Name, lasts.Round(time.Millisecond), rescale, time.Since(began).Round(time.Millisecond))
		if must(t, through.PG.Close(t.Context())); t.Failed() {
			return
		}
	}
	b.close()
}

func TestARollingRestartLosesNothing(t *testing.T) {
	b := openBusyBank(t)
	b.clients.awaitProgress()
	for _, n := range b.Nodes {
		n.Stop(syscall.SIGTERM)
		n.Restart()
		b.AwaitBalance()
		b.clients.awaitProgress()
	}
	b.close()
}
