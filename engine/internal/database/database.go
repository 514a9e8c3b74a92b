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
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/engine/internal/watchdog"
	"github.com/weirdb/weir/sql/catalog"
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
	expired    expiries
	versions   versions
	history    history
	underway   underway
	// jobs numbers the background jobs.
	jobs    atomic.Uint64
	backups backups

	tenure  atomic.Pointer[tenure]
	cluster Cluster
	// stopWatching ends the watchdog.
	stopWatching func()
}

// Logger returns the server's log.
func (db *DB) Logger() *slog.Logger { return db.options.Logger }

// ErrClosed fails whatever is under way when the database closes.
var ErrClosed = sqlerr.New(sqlerr.AdminShutdown, "the database is shutting down")

// Open recovers the last commit in dir and runs the dataflow from there.
func Open(dir string, o Options) (*DB, error) {
	db, err := open(dir, o, func() (*keyring.Keyring, error) { return keyring.Open(dir, o.SecretKeys) })
	if err != nil {
		return nil, err
	}
	snapshot := db.Store.Snapshot()
	last, err := metadata.Load(snapshot)
	last = db.Begun(last)
	first := &Version{State: last, Snapshot: snapshot}
	if !o.Paused && !last.Paused {
		// An empty epoch stores nothing, so statements may have seen a later time.
		first.Now = max(first.Now, o.Clock().UnixMicro())
	}
	if db.versions.publish(first); err == nil {
		err = db.connectors.OpenAll(last.Catalog)
	}
	if err == nil {
		err = db.takeOffice(context.Background(), solo{db, backup.Hashes{}}, last, o.Paused)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// OpenMember opens the directory of a cluster's node, in which nothing runs or shows until a
// Hand makes it. The key is the cluster's own for credentials.
func OpenMember(dir string, o Options, key string) (*DB, error) {
	db, err := open(dir, o, func() (*keyring.Keyring, error) { return keyring.Shared(o.SecretKeys, key), nil })
	if err == nil {
		db.connectors.Spread()
	}
	return db, err
}

func open(dir string, o Options, keys func() (*keyring.Keyring, error)) (_ *DB, err error) {
	db := &DB{Budget: budget.New(o.Memory), Waits: &waits.Registry{}, options: o}
	db.Store, err = storage.Open(dir, storage.Options{Budget: db.Budget, SpillThreshold: o.SpillThreshold, FS: o.FS, Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	if db.Keys, err = keys(); err != nil {
		return nil, errors.Join(err, db.Store.Close())
	}
	db.connectors = connectors.New(db.Budget, db.Keys, o.Logger)
	db.locks = waits.NewLocks[plan.RelationID](db.Waits)
	db.Gate = waits.NewGate[plan.RelationID](db.Waits, o.MaintenancePermits)
	db.versions.publish(&Version{State: metadata.State{Catalog: catalog.New()}, Snapshot: db.Store.SnapshotOf(0)})
	db.newTenure(context.Background(), nil, "").end(ErrNotLeading)

	var watching sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	watching.Go(func() { watchdog.Run(ctx, db.Waits, o.Logger) })
	db.stopWatching = func() { cancel(); watching.Wait() }
	return db, nil
}

// GiveUp ends the epochs, and whatever waits for a failing disk. Only Close may follow.
func (db *DB) GiveUp() {
	db.lead().cancel(ErrClosed)
	db.Store.GiveUp()
}

// Close stops the dataflow and closes the store. What is not committed is
// discarded: its writes fail, and its Kafka records are read again at the next
// start. No call may be under way, and every Version must have been released.
func (db *DB) Close() error {
	db.GiveUp()
	db.lead().end(ErrClosed)
	db.stopWatching()
	db.connectors.Close()
	db.versions.close()
	return db.Store.Close()
}

// Telemetry returns where spans and timings go. It may be nil, which records nothing.
func (db *DB) Telemetry() *telemetry.Recorder { return db.options.Telemetry }

// Now reads the clock that now() follows.
func (db *DB) Now() time.Time { return db.options.Clock() }

// BarrierInterval returns how long an epoch lasts when there is no backlog.
func (db *DB) BarrierInterval() time.Duration { return db.options.BarrierInterval }

// Reading returns the work of a relation's actors on this node. A source's rows are those that it has decoded.
func (db *DB) Reading(r *catalog.Relation) dataflow.Reading {
	reading := db.Progress.Read(r.ID)
	if c, ok := db.Connector(r); ok && r.Plan == nil {
		reading.Work.RowsIn = c.Rows()
		reading.Work.RowsOut = reading.Work.RowsIn
	}
	return reading
}
