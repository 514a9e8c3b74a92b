// Package metrics measures a database, for /metrics and for any other provider. It is not
// part of weir's public API, though the names of the metrics are.
//
// Every instrument here is observed when it is asked for, from counters that the
// database keeps anyway, so the data path pays nothing.
package metrics

import (
	"context"
	"errors"
	"regexp"
	runtime "runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/diagnosis"
	"github.com/weirdb/weir/storage/budget"
)

// report takes one value of an instrument.
type report func(value float64, labels ...attribute.KeyValue)

// scene is what one collection looks at.
type scene struct {
	db *database.DB
	v  *database.Version
	*diagnosis.Survey
}

// instrument is a counter if its name ends in _total, and otherwise a gauge.
type instrument struct {
	name, help string
	observe    func(s scene, report report)
}

var processInstruments = []instrument{
	{"weir_epoch", "The last committed epoch.", func(s scene, report report) {
		report(float64(s.v.Epoch))
	}},
	{"weir_epoch_wait_seconds", "How long ago the oldest epoch that has yet to commit ended.", func(s scene, report report) {
		report(s.db.Pending().Age.Seconds())
	}},
	{"weir_paused", "1 while the database is paused.", func(s scene, report report) {
		report(flag(s.v.Paused))
	}},
	{"weir_halted", "1 while nothing can commit, as on a full disk.", func(s scene, report report) {
		report(flag(s.db.Failure() != nil))
	}},
	{"weir_suspended_relations", "Relations that have been taken out of the dataflow.", func(s scene, report report) {
		var count float64
		for _, r := range s.v.Catalog.All() {
			count += flag(r.Suspended != "")
		}
		report(count)
	}},
	{"weir_backup_age_seconds", "The age of the last backup that succeeded, if one has.", func(s scene, report report) {
		if s.v.Backups.Last != "" {
			report(time.Since(time.UnixMicro(s.v.Backups.LastAt)).Seconds())
		}
	}},
	{"weir_backup_failures_total", "Backups that failed or were canceled, and scheduled prunes that failed.", func(s scene, report report) {
		_, failures := s.db.Backups()
		report(float64(failures))
	}},
	{"weir_spill_bytes_total", "Keys and values spilled to the scratch store.", func(s scene, report report) {
		report(float64(s.db.Store.SpilledBytes()))
	}},
	{"weir_query_rows_read_total", "Stored rows that queries and writes have read.", func(s scene, report report) {
		report(float64(s.db.RowsRead.Load()))
	}},
	{"weir_memory_bytes", "What each pool of the memory budget holds.", byPool((*budget.Budget).Used)},
	{"weir_memory_limit_bytes", "Each pool's share of the memory budget.", byPool((*budget.Budget).Limit)},
	{"weir_memory_consumer_bytes", "What each consumer holds of a pool. Sessions count as one.", byConsumer},
	{"weir_goroutines", "The goroutines of the process.", func(_ scene, report report) {
		sample := []runtime.Sample{{Name: "/sched/goroutines:goroutines"}}
		runtime.Read(sample)
		report(float64(sample[0].Value.Uint64()))
	}},
	{"weir_heap_live_bytes", "The part of Go's heap that the last collection found in use.", func(_ scene, report report) {
		sample := []runtime.Sample{{Name: "/gc/heap/live:bytes"}}
		runtime.Read(sample)
		report(float64(sample[0].Value.Uint64()))
	}},
	{"weir_maintenance_permits_held", "Maintenance permits in use.", func(s scene, report report) {
		report(float64(s.db.Gate.Permits().Held))
	}},
	{"weir_maintenance_permits_queued", "Jobs that wait for a maintenance permit.", func(s scene, report report) {
		report(float64(s.db.Gate.Permits().Queued))
	}},
	{"weir_maintenance_permit_queue_seconds_total", "The length of past waits for a maintenance permit.", func(s scene, report report) {
		report(s.db.Gate.Permits().QueueTime.Seconds())
	}},
	{"weir_maintenance_permit_holds_total", "Times that a maintenance permit has been held.", func(s scene, report report) {
		report(float64(s.db.Gate.Permits().Released))
	}},
	{"weir_maintenance_permit_hold_seconds_total", "The length of those holds.", func(s scene, report report) {
		report(s.db.Gate.Permits().HoldTime.Seconds())
	}},
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func byPool(bytes func(*budget.Budget, budget.Pool) int64) func(scene, report) {
	return func(s scene, report report) {
		for _, pool := range budget.Pools() {
			report(float64(bytes(s.db.Budget, pool)), attribute.Stringer("pool", pool))
		}
	}
}

// serial matches the number of a session or a job, each of which would be a series of its own.
var serial = regexp.MustCompile(` \d+\b`)

func byConsumer(s scene, report report) {
	sums := map[budget.Usage]int64{}
	for _, u := range s.db.Budget.Usage() {
		sums[budget.Usage{Pool: u.Pool, Owner: serial.ReplaceAllString(u.Owner, "")}] += u.Bytes
	}
	for u, bytes := range sums {
		report(float64(bytes), attribute.Stringer("pool", u.Pool), attribute.String("consumer", u.Owner))
	}
}

// observer answers the providers until it is stopped.
type observer struct {
	// mu is held for reading through a collection, and db is nil once there may be no more.
	mu            sync.RWMutex
	db            *database.DB
	registrations []metric.Registration
}

// Observe offers the metrics of db to the meters of its Telemetry. It starts no goroutine.
// Even after an error, stop must be called before db is closed.
func Observe(db *database.DB) (stop func() error, err error) {
	o := &observer{db: db}
	for _, meter := range db.Telemetry().Meters() {
		err = errors.Join(err, o.register(meter))
	}
	return o.stop, err
}

func (o *observer) register(meter metric.Meter) (err error) {
	instruments := slices.Concat(processInstruments, relationInstruments)
	made, all := make([]metric.Float64Observable, len(instruments)), make([]metric.Observable, len(instruments))
	for i, in := range instruments {
		if strings.HasSuffix(in.name, "_total") {
			made[i], err = meter.Float64ObservableCounter(in.name, metric.WithDescription(in.help))
		} else {
			made[i], err = meter.Float64ObservableGauge(in.name, metric.WithDescription(in.help))
		}
		if all[i] = made[i]; err != nil {
			return err
		}
	}
	registration, err := meter.RegisterCallback(func(ctx context.Context, to metric.Observer) error {
		o.mu.RLock()
		defer o.mu.RUnlock()
		if o.db == nil {
			return nil
		}
		v := o.db.Pin().Within(ctx)
		defer v.Release()
		s := scene{o.db, v, diagnosis.New(o.db, v)}
		for i, in := range instruments {
			in.observe(s, func(value float64, labels ...attribute.KeyValue) {
				to.ObserveFloat64(made[i], value, metric.WithAttributes(labels...))
			})
		}
		return nil
	}, all...)
	if err == nil {
		o.registrations = append(o.registrations, registration)
	}
	return err
}

func (o *observer) stop() (err error) {
	o.mu.Lock()
	o.db = nil
	o.mu.Unlock()
	for _, r := range o.registrations {
		err = errors.Join(err, r.Unregister())
	}
	return err
}
