// Package database ties the store, the catalog and the dataflow together. It
// drives the epochs, recovers from failures, and carries out the statements that
// change something. It is not part of weir's public API.
package database

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/connectors"
	"github.com/weirdb/weir/engine/internal/couriers"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/engine/internal/watchdog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// Options configure a DB. SpillThreshold, Paused, Schedule, FS, SecretKeys and Telemetry are optional.
type Options struct {
	Memory             int64
	Parallelism        int
	SpillThreshold     int
	MaintenancePermits int
	BarrierInterval    time.Duration
	Clock              func() time.Time
	Paused             bool
	Schedule           *Schedule
	Logger             *slog.Logger
	FS                 vfs.FS
	SecretKeys         []string
	Telemetry          *telemetry.Recorder
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	Store    *storage.Store
	Budget   *budget.Budget
	Waits    *waits.Registry
	Gate     *waits.Gate[plan.RelationID]
	Keys     *keyring.Keyring
	Progress dataflow.Progress
	// RowsRead counts the stored rows that queries and writes have read.
	RowsRead atomic.Int64

	options Options
	// locks is for writes. Nothing that holds a part of the gate waits for one.
	locks      *waits.Locks[plan.RelationID]
	connectors *connectors.Set
	couriers   *couriers.Set
	expired    expiries
	queue      queue
	versions   versions
	history    history
	underway   underway
	// jobs numbers the background jobs.
	jobs    atomic.Uint64
	backups backups

	// ctx ends the driver, the watchdog, the couriers, the schedule and the background jobs.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
}

// Logger returns the server's log.
func (db *DB) Logger() *slog.Logger { return db.options.Logger }

// ErrClosed fails whatever is under way when the database closes.
var ErrClosed = sqlerr.New(sqlerr.AdminShutdown, "the database is shutting down")

// Open recovers the last commit in dir and runs the dataflow from there.
func Open(dir string, o Options) (*DB, error) {
	db := &DB{Budget: budget.New(o.Memory), Waits: &waits.Registry{}, options: o, backups: backups{hashes: backup.Hashes{}}}
	var err error
	db.Store, err = storage.Open(dir, storage.Options{Budget: db.Budget, SpillThreshold: o.SpillThreshold, FS: o.FS, Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	if db.Keys, err = keyring.Open(dir, o.SecretKeys); err != nil {
		return nil, errors.Join(err, db.Store.Close())
	}
	snapshot := db.Store.Snapshot()
	db.connectors = connectors.New(db.Budget, db.Keys, o.Logger)
	last, err := metadata.Load(snapshot)
	if err == nil {
		err = db.connectors.OpenAll(last.Catalog)
	}
	if err != nil {
		db.connectors.Close()
		snapshot.Release()
		return nil, errors.Join(err, db.Store.Close())
	}
	db.ctx, db.cancel = context.WithCancelCause(context.Background())
	db.locks = waits.NewLocks[plan.RelationID](db.Waits)
	db.Gate = waits.NewGate[plan.RelationID](db.Waits, o.MaintenancePermits)
	db.couriers = couriers.New(couriers.Env{
		Budget: db.Budget, Keys: db.Keys, Waits: db.Waits, Logger: o.Logger,
		Await: func(ctx context.Context, test func(metadata.State, *storage.Snapshot) (bool, error)) error {
			return db.await(ctx, func(v *Version) (bool, error) { return test(v.State, v.Snapshot) })
		},
	})
	db.queue.wake = make(chan struct{}, 1)
	d := &driver{db: db, committed: last, lastID: last.LastID, recovery: recovery{strikes: map[plan.RelationID]strikes{}}}
	if last.Epoch == 0 {
		d.committed.Now = o.Clock().UnixMicro()
	}
	if last.Lineage == "" { // it is stored with the first write
		d.committed.Lineage = backup.NewLineage()
	}
	first := &Version{State: d.committed, Snapshot: snapshot}
	if !o.Paused && !last.Paused {
		// An empty epoch stores nothing, so statements may have seen a later time.
		d.now = max(first.Now, o.Clock().UnixMicro())
		first.Now = d.now
	}
	db.versions.publish(first)
	if o.Paused && !last.Paused {
		err = d.commitAlone(pauseRequest(true))
	}
	if err == nil {
		err = d.reseal(db.Keys)
	}
	if err == nil {
		err = db.takeUpJobs(d.committed.Catalog)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if d.committed.Paused {
		o.Logger.Info("the database is paused: RESUME starts it")
	}
	db.couriers.Follow(db.ctx, d.committed)
	db.running.Go(d.run)
	db.running.Go(db.watchOutboxes)
	db.running.Go(db.announce)
	db.running.Go(func() { watchdog.Run(db.ctx, db.Waits, o.Logger) })
	if o.Schedule != nil {
		db.running.Go(func() { db.followSchedule(o.Schedule) })
	}
	return db, nil
}

// Close stops the dataflow and closes the store. What is not committed is
// discarded: its writes fail, and its Kafka records are read again at the next
// start. No call may be under way, and every Version must have been released.
func (db *DB) Close() error {
	db.cancel(ErrClosed)
	db.Store.GiveUp()
	db.running.Wait()
	db.couriers.Wait()
	db.connectors.Close()
	db.versions.close()
	return db.Store.Close()
}
