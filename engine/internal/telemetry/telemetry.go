// Package telemetry records what has to be caught as it happens: spans, and the timings of
// epochs. It serves /metrics itself, and leaves any other export to the providers that it is given.
// It is not part of weir's public API, though the names of the spans and their attributes are.
//
// No span holds a value from a row, a parameter or a credential. An error's message may quote
// any of those, so a span has only its SQLSTATE.
package telemetry

import (
	"context"
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/weirdb/weir/sql/sqlerr"
)

// scope names weir to the providers.
const scope = "github.com/weirdb/weir"

// secondsBuckets reach from a commit to a fast disk to an epoch that expires a day's rows.
var secondsBuckets = []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// Recorder is safe for concurrent use. A nil Recorder records nothing.
type Recorder struct {
	// tracer is nil if nobody takes spans.
	tracer trace.Tracer
	page   http.Handler
	// These have an element for each provider.
	meters                    []metric.Meter
	barrierTimes, commitTimes []metric.Float64Histogram
}

// New returns a Recorder. Either provider may be nil. It starts no goroutine.
func New(traces trace.TracerProvider, meters metric.MeterProvider) (*Recorder, error) {
	registry := prometheus.NewRegistry()
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	// The number of series follows that of the relations, so it needs no limit of its own.
	own := sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithCardinalityLimit(0))
	r := &Recorder{page: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), meters: []metric.Meter{own.Meter(scope)}}
	if meters != nil {
		r.meters = append(r.meters, meters.Meter(scope))
	}
	if traces != nil {
		r.tracer = traces.Tracer(scope)
	}
	for _, meter := range r.meters {
		histogram := func(name, help string) metric.Float64Histogram {
			h, failure := meter.Float64Histogram(name, metric.WithDescription(help), metric.WithExplicitBucketBoundaries(secondsBuckets...))
			err = errors.Join(err, failure)
			return h
		}
		r.barrierTimes = append(r.barrierTimes, histogram("weir_barrier_seconds", "From an epoch's barrier until its commit could begin."))
		r.commitTimes = append(r.commitTimes, histogram("weir_commit_seconds", "From then until the epoch was durable."))
	}
	return r, err
}

// Page serves the metrics in Prometheus's format.
func (r *Recorder) Page() http.Handler { return r.page }

// Meters returns the meter behind Page, and any other that metrics should go to.
func (r *Recorder) Meters() []metric.Meter {
	if r == nil {
		return nil
	}
	return r.meters
}

// Traces reports whether anybody takes spans.
func (r *Recorder) Traces() bool { return r != nil && r.tracer != nil }

func (r *Recorder) start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	if !r.Traces() {
		return ctx, noop.Span{}
	}
	return r.tracer.Start(ctx, name, options...)
}

// Query begins the span of a statement, under any that ctx has.
func (r *Recorder) Query(ctx context.Context) (context.Context, trace.Span) {
	return r.start(ctx, "query", trace.WithSpanKind(trace.SpanKindServer))
}

// Job begins a trace of its own, with a link to the statement that asked for it. A job may
// outlive that, and is worth sampling when that is not.
func (r *Recorder) Job(ctx context.Context, name string) (context.Context, trace.Span) {
	return r.start(ctx, name, trace.WithNewRoot(), trace.WithLinks(trace.LinkFromContext(ctx)))
}

// Step runs a part of a job in a span of its own.
func (r *Recorder) Step(ctx context.Context, name string, step func(context.Context) error) error {
	ctx, span := r.start(ctx, name)
	err := step(ctx)
	End(span, err)
	return err
}

// End ends a span, as a failure if err is set.
func End(span trace.Span, err error) {
	if err != nil && span.IsRecording() {
		span.SetAttributes(attribute.String("error.type", string(sqlerr.From(err).Code)))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
