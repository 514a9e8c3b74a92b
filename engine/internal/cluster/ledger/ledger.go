// Package ledger is what a cluster keeps in etcd. It is not part of weir's public API,
// though the keys and their JSON are part of the format:
//
//	identity           what tells this cluster from any other
//	live/nodes/NAME    a member, under its lease; the key's first revision is its incarnation
//	live/leader        the incarnation that leads, under the same lease
//	live/drained/NAME  set while a node is to have no vnodes
//	head               the last commit, and the number of the term
//	seats              who owns which vnodes in that term
//	base               the newest copy of all vnodes, and how far the log is trimmed
//	log/EPOCH          the segments of an epoch that has committed
//
// They lie under /weir/CLUSTER/.
package ledger

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	identityKey = "identity"
	liveKeys    = "live/"
	nodeKeys    = liveKeys + "nodes/"
	leaderKey   = liveKeys + "leader"
	drainedKeys = liveKeys + "drained/"
	headKey     = "head"
	seatsKey    = "seats"
	baseKey     = "base"
	logKeys     = "log/"

	// retryPause follows a request that etcd has not answered.
	retryPause = 100 * time.Millisecond
	// detourPause follows one that a member has turned away, and the next may well take.
	detourPause = 20 * time.Millisecond
)

// Options say where a Ledger is.
type Options struct {
	Endpoints []string
	Cluster   string
	// TLS is for endpoints that begin with https://.
	TLS *tls.Config
	// Lease is how long a silent node stays a member, and how long etcd may take to answer.
	Lease time.Duration
}

// Ledger is a connection to etcd. It is safe for concurrent use.
type Ledger struct {
	Options
	client *etcd.Client
	prefix string
}

// Open does no I/O. The caller closes the result.
func Open(o Options) (*Ledger, error) {
	config := etcd.Config{
		Endpoints: o.Endpoints, Logger: zap.NewNop(), DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: o.Lease,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: retryPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 5 * retryPause}, MinConnectTimeout: o.Lease,
		})},
	}
	if strings.HasPrefix(o.Endpoints[0], "https://") {
		config.TLS = o.TLS
	}
	client, err := etcd.New(config)
	return &Ledger{Options: o, client: client, prefix: "/weir/" + o.Cluster + "/"}, err
}

// Close drops the connection.
func (l *Ledger) Close() { _ = l.client.Close() } // its error is its own cancellation

// Silence is the failure of a request to etcd, which may yet have taken effect.
type Silence struct{ error }

func (s Silence) Unwrap() error { return s.error }

// ask makes one request, with a deadline.
//
// Requests go to etcd's members in turn, and one that is cut off from the rest would hold its
// share until that deadline. So it is told to refuse them while it has no leader. It does that
// before it acts, which makes any request safe to repeat.
func (l *Ledger) ask(ctx context.Context, request func(context.Context) error) error {
	limited, cancel := context.WithTimeout(etcd.WithRequireLeader(ctx), l.Lease)
	defer cancel()
	err := request(limited)
	for errors.Is(err, rpctypes.ErrNoLeader) && pause(limited, detourPause) {
		err = request(limited)
	}
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return Silence{context.Cause(ctx)}
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer within " + l.Lease.String())
	}
	return Silence{l.Unreachable(err.Error())}
}

// Unreachable returns the error for all that an outage of etcd stops.
func (l *Ledger) Unreachable(cause string) error {
	return sqlerr.New(sqlerr.IOError, "cannot use etcd at %s: %s", strings.Join(l.Endpoints, ","), cause).
		WithHint("Nothing commits without etcd, and nothing is lost. The cluster goes on by itself when it is back.")
}

func (l *Ledger) transact(ctx context.Context, guards []etcd.Cmp, then []etcd.Op, otherwise ...etcd.Op) (r *etcd.TxnResponse, err error) {
	err = l.ask(ctx, func(ctx context.Context) error {
		r, err = l.client.Txn(ctx).If(guards...).Then(then...).Else(otherwise...).Commit()
		return err
	})
	return r, err
}

func (l *Ledger) do(ctx context.Context, ops ...etcd.Op) (*etcd.TxnResponse, error) {
	return l.transact(ctx, nil, ops)
}

func (l *Ledger) get(key string, options ...etcd.OpOption) etcd.Op {
	return etcd.OpGet(l.prefix+key, options...)
}

func (l *Ledger) put(key string, value any, options ...etcd.OpOption) etcd.Op {
	encoded, _ := json.Marshal(value) // this package's types have only text and numbers
	return etcd.OpPut(l.prefix+key, string(encoded), options...)
}

// createdAt holds if a key was created at that revision, or is absent and the revision is 0.
func (l *Ledger) createdAt(key string, revision int64) etcd.Cmp {
	return etcd.Compare(etcd.CreateRevision(l.prefix+key), "=", revision)
}

// decode reads what the i-th operation of a transaction got, and leaves into alone if that is nothing.
func decode(r *etcd.TxnResponse, i int, into any) (found bool, err error) {
	values := r.Responses[i].GetResponseRange().Kvs
	if len(values) == 0 {
		return false, nil
	}
	return true, unmarshal(values[0].Key, values[0].Value, into)
}

func unmarshal(key, value []byte, into any) error {
	if err := json.Unmarshal(value, into); err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "key %s in etcd is not weir's, or is damaged: %v", key, err)
	}
	return nil
}

// pause waits before a request is made again, and reports false if ctx has ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
