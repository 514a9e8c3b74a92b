// Package dormant works on a database that has been fetched from a backup, and in which
// nothing runs: it makes that a database of its own, or foretells what starting it would
// do. It is not part of weir's public API.
package dormant

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/dynamic"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/operators/sink/destinations"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Options configure a DB. SecretKeys and Complete are optional.
type Options struct {
	Memory     int64
	Clock      func() time.Time
	Logger     *slog.Logger
	SecretKeys []string
	// Complete, if set, adds to the store before it is read.
	Complete func(*storage.Store) error
}

// DB is an open store, and the state of its last commit.
type DB struct {
	metadata.State
	options  Options
	budget   *budget.Budget
	keys     *keyring.Keyring
	store    *storage.Store
	snapshot *storage.Snapshot
}

// With lends use the database in dir.
func With(dir string, o Options, use func(*DB) error) (err error) {
	d := &DB{options: o, budget: budget.New(o.Memory)}
	if d.keys, err = keyring.Open(dir, o.SecretKeys); err != nil {
		return err
	}
	if d.store, err = storage.Open(dir, storage.Options{Budget: d.budget, Brief: true, Logger: o.Logger}); err != nil {
		return err
	}
	if o.Complete != nil {
		if err := o.Complete(d.store); err != nil {
			return errors.Join(err, d.store.Close())
		}
	}
	d.snapshot = d.store.Snapshot()
	if d.State, err = metadata.Load(d.snapshot); err == nil {
		err = use(d)
	}
	d.snapshot.Release()
	return errors.Join(err, d.store.Close())
}

// Adopt commits the start of a new lineage, in which nothing moves until it is told to.
func (d *DB) Adopt(backupID string) (lineage string, err error) {
	record := d.Record
	if record.Epoch == 0 { // the original had never written anything
		record.Now = d.options.Clock().UnixMicro()
	}
	record.Epoch++
	record.Modes = metadata.Modes{Paused: true, Lineage: backup.NewLineage(), RestoredFrom: backupID, Backups: metadata.BackupModes{Paused: true}}
	if _, err = metadata.Seal(d.store, record, d.Catalog, holdGroups(holdSinks(d.State))); err == nil {
		_, err = d.store.Commit(record.Epoch, []plan.TableID{metadata.StampTable})
	}
	d.Record = record
	return record.Lineage, err
}

// Store returns the store, to be read.
func (d *DB) Store() *storage.Store { return d.store }

// Outlook asks a relation's brokers what reading would meet: so many offsets, or a reason
// that it cannot go on.
func (d *DB) Outlook(ctx context.Context, r *catalog.Relation) (backlog int64, err error) {
	c, err := kafka.Open(r.Revealed(d.keys.Unseal), d.budget, d.options.Logger)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	return c.Outlook(ctx, d.snapshot)
}

// Expiry is what a temporal filter would emit if the clock jumped to the present.
type Expiry struct {
	Condition           string
	Retracted, Admitted int64
}

// Expiries runs each temporal filter of a relation by itself, and commits nothing.
func (d *DB) Expiries(ctx context.Context, r *catalog.Relation) (expiries []Expiry, err error) {
	if r.Plan == nil || r.Suspended != "" {
		return nil, nil
	}
	r.Plan.Walk(func(n *plan.Node) {
		op, ok := n.Op.(*plan.DynamicFilter)
		if ok && err == nil && slices.ContainsFunc(op.Bounds, func(b plan.Bound) bool { return b.Horizon != nil }) {
			expiries = append(expiries, Expiry{Condition: op.Condition(n)})
			err = d.expire(ctx, n, op, &expiries[len(expiries)-1])
		}
	})
	return expiries, err
}

func (d *DB) expire(ctx context.Context, n *plan.Node, op *plan.DynamicFilter, e *Expiry) error {
	shard := d.store.NewShard("dry run", storage.AllVnodes)
	defer shard.Close()
	filter, err := dynamic.New(operators.Env{State: shard, Now: func() int64 { return d.Now }, Fail: func(batch.Op, error) error { return nil }}, n, op)
	if err != nil {
		return err
	}
	defer filter.Close()
	return filter.Flush(operators.Epoch{ID: d.Epoch + 1, Now: max(d.Now, d.options.Clock().UnixMicro())}, operators.OutputFunc(func(b *batch.Batch) error {
		for _, op := range b.Ops {
			if op.Retracts() {
				e.Retracted++
			} else {
				e.Admitted++
			}
		}
		return context.Cause(ctx)
	}))
}

// Resending says what taking a restored sink over would lead to: so many changes of the
// backup wait, and so many that the original made later will be made and sent again.
func (d *DB) Resending(ctx context.Context, r *catalog.Relation) (waiting, again int64, err error) {
	totals, err := outbox.ReadTotals(d.snapshot, r.Outbox())
	if err != nil {
		return 0, 0, err
	}
	r = holdSinks(d.State).Relation(r.ID).WithDelivery(func(delivery *catalog.Delivery) {
		sink.Claim(delivery)
		delivery.Since = uint64(totals.Delivered)
	})
	err = destinations.With(d.budget, r.Revealed(d.keys.Unseal), func(to sink.Destination) error {
		found, err := to.Progress(ctx)
		if err != nil {
			return err
		}
		reader, err := sink.Locate(d.snapshot, r, found)
		if err != nil {
			return err
		}
		if waiting = totals.Written - reader.Passed; found != nil && r.Delivery.Fork != nil && found.Claim == r.Delivery.Fork.Claim {
			again = max(found.Sent-totals.Written, 0)
		} else if found != nil {
			return errors.New("the destination has been taken over or resynchronised since the backup, so what would be sent again is not known")
		}
		return nil
	})
	return waiting, again, err
}

// holdSinks returns a restored catalog, in which no sink writes until it is told to.
func holdSinks(restored metadata.State) *catalog.Catalog {
	c := restored.Catalog
	for _, r := range c.All() {
		if r.Delivery == nil || r.Delivery.Held {
			continue
		}
		c = c.With(r.WithDelivery(func(d *catalog.Delivery) {
			// A snapshot that is still being gathered will not be the original's.
			if d.Held, d.Fork = true, nil; !r.Creating || !r.Outbox().Net {
				d.Fork = &catalog.Fork{Claim: d.Claim, Epoch: uint64(restored.Epoch)}
			}
		}))
	}
	return c
}

// holdGroups returns a restored catalog, in which no connector commits to its consumer
// group until it is told to.
func holdGroups(c *catalog.Catalog) *catalog.Catalog {
	for _, r := range c.All() {
		if r.Connector != nil {
			c = c.With(r.WithConnector(func(c *catalog.Connector) { c.Held = true }))
		}
	}
	return c
}
