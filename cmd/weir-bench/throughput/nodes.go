package throughput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/site"
)

// spreading compares the CPU that a cluster takes for a query with that of a server alone.
type spreading struct {
	weir, broker string
	input        input
	// profiles is a directory, or empty.
	profiles string
}

func nodesCommand(weir *string) *cobra.Command {
	var names []string
	var events int64
	var sp spreading
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "Compare the CPU for each event on three nodes with that on one server",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if events < minEvents {
				return fmt.Errorf("--events must be at least %d", minEvents)
			}
			queries, err := nexmark.Queries(names...)
			if err != nil {
				return err
			}
			sp.weir = *weir
			if sp.broker, err = server.Kafka(); err != nil {
				return err
			}
			if sp.input, err = timedInput(events, 1).fill(cmd.Context(), sp.broker); err != nil {
				return err
			}
			return sp.run(cmd.Context(), queries, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringSliceVar(&names, "queries", []string{"q1", "q4", "q5", "q8", "q17", "q19", "q20"}, "the queries to run")
	cmd.Flags().Int64Var(&events, "events", 4_000_000, "the number of events")
	cmd.Flags().StringVar(&sp.profiles, "profile", "", "a directory for a CPU profile of the server, and of the first node, on each query")
	return cmd
}

func (sp spreading) run(ctx context.Context, queries []nexmark.Query, out io.Writer) error {
	var logs float64
	for _, q := range queries {
		if q.ReadsClock() {
			return fmt.Errorf("%s depends on the clock, so its runs cannot be compared", q.Name)
		}
		var one, three meter.Usage
		var want, got report.Digest
		err := server.With(ctx, sp.weir, func(s *server.Server) (err error) {
			one, want, err = sp.measure(ctx, q, "alone", s, s.During)
			return err
		})
		if err == nil {
			err = site.With(ctx, sp.weir, func(s *site.Site) (err error) {
				three, got, err = sp.measure(ctx, q, "node", s.Nodes[0].Server, s.During)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		} else if got != want {
			return fmt.Errorf("wrong result: %s gives %+v on three nodes, and %+v on one", q.Name, got, want)
		}
		perEvent, ratio := 1e9/float64(sp.input.events), three.CPUSeconds/one.CPUSeconds
		fmt.Fprintf(out, "%s: %.0f ns of CPU an event on one server, %.0f on three nodes: %.2f times\n", q.Name, one.CPUSeconds*perEvent, three.CPUSeconds*perEvent, ratio)
		logs += math.Log(ratio)
	}
	_, err := fmt.Fprintf(out, "geometric mean: %.2f\n", math.Exp(logs/float64(len(queries))))
	return err
}

func (sp spreading) measure(ctx context.Context, q nexmark.Query, role string, s *server.Server, during func(func() error) (meter.Usage, error)) (usage meter.Usage, d report.Digest, err error) {
	save := func() error { return nil }
	if err = declareNexmark(ctx, s, q, sp.broker, sp.input.topic, "JSON"); err == nil && sp.profiles != "" {
		save, err = s.Profile(ctx, filepath.Join(sp.profiles, q.Name+"-"+role+".pprof"))
	}
	if err == nil {
		usage, err = during(func() error { return s.Exec(ctx, intoBlackhole(q)) })
		err = errors.Join(err, save())
	}
	if err == nil {
		err = checkConsumed(ctx, s, sp.input.events)
	}
	if err == nil {
		d, err = readDigest(ctx, s)
	}
	return usage, d, err
}
