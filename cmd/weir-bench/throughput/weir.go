package throughput

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const blackhole = "WITH (connector = 'blackhole')"

func intoBlackhole(q nexmark.Query) string {
	return "CREATE SINK output AS\n" + q.SQL(nexmark.Weir) + blackhole
}

// A pass is one reading of an input, by a new server.
type pass struct {
	input  input
	query  nexmark.Query
	create string // the statement that reads it
	budget string // if not the usual one
	// profile, if set, is the file for a CPU profile of the statement.
	profile string
}

func (t *comparison) timedPass(q nexmark.Query, engine, create string) pass {
	p := pass{input: t.timed, query: q, create: create}
	_, p.budget, _ = strings.Cut(engine, "@")
	if t.profileDir != "" {
		p.profile = filepath.Join(t.profileDir, q.Name+"-"+engine+".pprof")
	}
	return p
}

// runWeirView compares the query's view with PostgreSQL on a short input, and then
// times it. The digest is of the view's rows or, if they depend on the clock, its bidders' totals.
func (t *comparison) runWeirView(ctx context.Context, q nexmark.Query) (run report.Run, err error) {
	create, stable := "CREATE MATERIALIZED VIEW answer AS\n"+q.SQL(nexmark.Weir), "SELECT * FROM answer"
	if q.ReadsClock() {
		stable = bidderTotals
	}
	_, err = t.consume(ctx, pass{input: t.reference.input, query: q, create: create}, func(s *server.Server) error {
		rows, err := s.SortedRows(ctx, stable)
		if err != nil {
			return err
		}
		return t.reference.compare(ctx, q, rows)
	})
	if err != nil {
		return run, err
	}
	began := time.Now()
	run.Usage, err = t.consume(ctx, t.timedPass(q, report.WeirView, create), func(s *server.Server) (err error) {
		if q.ReadsClock() {
			if err := checkWindows(ctx, s, began, nexmark.Bids(t.timed.events)); err != nil {
				return err
			}
		}
		if err = s.Exec(ctx, "CREATE SINK output AS "+stable+" "+blackhole); err == nil {
			run.Digest, err = readDigest(ctx, s)
		}
		return err
	})
	return run, err
}

// runWeirSink times the query into a sink, which must agree with the view if the result has one.
func (t *comparison) runWeirSink(ctx context.Context, q nexmark.Query, engine string, result report.Result) (run report.Run, err error) {
	run.Usage, err = t.consume(ctx, t.timedPass(q, engine, intoBlackhole(q)), func(s *server.Server) (err error) {
		run.Digest, err = readDigest(ctx, s)
		return err
	})
	if err == nil && result.Checked {
		err = compareDigests(q, run, result.Runs[report.WeirView].Digest)
	}
	return run, err
}

func compareDigests(q nexmark.Query, sink report.Run, view report.Digest) error {
	if q.ReadsClock() {
		return checkRowBounds(sink, view.Rows)
	}
	if sink.Digest != view {
		return fmt.Errorf("wrong result: the sink got %+v, and the view holds %+v", sink.Digest, view)
	}
	return nil
}

// consume measures a pass, and then lets inspect look at the outcome.
func (t *comparison) consume(ctx context.Context, p pass, inspect func(*server.Server) error) (usage meter.Usage, err error) {
	err = server.With(ctx, t.weir, func(s *server.Server) error {
		log.Printf("weir is reading %s (SQL on %s, HTTP on %s)", p.input.topic, s.Listen, s.HTTP)
		err := declareNexmark(ctx, s, p.query, t.broker, p.input.topic, "JSON")
		if err != nil {
			return err
		}
		save := func() error { return nil }
		if p.profile != "" {
			if save, err = s.Profile(ctx, p.profile); err != nil {
				return err
			}
		}
		usage, err = s.Measure(ctx, p.create)
		if err := errors.Join(err, save()); err != nil {
			return err
		}
		if err := checkConsumed(ctx, s, p.input.events); err != nil {
			return err
		}
		if p.query.ReadsClock() {
			if err := awaitLastWindow(ctx, s); err != nil {
				return err
			}
		}
		return inspect(s)
	}, "--memory", cmp.Or(p.budget, server.Memory))
	return usage, err
}

// declareNexmark creates what a query reads.
func declareNexmark(ctx context.Context, s *server.Server, q nexmark.Query, broker, topic, encoding string) error {
	if err := s.CreateSourceAs(ctx, nexmark.Table, nexmark.Columns(nexmark.Weir), broker, topic, encoding); err != nil {
		return err
	}
	return s.Exec(ctx, q.Setup(nexmark.Weir))
}

// checkConsumed confirms that the clock stopped after the last offset, and
// that no event was set aside as bad.
func checkConsumed(ctx context.Context, s *server.Server, events int64) error {
	committed, err := committedEvents(ctx, s)
	if err != nil {
		return err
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

func committedEvents(ctx context.Context, s *server.Server) (committed int64, err error) {
	partitions, err := s.Integers(ctx, "SELECT next_offset FROM weir.source_partitions")
	for _, row := range partitions {
		committed += row[0]
	}
	return committed, err
}

func readDigest(ctx context.Context, s *server.Server) (report.Digest, error) {
	sinks, err := s.Integers(ctx, "SELECT row_count, checksum FROM weir.sinks")
	if err != nil {
		return report.Digest{}, err
	}
	if len(sinks) != 1 || sinks[0][0] <= 0 {
		return report.Digest{}, fmt.Errorf("expected one sink with rows, but weir.sinks has %v", sinks)
	}
	return report.Digest{Rows: sinks[0][0], Checksum: sinks[0][1]}, nil
}
