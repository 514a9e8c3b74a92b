package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/otlp"
	"github.com/weirdb/weir/engine"
)

type serveFlags struct {
	data                         string
	listen, http                 config.Address
	memory, spillThreshold       config.Size
	parallelism, permits         config.Count
	barrierInterval, clockOffset config.Duration
	paused                       bool
	backupTo, keyFile            string
	backupInterval               config.Duration
	backupKeep                   config.Count
	access                       accessFlags
	telemetry                    telemetryFlags
	node                         nodeFlags
}

func serveCommand() *cobra.Command {
	f := &serveFlags{listen: defaultAddress, http: defaultHTTPAddress, permits: 2, barrierInterval: config.Duration(100 * time.Millisecond)}
	cmd := &cobra.Command{Use: "serve --data DIR", Short: "Run the database", RunE: untilSignal(f.serve)}
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "", "`directory` that holds the database, created if missing")
	flags.Var(&f.listen, "listen", "address for PostgreSQL clients")
	flags.Var(&f.http, "http", "address for HTTP")
	flags.Var(&f.memory, "memory", "memory to stay within; by default 80% of the cgroup's or half of the machine's")
	flags.Var(&f.parallelism, "parallelism", "actors that share each part of a view; by default one per core")
	flags.Var(&f.spillThreshold, "spill-threshold", "buffered changes at which a table spills to disk; by default only --memory decides")
	flags.Var(&f.barrierInterval, "barrier-interval", "time between commits")
	flags.Var(&f.permits, "maintenance-permits", "backfills, rebuilds and backups that may read and write at once")
	flags.BoolVar(&f.paused, "paused", false, "start as if PAUSE had been run")
	flags.Var(&f.clockOffset, "clock-offset", "put the clock forward, to rehearse a late restore; implies --paused")
	flags.StringVar(&f.backupTo, "backup-to", "", "`URL` to back up to on a schedule: "+locationForms)
	flags.Var(&f.backupInterval, "backup-interval", "time between scheduled backups; by default 1h")
	flags.Var(&f.backupKeep, "backup-keep", "newest backups of this database that the schedule keeps; by default all")
	flags.StringVar(&f.keyFile, "secret-key-file", "", "`file` of the keys that encrypt credentials, one to a line, the newest first")
	f.access.register(flags)
	f.telemetry.register(flags)
	f.node.register(flags)
	return cmd
}

func (f *serveFlags) serve(ctx context.Context, cmd *cobra.Command) error {
	if f.data == "" {
		return errors.New("serve needs a directory to keep the database in: add --data DIR")
	}
	if f.permits == 0 {
		return errors.New("--maintenance-permits must be at least 1")
	}
	memory, err := config.Memory(f.memory, engine.MinMemory)
	if err != nil {
		return err
	}
	keys, err := config.SecretKeys(f.keyFile)
	if err != nil {
		return err
	}
	access, err := f.access.resolve()
	if err != nil {
		return err
	}
	exports, err := f.telemetry.resolve()
	if err != nil {
		return err
	}
	node, err := f.node.resolve()
	if err != nil {
		return err
	}
	// The ports come first: they fail at once, and before anything has been written.
	sql, err := listen("--listen", f.listen)
	if err != nil {
		return err
	}
	defer sql.Close()
	http, err := listen("--http", f.http)
	if err != nil {
		return err
	}
	defer http.Close()

	log := logger(cmd)
	exporter, err := otlp.Start(ctx, exports, instanceName(sql), log)
	if err != nil {
		return err
	}
	defer exporter.Close()
	db, err := open(f.data, engine.Options{
		Memory:             int64(memory),
		Parallelism:        int(f.parallelism),
		SpillThreshold:     int64(f.spillThreshold),
		BarrierInterval:    time.Duration(f.barrierInterval),
		MaintenancePermits: int(f.permits),
		Clock:              func() time.Time { return time.Now().Add(time.Duration(f.clockOffset)) },
		Paused:             f.paused || f.clockOffset != 0,
		Backups:            engine.BackupSchedule{To: f.backupTo, Interval: time.Duration(f.backupInterval), Keep: int(f.backupKeep)},
		SecretKeys:         keys,
		Access:             access,
		Node:               node,
		Logger:             log,
		MeterProvider:      exporter.Meters,
		TracerProvider:     exporter.Traces,
	})
	if err != nil {
		return err
	}
	// A node of a cluster answers probes while it gets ready.
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error { return explainExposure(db.Serve(ctx, sql, http)) })
	if db.Ready(ctx) == nil && db.CheckListener(sql) == nil && db.CheckListener(http) == nil {
		log.Info("ready", "sql", sql.Addr(), "http", http.Addr(), "data", f.data, "memory", memory)
		if f.clockOffset != 0 {
			log.Warn("the clock is put forward: after RESUME, rows expire for good and now() never goes back", "offset", f.clockOffset)
		}
	}
	if err := errors.Join(serving.Wait(), db.Close()); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// open opens a database that has the process to itself, and so may steer its
// garbage collector.
func open(dir string, options engine.Options) (*engine.DB, error) {
	db, err := engine.Open(dir, options)
	if err == nil && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(db.HeapLimit())
	}
	return db, err
}
