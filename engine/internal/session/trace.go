package session

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Execute implements pgwire.Statement. A query runs as its rows are taken, so its span ends with its result.
func (s statement) Execute(ctx context.Context, params []types.Value) (pgwire.Result, error) {
	if !s.db.Telemetry().Traces() {
		return s.execute(ctx, params)
	}
	ctx, span := s.db.Telemetry().Query(ctx)
	if !span.IsRecording() {
		return s.execute(ctx, params)
	}
	parsed, err := s.tree()
	if err != nil {
		telemetry.End(span, err)
		return nil, err
	}
	span.SetAttributes(attribute.String("db.system.name", "weir"), attribute.String("db.operation.name", parsed.Verb()), attribute.String("weir.session", s.name))
	if shape := parsed.Shape(); shape != "" {
		span.SetAttributes(attribute.String("db.query.text", shape))
	}
	result, err := s.execute(ctx, params)
	if err != nil || result == nil {
		telemetry.End(span, err)
		return result, err
	}
	if committed, ok := result.(pgwire.Committed); ok {
		return pgwire.Committed{Result: &tracedResult{Result: committed.Result, span: span}}, nil
	}
	return &tracedResult{Result: result, span: span}, nil
}

type tracedResult struct {
	pgwire.Result
	span trace.Span
	rows int
	err  error
}

func (r *tracedResult) Next() (*batch.Batch, error) {
	b, err := r.Result.Next()
	if r.err = cmp.Or(r.err, err); b != nil {
		r.rows += b.Len()
	}
	return b, err
}

func (r *tracedResult) Close() {
	r.Result.Close()
	r.span.SetAttributes(attribute.Int("db.response.returned_rows", r.rows))
	telemetry.End(r.span, r.err)
}
