package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/flink"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	minEvents  = 10_000                // enough for every query to return rows
	fillLinger = 50 * time.Millisecond // long enough to fill every batch
	longRun    = 3 * time.Minute       // the most that Flink should need for a query
)

var flinkBackends = map[string]flink.Backend{report.Flink: flink.RocksDB, report.FlinkHashMap: flink.HashMap}

// throughput is a run of the Nexmark benchmark.
type throughput struct {
	weir     string
	queries  []string
	engines  []string
	events   int64
	seed     uint64
	check    bool
	jsonPath string

	// Set by prepare, as far as the engines need them.
	broker    string
	weirBuild string
	harness   flink.Harness
	timed     input
	reference *reference
}

// An input is a topic that holds the first events of the Nexmark stream.
type input struct {
	topic  string
	events int64
}

func throughputCommand(weir *string) *cobra.Command {
	var t throughput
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
	flags.StringSliceVar(&t.engines, "engines", []string{report.Weir, report.Flink, report.FlinkHashMap}, "the engines to run")
	flags.Int64Var(&t.events, "events", 10_000_000, "the number of events")
	flags.Uint64Var(&t.seed, "seed", 1, "the seed of the events")
	flags.BoolVar(&t.check, "check", true, "also run weir with a view, and check its results")
	flags.StringVar(&t.jsonPath, "json", "", "write the results to this file, and skip the queries that it has already")
	return cmd
}

func (t *throughput) run(ctx context.Context, out io.Writer) error {
	queries, err := nexmark.Queries(t.queries...)
	if err != nil {
		return err
	}
	if err := t.validate(); err != nil {
		return err
	}
	results, err := t.resume()
	if err != nil {
		return err
	}
	queries = slices.DeleteFunc(queries, func(q nexmark.Query) bool {
		done := results.Has(t.newResult(q), t.engines)
		if done {
			log.Printf("%s: already in %s", q.Name, t.jsonPath)
		}
		return done
	})

	if len(queries) > 0 {
		defer func() { t.reference.close() }()
		if err := t.prepare(ctx); err != nil {
			return err
		}
	}
	for _, q := range queries {
		result, err := t.runQuery(ctx, q)
		if err != nil {
			return err
		}
		results.Put(result)
		if err := t.save(results); err != nil {
			return err
		}
	}
	return results.Print(out)
}

func (t *throughput) validate() error {
	if t.events < minEvents {
		return fmt.Errorf("--events must be at least %d", minEvents)
	}
	unknown := func(engine string) bool { return engine != report.Weir && flinkBackends[engine] == "" }
	if len(t.engines) == 0 || slices.ContainsFunc(t.engines, unknown) {
		return fmt.Errorf("--engines takes %s, %s and %s, not %q", report.Weir, report.Flink, report.FlinkHashMap, t.engines)
	}
	if !slices.Contains(t.engines, report.Weir) {
		t.check = false
		return nil
	}
	binary, err := os.ReadFile(t.weir)
	if err != nil {
		return fmt.Errorf("%w: run `make build`, or name the binary with --weir", err)
	}
	t.weirBuild = fmt.Sprintf("%.8x", sha256.Sum256(binary))
	return nil
}

// resume returns the saved results, but for those of another build of weir.
func (t *throughput) resume() (report.Results, error) {
	if t.jsonPath == "" {
		return nil, nil
	}
	results, err := report.Load(t.jsonPath)
	if err != nil {
		return nil, err
	}
	if err := t.save(results); err != nil { // better to learn now that it cannot be written
		return nil, err
	}
	return slices.DeleteFunc(results, func(r report.Result) bool {
		stale := t.weirBuild != "" && r.WeirBuild != "" && r.WeirBuild != t.weirBuild
		if stale {
			log.Printf("%s: dropping the result of another build of weir", r.Query)
		}
		return stale
	}), nil
}

func (t *throughput) save(results report.Results) error {
	if t.jsonPath == "" {
		return nil
	}
	return results.Save(t.jsonPath)
}

func (t *throughput) newResult(q nexmark.Query) report.Result {
	return report.Result{Query: q.Name, Events: t.events, Seed: t.seed, WeirBuild: t.weirBuild, Checked: t.check}
}

func (t *throughput) prepare(ctx context.Context) (err error) {
	if t.broker, err = serverAddress(kafkaVariable); err != nil {
		return err
	}
	if slices.ContainsFunc(t.engines, func(engine string) bool { return engine != report.Weir }) {
		log.Print("preparing Flink")
		if t.harness, err = flink.Build(ctx); err != nil {
			return err
		}
	}
	if t.check {
		short, err := t.fill(ctx, min(t.events, referenceEvents))
		if err != nil {
			return err
		}
		if t.reference, err = loadReference(ctx, short, t.seed); err != nil {
			return err
		}
	}
	t.timed, err = t.fill(ctx, t.events)
	return err
}

// fill names the topic after a sample of its events, so that the topic of
// another seed, or of an older generator, is never taken for it.
func (t *throughput) fill(ctx context.Context, events int64) (input, error) {
	generator := nexmark.NewGenerator(t.seed)
	var sample []byte
	for n := range int64(minEvents) {
		sample = generator.Append(sample, n)
	}
	in := input{topic: fmt.Sprintf("nexmark-%d-%.4x", events, sha256.Sum256(sample)), events: events}
	log.Printf("preparing topic %s", in.topic)
	producer, err := topic.Open(ctx, t.broker, in.topic, fillLinger)
	if err != nil {
		return input{}, err
	}
	defer producer.Close()
	return in, producer.Fill(ctx, events, generator.Append)
}

func (t *throughput) runQuery(ctx context.Context, q nexmark.Query) (report.Result, error) {
	result := t.newResult(q)
	for _, engine := range t.engines {
		syscall.Sync() // so that no engine waits for the disk on account of what came before
		var err error
		if engine == report.Weir {
			err = t.runWeir(ctx, q, &result)
		} else {
			err = t.runFlink(ctx, q, engine, &result)
		}
		if err != nil {
			return result, fmt.Errorf("%s on %s: %w", q.Name, engine, err)
		}
		log.Printf("%s on %s: %.0f events/s", q.Name, engine, result.Runs[engine].EPS)
	}
	return result, nil
}

func (t *throughput) runFlink(ctx context.Context, q nexmark.Query, engine string, result *report.Result) error {
	usage, err := t.harness.Run(ctx, flink.Job{
		Query: q, Backend: flinkBackends[engine], Broker: t.broker, Topic: t.timed.topic, Events: t.timed.events,
	})
	if err != nil {
		return err
	}
	if usage.Seconds > longRun.Seconds() {
		log.Printf("%s on %s took over %v: give this query fewer --events", q.Name, engine, longRun)
	}
	result.Add(engine, usage)
	return nil
}
