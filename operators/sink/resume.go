package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
)

// conflict is a finding that only a person can settle, since going on might lose
// changes, repeat them, or mix them with another database's.
type conflict string

func (c conflict) Error() string {
	return string(c) + ": ALTER SINK ... TAKE OVER goes on regardless, and RESYNC sends every row again"
}

// resume returns a reader at the first change that the destination lacks, and has the
// destination record that this process now writes there. It looks before it fences, so
// that a writer which has lost its place does not unseat the one that took it.
func (c *Courier) resume(ctx context.Context) (*outbox.Reader, error) {
	_, err := c.locate(ctx, c.to.Progress)
	// Only a conflict is worth the wait, which lasts until its timeout if a dead writer has left
	// a commit half done.
	if belated, ok := c.to.(Belated); ok && errors.As(err, new(conflict)) {
		_, err = c.locate(ctx, belated.SettledProgress)
	}
	if err != nil {
		return nil, err
	}
	r, err := c.locate(ctx, c.to.Fence)
	if err != nil {
		return nil, err
	}
	return r, c.commit(ctx, r)
}

// locate returns a reader at the progress that look finds.
func (c *Courier) locate(ctx context.Context, look func(context.Context) (*Progress, error)) (r *outbox.Reader, _ error) {
	answered := c.waiting("progress", "the destination")
	found, err := look(ctx)
	if answered(); err != nil {
		return nil, err
	}
	if found != nil && c.wrote && found.Claim == c.Sink.Delivery.Claim && found.Writer != c.Writer {
		return nil, conflict("another server, with a copy of this data directory, writes to the destination")
	}
	err = c.Await(ctx, func(snapshot *storage.Snapshot) (_ bool, err error) {
		r, err = Locate(snapshot, c.Sink, found)
		return true, err
	})
	return r, err
}

// Locate returns a reader at which a sink goes on, given its destination's progress.
func Locate(snapshot *storage.Snapshot, sink *catalog.Relation, found *Progress) (*outbox.Reader, error) {
	totals, err := outbox.ReadTotals(snapshot, sink.Outbox())
	if err != nil {
		return nil, err
	}
	d, at := sink.Delivery, outbox.Position{Epoch: totals.Delivered}
	switch {
	case found == nil && uint64(totals.Delivered) > d.Since:
		return nil, conflict("the destination has no record of the changes that were delivered to it")
	case found == nil:
	case found.Claim > d.Claim:
		return nil, conflict("another database has taken the destination over")
	case found.Claim == d.Claim && found.Compare(at) < 0:
		return nil, conflict(fmt.Sprintf("the destination has gone back to epoch %d, though it had all before epoch %d", found.Epoch, at.Epoch))
	case found.Claim == d.Claim:
		r, err := outbox.NewReader(snapshot, sink.Plan, found.Position)
		if err == nil && r.Passed != found.Sent {
			err = conflict(fmt.Sprintf("the destination has taken %d changes where this database has %d, as if the data directory were an old copy", found.Sent, r.Passed))
		}
		return r, err
	case d.Fork != nil && found.Claim == d.Fork.Claim:
		// What the original has sent of the backup's changes need not be sent again.
		shared := outbox.Position{Epoch: barrier.Epoch(d.Fork.Epoch) + 1}
		if found.Compare(shared) < 0 {
			shared = found.Position
		}
		if shared.Compare(at) > 0 {
			at = shared
		}
	}
	return outbox.NewReader(snapshot, sink.Plan, at)
}

// Claim makes a sink the latest claimant of its destination. It goes by the machine's
// clock, since that of the database may have been put forward for a drill.
func Claim(d *catalog.Delivery) { d.Claim = max(time.Now().UnixMicro(), d.Claim+1) }
