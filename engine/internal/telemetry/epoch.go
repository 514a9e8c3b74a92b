package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Parent is a span as W3C's traceparent header gives it, so it can be sent to another node.
// It is empty if the span is not sampled.
type Parent string

const parentHeader = "traceparent"

func (p Parent) context() context.Context {
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{parentHeader: string(p)})
}

// Epoch records one epoch, from its barrier to its commit.
type Epoch struct {
	recorder *Recorder
	// span is nil unless it is sampled.
	span trace.Span
}

// Epoch begins the record of an epoch whose barrier is of the given time.
func (r *Recorder) Epoch(epoch uint64, ended time.Time) Epoch {
	e := Epoch{recorder: r}
	if r.Traces() {
		if _, span := r.tracer.Start(context.Background(), "epoch", trace.WithTimestamp(ended)); span.IsRecording() {
			span.SetAttributes(attribute.Int64("weir.epoch", int64(epoch)))
			e.span = span
		}
	}
	return e
}

// Parent returns what the epoch's barrier carries.
func (e Epoch) Parent() Parent {
	if e.span == nil {
		return ""
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), e.span), headers)
	return Parent(headers[parentHeader])
}

// Commit describes an epoch that wrote something.
type Commit struct {
	// The barrier entered the graph at Ended. The commit ran from Sealed to Durable.
	Ended, Sealed, Durable time.Time
	Keys, Bytes            int64
}

// Committed records the epoch's commit.
func (e Epoch) Committed(c Commit) {
	r, ctx := e.recorder, context.Background()
	if r == nil {
		return
	}
	if e.span != nil {
		ctx = trace.ContextWithSpan(ctx, e.span) // which also gives the histograms an exemplar
		_, span := r.tracer.Start(ctx, "commit", trace.WithTimestamp(c.Sealed),
			trace.WithAttributes(attribute.Int64("weir.commit.keys", c.Keys), attribute.Int64("weir.commit.bytes", c.Bytes)))
		span.End(trace.WithTimestamp(c.Durable))
	}
	for i := range r.barrierTimes {
		r.barrierTimes[i].Record(ctx, c.Sealed.Sub(c.Ended).Seconds())
		r.commitTimes[i].Record(ctx, c.Durable.Sub(c.Sealed).Seconds())
	}
}

// End closes the record. If err is set, the epoch was abandoned.
func (e Epoch) End(err error) {
	if e.span != nil {
		End(e.span, err)
	}
}

// Share is what one actor did in one epoch, before the barrier and at it.
type Share struct {
	// Rows are those that other actors sent to it.
	Rows          int64
	Busy, Blocked time.Duration
}

// Actor records that an actor, on any node, has just passed on a barrier that it had aligned at the given time.
func (r *Recorder) Actor(epoch Parent, name string, aligned time.Time, s Share) {
	_, span := r.start(epoch.context(), "actor", trace.WithTimestamp(aligned), trace.WithAttributes(
		attribute.String("weir.actor", name), attribute.Int64("weir.actor.rows", s.Rows),
		attribute.Float64("weir.actor.busy_seconds", s.Busy.Seconds()), attribute.Float64("weir.actor.blocked_seconds", s.Blocked.Seconds())))
	span.End()
}
