package throughput

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// ingest is a run of one query over the same events in each encoding.
type ingest struct {
	weir, broker, query string
	events              int64
	runs                int
}

func encodingsCommand(weir *string) *cobra.Command {
	var in ingest
	cmd := &cobra.Command{
		Use:   "encodings",
		Short: "Time a Nexmark query over the same events as JSON, Avro and Protobuf",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if in.weir = *weir; in.events < minEvents || in.runs < 1 {
				return fmt.Errorf("--events must be at least %d, and --runs at least 1", minEvents)
			}
			if in.broker, err = server.Kafka(); err != nil {
				return err
			}
			return in.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&in.query, "query", "q0", "the query")
	cmd.Flags().Int64Var(&in.events, "events", 3_000_000, "the number of events")
	cmd.Flags().IntVar(&in.runs, "runs", 3, "the number of runs for each encoding")
	return cmd
}

func (in *ingest) run(ctx context.Context, out io.Writer) error {
	queries, err := nexmark.Queries(in.query)
	if err != nil {
		return err
	}
	if queries[0].ReadsClock() {
		return fmt.Errorf("%s depends on the clock, so its runs cannot be compared", in.query)
	}
	dir, err := os.MkdirTemp("", "weir-bench-schemas-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var first report.Digest
	for i, e := range nexmark.Encodings() {
		clause := e.Name
		if path := filepath.Join(dir, e.Name); e.Schema != "" {
			if err := os.WriteFile(path, []byte(e.Schema), 0o600); err != nil {
				return err
			}
			clause += fmt.Sprintf(" (schema.location = '%s')", path)
		}
		result, err := in.measure(ctx, e, clause, queries[0], out)
		if err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		if i == 0 {
			first = result
		} else if result != first {
			return fmt.Errorf("wrong result: %s gives %+v, and JSON %+v", e.Name, result, first)
		}
	}
	return nil
}

// measure fills a topic, which it deletes again, and reads that on a new server for each run.
func (in *ingest) measure(ctx context.Context, e nexmark.Encoding, clause string, q nexmark.Query, out io.Writer) (result report.Digest, err error) {
	producer, err := topic.Open(ctx, in.broker, fmt.Sprintf("encodings-%s-%d", e.Name, os.Getpid()), fillLinger)
	if err != nil {
		return result, err
	}
	defer producer.Close()
	generator, bytes := timedInput(in.events, 1).generator(), 0
	var event []byte
	err = producer.Fill(ctx, in.events, func(dst []byte, n int64) []byte {
		event = generator.Append(event[:0], n)
		dst = e.Append(dst, event)
		bytes += len(dst)
		return dst
	})
	for run := 0; run < in.runs && err == nil; run++ {
		err = server.With(ctx, in.weir, func(s *server.Server) error {
			if err := declareNexmark(ctx, s, q, in.broker, producer.Name, clause); err != nil {
				return err
			}
			usage, err := s.Measure(ctx, intoBlackhole(q))
			if err == nil {
				err = checkConsumed(ctx, s, in.events)
			}
			if err != nil {
				return err
			}
			events := float64(in.events)
			fmt.Fprintf(out, "%-8s %4.0f bytes an event, %9.0f events/s, %5.0f ns of CPU an event\n", e.Name, float64(bytes)/events, events/usage.Seconds, usage.CPUSeconds*1e9/events)
			result, err = readDigest(ctx, s)
			return err
		})
	}
	if err != nil {
		return result, err
	}
	return result, producer.Delete(ctx)
}
