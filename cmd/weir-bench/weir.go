package main

import (
	"context"
	"fmt"
	"log"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const blackhole = "WITH (connector = 'blackhole')"

// A digest is what a blackhole sink keeps of its input.
type digest struct{ rows, checksum int64 }

// runWeir times the query into a sink. To check that result, it then times the
// query into a view, which must have the same digest, and on a short input
// compares a view with PostgreSQL.
func (t *throughput) runWeir(ctx context.Context, q nexmark.Query, result *report.Result) error {
	createSink := "CREATE SINK output AS\n" + q.SQL(nexmark.Postgres) + blackhole
	createView := "CREATE MATERIALIZED VIEW answer AS\n" + q.SQL(nexmark.Postgres)

	var sink, view digest
	usage, err := t.consume(ctx, t.timed, createSink, func(s *server.Server) (err error) {
		sink, err = readDigest(ctx, s)
		return err
	})
	if err != nil {
		return err
	}
	result.Add(report.Weir, usage)
	if !t.check {
		return nil
	}

	usage, err = t.consume(ctx, t.timed, createView, func(s *server.Server) (err error) {
		if err = s.Exec(ctx, "CREATE SINK output FROM answer "+blackhole); err == nil {
			view, err = readDigest(ctx, s)
		}
		return err
	})
	if err != nil {
		return err
	}
	result.Add(report.WeirView, usage)
	if sink != view {
		return fmt.Errorf("wrong result: the sink got %+v, and the view holds %+v", sink, view)
	}

	_, err = t.consume(ctx, t.reference.input, createView, func(s *server.Server) error {
		rows, err := s.SortedRows(ctx, "SELECT * FROM answer")
		if err != nil {
			return err
		}
		return t.reference.compare(ctx, q, rows)
	})
	return err
}

// consume measures, on a new server, a CREATE that reads the whole input, and
// then lets inspect look at the outcome.
func (t *throughput) consume(ctx context.Context, in input, create string, inspect func(*server.Server) error) (usage meter.Usage, err error) {
	err = server.With(ctx, t.weir, func(s *server.Server) error {
		log.Printf("weir is reading %s (SQL on %s, HTTP on %s)", in.topic, s.Listen, s.HTTP)
		err := s.CreateSource(ctx, nexmark.Table, nexmark.Columns(nexmark.Postgres), t.broker, in.topic)
		if err != nil {
			return err
		}
		if usage, err = s.Measure(ctx, create); err != nil {
			return err
		}
		if err := checkConsumed(ctx, s, in.events); err != nil {
			return err
		}
		return inspect(s)
	})
	return usage, err
}

// checkConsumed confirms that the clock stopped after the last offset, and
// that no event was set aside as bad.
func checkConsumed(ctx context.Context, s *server.Server, events int64) error {
	partitions, err := s.Integers(ctx, "SELECT next_offset FROM weir.source_partitions")
	if err != nil {
		return err
	}
	var committed int64
	for _, row := range partitions {
		committed += row[0]
	}
	if committed != events {
		return fmt.Errorf("CREATE returned with %d of %d events committed", committed, events)
	}
	bad, err := s.SortedRows(ctx, "SELECT reason FROM weir.dead_letters LIMIT 1")
	if len(bad) > 0 {
		return fmt.Errorf("weir refused an event: %s", bad[0])
	}
	return err
}

func readDigest(ctx context.Context, s *server.Server) (digest, error) {
	sinks, err := s.Integers(ctx, "SELECT row_count, checksum FROM weir.sinks")
	if err != nil {
		return digest{}, err
	}
	if len(sinks) != 1 || sinks[0][0] <= 0 {
		return digest{}, fmt.Errorf("expected one sink with rows, but weir.sinks has %v", sinks)
	}
	return digest{rows: sinks[0][0], checksum: sinks[0][1]}, nil
}
