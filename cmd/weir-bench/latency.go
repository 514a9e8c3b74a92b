package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// The workload: orders from Kafka are joined to a table of customers and
// counted by region and lane. An order's lane is its partition, which weir
// reads in order, so a lane's count says exactly which orders are visible.
const (
	customers    = 10_000
	regions      = 10
	orderColumns = "(id bigint, lane integer, customer bigint, amount bigint, note text)"
	salesView    = `CREATE MATERIALIZED VIEW sales AS
		SELECT o.lane, c.region, count(*) AS order_count, sum(o.amount) AS revenue
		FROM orders AS o JOIN customers AS c ON o.customer = c.id
		GROUP BY o.lane, c.region`
	salesQuery = "SELECT lane, order_count FROM sales"
)

// orderNote makes an order about as large as a Nexmark event.
var orderNote = strings.Repeat("x", 230)

func appendOrder(dst []byte, n int64) []byte {
	const stride = 7919 // a prime, which scatters consecutive orders over the customers
	return fmt.Appendf(dst, `{"id":%d,"lane":%d,"customer":%d,"amount":%d,"note":"%s"}`,
		n, n%topic.Partitions, n/topic.Partitions*stride%customers, n%1000, orderNote)
}

const (
	// Both of these waits count against weir.
	sendInterval = 5 * time.Millisecond
	pollInterval = 5 * time.Millisecond

	drainTimeout = time.Minute // for the last order to appear
)

// latency is a run of the latency benchmark.
type latency struct {
	rate             int64
	warmUp, duration time.Duration
}

func latencyCommand(weir *string) *cobra.Command {
	var l latency
	cmd := &cobra.Command{
		Use:   "latency",
		Short: "Time events from Kafka's producer, through a join and an aggregate, to a SELECT",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return l.run(cmd.Context(), *weir, cmd.OutOrStdout())
		},
	}
	cmd.Flags().Int64Var(&l.rate, "rate", 100_000, "events per second")
	cmd.Flags().DurationVar(&l.warmUp, "warm-up", 5*time.Second, "how long to produce before measuring")
	cmd.Flags().DurationVar(&l.duration, "for", 30*time.Second, "how long to measure")
	return cmd
}

func (l latency) run(ctx context.Context, weir string, out io.Writer) error {
	if l.rate < 1 || l.warmUp < 0 || l.duration < time.Second {
		return errors.New("--rate must be at least 1, --for at least 1s, and --warm-up not negative")
	}
	return server.With(ctx, weir, func(s *server.Server) error {
		return withOrders(ctx, s, func(orders *topic.Topic) error { return l.report(ctx, s, orders, out) })
	})
}

// withOrders lends use an empty topic, which the view sales follows.
func withOrders(ctx context.Context, s *server.Server, use func(*topic.Topic) error) error {
	broker, err := server.Kafka()
	if err != nil {
		return err
	}
	orders, err := topic.Open(ctx, broker, fmt.Sprint("latency-", time.Now().UnixNano()), 0)
	if err != nil {
		return err
	}
	defer orders.Close()
	if err := orders.Create(ctx); err != nil {
		return err
	}
	defer func() {
		if err := orders.Delete(context.WithoutCancel(ctx)); err != nil {
			log.Print(err)
		}
	}()
	if err := createSales(ctx, s, broker, orders.Name); err != nil {
		return err
	}
	return use(orders)
}

func (l latency) report(ctx context.Context, s *server.Server, orders *topic.Topic, out io.Writer) error {
	log.Printf("producing for %v (SQL on %s, HTTP on %s)", l.warmUp+l.duration, s.Listen, s.HTTP)
	delays, err := l.measure(ctx, s, orders)
	if err != nil {
		return err
	}
	slices.Sort(delays)
	_, err = fmt.Fprintf(out, "produce to visible, %d events at %d/s: p50 %s, p99 %s, max %s\n", len(delays), l.rate,
		millis(percentile(delays, 50)), millis(percentile(delays, 99)), millis(percentile(delays, 100)))
	return err
}

// produce sends each order when it is due.
func produce(ctx context.Context, orders *topic.Topic, start time.Time, t *timetable) error {
	for sent := int64(0); sent < t.total; time.Sleep(sendInterval) {
		due := t.dueBy(time.Since(start))
		if err := errors.Join(orders.Produce(ctx, sent, due, appendOrder), ctx.Err()); err != nil {
			return err
		}
		sent = due
	}
	return orders.Flush(ctx)
}

func createSales(ctx context.Context, s *server.Server, broker, topic string) error {
	if err := s.CreateSource(ctx, "orders", orderColumns, broker, topic); err != nil {
		return err
	}
	rows := make([]string, customers)
	for id := range rows {
		rows[id] = fmt.Sprintf("(%d, %d)", id, id%regions)
	}
	for _, sql := range []string{
		"CREATE TABLE customers (id bigint PRIMARY KEY, region integer)",
		"INSERT INTO customers VALUES " + strings.Join(rows, ", "),
		salesView,
	} {
		if err := s.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// measure returns the delay of every order after the warm-up.
func (l latency) measure(ctx context.Context, s *server.Server, orders *topic.Topic) ([]time.Duration, error) {
	late := fmt.Errorf("orders were still missing from the view %v after the last was due", drainTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, l.warmUp+l.duration+drainTimeout, late)
	defer cancel()
	timetable := newTimetable(l.rate, l.warmUp, l.duration)
	start := time.Now()
	group, running := errgroup.WithContext(ctx)

	group.Go(func() error { return produce(running, orders, start, timetable) })
	group.Go(func() error {
		for ; !timetable.complete(); time.Sleep(pollInterval) {
			rows, err := s.Integers(running, salesQuery)
			if err != nil {
				return err
			}
			now := time.Since(start)
			var counts [topic.Partitions]int64
			for _, row := range rows {
				counts[row[0]] += row[1]
			}
			if err := timetable.observe(now, counts); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	return timetable.delays, nil
}
