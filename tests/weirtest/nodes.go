package weirtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

var givenPorts sync.Map

// FreeAddress returns one on loopback that a process can be restarted on. Its port lies below
// those that outgoing connections take, and those of scripts/servers.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 10000+mathrand.IntN(10000))
		if _, given := givenPorts.LoadOrStore(address, true); given {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Site is what a cluster of weir's needs: an etcd process of its own, and a prefix in the
// S3 server of scripts/servers, behind a relay.
type Site struct {
	Etcd string
	// Store is how the nodes reach the store, and Direct how the test does.
	Store, Direct *url.URL
	StoreLink     *Relay
	Nodes         []*Node

	t    testing.TB
	args []string
	etcd *exec.Cmd
}

// NewSite starts etcd, and no node.
func NewSite(t testing.TB) *Site {
	t.Helper()
	direct, err := url.Parse(os.Getenv("WEIR_TEST_S3"))
	if err != nil || direct.Query().Get("endpoint") == "" {
		t.Fatal("WEIR_TEST_S3 is not set: run through `make integration` or `scripts/servers run`")
	}
	direct.Path = "/" + rand.Text() + "/"
	s := &Site{t: t, Etcd: FreeAddress(t), Direct: direct, Store: new(*direct)}
	s.StoreLink = NewRelay(t, strings.TrimPrefix(direct.Query().Get("endpoint"), "http://"))
	s.Store.RawQuery = "lease=3s&endpoint=http://" + s.StoreLink.Addr
	peer := "http://" + FreeAddress(t)
	s.args = []string{
		"--data-dir", t.TempDir() + "/etcd", "--listen-client-urls", "http://" + s.Etcd, "--advertise-client-urls", "http://" + s.Etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}
	t.Cleanup(s.KillEtcd)
	s.StartEtcd()
	return s
}

// StartEtcd returns once it answers.
func (s *Site) StartEtcd() {
	s.t.Helper()
	s.etcd = exec.Command("etcd", s.args...)
	s.etcd.SysProcAttr = dieWithParent()
	if err := s.etcd.Start(); err != nil {
		s.t.Fatal(err)
	}
	kafkatest.Eventually(s.t, func() error {
		response, err := http.Get("http://" + s.Etcd + "/health")
		if err != nil {
			return err
		} else if response.Body.Close(); response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	})
}

// KillEtcd returns once it is gone.
func (s *Site) KillEtcd() {
	if s.etcd != nil {
		_ = s.etcd.Process.Kill()
		_ = s.etcd.Wait() // it says that it was killed
		s.etcd = nil
	}
}

// Flags say where the cluster is.
func (s *Site) Flags() []string { return []string{"--etcd", s.Etcd, "--store", s.Store.String()} }

// Node is a Server that keeps its addresses, and that the others reach through a relay.
type Node struct {
	*Server
	Name  string
	Link  *Relay
	Flags []string
}

// clusterTroubles are what a node logs when another fails.
var clusterTroubles = []string{
	"going back to the last commit", "no longer leads", "joins again", "cannot join yet", "no leader can be elected", "the cluster cannot start",
	"cannot be moved yet", "cannot be trimmed yet", "cannot be compacted", "a sink cannot deliver", "a wait is taking long",
}

// Add makes a node, named by the next letter, and does not start it.
func (s *Site) Add(flags ...string) *Node {
	s.t.Helper()
	own := FreeAddress(s.t)
	n := &Node{Name: string(rune('a' + len(s.Nodes))), Link: NewRelay(s.t, own), Server: NewServer(s.t)}
	n.Addr, n.HTTP = FreeAddress(s.t), FreeAddress(s.t)
	n.Flags = slices.Concat(s.Flags(), []string{
		"--node", n.Name, "--node-listen", own, "--advertise", n.Link.Addr, "--listen", n.Addr, "--http", n.HTTP,
		"--lease", "2s", "--base-interval", "2s", "--memory", "256MiB", "--parallelism", "2",
	}, flags)
	n.Tolerated, s.Nodes = append(n.Tolerated, clusterTroubles...), append(s.Nodes, n)
	s.t.Cleanup(s.Stop) // before the node's own, which would have each hand over in turn
	return n
}

// Grow starts so many more nodes at once, and waits until all that run have equal shares.
func (s *Site) Grow(count int, flags ...string) {
	s.t.Helper()
	for range count {
		n := s.Add(flags...)
		n.Launch(n.Flags...)
	}
	for _, n := range s.Nodes[len(s.Nodes)-count:] {
		n.AwaitReady()
	}
	s.AwaitBalance()
}

// Running returns the nodes that have a process.
func (s *Site) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n *Node) bool { return n.process == nil })
}

// AwaitBalance waits until the nodes that run are ready, and have equal shares.
func (s *Site) AwaitBalance() {
	s.t.Helper()
	running := s.Running()
	running[0].Await(fmt.Sprintf("SELECT count(*), count(*) FILTER (WHERE state = 'ready' AND vnode_count >= %d), sum(vnode_count) FROM weir.nodes", 64/len(running)),
		fmt.Sprintf("%d|%[1]d|64", len(running)))
}

// Leader returns the node that leads, once one that runs does.
func (s *Site) Leader() (leader *Node) {
	s.t.Helper()
	running := s.Running()
	kafkatest.Eventually(s.t, func() error {
		names := running[0].Exec("SELECT name FROM weir.nodes WHERE leader")
		i := slices.IndexFunc(running, func(n *Node) bool { return slices.Contains(names, n.Name) })
		if i < 0 {
			return fmt.Errorf("the leader is %q", names)
		}
		leader = running[i]
		return nil
	})
	return leader
}

// Followers returns the others that run.
func (s *Site) Followers() []*Node {
	s.t.Helper()
	leader := s.Leader()
	return slices.DeleteFunc(s.Running(), func(n *Node) bool { return n == leader })
}

// Stop ends all nodes at once, cleanly.
func (s *Site) Stop() {
	var stopping sync.WaitGroup
	for _, n := range s.Running() {
		stopping.Go(func() {
			if state := n.end(syscall.SIGTERM); !state.Success() {
				s.t.Errorf("node %s ended with %v", n.Name, state)
			}
		})
	}
	stopping.Wait()
}

// Restart starts a node that is not running, and waits until it is ready.
func (n *Node) Restart() {
	n.t.Helper()
	n.Start(n.Flags...)
}

// Wipe empties the disk of a node that is not running.
func (n *Node) Wipe() {
	n.t.Helper()
	if err := os.RemoveAll(n.Dir); err != nil {
		n.t.Fatal(err)
	}
}

// Number returns the one integer that a query gives.
func (c *Conn) Number(sql string) int {
	c.t.Helper()
	number, err := strconv.Atoi(strings.Join(c.Exec(sql), " "))
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return number
}
