// Package engine is weir as a library, and its one public Go API.
//
// A [DB] keeps materialized views current over tables and Kafka topics. Run SQL
// on it with [DB.Exec] and [DB.Query], follow its changes with [DB.Subscribe], or offer
// it to PostgreSQL clients with [DB.Serve].
// A [ManualClock] puts its time in a test's hands.
// [DB.Backup] copies it while it runs, and [Restore] brings it back.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/engine/internal/cluster"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/engine/internal/metrics"
	"github.com/weirdb/weir/engine/internal/session"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/storage"
)

const (
	// MinMemory is the least that Options.Memory may be.
	MinMemory = 256 << 20
	// MaxParallelism is the most that Options.Parallelism may be.
	MaxParallelism = storage.VnodeCount

	defaultMemory          = 1 << 30
	defaultBarrierInterval = 100 * time.Millisecond
	defaultPermits         = 2
	minBarrierInterval     = time.Millisecond
	troubleInterval        = 20 * time.Millisecond
)

// Options configure a DB. The zero value of each field is its default. None is
// recorded in the data directory, so each may differ from one run to the next.
type Options struct {
	// Memory is the budget for the whole process, in bytes. The default is 1 GiB.
	Memory int64
	// Parallelism is the number of actors that run each part of a view. The
	// default is the number of processors.
	Parallelism int
	// SpillThreshold caps the bytes of one table's changes that stay in memory
	// within an epoch. By default only the budget does. With it set, operators also
	// cache nothing: it is for tests.
	SpillThreshold int64
	// BarrierInterval is how often views commit. The default is 100 ms.
	BarrierInterval time.Duration
	// MaintenancePermits is how many backfills, rebuilds and backups may do their
	// I/O at once. The default is 2.
	MaintenancePermits int
	// Clock tells the time that now() follows. The default is [time.Now]. If it
	// goes back, now() stands still until it has caught up.
	Clock func() time.Time
	// Paused opens the database as if PAUSE had been run.
	Paused bool
	// Backups is the schedule of backups. By default there is none.
	Backups BackupSchedule
	// SecretKeys encrypt credentials, in the data directory and in backups. Each has at
	// least 32 bytes. The first is used, and Open moves to it what the others encrypt. By
	// default a key is made in the data directory, and backups leave it out.
	SecretKeys []string
	// Access says how Serve admits clients. By default it takes only those of this machine, without passwords.
	Access Access
	// Node, if set, makes the DB one of a cluster, and its directory a cache.
	Node *Node
	// Logger defaults to slog's.
	Logger *slog.Logger
	// MeterProvider, if set, is given the metrics that Serve offers at /metrics, until Close.
	// TracerProvider, if set, is given spans named epoch, query, backfill and backup, and its sampler
	// picks among them. A query's is a child of any span in its context. The global providers are not used.
	MeterProvider  metric.MeterProvider
	TracerProvider trace.TracerProvider
}

func (o Options) resolve() (database.Options, error) {
	resolved := database.Options{
		Memory:             cmp.Or(o.Memory, defaultMemory),
		Parallelism:        cmp.Or(o.Parallelism, min(runtime.GOMAXPROCS(0), MaxParallelism)),
		SpillThreshold:     int(o.SpillThreshold),
		BarrierInterval:    cmp.Or(o.BarrierInterval, defaultBarrierInterval),
		MaintenancePermits: cmp.Or(o.MaintenancePermits, defaultPermits),
		Clock:              o.Clock,
		Paused:             o.Paused,
		SecretKeys:         o.SecretKeys,
		Logger:             cmp.Or(o.Logger, slog.Default()),
	}
	if o.Clock == nil {
		resolved.Clock = time.Now
	}
	switch {
	case resolved.Memory < MinMemory:
		return resolved, fmt.Errorf("memory must be at least %d MiB, not %d bytes", MinMemory>>20, o.Memory)
	case resolved.Parallelism < 1 || resolved.Parallelism > MaxParallelism:
		return resolved, fmt.Errorf("parallelism must be from 1 to %d, not %d", MaxParallelism, o.Parallelism)
	case resolved.MaintenancePermits < 1:
		return resolved, fmt.Errorf("there must be at least 1 maintenance permit, not %d", o.MaintenancePermits)
	case resolved.SpillThreshold < 0:
		return resolved, fmt.Errorf("the spill threshold must not be negative, and is %d", o.SpillThreshold)
	case resolved.BarrierInterval < minBarrierInterval:
		return resolved, fmt.Errorf("the barrier interval must be at least %v, not %v", minBarrierInterval, o.BarrierInterval)
	}
	var err error
	if resolved.Telemetry, err = telemetry.New(o.TracerProvider, o.MeterProvider); err != nil {
		return resolved, err
	}
	resolved.Schedule, err = o.Backups.resolve()
	return resolved, cmp.Or(err, keyring.Check(o.SecretKeys))
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	backend *session.Backend
	logger  *slog.Logger
	access  Access
	// certificate is nil without TLS.
	certificate *access.Certificate
	// node is nil without a cluster. Arrived is closed when arrival has what Ready returns.
	node    *cluster.Node
	arrived chan struct{}
	arrival error

	// closing ends the calls that are under way, which calls counts.
	closing context.Context
	close   context.CancelFunc
	mu      sync.Mutex
	calls   sync.WaitGroup
	closed  func() error
}

// Open opens a data directory, creating it if need be, and resumes its views from
// their last commit. One process at a time can have a directory open.
func Open(dir string, o Options) (*DB, error) {
	resolved, err := o.resolve()
	if err != nil {
		return nil, err
	}
	return open(dir, resolved, o)
}

func open(dir string, resolved database.Options, o Options) (*DB, error) {
	if o.Node != nil {
		return join(dir, resolved, o)
	} else if err := cluster.CheckAlone(dir); err != nil {
		return nil, err
	}
	inner, err := database.Open(dir, resolved)
	if err != nil {
		return nil, err
	}
	db, err := newDB(inner, inner.Close, o.Access)
	if err != nil {
		return nil, err
	}
	if db.arrive(db.setRootPassword(context.Background(), o.Access)); db.arrival != nil {
		return nil, errors.Join(db.arrival, db.Close())
	}
	return db, nil
}

// newDB wraps a database that shut closes, and closes it if it fails.
func newDB(inner *database.DB, shut func() error, a Access) (*DB, error) {
	unobserve, err := metrics.Observe(inner)
	db := &DB{backend: session.NewBackend(inner), logger: inner.Logger(), arrived: make(chan struct{}), closed: sync.OnceValue(func() error { return errors.Join(unobserve(), shut()) })}
	db.closing, db.close = context.WithCancel(context.Background())
	if err = cmp.Or(err, db.secure(a)); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// HeapLimit returns the part of Options.Memory that is meant for Go's heap. The
// limit belongs to the process, so it is the program that should pass this to
// [runtime/debug.SetMemoryLimit]. For the rest of the budget to hold under glibc,
// run the program with MALLOC_ARENA_MAX=1 and MALLOC_MMAP_THRESHOLD_=262144.
func (db *DB) HeapLimit() int64 { return db.backend.DB.Budget.HeapLimit() }

// Close cancels the calls that are under way, waits for them to return, and
// closes the directory. A node first hands its work to the others. Every write that was acknowledged is durable already.
func (db *DB) Close() error {
	db.mu.Lock()
	db.close()
	db.mu.Unlock()
	db.awaitCalls()
	return db.closed()
}

// awaitCalls gives up on a failing disk meanwhile, since a call that waits inside the store cannot be canceled.
func (db *DB) awaitCalls() {
	returned := make(chan struct{})
	go func() { db.calls.Wait(); close(returned) }()
	for inner := db.backend.DB; ; {
		select {
		case <-returned:
			return
		case <-time.After(troubleInterval):
			if inner.Store.Trouble() != nil {
				inner.GiveUp()
			}
		}
	}
}

// enter admits a call, and returns its context, which Close also ends.
func (db *DB) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closing.Err() != nil {
		return nil, nil, database.ErrClosed
	}
	db.calls.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(db.closing, func() { cancel(database.ErrClosed) })
	return ctx, func() { stop(); cancel(nil); db.calls.Done() }, nil
}
