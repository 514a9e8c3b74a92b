package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir-bench/client"
	"github.com/weirdb/weir/cmd/weir-bench/site"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// clusterRun measures a cluster of three nodes under the load of the latency benchmark.
type clusterRun struct {
	*site.Site
	load      latency
	megabytes int64
	out       io.Writer
}

var clusterCases = map[string]func(*clusterRun, context.Context) error{
	"steady": (*clusterRun).steady, "rolling": (*clusterRun).rolling, "failover": (*clusterRun).failover,
}

func clusterCommand(weir *string) *cobra.Command {
	c := clusterRun{load: latency{warmUp: 5 * time.Second}}
	names := slices.Sorted(maps.Keys(clusterCases))
	cmd := &cobra.Command{
		Use:       "cluster [" + strings.Join(names, "] [") + "]",
		Short:     "Measure three nodes: freshness and costs, a rolling restart, and failover",
		ValidArgs: names, Args: cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, chosen []string) error {
			if c.load.rate < 1 || c.load.duration < time.Second || c.megabytes < 1 {
				return errors.New("--rate and --megabytes must be at least 1, and --for at least 1s")
			} else if c.out = cmd.OutOrStdout(); len(chosen) == 0 {
				chosen = names
			}
			for _, name := range chosen {
				err := site.With(cmd.Context(), *weir, func(s *site.Site) error {
					c.Site = s
					return clusterCases[name](&c, cmd.Context())
				})
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		},
	}
	cmd.Flags().Int64Var(&c.load.rate, "rate", 20_000, "events per second")
	cmd.Flags().DurationVar(&c.load.duration, "for", time.Minute, "how long to measure the steady load")
	cmd.Flags().Int64Var(&c.megabytes, "megabytes", 1000, "the cluster's state, for the failover")
	return cmd
}

// steady reports the freshness, and what the cluster asks of the store and of etcd meanwhile.
func (c *clusterRun) steady(ctx context.Context) error {
	ledger, err := etcd.New(etcd.Config{Endpoints: []string{c.Etcd}, Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	defer ledger.Close()
	_, n, err := c.Leader(ctx)
	if err != nil {
		return err
	}
	return withOrders(ctx, n.Server, func(orders *topic.Topic) error {
		before, err := ledger.Status(ctx, c.Etcd)
		if err != nil {
			return err
		}
		began, writes, reads, deletes := time.Now(), c.Writes.Load(), c.Reads.Load(), c.Deletes.Load()
		if err := c.load.report(ctx, n.Server, orders, c.out); err != nil {
			return err
		}
		after, err := ledger.Status(ctx, c.Etcd)
		if err != nil {
			return err
		}
		hourly := func(count int64) float64 { return float64(count) / time.Since(began).Hours() }
		_, err = fmt.Fprintf(c.out, "an hour: %.0f puts and lists, %.0f gets, %.0f deletes; %.0f revisions and %.1f MB in etcd, before compaction\n",
			hourly(c.Writes.Load()-writes), hourly(c.Reads.Load()-reads), hourly(c.Deletes.Load()-deletes),
			hourly(after.Header.Revision-before.Header.Revision), hourly(after.DbSizeInUse-before.DbSizeInUse)/megabyte)
		return err
	})
}

// rolling restarts each node in turn, and reports the longest time in which no read succeeded.
func (c *clusterRun) rolling(ctx context.Context) error {
	return withOrders(ctx, c.Nodes[0].Server, func(orders *topic.Topic) error {
		var urls [site.Size]atomic.Pointer[string]
		for i, n := range c.Nodes {
			urls[i].Store(new(n.URL()))
		}
		group, running := errgroup.WithContext(ctx)
		running, finish := context.WithCancel(running)
		defer finish()
		group.Go(func() error {
			err := produce(running, orders, time.Now(), newTimetable(c.load.rate, time.Hour, 0))
			if running.Err() != nil {
				return nil
			}
			return err
		})
		var longest [site.Size]time.Duration
		for i := range urls {
			group.Go(func() error {
				longest[i] = longestGap(running, urls[:], i)
				return nil
			})
		}
		group.Go(func() error {
			defer finish()
			for i, n := range c.Nodes {
				time.Sleep(baseline)
				log.Printf("restarting %s", n.Name)
				if err := errors.Join(c.Stop(n), c.Start(ctx, n)); err != nil {
					return err
				}
				urls[i].Store(new(n.URL()))
				if err := c.AwaitBalance(ctx); err != nil {
					return err
				}
			}
			return nil
		})
		if err := group.Wait(); err != nil {
			return err
		}
		_, err := fmt.Fprintf(c.out, "a rolling restart: no client went longer than %s without a read\n", millis(slices.Max(longest[:])))
		return err
	})
}

// longestGap reads until ctx ends, through one node until that fails and then through the next.
func longestGap(ctx context.Context, urls []atomic.Pointer[string], at int) (longest time.Duration) {
	for last := time.Now(); ctx.Err() == nil; at = (at + 1) % len(urls) {
		conn, err := client.Connect(ctx, *urls[at].Load())
		if err != nil {
			time.Sleep(pollInterval)
			continue
		}
		for ; err == nil; time.Sleep(4 * pollInterval) {
			if _, err = conn.Integers(ctx, salesQuery); err == nil || ctx.Err() != nil {
				longest, last = max(longest, time.Since(last)), time.Now()
			}
		}
		conn.Close()
	}
	return longest
}

// failover kills a follower and then the leader, disk and all, and times the next commit.
func (c *clusterRun) failover(ctx context.Context) error {
	state := backupRun{rows: stateRows(c.megabytes)}
	if err := state.load(ctx, c.Nodes[0].Server); err != nil {
		return err
	}
	for _, role := range []string{"a follower", "the leader"} {
		victim, survivor, err := c.Leader(ctx)
		if err != nil {
			return err
		} else if role == "a follower" {
			victim, survivor = survivor, victim
		}
		killed := time.Now()
		if err := errors.Join(victim.Kill(), c.Stop(victim), os.RemoveAll(victim.Dir)); err != nil {
			return err
		}
		for err := errors.ErrUnsupported; err != nil; time.Sleep(pollInterval) {
			if err = survivor.Exec(ctx, "INSERT INTO probe VALUES (1)"); err != nil && (time.Since(killed) > 5*drainTimeout || ctx.Err() != nil) {
				return err
			}
		}
		fmt.Fprintf(c.out, "with %d MB of state, a write commits %.1f s after %s is killed\n", c.megabytes, time.Since(killed).Seconds(), role)
		sums, err := survivor.Integers(ctx, "SELECT count(*), sum(id) FROM state")
		if want := []int64{state.rows, state.rows * (state.rows - 1) / 2}; err == nil && !slices.Equal(sums[0], want) {
			return fmt.Errorf("wrong result: the state has %v, and had %v", sums[0], want)
		}
		if err := errors.Join(err, c.Start(ctx, victim), c.AwaitBalance(ctx)); err != nil {
			return err
		}
	}
	return nil
}
