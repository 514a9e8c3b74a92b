// Package otlp sends metrics and traces to an OpenTelemetry collector, as protobuf over HTTP.
// It is not part of weir's public API.
//
// Sending has goroutines of its own and a bounded queue, so a collector that is down costs
// spans and delays nothing.
package otlp

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/metric"
	metricsdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	tracesdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	// complaintInterval is the least time between two lines in the log about exports that failed.
	complaintInterval = 10 * time.Minute
	// farewell is how long a server that is stopping waits for the collector.
	farewell = 2 * time.Second
)

// Exporter has a provider for each signal that is sent, and nil for the other.
type Exporter struct {
	Meters metric.MeterProvider
	Traces trace.TracerProvider

	shutdowns []func(context.Context) error
}

// Start begins to export, for a process that the instance names. It contacts nobody yet.
// If it exports anything, it takes over the process's handling of OpenTelemetry's errors.
func Start(ctx context.Context, c Config, instance string, log *slog.Logger) (*Exporter, error) {
	e := &Exporter{}
	if c.metricsURL == "" && c.tracesURL == "" {
		return e, nil
	}
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	otel.SetErrorHandler(&complainer{log: log})
	about, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "weir"), attribute.String("service.instance.id", instance)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	if c.metricsURL != "" {
		to, err := otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpointURL(c.metricsURL))
		if err != nil {
			return nil, err
		}
		provider := metricsdk.NewMeterProvider(metricsdk.WithResource(about), metricsdk.WithReader(metricsdk.NewPeriodicReader(to)), metricsdk.WithCardinalityLimit(0))
		e.Meters, e.shutdowns = provider, append(e.shutdowns, provider.Shutdown)
	}
	if c.tracesURL != "" {
		to, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(c.tracesURL))
		if err != nil {
			e.Close()
			return nil, err
		}
		options := []tracesdk.TracerProviderOption{tracesdk.WithResource(about), tracesdk.WithBatcher(to)}
		if c.sampler != nil {
			options = append(options, tracesdk.WithSampler(tracesdk.ParentBased(c.sampler)))
		}
		provider := tracesdk.NewTracerProvider(options...)
		e.Traces, e.shutdowns = provider, append(e.shutdowns, func(ctx context.Context) error {
			// Given ctx, the provider would return on time and leave an export running.
			lasting := context.WithoutCancel(ctx)
			defer context.AfterFunc(ctx, func() { _ = to.Shutdown(lasting) })()
			return provider.Shutdown(lasting)
		})
	}
	return e, nil
}

// Close sends what is left, if the collector takes it promptly.
func (e *Exporter) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	var closing sync.WaitGroup
	for _, shutdown := range e.shutdowns {
		closing.Go(func() {
			if err := shutdown(ctx); err != nil {
				otel.Handle(err)
			}
		})
	}
	closing.Wait()
}

// complainer logs the first failure at once, and later ones seldom.
type complainer struct {
	log *slog.Logger

	mu       sync.Mutex
	last     time.Time
	failures int
}

// Handle implements otel.ErrorHandler.
func (c *complainer) Handle(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failures++; c.last.IsZero() || time.Since(c.last) >= complaintInterval {
		c.log.Warn("telemetry is not reaching the collector", "cause", err, "failures", c.failures)
		c.last, c.failures = time.Now(), 0
	}
}
