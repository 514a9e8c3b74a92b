// Package sink delivers the committed changes in an outbox to a destination, each
// exactly once. Each kind of destination has a package below this one. It is not part
// of weir's public API.
//
// A destination stores a sink's Progress in the same transaction as its changes, and is
// the one authority on it. After any failure, of weir or of the destination, the courier
// fences off earlier writers, reads the progress back and goes on from there. So no
// error needs to say whether a commit took effect.
package sink

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/storage/budget"
)

// Destination is a place that takes changes in transactions. One goroutine uses it.
// After an error the next call is Progress, Fence or Close. An error that a row is to blame
// for has a SQLSTATE that says so: see Refusal.
type Destination interface {
	// Prepare checks, for CREATE SINK, that the destination can be reached and will take
	// the sink's rows.
	Prepare(ctx context.Context) error
	// Progress returns what was last committed, or nil. It disturbs no writer.
	Progress(ctx context.Context) (*Progress, error)
	// Fence ends any open transaction of this sink, whoever began it, and keeps that
	// writer from committing another. Then it is Progress.
	Fence(ctx context.Context) (*Progress, error)
	// Write adds a chunk, which is lent, to the open transaction or to a new one.
	Write(ctx context.Context, changes outbox.Chunk) error
	// Due reports whether the open transaction should commit now.
	Due(Moment) bool
	// Commit commits the changes, if there are any, together with the progress.
	Commit(ctx context.Context, p Progress) error
	// Close aborts the open transaction, if it can do so promptly.
	Close()
}

// Belated is a Destination that acknowledges a commit before Progress shows it.
type Belated interface {
	// SettledProgress is Progress, but waits for a commit that is under way.
	SettledProgress(ctx context.Context) (*Progress, error)
}

// Opener checks a sink's declaration, and returns its destination. It does no I/O. The
// account is for the destination's buffers.
type Opener func(r *catalog.Relation, account *budget.Account) (Destination, error)

// Moment is a point at which a transaction could commit.
type Moment struct {
	Age time.Duration
	// Whole is set if it holds only whole epochs, and Drained if no further one waits.
	Whole, Drained bool
}

// Progress is what a destination remembers of a sink.
type Progress struct {
	// Claim is that of the catalog.Delivery, and Writer names the process.
	Claim  int64
	Writer string
	outbox.Position
	// Sent counts the changes before Position.
	Sent int64
}

// String returns the stored form.
func (p Progress) String() string {
	stored, _ := json.Marshal(p) // it has only numbers and a string
	return string(stored)
}

// ParseProgress reads the stored form. It returns nil for an empty one.
func ParseProgress(stored string) (p *Progress, err error) {
	if stored == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		return nil, fmt.Errorf("the destination's record of the sink's progress, %.100q, is not one that weir wrote", stored)
	}
	return p, nil
}

// Options returns a sink's WITH clause, for its destination to read. Those that all
// sinks have are known to it already.
func Options(d *catalog.Delivery) *option.List {
	with := option.Read("a "+d.Connector+" sink", d.Options)
	for _, name := range catalog.SinkOptions {
		with.Text(name)
	}
	return with
}

// CheckChange refuses the options that cannot be given new values, since the sink's plan
// or what it has sent rests on them.
func CheckChange(changes map[string]string) error {
	for _, name := range catalog.SinkOptions {
		if _, given := changes[name]; given && name != catalog.OptionMaxBacklog {
			return option.Invalid("option %q cannot be changed", name).WithHint("Create another sink.")
		}
	}
	return nil
}
