// Package throughput has the benchmarks that feed weir Nexmark's events: the queries
// beside Apache Flink, and those of encodings, sinks, cores and shared sources.
//
// It is not part of weir's public API.
package throughput

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/flink"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

// longRun is the most that Flink should need for a query.
const longRun = 3 * time.Minute

var (
	weirEngine    = regexp.MustCompile(`^` + report.Weir + `(@\d.*)?$`)
	flinkBackends = map[string]flink.Backend{report.Flink: flink.RocksDB, report.FlinkHashMap: flink.HashMap}
)

// comparison is a run of the Nexmark benchmark.
type comparison struct {
	weir                          string
	queries, engines              []string
	events                        int64
	eventsFor                     map[string]int64
	seed                          uint64
	check, keepFlink              bool
	jsonPath, svgPath, profileDir string

	weirBuild string
	results   report.Results

	// Set by prepare, as far as the engines need them.
	broker    string
	harness   flink.Harness
	timed     input
	reference *reference
}

// Command runs Nexmark on the binary that weir names, and has the other benchmarks as subcommands.
func Command(weir *string) *cobra.Command {
	var t comparison
	cmd := &cobra.Command{
		Use:   "weir-bench",
		Short: "Run Nexmark on weir and on Apache Flink, from the same Kafka topic",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t.weir = *weir
			return t.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&t.queries, "queries", nil, "the queries to run, such as q0,q4 (default all)")
	flags.StringSliceVar(&t.engines, "engines", []string{report.Weir, report.Flink, report.FlinkHashMap}, "the engines to run; weir@768MiB is weir with that --memory")
	flags.Int64Var(&t.events, "events", 10_000_000, "the number of events")
	flags.StringToInt64Var(&t.eventsFor, "events-for", nil, "other numbers of events for some queries, such as q9=4000000,q16=4000000")
	flags.Uint64Var(&t.seed, "seed", 1, "the seed of the events")
	flags.BoolVar(&t.check, "check", true, "also run weir with a view, and check its results")
	flags.StringVar(&t.jsonPath, "json", "", "write the results to this file, and skip the runs that it has already")
	flags.BoolVar(&t.keepFlink, "keep-flink", false, "keep Flink's runs in that file when weir has been rebuilt")
	flags.StringVar(&t.svgPath, "svg", "", svgUsage)
	flags.StringVar(&t.profileDir, "profile", "", "save a CPU profile of each timed run of weir in this directory")
	cmd.AddCommand(reportCommand(), encodingsCommand(weir), sinkCommand(weir), coresCommand(weir), viewsCommand(weir), nodesCommand(weir))
	return cmd
}

// run goes on after a query that fails, so that one failure does not cost a long run.
func (t *comparison) run(ctx context.Context, out io.Writer) error {
	queries, err := nexmark.Queries(t.queries...)
	if err != nil {
		return err
	}
	if err := t.validate(); err != nil {
		return err
	}
	if err := t.resume(); err != nil {
		return err
	}
	defer func() { t.reference.close() }()
	var failures error
	for _, q := range queries {
		result := t.results.Resume(report.Result{
			Query: q.Name, Events: cmp.Or(t.eventsFor[q.Name], t.events), Seed: t.seed, WeirBuild: t.weirBuild, WeirOnly: !q.RunsOnFlink(),
		}, t.check)
		engines := result.Lacks(t.engines)
		if len(engines) == 0 {
			log.Printf("%s: nothing is left to run", q.Name)
			continue
		}
		if err := t.prepare(ctx, result.Events, engines); err != nil {
			return errors.Join(failures, err)
		}
		if err := t.runQuery(ctx, q, result, engines); ctx.Err() != nil {
			return errors.Join(failures, ctx.Err())
		} else if err != nil {
			log.Printf("%s failed: the reason follows the results", q.Name)
			failures = errors.Join(failures, err)
		}
	}
	return errors.Join(present(t.results, out, t.svgPath), failures)
}

// validate also adds the view to the engines, if weir is to be checked.
func (t *comparison) validate() error {
	least := t.events
	for name, events := range t.eventsFor {
		if queries, err := nexmark.Queries(name); err != nil || queries[0].Name != name {
			return fmt.Errorf("--events-for: unknown query %q", name)
		}
		least = min(least, events)
	}
	if least < minEvents {
		return fmt.Errorf("the number of events must be at least %d", minEvents)
	}
	unknown := func(engine string) bool { return !weirEngine.MatchString(engine) && flinkBackends[engine] == "" }
	if len(t.engines) == 0 || slices.ContainsFunc(t.engines, unknown) {
		return fmt.Errorf("--engines takes %s, %s@SIZE, %s and %s, not %q", report.Weir, report.Weir, report.Flink, report.FlinkHashMap, t.engines)
	}
	at := slices.IndexFunc(t.engines, report.IsWeir)
	if t.keepFlink && t.jsonPath == "" || t.profileDir != "" && at < 0 {
		return errors.New("--keep-flink needs --json, and --profile needs weir among the engines")
	}
	if at < 0 {
		t.check = false
		return nil
	}
	if t.check {
		t.engines = slices.Insert(t.engines, at, report.WeirView) // first, since the others are compared with it
	}

	binary, err := os.ReadFile(t.weir)
	if err != nil {
		return fmt.Errorf("%w: run `make build`, or name the binary with --weir", err)
	}
	t.weirBuild = fmt.Sprintf("%.8x", sha256.Sum256(binary))
	if t.profileDir == "" {
		return nil
	}
	return os.MkdirAll(t.profileDir, 0o777)
}

// resume loads the saved results, but for those of another build of weir.
func (t *comparison) resume() (err error) {
	if t.jsonPath == "" {
		return nil
	}
	if t.results, err = report.Load(t.jsonPath); err != nil {
		return err
	}
	if err := t.save(); err != nil { // better to learn now that it cannot be written
		return err
	}
	var kept report.Results
	for _, r := range t.results {
		if t.weirBuild != "" && r.WeirBuild != "" && r.WeirBuild != t.weirBuild {
			log.Printf("%s: dropping the result of another build of weir", r.Query)
			if r.DropWeir(); !t.keepFlink {
				continue
			}
		}
		kept = append(kept, r)
	}
	t.results = kept
	return nil
}

func (t *comparison) save() error {
	if t.jsonPath == "" {
		return nil
	}
	return t.results.Save(t.jsonPath)
}

// prepare provides what the engines need for so many events, and an earlier call has not.
func (t *comparison) prepare(ctx context.Context, events int64, engines []string) (err error) {
	if t.broker, err = server.Kafka(); err != nil {
		return err
	}
	if t.harness == (flink.Harness{}) && slices.ContainsFunc(engines, func(engine string) bool { return !report.IsWeir(engine) }) {
		log.Print("preparing Flink")
		if t.harness, err = flink.Build(ctx); err != nil {
			return err
		}
	}
	if t.reference == nil && slices.Contains(engines, report.WeirView) {
		if t.reference, err = loadReference(ctx, t.broker, t.seed); err != nil {
			return err
		}
	}
	if t.timed.events == events {
		return nil
	}
	t.timed, err = timedInput(events, t.seed).fill(ctx, t.broker)
	return err
}

func (t *comparison) runQuery(ctx context.Context, q nexmark.Query, result report.Result, engines []string) error {
	for _, engine := range engines {
		syscall.Sync() // so that no engine waits for the disk on account of what came before
		var run report.Run
		var err error
		switch {
		case engine == report.WeirView:
			run, err = t.runWeirView(ctx, q)
		case report.IsWeir(engine):
			run, err = t.runWeirSink(ctx, q, engine, result)
		default:
			run, err = t.runFlink(ctx, q, engine)
		}
		if err != nil {
			return fmt.Errorf("%s on %s: %w", q.Name, engine, err)
		}
		run.Ended = time.Now().UTC().Truncate(time.Second)
		result.Add(engine, run)
		log.Printf("%s on %s: %.0f events/s", q.Name, engine, result.Runs[engine].EPS)
		t.results.Put(result)
		if err := t.save(); err != nil {
			return err
		}
	}
	return nil
}

func (t *comparison) runFlink(ctx context.Context, q nexmark.Query, engine string) (report.Run, error) {
	usage, err := t.harness.Run(ctx, flink.Job{
		Query: q, Backend: flinkBackends[engine], Broker: t.broker, Topic: t.timed.topic, Events: t.timed.events,
	})
	if usage.Seconds > longRun.Seconds() {
		log.Printf("%s on %s took over %v: give it fewer events with --events-for", q.Name, engine, longRun)
	}
	return report.Run{Usage: usage}, err
}
