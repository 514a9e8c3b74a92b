package sink

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// The pause after a failure doubles from the first of these to the second, until
	// something has been delivered.
	firstPause = 50 * time.Millisecond
	lastPause  = 5 * time.Second
	// renewal is how often an idle sink commits its progress again. Kafka forgets one
	// that is a week old.
	renewal = time.Hour
)

// Courier moves one sink's changes from its outbox to its destination.
type Courier struct {
	Sink *catalog.Relation
	Open Opener
	// Writer names the process.
	Writer string
	// Await lends test the latest commit, and then each later one, until one passes.
	Await   func(ctx context.Context, test func(*storage.Snapshot) (bool, error)) error
	Account func() *budget.Account
	Waits   *waits.Registry
	Logger  *slog.Logger

	to Destination
	// account is for the reader's chunk.
	account *budget.Account
	// wrote is set once a commit of this courier's is known to have taken effect.
	wrote bool
	pause time.Duration

	mu     sync.Mutex
	status Status
}

// Status is how far a courier has got.
type Status struct {
	// Delivered is the epoch below which all have been. Sent counts the changes.
	Delivered barrier.Epoch
	Sent      int64
	// Err is the last failure, until delivery goes on. It never will if Stopped is set.
	Err     error
	Stopped bool
}

// Status may be called by any goroutine.
func (c *Courier) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

func (c *Courier) report(change func(*Status)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.status)
}

// Run delivers until ctx ends, or until the destination is found to be another's.
func (c *Courier) Run(ctx context.Context) {
	buffers := c.Account()
	defer buffers.Close()
	to, err := c.Open(c.Sink, buffers)
	if err != nil {
		c.report(func(s *Status) { s.Err, s.Stopped = err, true })
		return
	}
	defer to.Close()
	c.to, c.account = to, c.Account()
	defer c.account.Close()
	for ctx.Err() == nil {
		tried := time.Now()
		reader, err := c.resume(ctx)
		if err == nil {
			err = refusing(c.deliver(ctx, reader), tried)
		}
		if c.account.Set(0); ctx.Err() != nil {
			return
		}
		stopped := errors.As(err, new(conflict))
		if last := c.Status().Err; last == nil || last.Error() != err.Error() {
			c.Logger.Warn("a sink cannot deliver", "sink", c.Sink.Name, "cause", err, "stopped", stopped)
		}
		if c.report(func(s *Status) { s.Err, s.Stopped = err, stopped }); stopped {
			return
		}
		c.pause = min(max(2*c.pause, firstPause), lastPause)
		rested := c.waiting("retry", err.Error())
		select {
		case <-time.After(c.pause):
		case <-ctx.Done():
		}
		rested()
	}
}

// deliver returns only with an error.
func (c *Courier) deliver(ctx context.Context, r *outbox.Reader) error {
	var began time.Time // of the open transaction
	var exhausted *storage.Snapshot
	committed := time.Now()
	due := func(drained bool) bool {
		if began.IsZero() {
			return time.Since(committed) > renewal
		}
		return c.to.Due(Moment{Age: time.Since(began), Whole: r.Changes == 0, Drained: drained})
	}
	for {
		found := false
		err := c.Await(ctx, func(snapshot *storage.Snapshot) (_ bool, err error) {
			if !snapshot.Same(exhausted) {
				if found, err = r.Read(snapshot); found || err != nil {
					return true, err
				}
				if exhausted = snapshot; began.IsZero() {
					c.recovered()
				}
			}
			return due(true), nil
		})
		if err == nil && found {
			if began.IsZero() {
				began = time.Now()
			}
			written := c.waiting("write", "the destination")
			err = c.to.Write(ctx, r.Chunk)
			if written(); !c.account.Keep(int64(r.Chunk.Capacity())) {
				r.Release()
				c.account.Set(0)
			}
		}
		if err == nil && (!found || due(false)) {
			if err = c.commit(ctx, r); err == nil {
				c.recovered()
			}
			began, committed = time.Time{}, time.Now()
		}
		if err != nil {
			return err
		}
	}
}

func (c *Courier) commit(ctx context.Context, r *outbox.Reader) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	defer c.waiting("write", "the destination")()
	err := c.to.Commit(ctx, Progress{Claim: c.Sink.Delivery.Claim, Writer: c.Writer, Position: r.Position, Sent: r.Passed})
	if err == nil {
		c.wrote = true
		c.report(func(s *Status) { s.Delivered, s.Sent = r.Epoch, r.Passed })
	}
	return err
}

// waiting shows a wait in weir.waits, until the function that it returns is called.
func (c *Courier) waiting(kind, holder string) (end func()) {
	name := c.Sink.String()
	wait := c.Waits.Begin(waits.Wait{Waiter: name, Kind: kind, Object: "the changes of " + name, Holders: waits.Fixed(holder)})
	return func() { c.Waits.End(wait) }
}

func (c *Courier) recovered() {
	c.pause = 0
	c.report(func(s *Status) { s.Err = nil })
}
