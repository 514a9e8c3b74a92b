package ledger

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/storage"
)

// Seat is a node's place in a term.
type Seat struct {
	wire.Peer
	Vnodes      storage.Vnodes `json:",string"`
	Parallelism int
}

// Office is the right to commit. Each write through it is one transaction, which fails
// unless the leader's key is still the one that it was elected with.
type Office struct {
	ledger  *Ledger
	elected int64

	// Head and Seats are as last written. They belong to the goroutine that begins terms
	// and commits. Revision is the head's, so a request that was thought lost and arrives
	// late finds that it has moved on.
	Head     Head
	Seats    []Seat
	revision int64
}

// ErrDeposed refuses a write that has had no effect, and after which the office is void.
var ErrDeposed = wire.Retry("the leader has changed")

// Campaign returns the office, or nil if another node has it.
func (s *Membership) Campaign(ctx context.Context) (*Office, error) {
	l := s.ledger
	read := []etcd.Op{l.get(leaderKey), l.get(headKey), l.get(seatsKey)}
	r, err := l.transact(ctx, []etcd.Cmp{l.createdAt(leaderKey, 0), l.createdAt(nodeKeys+s.Name, s.Incarnation)},
		append([]etcd.Op{l.put(leaderKey, s.Incarnation, etcd.WithLease(s.lease))}, read...), read...)
	if err != nil {
		return nil, err
	}
	r.Responses = r.Responses[len(r.Responses)-len(read):]
	var leader int64
	if _, err := decode(r, 0, &leader); err != nil || leader != s.Incarnation {
		return nil, err
	}
	o := &Office{ledger: l, elected: r.Responses[0].GetResponseRange().Kvs[0].CreateRevision}
	if found, err := decode(r, 1, &o.Head); err != nil {
		return nil, err
	} else if !found {
		return nil, errors.New("etcd has lost the cluster's last commit")
	}
	o.revision = r.Responses[1].GetResponseRange().Kvs[0].ModRevision
	_, err = decode(r, 2, &o.Seats)
	return o, err
}

func (o *Office) held() etcd.Cmp { return o.ledger.createdAt(leaderKey, o.elected) }

// Resign lets another node be elected.
func (o *Office) Resign(ctx context.Context) error {
	_, err := o.ledger.transact(ctx, []etcd.Cmp{o.held()}, []etcd.Op{etcd.OpDelete(o.ledger.prefix + leaderKey)})
	return err
}

// Begin starts the next term, whose epochs follow those of a head.
func (o *Office) Begin(ctx context.Context, from Head, seats []Seat) error {
	from.Term = o.Head.Term + 1
	err := o.advance(ctx, from, nil, o.ledger.put(seatsKey, seats))
	if err == nil {
		o.Seats = seats
	}
	return err
}

// Commit is the point at which an epoch commits, unless an owner of vnodes is no longer the
// incarnation that it was when the term began. After a Silence the outcome is not known.
func (o *Office) Commit(ctx context.Context, e Entry, now int64) error {
	l := o.ledger
	e.Term = o.Head.Term
	var owners []etcd.Cmp
	for _, s := range o.Seats {
		if s.Vnodes != 0 {
			owners = append(owners, l.createdAt(nodeKeys+s.Name, s.Incarnation))
		}
	}
	var entry []etcd.Op
	if len(e.Segments)+len(e.Dropped) > 0 {
		entry = append(entry, l.put(logKey(e.Epoch), e))
	}
	return o.advance(ctx, Head{Term: e.Term, Epoch: e.Epoch, Now: now}, owners, entry...)
}

// advance moves the head. It repeats a request that goes unanswered, for a lease's time.
// That is safe, as at most one of them can find the head where it was.
func (o *Office) advance(ctx context.Context, to Head, owners []etcd.Cmp, with ...etcd.Op) error {
	l := o.ledger
	guards := append(owners, o.held(), etcd.Compare(etcd.ModRevision(l.prefix+headKey), "=", o.revision))
	for began, repeated := time.Now(), false; ; repeated = true {
		r, err := l.transact(ctx, guards, append(with, l.put(headKey, to)), l.get(headKey))
		if err != nil {
			if time.Since(began) >= l.Lease || !pause(ctx, retryPause) {
				return err
			}
			continue
		}
		if r.Succeeded {
			o.Head, o.revision = to, r.Header.Revision
			return nil
		}
		var found Head
		if _, err := decode(r, 0, &found); err != nil {
			return Silence{err}
		}
		switch {
		case found == to && repeated && owners != nil:
			o.Head, o.revision = to, r.Responses[0].GetResponseRange().Kvs[0].ModRevision
			return nil
		case found != o.Head && repeated: // a later leader's, who may have built on this
			return Silence{ErrDeposed}
		case found != o.Head || owners == nil:
			return ErrDeposed
		}
		return wire.Retry("a node has lost its lease")
	}
}

// SetBase names the newest base, and removes the entries that it says are trimmed.
func (o *Office) SetBase(ctx context.Context, b Base) error {
	l := o.ledger
	trim := etcd.OpDelete(l.prefix+logKeys, etcd.WithRange(l.prefix+logKey(b.Trimmed+1)))
	// One that arrives late must not take the base back.
	r, err := l.do(ctx, l.get(baseKey))
	if err == nil {
		unchanged := etcd.Compare(etcd.ModRevision(l.prefix+baseKey), "=", r.Responses[0].GetResponseRange().Kvs[0].ModRevision)
		r, err = l.transact(ctx, []etcd.Cmp{o.held(), unchanged}, []etcd.Op{l.put(baseKey, b), trim})
	}
	if err == nil && !r.Succeeded {
		return ErrDeposed
	}
	return err
}

// Compact makes etcd forget the old values from before a revision, unless that is 0, and
// returns the present one. Each commit leaves one behind, and etcd keeps them by default.
func (l *Ledger) Compact(ctx context.Context, revision int64) (present int64, err error) {
	r, err := l.do(ctx, l.get(headKey))
	if err != nil {
		return 0, err
	}
	return r.Header.Revision, l.ask(ctx, func(ctx context.Context) error {
		if revision == 0 {
			return nil
		} else if _, err := l.client.Compact(ctx, revision); !errors.Is(err, rpctypes.ErrCompacted) {
			return err
		}
		return nil
	})
}
