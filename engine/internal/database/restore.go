package database

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/dynamic"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Dormant is the store of a database that has been fetched from a backup. Nothing runs in it.
type Dormant struct {
	state
	options  Options
	budget   *budget.Budget
	keys     *keyring.Keyring
	store    *storage.Store
	snapshot *storage.Snapshot
}

// WithDormant lends use the database in dir.
func WithDormant(dir string, o Options, use func(*Dormant) error) (err error) {
	d := &Dormant{options: o, budget: budget.New(o.Memory)}
	if d.keys, err = keyring.Open(dir, o.SecretKeys); err != nil {
		return err
	}
	if d.store, err = storage.Open(dir, storage.Options{Budget: d.budget, Brief: true, Logger: o.Logger}); err != nil {
		return err
	}
	d.snapshot = d.store.Snapshot()
	if d.epochRecord, d.Catalog, err = loadMetadata(d.snapshot); err == nil {
		err = use(d)
	}
	d.snapshot.Release()
	return errors.Join(err, d.store.Close())
}

// Adopt commits the start of a new lineage, in which nothing moves until it is told to.
func (d *Dormant) Adopt(backupID string) (lineage string, err error) {
	record := d.epochRecord
	if record.Epoch == 0 { // the original had never written anything
		record.Now = d.options.Clock().UnixMicro()
	}
	record.Epoch++
	record.Modes = Modes{Paused: true, Lineage: backup.NewLineage(), RestoredFrom: backupID, Backups: BackupModes{Paused: true}}
	if _, err = sealMetadata(d.store, record, d.Catalog, holdGroups(holdSinks(d.state))); err == nil {
		_, err = d.store.Commit(record.Epoch, nil)
	}
	return record.Lineage, err
}

// Outlook asks a relation's brokers what reading would meet: so many offsets, or a reason
// that it cannot go on.
func (d *Dormant) Outlook(ctx context.Context, r *catalog.Relation) (backlog int64, err error) {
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
func (d *Dormant) Expiries(ctx context.Context, r *catalog.Relation) (expiries []Expiry, err error) {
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

func (d *Dormant) expire(ctx context.Context, n *plan.Node, op *plan.DynamicFilter, e *Expiry) error {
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
