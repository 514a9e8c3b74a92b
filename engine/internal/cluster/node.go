// Package cluster makes a database one of several nodes. It is not part of weir's public API.
//
// etcd holds the members, the leader and the committed epoch, and an object store holds the
// data. A node's own store is a copy of its vnodes, which any node can build again.
// protocol.go has the course of an epoch.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

const (
	// retryInterval follows a failure that may soon pass.
	retryInterval = 200 * time.Millisecond
	// startPatience is how long a node that is starting waits for etcd and the store.
	startPatience = 30 * time.Second
	// farewell bounds each request to etcd by a node that is stopping.
	farewell = time.Second
	// complaintInterval is how seldom the log hears of the same trouble.
	complaintInterval = time.Minute
)

// Config describes a cluster, and a node's place in it. Only TLS is optional.
type Config struct {
	Name  string
	Etcd  []string
	Store backup.Location
	TLS   *tls.Config
	// Lease is a whole number of seconds.
	Lease, BaseInterval time.Duration

	Node string
	// Listener is the node's from Join on, and is reached by the others at Address.
	Listener net.Listener
	Address  string
}

// Node is a member of a cluster. It implements database.Cluster.
type Node struct {
	Site
	config   Config
	identity ledger.Identity
	// announced is what each incarnation says of itself.
	announced ledger.Member
	birth     int64
	started   time.Time
	db        *database.DB
	host      Host
	network   *wire.Network
	logger    *slog.Logger

	member atomic.Pointer[ledger.Membership]
	roster watched[ledger.Roster]
	// leader is nil unless this node is.
	leader atomic.Pointer[leader]
	// served is set once the node has held the committed epoch.
	served, stopping atomic.Bool

	// worker is that of the latest term, which may be over.
	worker                   watched[*worker]
	succession               sync.Mutex
	shown                    watched[shown]
	shelf                    shelf
	offers                   offers
	rebuilds                 rebuilds
	baseHashes, backupHashes hashes
	complaints               sync.Map

	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
}

// Join opens a data directory and announces the node, which then needs Start or Close.
func Join(dir string, o database.Options, c Config) (_ *Node, err error) {
	n := &Node{
		config: c, birth: 1 + rand.Int64N(math.MaxInt32), started: time.Now(), logger: o.Logger,
		shelf: shelf{parts: map[position]*storage.Snapshot{}, pinned: map[position]int{}}, offers: offers{open: map[int64]*offer{}},
	}
	n.ctx, n.cancel = context.WithCancelCause(context.Background())
	if n.Site, err = OpenSite(n.ctx, c); err != nil {
		return nil, errors.Join(err, c.Listener.Close())
	}
	if err := n.join(dir, o); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) join(dir string, o database.Options) error {
	c := n.config
	err := n.patiently(func() (err error) {
		n.identity, err = identify(n.ctx, n.ledger, n.archive)
		return err
	})
	if err != nil {
		return err
	}
	if n.db, err = database.OpenMember(dir, o, n.identity.Key); err != nil {
		return err
	}
	n.db.Register(n)
	n.network = wire.New(wire.Options{Token: n.identity.Token, TLS: c.TLS, Patience: c.Lease})
	n.announced = ledger.Member{Peer: wire.Peer{Name: c.Node, Address: c.Address}, Birth: n.birth, Parallelism: o.Parallelism, Protocol: protocol, TLS: c.TLS != nil}
	if n.announced.Disk, err = claimDirectory(dir, n.db.Store, n.identity.ID); err != nil {
		return err
	}
	return n.patiently(n.announce)
}

// patiently repeats a step of the start while etcd or the store is away.
func (n *Node) patiently(step func() error) error {
	for began := time.Now(); ; rest(n.ctx, retryInterval, nil) {
		err := step()
		if err == nil || sqlerr.From(err).Code != sqlerr.IOError || time.Since(began) > startPatience {
			return err
		}
		n.complain("the node cannot join yet", err)
	}
}

// announce begins an incarnation, if the members are ones that it can work with. It looks
// afterwards, so that of two that join at once at least one sees the other.
func (n *Node) announce() error {
	m, err := n.ledger.Join(n.ctx, n.announced)
	if err != nil {
		return err
	}
	roster, _, err := n.ledger.Roster(n.ctx)
	for _, other := range roster.Members {
		if other.Protocol != protocol {
			err = fmt.Errorf("node %q speaks version %d of the cluster's protocol, and this weir speaks version %d: stop all nodes to change between them", other.Name, other.Protocol, protocol)
		} else if other.TLS != m.TLS {
			err = fmt.Errorf("of this node and %q only one has a certificate: give one to every node", other.Name)
		}
	}
	if err != nil {
		n.leave(m)
		return err
	}
	n.member.Store(m)
	n.network.Become(m.Incarnation)
	return nil
}

// DB returns the node's database, which Close closes.
func (n *Node) DB() *database.DB { return n.db }

// Start has the node take part.
func (n *Node) Start(host Host) {
	n.host = host
	network := n.network
	termMethod.Handle(network, n.serveTerm)
	lineMethod.Handle(network, n.serveLine)
	readMethod.Handle(network, n.serveRead)
	pullMethod.Handle(network, n.servePull)
	cutMethod.Handle(network, n.serveCut)
	indexMethod.Answer(network, n.serveIndex)
	shownMethod.Answer(network, func(ctx context.Context, at position) (struct{}, error) { return struct{}{}, n.awaitShown(ctx, at) })
	surveyMethod.Answer(network, n.serveSurvey)
	statusMethod.Answer(network, n.serveStatus)
	readingsMethod.Answer(network, n.serveReadings)
	seatedMethod.Answer(network, n.serveSeated)
	prefetchMethod.Answer(network, n.servePrefetch)
	pingMethod.Answer(network, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	network.Handle(arbiterMethod, n.serveArbiter)
	network.Handle(errandMethod, n.serveErrand)
	n.running.Go(func() {
		if err := network.Serve(n.ctx, n.config.Listener); err != nil {
			n.logger.Error("the other nodes can no longer call this one", "error", err)
		}
	})
	n.running.Go(func() {
		n.ledger.Follow(n.ctx, func(r ledger.Roster) {
			if last := n.roster.load(); r.Leader != last.Leader || !slices.Equal(r.Members, last.Members) || !slices.Equal(r.Drained, last.Drained) {
				network.SetPeers(peersOf(r))
				n.roster.set(r)
			}
		})
	})
	n.running.Go(n.live)
	n.running.Go(n.tidy)
}

// live stands for election whenever there is no leader, and joins again whenever the lease has run out.
func (n *Node) live() {
	for ok := true; ok; {
		m := n.member.Load()
		roster, changed := n.roster.get()
		switch _, listed := roster.Member(m.Incarnation); {
		case n.stopping.Load():
		case m.Context().Err() != nil:
			n.complain("the node joins again, as a new incarnation", context.Cause(m.Context()))
			if err := n.announce(); err != nil && n.ctx.Err() == nil {
				n.complain("the node cannot join yet", err)
			}
		case listed && (roster.Leader == 0 || roster.Leader == m.Incarnation) && m.Check() == nil && n.ping(n.ctx, m.Peer) == nil:
			if office, err := m.Campaign(n.ctx); err != nil && n.ctx.Err() == nil {
				n.complain("no leader can be elected", err)
			} else if office != nil {
				n.lead(m, office)
				changed = nil // another node gets the first chance
			}
		}
		ok = rest(n.ctx, retryInterval, changed)
	}
}

// complain logs trouble that is being retried.
func (n *Node) complain(message string, err error) {
	if last, ok := n.complaints.Load(message); !ok || time.Since(last.(time.Time)) > complaintInterval {
		n.complaints.Store(message, time.Now())
		n.logger.Warn(message, "cause", err)
	}
}
