package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// soak is a long run under a load whose state does not grow. Nor should anything that the server holds.
type soak struct {
	rate     int64
	duration time.Duration
}

const samplesPerQuarter = 60

func soakCommand(weir *string) *cobra.Command {
	var k soak
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Check that memory, goroutines, descriptors and disk level off under DDL and bad clients",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if k.rate < 1 || k.duration < 4*time.Second {
				return errors.New("--rate must be at least 1, and --for at least 4s")
			}
			dir, err := os.MkdirTemp("", "weir-bench-data-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			return server.In(cmd.Context(), *weir, dir, []string{"--memory", "256MiB"}, func(s *server.Server) error {
				return withOrders(cmd.Context(), s, func(orders *topic.Topic) error {
					return k.run(cmd.Context(), s, orders, gauges(s, dir), cmd.OutOrStdout())
				})
			})
		},
	}
	cmd.Flags().Int64Var(&k.rate, "rate", 2000, "events per second")
	cmd.Flags().DurationVar(&k.duration, "for", 30*time.Minute, "how long to run")
	return cmd
}

// gauge is something that should level off. Its mean over the last quarter of the run
// may exceed that over the second by a tenth, and slack.
type gauge struct {
	name        string
	unit, slack float64
	read        func(context.Context) (int64, error)
	quarters    [4]float64
}

func gauges(s *server.Server, dir string) []gauge {
	metric := func(name string) func(context.Context) (int64, error) {
		return func(ctx context.Context) (int64, error) { return s.Metric(ctx, name) }
	}
	return []gauge{
		{name: "RSS, MiB", unit: 1 << 20, read: func(context.Context) (int64, error) { return s.Life.RSS() }},
		{name: "Live heap, MiB", unit: 1 << 20, slack: 2, read: metric("weir_heap_live_bytes")},
		{name: "Goroutines", unit: 1, slack: 5, read: metric("weir_goroutines")},
		{name: "Descriptors", unit: 1, slack: 5, read: func(context.Context) (int64, error) { return s.Life.Descriptors() }},
		{name: "Disk, MiB", unit: 1 << 20, slack: 16, read: func(context.Context) (int64, error) { return bytesUnder(dir) }},
	}
}

func bytesUnder(dir string) (total int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) { // the server has removed it meanwhile
			return nil
		} else if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}

func (k soak) run(ctx context.Context, s *server.Server, orders *topic.Topic, gauges []gauge, out io.Writer) error {
	chores, err := prepareChores(ctx, s, orders.Name)
	if err != nil {
		return err
	}
	log.Printf("soaking for %v (SQL on %s, HTTP on %s)", k.duration, s.Listen, s.HTTP)
	start, timetable := time.Now(), newTimetable(k.rate, k.duration, 0)
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return produce(running, orders, start, timetable) })
	group.Go(func() error { return k.sample(running, gauges) })
	for _, c := range chores {
		group.Go(func() error { return c.repeat(running, s, start.Add(k.duration)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	counted, err := s.Integers(ctx, "FLUSH SOURCES; SELECT sum(order_count) FROM sales")
	if err != nil {
		return err
	} else if counted[0][0] != timetable.total {
		return fmt.Errorf("wrong result: the view counts %d orders of %d", counted[0][0], timetable.total)
	}
	return reportSoak(out, gauges, chores)
}

func (k soak) sample(ctx context.Context, gauges []gauge) error {
	ticker := time.NewTicker(k.duration / (4 * samplesPerQuarter))
	defer ticker.Stop()
	for n := range 4 * samplesPerQuarter {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		for i := range gauges {
			g := &gauges[i]
			value, err := g.read(ctx)
			if err != nil {
				return err
			}
			g.quarters[n/samplesPerQuarter] += float64(value) / g.unit / samplesPerQuarter
		}
	}
	return nil
}

func reportSoak(out io.Writer, gauges []gauge, chores []*chore) error {
	var growing []string
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "The mean of each quarter\t1\t2\t3\t4")
	for _, g := range gauges {
		q := g.quarters
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%.0f\n", g.name, q[0], q[1], q[2], q[3])
		if q[3] > 1.1*q[1]+g.slack {
			growing = append(growing, g.name)
		}
	}
	for _, c := range chores {
		fmt.Fprintf(table, "%s\t%d times\n", c.name, c.done)
	}
	if err := table.Flush(); err != nil || len(growing) == 0 {
		return err
	}
	return fmt.Errorf("these have not levelled off: %s", strings.Join(growing, "; "))
}
