package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/client"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const (
	readsWarmUp = 2 * time.Second
	sampledKeys = 100 // whose rows must be the same in both databases
)

var pgbenchRate = regexp.MustCompile(`(?m)^tps = ([0-9.]+)`)

// reads is a run of point reads on weir and on PostgreSQL.
type reads struct {
	table         string
	rows, seconds int
	clients       []int
}

func readsCommand(weir *string) *cobra.Command {
	r := reads{table: fmt.Sprint("accounts_", os.Getpid())} // PostgreSQL may have other users
	cmd := &cobra.Command{
		Use:   "reads",
		Short: "Time reads by key under pgbench, on weir and on PostgreSQL",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if r.rows < sampledKeys || r.seconds < 1 || len(r.clients) == 0 || slices.Min(r.clients) < 1 {
				return fmt.Errorf("--rows must be at least %d, and --seconds and --clients at least 1", sampledKeys)
			}
			return r.run(cmd.Context(), *weir, cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVar(&r.rows, "rows", 500_000, "the number of rows")
	cmd.Flags().IntVar(&r.seconds, "seconds", 10, "how long to measure each database")
	cmd.Flags().IntSliceVar(&r.clients, "clients", []int{1, 8}, "numbers of clients, with a run for each")
	return cmd
}

func (r *reads) run(ctx context.Context, weir string, out io.Writer) (err error) {
	url, err := server.Postgres()
	if err != nil {
		return err
	}
	postgres, err := client.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer postgres.Close()
	want, err := r.load(ctx, postgres)
	defer func() {
		err = errors.Join(err, postgres.Exec(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+r.table))
	}()
	if err == nil {
		err = postgres.Exec(ctx, "VACUUM ANALYZE "+r.table)
	}
	if err != nil {
		return fmt.Errorf("load PostgreSQL: %w", err)
	}
	return server.With(ctx, weir, func(s *server.Server) error {
		log.Printf("loading weir (SQL on %s, HTTP on %s)", s.Listen, s.HTTP)
		if got, err := r.load(ctx, s.Conn); err != nil {
			return err
		} else if !slices.Equal(got, want) {
			return fmt.Errorf("wrong result: weir has\n%s\nand PostgreSQL\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		for _, clients := range r.clients {
			ours, err := r.measure(ctx, s.URL(), clients)
			if err != nil {
				return fmt.Errorf("weir: %w", err)
			}
			theirs, err := r.measure(ctx, url, clients)
			if err != nil {
				return fmt.Errorf("PostgreSQL: %w", err)
			}
			fmt.Fprintf(out, "clients %3d: weir %7.0f reads/s, PostgreSQL %7.0f reads/s, %.2fx\n", clients, ours, theirs, ours/theirs)
		}
		return nil
	})
}

func (r *reads) lookup(key any) string {
	return fmt.Sprintf("SELECT branch, balance, note FROM %s WHERE id = %v", r.table, key)
}

// load creates the table, and returns a sample of its rows as the timed query finds them.
func (r *reads) load(ctx context.Context, db client.Conn) ([]string, error) {
	if err := db.Exec(ctx, "CREATE TABLE "+r.table+" (id bigint PRIMARY KEY, branch integer, balance bigint, note text)"); err != nil {
		return nil, err
	}
	err := db.Exec(ctx, fmt.Sprintf(
		"INSERT INTO %s SELECT n, n %% 100, n %% 9973, md5(n::text) || md5((-n)::text) FROM generate_series(1, %d) AS n", r.table, r.rows))
	if err != nil {
		return nil, err
	}
	var sample strings.Builder
	for i := range sampledKeys {
		sample.WriteString(r.lookup(r.rows-i*(r.rows/sampledKeys)) + ";")
	}
	return db.SortedRows(ctx, sample.String())
}

func (r *reads) measure(ctx context.Context, url string, clients int) (float64, error) {
	if _, err := r.pgbench(ctx, url, clients, int(readsWarmUp.Seconds())); err != nil {
		return 0, err
	}
	return r.pgbench(ctx, url, clients, r.seconds)
}

// pgbench returns the reads in a second. With \gset it fails unless each of them finds exactly one row.
func (r *reads) pgbench(ctx context.Context, url string, clients, seconds int) (float64, error) {
	cmd := exec.CommandContext(ctx, "pgbench", "--no-vacuum", "--protocol=prepared", "--file=-",
		fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", min(clients, runtime.NumCPU())), fmt.Sprint("--time=", seconds), url)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\n%s \\gset\n", r.rows, r.lookup(":id")))
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("pgbench: %w\n%s", err, output)
	}
	rate := pgbenchRate.FindSubmatch(output)
	if rate == nil {
		return 0, fmt.Errorf("pgbench gave no rate:\n%s", output)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}
