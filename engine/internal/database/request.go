package database

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// edit changes the catalog, the graph, or both. The driver runs it on the newest
// catalog, which may be ahead of the one that its statement was bound against,
// so it checks there whatever it relies on.
type edit func(c *catalog.Catalog) (*catalog.Catalog, dataflow.Change, error)

// request asks for the next barrier, and is finished when its epoch commits. With
// none of its first four fields it is a flush.
type request struct {
	writes []dataflow.Staged
	edit   edit
	amend  func(*metadata.Modes)
	// backfill names a relation whose scans are to advance.
	backfill plan.RelationID

	// contents holds the first rows of the table that edit creates.
	contents dataflow.Staged
	// rewires marks an edit that a running graph cannot follow.
	rewires bool
	// forced marks a request that only drops or stops. It needs no running graph, and an
	// epoch that keeps it waiting is abandoned.
	forced bool
	// release, if set, is called when the outcome is known, even if nobody waits.
	release func()

	since time.Time
	done  chan error
}

func (r *request) finish(err error) {
	if r.release != nil {
		r.release()
	}
	r.done <- err
}

// queue holds the requests that no barrier has taken yet.
type queue struct {
	wake chan struct{}

	mu       sync.Mutex
	requests []*request
	// closed is why no more are taken.
	closed error
}

func (q *queue) add(r *request) {
	r.since, r.done = time.Now(), make(chan error, 1)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed != nil {
		r.finish(q.closed)
		return
	}
	q.requests = append(q.requests, r)
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// take removes and returns, in order, the requests that want accepts.
func (q *queue) take(want func(*request) bool) (taken []*request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests = slices.DeleteFunc(q.requests, func(r *request) bool {
		if !want(r) {
			return false
		}
		taken = append(taken, r)
		return true
	})
	return taken
}

func (q *queue) list() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.requests)
}

func (q *queue) close(cause error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.requests {
		r.finish(cause)
	}
	q.requests, q.closed = nil, cause
}

// submit waits for r's epoch to commit. A request that a barrier has taken cannot
// be called back, so a caller who gives up after that is told as much.
func (db *DB) submit(ctx context.Context, waiter string, r *request) error {
	return db.submitTo(ctx, db.lead(), waiter, r)
}

func (db *DB) submitTo(ctx context.Context, t *tenure, waiter string, r *request) error {
	err := context.Cause(ctx)
	if err == nil && !r.forced {
		err = db.Store.Trouble()
	}
	if err != nil {
		r.done = make(chan error, 1)
		r.finish(err)
		return err
	}
	t.queue.add(r)
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "commit", Object: "the next epoch", Holders: db.holdup}))
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
	}
	if t.queue.take(func(queued *request) bool { return queued == r }) != nil {
		r.finish(context.Cause(ctx))
	}
	select {
	case err := <-r.done:
		return err
	default:
	}
	if r.writes == nil && r.edit == nil && r.amend == nil {
		return context.Cause(ctx)
	}
	return sqlerr.New(sqlerr.StatementCompletionUnknown, "the statement was canceled while its epoch was committing").
		WithHint("It takes effect wholly or not at all. Run FLUSH, and then look.")
}

// Flush waits until everything that has entered the dataflow is committed.
func (db *DB) Flush(ctx context.Context, waiter string) error {
	return db.submit(ctx, waiter, &request{})
}

func finish(requests []*request, err error) {
	for _, r := range requests {
		r.finish(err)
	}
}
