// Package demo runs a small shop on a server and a broker, as any client of the
// two could, and shows its views. It is not part of weir's public API.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir/internal/shell"
)

//go:embed shop.sql
var schema string

// views names each view on display, and the column that labels its rows.
var views = []struct{ name, label string }{{"sales_by_product", "product"}, {"last_10_seconds", "city"}}

// patience is how long a step may take that an interrupt does not cut short.
const patience = 30 * time.Second

// Run opens the shop and shows it until ctx ends, or for the given time if that
// is not zero. Its last frame counts every order that was placed.
func Run(ctx context.Context, server, console, broker string, duration time.Duration, out io.Writer) error {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		return err
	}
	// Only the trading is interrupted. The steps around it are short.
	steady := context.WithoutCancel(ctx)
	conn, err := shell.Dial(steady, shell.Target{Addr: server, SSLMode: "disable"}, nil)
	if err != nil {
		return err
	}
	defer conn.Close(steady)
	shoppers, err := newShoppers(broker)
	if err != nil {
		return err
	}
	defer shoppers.kafka.Close()

	// The first orders create the topic, which the source needs.
	if err := shoppers.burst(steady); err != nil {
		return err
	}
	if _, err := exec(steady, conn, strings.ReplaceAll(schema, "{broker}", broker)); err != nil {
		return fmt.Errorf("creating the shop: %w", err)
	}
	screen, opened := newDisplay(out), time.Now()
	screen.introduce(fmt.Sprintf("psql -h %s -p %s -U root -d dev", host, port), "http://"+console)
	refresh := func(first string) error {
		panels, err := read(steady, conn, first)
		if err != nil {
			return fmt.Errorf("reading the views: %w", err)
		}
		return screen.show(time.Since(opened), panels)
	}
	if err := refresh(""); err != nil {
		return err
	}

	if duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, duration)
		defer cancel()
	}
	group, open := errgroup.WithContext(ctx)
	group.Go(func() error { return shoppers.shop(open) })
	group.Go(func() error { return every(open, screen.interval(), func() error { return refresh("") }) })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := refresh("FLUSH SOURCES;"); err != nil {
		return err
	}
	_, err = numbers.Fprintf(out, "\n  The shop is closed. It sent %d orders to Kafka.\n", shoppers.placed)
	return err
}

// read runs the statements in first, and then fetches the views.
func read(ctx context.Context, conn *pgconn.PgConn, first string) ([]panel, error) {
	sql := first
	for _, view := range views {
		sql += fmt.Sprintf("SELECT %s, orders, revenue FROM %s ORDER BY revenue DESC;", view.label, view.name)
	}
	results, err := exec(ctx, conn, sql)
	if err != nil {
		return nil, err
	}
	panels := make([]panel, len(views))
	for i, result := range results[len(results)-len(views):] {
		panels[i].view = views[i].name
		for _, values := range result.Rows {
			r := row{name: string(values[0])}
			if r.orders, err = strconv.ParseFloat(string(values[1]), 64); err != nil {
				return nil, err
			}
			if r.revenue, err = strconv.ParseFloat(string(values[2]), 64); err != nil {
				return nil, err
			}
			panels[i].rows = append(panels[i].rows, r)
		}
	}
	return panels, nil
}

func exec(ctx context.Context, conn *pgconn.PgConn, sql string) ([]*pgconn.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return conn.Exec(ctx, sql).ReadAll()
}

// every calls f at intervals until it fails or ctx ends.
func every(ctx context.Context, interval time.Duration, f func() error) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := f(); err != nil {
				return err
			}
		}
	}
}
