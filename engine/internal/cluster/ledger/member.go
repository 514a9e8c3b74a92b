package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Member is what a node announces. It lasts as long as the node's lease.
type Member struct {
	// Peer's Incarnation is not stored: it is the revision that created the key.
	wire.Peer
	// Disk names the data directory, which one process at a time can lock.
	Disk string
	// Birth names the process, through all its incarnations.
	Birth       int64
	Parallelism int
	// Protocol is the version of what nodes say to each other, and TLS whether they use it.
	Protocol int
	TLS      bool
	Stopping bool `json:",omitempty"`
}

// Membership is one incarnation of this node.
type Membership struct {
	Member
	ledger *Ledger
	lease  etcd.LeaseID
	// renewed is when the last renewal that succeeded was sent.
	renewed atomic.Pointer[time.Time]

	ctx      context.Context
	end      context.CancelCauseFunc
	renewing sync.WaitGroup
}

// ErrNameTaken refuses a node whose name a live one has.
var ErrNameTaken = errors.New("another node has that name, and is running")

// Join announces a new incarnation, once all that an earlier one left is gone. If that had
// the same disk it is dead, and its lease is revoked. Any other may only be out of touch,
// and trusts its lease, so that has to run out.
func (l *Ledger) Join(ctx context.Context, m Member) (*Membership, error) {
	for began := time.Now(); ; {
		joined, earlier, lease, err := l.announce(ctx, m)
		switch {
		case joined != nil || err != nil:
			return joined, err
		case earlier.Disk == m.Disk:
			if err := l.revoke(ctx, lease); err != nil {
				return nil, err
			}
		case time.Since(began) > 3*l.Lease:
			return nil, fmt.Errorf("cannot join as %q: %w at %s", m.Name, ErrNameTaken, earlier.Address)
		case !pause(ctx, 2*retryPause):
			return nil, context.Cause(ctx)
		}
	}
}

// announce returns a membership, or else the member that has the name and its lease.
func (l *Ledger) announce(ctx context.Context, m Member) (_ *Membership, earlier Member, _ etcd.LeaseID, err error) {
	s := &Membership{Member: m, ledger: l}
	s.renewed.Store(new(time.Now()))
	err = l.ask(ctx, func(ctx context.Context) error {
		granted, err := l.client.Grant(ctx, int64(l.Lease/time.Second))
		if err == nil {
			s.lease = granted.ID
		}
		return err
	})
	if err != nil {
		return nil, earlier, 0, err
	}
	key := nodeKeys + m.Name
	r, err := l.transact(ctx, []etcd.Cmp{l.createdAt(key, 0)}, []etcd.Op{l.put(key, m, etcd.WithLease(s.lease))}, l.get(key))
	if err != nil {
		return nil, earlier, 0, err
	} else if !r.Succeeded {
		_, err = decode(r, 0, &earlier)
		return nil, earlier, etcd.LeaseID(r.Responses[0].GetResponseRange().Kvs[0].Lease), err
	}
	s.Incarnation = r.Header.Revision
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.renewing.Go(s.renew)
	return s, earlier, 0, nil
}

func (l *Ledger) revoke(ctx context.Context, lease etcd.LeaseID) error {
	return l.ask(ctx, func(ctx context.Context) error {
		if _, err := l.client.Revoke(ctx, lease); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
		return nil
	})
}

func (s *Membership) renew() {
	l := s.ledger
	for wait := l.Lease / 5; pause(s.ctx, wait); {
		asked := time.Now()
		ctx, cancel := context.WithTimeout(etcd.WithRequireLeader(s.ctx), l.Lease/2)
		_, err := l.client.KeepAliveOnce(ctx, s.lease)
		cancel()
		switch wait = retryPause; {
		case err == nil:
			s.renewed.Store(&asked)
			wait = l.Lease / 5
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			s.end(wire.Retry("node %q was out of touch for longer than its lease", s.Name))
		}
	}
}

// Context ends when the incarnation is known to be over.
func (s *Membership) Context() context.Context { return s.ctx }

// Check returns nil only if the lease cannot have run out. It counts from before the
// last renewal was sent, and leaves a tenth for clocks that run at different rates.
func (s *Membership) Check() error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	// The monotonic clock stands still while a machine is suspended.
	if renewed := *s.renewed.Load(); max(time.Since(renewed), time.Since(renewed.Round(0))) > s.ledger.Lease*9/10 {
		return s.ledger.Unreachable(fmt.Sprintf("node %q has not been able to renew its lease", s.Name))
	}
	return nil
}

// AnnounceStop asks the leader to take the node's work away.
func (s *Membership) AnnounceStop(ctx context.Context) error {
	l, key, m := s.ledger, nodeKeys+s.Name, s.Member
	m.Stopping = true
	_, err := l.transact(ctx, []etcd.Cmp{l.createdAt(key, s.Incarnation)}, []etcd.Op{l.put(key, m, etcd.WithLease(s.lease))})
	return err
}

// Leave ends the incarnation. If etcd does not hear of that in time, the lease runs out.
func (s *Membership) Leave(ctx context.Context) {
	s.end(sqlerr.New(sqlerr.AdminShutdown, "node %q is stopping", s.Name))
	s.renewing.Wait()
	_ = s.ledger.revoke(ctx, s.lease)
}
