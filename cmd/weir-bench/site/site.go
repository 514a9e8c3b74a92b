// Package site runs a cluster of weir binaries on the etcd and the S3 server of scripts/servers.
//
// It is not part of weir's public API.
package site

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const (
	// Size is the number of nodes.
	Size = 3
	// StoreDelay is added to each request to the store, to stand for one that is far away.
	StoreDelay = 50 * time.Millisecond

	balanceTimeout = 5 * time.Minute
)

// Site is a running cluster.
type Site struct {
	Nodes [Size]*Node
	Etcd  string
	// Writes counts the requests to the store that put or list, and Reads and Deletes the others.
	Writes, Reads, Deletes atomic.Int64

	binary string
	flags  []string
}

// Node is one of a Site. Its Server is nil while it is not running.
type Node struct {
	*server.Server
	Name, Dir string

	stop  chan struct{}
	ended chan error
}

// With starts a new cluster, calls use once the nodes have equal shares, and stops them. Each node has the flags.
func With(ctx context.Context, binary string, use func(*Site) error, flags ...string) error {
	return Restored(ctx, binary, "", use, flags...)
}

// Restored is With for a cluster that starts from a backup, unless from is empty.
func Restored(ctx context.Context, binary, from string, use func(*Site) error, flags ...string) (err error) {
	s := &Site{binary: binary}
	if s.Etcd, err = server.Etcd(); err != nil {
		return err
	}
	location, err := server.S3()
	if err != nil {
		return err
	}
	store, err := url.Parse(location)
	if err != nil {
		return err
	}
	endpoint, err := url.Parse(store.Query().Get("endpoint"))
	if err != nil {
		return err
	}
	proxy := httptest.NewServer(s.distant(endpoint))
	defer proxy.Close()
	dir, err := os.MkdirTemp("", "weir-bench-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	name := rand.Text()
	store.Path, store.RawQuery = "/"+name, "endpoint="+proxy.URL
	s.flags = []string{"--etcd", s.Etcd, "--cluster", name, "--store", store.String()}
	if from != "" {
		if output, err := exec.CommandContext(ctx, binary, append([]string{"restore", "--from", from}, s.flags...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("weir restore: %w\n%s", err, output)
		}
	}
	s.flags = slices.Concat(s.flags, []string{"--lease", "5s", "--parallelism", fmt.Sprint(max(runtime.NumCPU()/Size, 1))}, flags)
	defer func() { err = errors.Join(err, s.Stop(s.Running()...)) }()
	for i := range s.Nodes {
		s.Nodes[i] = &Node{Name: fmt.Sprint("node", i+1), Dir: filepath.Join(dir, fmt.Sprint(i))}
		if err := s.Start(ctx, s.Nodes[i]); err != nil {
			return err
		}
	}
	if err := s.AwaitBalance(ctx); err != nil {
		return err
	}
	return use(s)
}

// distant counts and delays the requests to the store.
func (s *Site) distant(endpoint *url.URL) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(endpoint)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) } // a node was killed
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodDelete:
			s.Deletes.Add(1)
		case r.Method == http.MethodPut || r.URL.Query().Has("list-type"):
			s.Writes.Add(1)
		default:
			s.Reads.Add(1)
		}
		time.Sleep(StoreDelay)
		proxy.ServeHTTP(w, r)
	})
}

// Start returns once a node answers.
func (s *Site) Start(ctx context.Context, n *Node) error {
	started := make(chan *server.Server)
	stop, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- server.In(ctx, s.binary, n.Dir, append([]string{"--node", n.Name}, s.flags...), func(running *server.Server) error {
			started <- running
			<-stop
			return nil
		})
	}()
	select {
	case n.Server = <-started:
		n.stop, n.ended = stop, ended
		return nil
	case err := <-ended:
		return err
	}
}

// Stop ends some nodes at once, cleanly unless they have been killed.
func (s *Site) Stop(nodes ...*Node) (err error) {
	for _, n := range nodes {
		close(n.stop)
	}
	for _, n := range nodes {
		err, n.Server = errors.Join(err, <-n.ended), nil
	}
	return err
}

// Running returns the nodes that have been started and not stopped.
func (s *Site) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes[:]), func(n *Node) bool { return n == nil || n.Server == nil })
}

// AwaitBalance waits until the nodes that run are ready, and have equal shares.
func (s *Site) AwaitBalance(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, balanceTimeout)
	defer cancel()
	for running := s.Running(); ; time.Sleep(100 * time.Millisecond) {
		ready, err := running[0].Count(ctx, fmt.Sprint("SELECT name FROM weir.nodes WHERE state = 'ready' AND vnode_count >= ", 64/len(running)))
		if err != nil || ready == int64(len(running)) {
			return err
		}
	}
}

// Leader returns the node that leads, and one that does not.
func (s *Site) Leader(ctx context.Context) (leader, follower *Node, err error) {
	for _, n := range s.Running() {
		leads, err := n.Count(ctx, "SELECT name FROM weir.nodes WHERE leader AND name = '"+n.Name+"'")
		if err != nil {
			return nil, nil, err
		} else if leads > 0 {
			leader = n
		} else {
			follower = n
		}
	}
	if leader == nil || follower == nil {
		return nil, nil, errors.New("the cluster has no leader, or no other node")
	}
	return leader, follower, nil
}

// During returns what the nodes used together during a call. The peak is the highest of theirs.
func (s *Site) During(call func() error) (total meter.Usage, err error) {
	for _, n := range s.Running() {
		inner := call
		call = func() error {
			u, err := n.During(inner)
			total = meter.Usage{Seconds: u.Seconds, CPUSeconds: total.CPUSeconds + u.CPUSeconds, PeakRSS: max(total.PeakRSS, u.PeakRSS)}
			return err
		}
	}
	err = call()
	return total, err
}
