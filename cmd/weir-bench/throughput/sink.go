package throughput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/flink"
	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

func sinkCommand(weir *string) *cobra.Command {
	t := comparison{engines: []string{report.Weir, report.Flink}, seed: 1}
	var runs int
	cmd := &cobra.Command{
		Use:   "sink",
		Short: "Time Nexmark's q0 into a Kafka topic, exactly once, on weir and on Apache Flink",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t.weir = *weir
			queries, err := nexmark.Queries("q0")
			if err = errors.Join(err, t.validate()); err == nil {
				err = t.prepare(cmd.Context(), t.events, t.engines)
			}
			for run := 0; run < runs*len(t.engines) && err == nil; run++ {
				err = t.runSink(cmd.Context(), queries[0], t.engines[run%len(t.engines)], cmd.OutOrStdout())
			}
			return err
		},
	}
	cmd.Flags().Int64Var(&t.events, "events", 5_000_000, "the number of events")
	cmd.Flags().IntVar(&runs, "runs", 3, "the number of runs for each engine")
	return cmd
}

// runSink gives an engine a new topic to write, and reports how many offsets that then has.
func (t *comparison) runSink(ctx context.Context, q nexmark.Query, engine string, out io.Writer) error {
	output, err := topic.Open(ctx, t.broker, fmt.Sprintf("sink-%s-%d", engine, os.Getpid()), fillLinger)
	if err != nil {
		return err
	}
	defer output.Close()
	if err := output.Create(ctx); err != nil {
		return err
	}
	syscall.Sync()
	var usage meter.Usage
	if engine == report.Weir {
		create := fmt.Sprintf("CREATE SINK output AS\n%s WITH (connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s') FORMAT PLAIN ENCODE JSON; FLUSH SINKS",
			q.SQL(nexmark.Weir), t.broker, output.Name)
		usage, err = t.consume(ctx, pass{input: t.timed, query: q, create: create}, func(*server.Server) error { return nil })
	} else {
		usage, err = t.harness.Run(ctx, flink.Job{Query: q, Backend: flink.RocksDB, Broker: t.broker, Topic: t.timed.topic, Events: t.events, Output: output.Name})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", engine, err)
	}
	offsets, err := output.Offsets(ctx)
	events := float64(t.events)
	fmt.Fprintf(out, "%-6s %9.0f events/s, %5.0f ns of CPU an event, %d offsets written\n", engine, events/usage.Seconds, usage.CPUSeconds*1e9/events, offsets)
	return errors.Join(err, output.Delete(ctx))
}
