package throughput

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

// copyEvents is how many events one COPY loads.
const copyEvents = 100_000

// statefulQueries leaves out those with windows, which no watermark would close while a table is scanned.
var statefulQueries = strings.Split("q3,q4,q6,q9,q15,q16,q17,q18,q19,q20,q101,q102,q103,q104,q105,q106", ",")

// scaling is a run of queries on one core and on two, over events that weir has stored.
type scaling struct {
	weir          string
	queries, cpus []string
	events        int64
}

func coresCommand(weir *string) *cobra.Command {
	var sc scaling
	cmd := &cobra.Command{
		Use:   "cores",
		Short: "Time Nexmark's stateful queries on two cores against one, without a broker",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sc.weir = *weir; sc.events < minEvents || len(sc.cpus) != 2 || sc.cpus[0] == sc.cpus[1] {
				return fmt.Errorf("--events must be at least %d, and --cpus must name two", minEvents)
			}
			return sc.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringSliceVar(&sc.queries, "queries", statefulQueries, "the queries to run")
	cmd.Flags().Int64Var(&sc.events, "events", 3_000_000, "the number of events")
	cmd.Flags().StringSliceVar(&sc.cpus, "cpus", []string{"0", "1"}, "the two cores, as taskset numbers them")
	return cmd
}

func (sc *scaling) run(ctx context.Context, out io.Writer) error {
	queries, err := nexmark.Queries(sc.queries...)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weir-bench-cores-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	loaded := filepath.Join(dir, "loaded")
	log.Printf("loading %d events into a table", sc.events)
	if err := server.In(ctx, sc.weir, loaded, nil, func(s *server.Server) error { return sc.load(ctx, s) }); err != nil {
		return err
	}
	var logs float64
	for _, q := range queries {
		var runs [2]report.Run
		for i := range runs {
			if runs[i], err = sc.measure(ctx, q, loaded, sc.cpus[:i+1]); err != nil {
				return fmt.Errorf("%s: %w", q.Name, err)
			}
		}
		one, two := runs[0], runs[1]
		if one.Digest != two.Digest {
			return fmt.Errorf("%s: wrong result: one core gives %+v, and two %+v", q.Name, one.Digest, two.Digest)
		}
		logs += math.Log(two.EPS / one.EPS)
		fmt.Fprintf(out, "%-4s one core %8.0f events/s, %5.1f CPU s; two cores %8.0f events/s, %5.1f CPU s; %.2fx\n",
			q.Name, one.EPS, one.CPUSeconds, two.EPS, two.CPUSeconds, two.EPS/one.EPS)
	}
	_, err = fmt.Fprintf(out, "geomean %.2fx\n", math.Exp(logs/float64(len(queries))))
	return err
}

func (sc *scaling) load(ctx context.Context, s *server.Server) error {
	err := s.Exec(ctx, "CREATE TABLE "+nexmark.Table+nexmark.Columns(nexmark.Postgres)+"APPEND ONLY")
	generator := timedInput(sc.events, 1).generator()
	var event, lines []byte
	for n := int64(0); n < sc.events && err == nil; {
		lines = lines[:0]
		for end := min(n+copyEvents, sc.events); n < end; n++ {
			event = generator.Append(event[:0], n)
			lines = nexmark.AppendCSV(lines, event)
		}
		err = s.CopyFrom(ctx, "COPY "+nexmark.Table+" FROM STDIN (FORMAT csv)", bytes.NewReader(lines))
	}
	return err
}

// measure works on a copy of the loaded directory, so that no run compacts what another left.
func (sc *scaling) measure(ctx context.Context, q nexmark.Query, loaded string, cpus []string) (run report.Run, err error) {
	dir := loaded + "-copy"
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS(loaded)); err != nil {
		return run, err
	}
	syscall.Sync()
	err = server.Pinned(ctx, cpus, sc.weir, dir, func(s *server.Server) (err error) {
		if err := s.Exec(ctx, q.Setup(nexmark.Weir)); err != nil {
			return err
		}
		if run.Usage, err = s.Measure(ctx, intoBlackhole(q)); err != nil {
			return err
		}
		run.EPS = float64(sc.events) / run.Seconds
		run.Digest, err = readDigest(ctx, s)
		return err
	})
	return run, err
}
