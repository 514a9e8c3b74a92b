package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"time"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dormant"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	defaultClusterName  = "weir"
	defaultLease        = 5 * time.Second
	defaultBaseInterval = 30 * time.Second
	// minLease is the shortest that etcd grants with its default settings.
	minLease = 2 * time.Second
	maxLease = 5 * time.Minute
)

// Cluster says where a cluster keeps its state. Etcd and Store are required.
type Cluster struct {
	// Etcd lists endpoints, as host:port or as URLs.
	Etcd []string
	// Store is a location like that of backups, which only this cluster uses.
	Store string
	// Name tells the cluster from others in the same etcd. The default is "weir".
	Name string
	// TLS has the node's certificate and, as RootCAs, the authority of all nodes' certificates.
	// Nodes need it unless they are on loopback, and offer it to an etcd whose URLs are https.
	TLS *tls.Config
}

// Node makes a DB a member of a Cluster. Only Name is required besides that.
type Node struct {
	Cluster Cluster
	// Name stays the same when the node starts again.
	Name string
	// Advertise is where the other nodes reach this one, and Listen where it takes their calls.
	// Each defaults to the other, and both to a free port on loopback.
	Advertise, Listen string
	// Lease is how long a node may be silent before others take over its work, in whole seconds.
	// The default is 5 s.
	Lease time.Duration
	// BaseInterval is how often the log in the store is replaced by a copy of the state. The default is 30 s.
	BaseInterval time.Duration
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func checkName(of, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name of a %s has up to 63 letters, digits, dots, hyphens and underscores, and %q will not do", of, name)
	}
	return nil
}

func (c Cluster) resolve() (resolved cluster.Config, err error) {
	resolved = cluster.Config{Name: cmp.Or(c.Name, defaultClusterName), Etcd: c.Etcd, TLS: c.TLS, Lease: defaultLease}
	if len(c.Etcd) == 0 || c.Store == "" {
		return resolved, errors.New("a cluster needs both etcd and a store")
	} else if c.TLS != nil && (c.TLS.RootCAs == nil || len(c.TLS.Certificates) == 0 && c.TLS.GetCertificate == nil) {
		return resolved, errors.New("TLS between nodes needs a certificate and the authority of the others'")
	}
	resolved.Store, err = backup.ParseLocation(c.Store)
	return resolved, cmp.Or(checkName("cluster", resolved.Name), err)
}

// resolve opens the listener.
func (n Node) resolve() (c cluster.Config, err error) {
	if c, err = n.Cluster.resolve(); err != nil {
		return c, err
	}
	c.Node, c.Lease, c.BaseInterval = n.Name, cmp.Or(n.Lease, defaultLease), cmp.Or(n.BaseInterval, defaultBaseInterval)
	if c.Lease < minLease || c.Lease > maxLease || c.Lease%time.Second != 0 {
		return c, fmt.Errorf("the lease must be a whole number of seconds from %v to %v, not %v", minLease, maxLease, c.Lease)
	} else if c.BaseInterval < time.Second {
		return c, fmt.Errorf("the base interval must be at least 1s, not %v", c.BaseInterval)
	} else if err := checkName("node", n.Name); err != nil {
		return c, err
	}
	if c.Listener, err = net.Listen("tcp", cmp.Or(n.Listen, n.Advertise, "127.0.0.1:0")); err != nil {
		return c, fmt.Errorf("cannot listen for the other nodes: %w", err)
	}
	if c.Address, err = advertised(n.Advertise, c.Listener.Addr()); err == nil && c.TLS == nil && (!access.IsLocal(c.Listener.Addr()) || !isLoopback(c.Address)) {
		err = fmt.Errorf("other machines can reach this node at %s, so it needs a certificate with which the nodes know each other", c.Address)
	}
	if err != nil {
		return c, errors.Join(err, c.Listener.Close())
	}
	return c, nil
}

// advertised fills in what an address leaves open from the listener's.
func advertised(address string, listening net.Addr) (string, error) {
	host, port, err := net.SplitHostPort(cmp.Or(address, listening.String()))
	if ip, notIP := netip.ParseAddr(host); err == nil && (host == "" || notIP == nil && ip.IsUnspecified()) {
		err = fmt.Errorf("the other nodes cannot call %s: advertise an address of this machine", cmp.Or(address, listening.String()))
	}
	if port == "0" {
		_, port, _ = net.SplitHostPort(listening.String())
	}
	return net.JoinHostPort(host, port), err
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// join is open for a node.
func join(dir string, resolved database.Options, o Options) (*DB, error) {
	config, err := o.Node.resolve()
	if err != nil {
		return nil, err
	}
	node, err := cluster.Join(dir, resolved, config)
	if err != nil {
		return nil, err
	}
	db, err := newDB(node.DB(), node.Close, o.Access)
	if err != nil {
		return nil, err
	}
	db.node = node
	node.Start(db.backend)
	ctx, leave, _ := db.enter(context.Background()) // nobody can have closed it
	go func() {
		defer leave()
		db.arrive(db.settleIn(ctx, o))
	}()
	return db, nil
}

// settleIn does what Open does before it returns where there is no cluster, once that can be done.
func (db *DB) settleIn(ctx context.Context, o Options) error {
	for warned := time.Now(); ; {
		err := db.node.Await(ctx, "start")
		if err == nil && o.Paused {
			err = db.Exec(ctx, "PAUSE")
		}
		if err == nil {
			err = db.setRootPassword(ctx, o.Access)
		}
		switch code := sqlerr.Code(SQLState(err)); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case code != sqlerr.SerializationFailure && code != sqlerr.IOError && code != sqlerr.StatementCompletionUnknown:
			return err
		case time.Since(warned) > time.Minute:
			warned = time.Now()
			db.logger.Warn("the node is not ready yet", "cause", err)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// arrive ends the wait of Ready.
func (db *DB) arrive(err error) {
	db.arrival = err
	close(db.arrived)
}

// Ready waits until a node of a cluster has its vnodes for the first time, which [Open] does not.
// Until then [DB.Serve] refuses clients. It returns at once for a DB that is in no cluster.
func (db *DB) Ready(ctx context.Context) error {
	select {
	case <-db.arrived:
		return db.arrival
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// admits returns why no client is let in yet, or nil. Before its first commit a node does not know the users.
func (db *DB) admits() error {
	select {
	case <-db.arrived:
		return db.arrival
	default:
		return sqlerr.New(sqlerr.CannotConnectNow, "the node is starting, and does not hold the committed epoch yet")
	}
}

// readiness returns what /readyz has to say against sending clients here, or nil.
func (db *DB) readiness(ctx context.Context) error {
	if err := db.admits(); err != nil {
		return err
	} else if db.node != nil {
		return db.node.Ready(ctx)
	}
	return db.backend.DB.Failure()
}

// RestoreCluster founds a cluster on a backup, which may be of any number of nodes or of a server
// alone. It works in dir, which must be empty or missing and is left so, or else in a temporary
// directory, and needs room there for the whole backup. The nodes then start with empty directories.
func RestoreCluster(ctx context.Context, from string, to Cluster, dir string, o RestoreOptions) (restored Restored, err error) {
	config, err := to.resolve()
	if err != nil {
		return restored, err
	}
	site, err := cluster.OpenSite(ctx, config)
	if err != nil {
		return restored, err
	}
	defer site.Close()
	if err := site.CheckVacant(ctx); err != nil {
		return restored, err
	}
	if dir == "" {
		if dir, err = os.MkdirTemp("", "weir-restore-"); err != nil {
			return restored, err
		}
		defer os.RemoveAll(dir)
	}
	into, err := fetch(ctx, from, dir, o, func(b Backup, d *dormant.DB) (err error) {
		restored.From = b
		if restored.Lineage, err = d.Adopt(b.ID); err != nil {
			return err
		}
		return site.Found(ctx, d.Store(), d.Record)
	})
	if err != nil {
		return restored, err
	}
	return restored, into.Abort()
}
