// Package metrics measures a database for /metrics. It is not part of weir's public
// API, though the names of the metrics are.
//
// Every instrument is observed when it is asked for, from counters that the
// database keeps anyway, so the data path pays nothing.
package metrics

import (
	"context"
	"errors"
	"net/http"
	runtime "runtime/metrics"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/storage/budget"
)

// report takes one value of an instrument.
type report func(value float64, labels ...attribute.KeyValue)

// instrument is a counter if its name ends in _total, and otherwise a gauge.
type instrument struct {
	name, help string
	observe    func(db *database.DB, v *database.Version, report report)
}

var instruments = []instrument{
	{"weir_epoch", "The last committed epoch.", func(_ *database.DB, v *database.Version, report report) {
		report(float64(v.Epoch))
	}},
	{"weir_paused", "1 while the database is paused.", func(_ *database.DB, v *database.Version, report report) {
		report(flag(v.Paused))
	}},
	{"weir_halted", "1 while nothing can commit, as on a full disk.", func(db *database.DB, _ *database.Version, report report) {
		report(flag(db.Failure() != nil))
	}},
	{"weir_suspended_relations", "Relations that have been taken out of the dataflow.", func(_ *database.DB, v *database.Version, report report) {
		var count float64
		for _, r := range v.Catalog.All() {
			count += flag(r.Suspended != "")
		}
		report(count)
	}},
	{"weir_backup_age_seconds", "The age of the last backup that succeeded, if one has.", func(_ *database.DB, v *database.Version, report report) {
		if v.Backups.Last != "" {
			report(time.Since(time.UnixMicro(v.Backups.LastAt)).Seconds())
		}
	}},
	{"weir_backup_failures_total", "Backups that failed or were canceled, and scheduled prunes that failed.", func(db *database.DB, _ *database.Version, report report) {
		_, failures := db.Backups()
		report(float64(failures))
	}},
	{"weir_spill_bytes_total", "Keys and values spilled to the scratch store.", func(db *database.DB, _ *database.Version, report report) {
		report(float64(db.Store.SpilledBytes()))
	}},
	{"weir_query_rows_read_total", "Stored rows that queries and writes have read.", func(db *database.DB, _ *database.Version, report report) {
		report(float64(db.RowsRead.Load()))
	}},
	{"weir_memory_bytes", "What each pool of the memory budget holds.", byPool((*budget.Budget).Used)},
	{"weir_memory_limit_bytes", "Each pool's share of the memory budget.", byPool((*budget.Budget).Limit)},
	{"weir_heap_live_bytes", "The part of Go's heap that the last collection found in use.", func(_ *database.DB, _ *database.Version, report report) {
		sample := []runtime.Sample{{Name: "/gc/heap/live:bytes"}}
		runtime.Read(sample)
		report(float64(sample[0].Value.Uint64()))
	}},
	{"weir_maintenance_permits_held", "Maintenance permits in use.", func(db *database.DB, _ *database.Version, report report) {
		report(float64(db.Gate.Permits().Held))
	}},
	{"weir_maintenance_permits_queued", "Jobs that wait for a maintenance permit.", func(db *database.DB, _ *database.Version, report report) {
		report(float64(db.Gate.Permits().Queued))
	}},
	{"weir_maintenance_permit_holds_total", "Times that a maintenance permit has been held.", func(db *database.DB, _ *database.Version, report report) {
		report(float64(db.Gate.Permits().Released))
	}},
	{"weir_maintenance_permit_hold_seconds_total", "The length of those holds.", func(db *database.DB, _ *database.Version, report report) {
		report(db.Gate.Permits().HoldTime.Seconds())
	}},
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func byPool(bytes func(*budget.Budget, budget.Pool) int64) func(*database.DB, *database.Version, report) {
	return func(db *database.DB, _ *database.Version, report report) {
		for _, pool := range budget.Pools() {
			report(float64(bytes(db.Budget, pool)), attribute.Stringer("pool", pool))
		}
	}
}

// Handler serves the metrics of db in Prometheus's format. It starts no goroutine.
func Handler(db *database.DB) (http.Handler, error) {
	registry := prometheus.NewRegistry()
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	meter := sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("weir")
	for _, in := range instruments {
		err = errors.Join(err, in.register(meter, db))
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), err
}

func (in instrument) register(meter metric.Meter, db *database.DB) (err error) {
	callback := metric.WithFloat64Callback(func(_ context.Context, o metric.Float64Observer) error {
		v := db.Pin()
		defer v.Release()
		in.observe(db, v, func(value float64, labels ...attribute.KeyValue) { o.Observe(value, metric.WithAttributes(labels...)) })
		return nil
	})
	if strings.HasSuffix(in.name, "_total") {
		_, err = meter.Float64ObservableCounter(in.name, metric.WithDescription(in.help), callback)
	} else {
		_, err = meter.Float64ObservableGauge(in.name, metric.WithDescription(in.help), callback)
	}
	return err
}
