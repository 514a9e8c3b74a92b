package cluster

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/cluster/archive"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/storage"
)

// prefetchMethod has a node get vnodes ready that others still own, so that little is left
// to fetch when all stop to hand them over.
const prefetchMethod wire.Method[prefetch, struct{}] = "prefetch"

type prefetch struct{ Vnodes storage.Vnodes }

// rebuilds lets one run at a time. The later prevails, since it knows the later plan.
type rebuilds struct {
	mu     sync.Mutex
	cancel context.CancelCauseFunc
	over   chan struct{}

	fetched, toFetch atomic.Int64
}

// rebuild brings some vnodes to the last commit, and erases some others.
func (n *Node) rebuild(ctx context.Context, vnodes, unwanted storage.Vnodes) error {
	return n.rebuilds.alone(ctx, true, func(ctx context.Context) error {
		if err := n.db.Store.Erase(unwanted); err != nil {
			return err
		}
		return n.fetch(ctx, vnodes)
	})
}

func (n *Node) servePrefetch(ctx context.Context, p prefetch) (struct{}, error) {
	return struct{}{}, n.rebuilds.alone(ctx, false, func(ctx context.Context) error {
		if w := n.worker.load(); w != nil && w.ctx.Err() == nil {
			p.Vnodes &^= w.vnodes // the leader may have asked before it gave them
		} else if w != nil {
			<-w.over
		}
		return n.fetch(ctx, p.Vnodes)
	})
}

// alone runs work while no other runs. Only urgent work ends another, and the rest is refused.
func (r *rebuilds) alone(ctx context.Context, urgent bool, work func(context.Context) error) error {
	r.mu.Lock()
	if r.over != nil {
		select {
		case <-r.over:
		default:
			if !urgent {
				r.mu.Unlock()
				return wire.Retry("the node is fetching other vnodes")
			}
			r.cancel(wire.Retry("a new term has begun"))
			<-r.over
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	over := make(chan struct{})
	r.cancel, r.over = cancel, over
	r.mu.Unlock()
	defer close(over)
	defer cancel(nil)
	return work(ctx)
}

func (n *Node) fetch(ctx context.Context, vnodes storage.Vnodes) error {
	if vnodes == 0 {
		return nil
	}
	r := &n.rebuilds
	defer r.toFetch.Store(0)
	defer n.db.Waits.End(n.db.Waits.Begin(waits.Wait{Waiter: nodeWaiter(n.config.Node), Kind: "recovery", Object: "its vnodes", Holders: waits.Fixed(n.archive.String())}))
	history, err := n.ledger.History(ctx)
	if err != nil {
		return err
	}
	return n.archive.Rebuild(ctx, archive.Rebuild{Store: n.db.Store, Memory: n.db.Budget, History: history, Vnodes: vnodes, Progress: func(done, total int64) {
		r.fetched.Store(done)
		r.toFetch.Store(total)
	}})
}
