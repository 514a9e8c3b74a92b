// Package memory puts the weir binary under loads that are far larger than its
// budget. A case fails if the kernel saw the process exceed the budget, or if an
// answer differs from what the case works out by itself.
//
// It is not part of weir's public API.
package memory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const (
	budget       = 256 << 20
	pollInterval = 50 * time.Millisecond
)

var cases = map[string]func(context.Context, *run) error{
	"expiry":          expiry{rows: dayRows}.run,
	"expiry-tenfold":  expiry{rows: 10 * dayRows}.run,
	"expiry-killed":   expiry{rows: dayRows, between: killMidway, mayHaveExpired: true}.run,
	"expiry-restored": expiry{rows: dayRows, between: backUpAndRestore}.run,
	"expiry-cluster":  expiryOnNodes,
	"upserts":         upserts,
	"fan-out":         fanOut,
	"large-view":      largeView,
	"partitions":      partitions,
	"windows":         windows,
	"connections":     connections,
	"huge-value":      hugeValue,
}

// Cases lists the names that Run takes.
func Cases() []string { return slices.Sorted(maps.Keys(cases)) }

// Config is what the cases have in common.
type Config struct {
	Weir, Broker string
	// Scale multiplies the amount of data.
	Scale float64
	// Deadline, if not 0, is how soon weir must answer or show progress in a long epoch.
	Deadline time.Duration
	// Output gets a line for each process and each finding.
	Output io.Writer
}

// run is one case under way, on one data directory.
type run struct {
	Config
	name, dir string
	cleanups  []func() error
}

// Run runs a case, and removes its data and its topics.
func Run(ctx context.Context, c Config, name string) error {
	dir, err := os.MkdirTemp("", "weir-bench-data-")
	if err != nil {
		return err
	}
	r := &run{Config: c, name: name, dir: dir}
	err = cases[name](ctx, r)
	for _, cleanup := range r.cleanups {
		err = errors.Join(err, cleanup())
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func (r *run) scaled(n int64) int64 { return max(int64(float64(n)*r.Scale), 1) }

func (r *run) report(format string, args ...any) {
	_, _ = fmt.Fprintf(r.Output, "%-16s"+format+"\n", append([]any{r.name}, args...)...)
}

// errKill, from the function that serve is given, asks for a crash instead of a clean stop.
var errKill = errors.New("kill the server")

// serve is one process on the case's directory, which must stay within the budget.
func (r *run) serve(ctx context.Context, phase string, use func(*server.Server) error, flags ...string) error {
	return server.In(ctx, r.Weir, r.dir, append(flags, "--memory", fmt.Sprint(budget)), func(s *server.Server) error {
		outcome := use(s)
		err := r.account(ctx, phase, s)
		if errors.Is(outcome, errKill) {
			outcome = s.Kill()
		}
		return errors.Join(outcome, err)
	})
}

// account reports what a process has used, and fails if that was over the budget.
func (r *run) account(ctx context.Context, phase string, s *server.Server) error {
	spilled, unread := s.Metric(ctx, spillMetric)
	usage, err := s.Life.Read()
	if err = errors.Join(unread, err); err == nil {
		r.report("%-10s peak RSS %4d MiB  spilled %6d MiB  %7.1f s  %7.1f CPU s", phase, usage.PeakRSS>>20, spilled>>20, usage.Seconds, usage.CPUSeconds)
	}
	if usage.PeakRSS > budget {
		err = fmt.Errorf("%s: a peak RSS of %d MiB is over the budget of %d MiB", phase, usage.PeakRSS>>20, budget>>20)
	}
	return err
}

const spillMetric = "weir_spill_bytes_total"

// expect checks a query that gives one row of integers.
func expect(ctx context.Context, s *server.Server, sql string, want ...int64) error {
	_, err := expectOneOf(ctx, s, sql, want)
	return err
}

// expectOneOf returns which of several rows a query gives.
func expectOneOf(ctx context.Context, s *server.Server, sql string, wants ...[]int64) (int, error) {
	rows, err := s.Integers(ctx, sql)
	if err != nil {
		return 0, err
	}
	at := slices.IndexFunc(wants, func(want []int64) bool { return len(rows) == 1 && slices.Equal(rows[0], want) })
	if at < 0 {
		return 0, fmt.Errorf("wrong result: %s\n got %v\nwant one of %v", sql, rows, wants)
	}
	return at, nil
}

// integer runs a query that gives one value.
func integer(ctx context.Context, s *server.Server, sql string) (int64, error) {
	rows, err := s.Integers(ctx, sql)
	if err == nil && len(rows) != 1 {
		err = fmt.Errorf("%s gave %d rows", sql, len(rows))
	}
	if err != nil {
		return 0, err
	}
	return rows[0][0], nil
}

// during runs a statement on a connection of its own, and calls watch again and
// again meanwhile. Once watch has seen enough, it hangs up without waiting for the
// statement, which may yet take effect.
func during(ctx context.Context, s *server.Server, sql string, watch func() (enough bool, err error)) error {
	conn, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var outcome error
	done := make(chan struct{})
	go func() { outcome = conn.Exec(ctx, sql); close(done) }()
	for {
		select {
		case <-done:
			return outcome
		case <-time.After(pollInterval):
		}
		if enough, err := watch(); enough || err != nil {
			hangUp()
			<-done
			return err
		}
	}
}

// processed counts the rows that the views have worked on, committed or not.
const processed = "SELECT coalesce(sum(processed_rows), 0) FROM weir.views"
