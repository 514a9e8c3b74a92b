// Package report keeps the Nexmark results, as a JSON file, a table and a chart.
//
// It is not part of weir's public API.
package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
)

// The ways in which a query is run. Under another than the usual budget, Weir is followed by @ and the budget.
const (
	Weir         = "weir" // into a blackhole sink
	WeirView     = "weir-view"
	Flink        = "flink" // with RocksDB
	FlinkHashMap = "flink-hashmap"
)

// IsWeir reports whether an engine is one of the ways to run weir.
func IsWeir(engine string) bool { return strings.HasPrefix(engine, Weir) }

// A Result is one query's runs on the same input.
type Result struct {
	Query     string         `json:"query"`
	Events    int64          `json:"events"`
	Seed      uint64         `json:"seed"`
	WeirBuild string         `json:"weir_build,omitempty"` // a digest of the binary
	WeirEPS   float64        `json:"weir_eps,omitempty"`
	FlinkEPS  float64        `json:"flink_eps,omitempty"`
	WeirOnly  bool           `json:"weir_only,omitempty"` // Flink cannot run the query
	Checked   bool           `json:"checked"`             // whether weir's answers were checked, and so were right
	Runs      map[string]Run `json:"runs"`
}

// A Run is one engine's measurement.
type Run struct {
	EPS float64 `json:"eps"` // events per second
	meter.Usage
	Digest
	Ended time.Time `json:"ended"`
}

// A Digest is what weir's blackhole sink keeps of its input.
type Digest struct {
	Rows     int64 `json:"rows,omitempty"`
	Checksum int64 `json:"checksum,omitempty,string"`
}

// Add records an engine's run. The view's must have passed its checks, and every
// run of weir that follows it must have been compared with it.
func (r *Result) Add(engine string, run Run) {
	if r.Runs == nil {
		r.Runs = map[string]Run{}
	}
	run.EPS = float64(r.Events) / run.Seconds
	r.Runs[engine] = run
	r.summarize()
}

// DropWeir forgets weir's runs, and keeps Flink's.
func (r *Result) DropWeir() {
	maps.DeleteFunc(r.Runs, func(engine string, _ Run) bool { return IsWeir(engine) })
	r.WeirBuild = ""
	r.summarize()
}

func (r *Result) summarize() {
	r.WeirEPS, r.FlinkEPS = r.Runs[Weir].EPS, r.Runs[Flink].EPS
	_, r.Checked = r.Runs[WeirView]
}

// Lacks returns those of the engines that can run the query and have not.
func (r Result) Lacks(engines []string) []string {
	return slices.DeleteFunc(slices.Clone(engines), func(engine string) bool {
		_, done := r.Runs[engine]
		return done || r.WeirOnly && !IsWeir(engine)
	})
}

// Results has at most one result for each query, in the queries' order.
type Results []Result

// Put adds a result, in place of an earlier one for its query.
func (rs *Results) Put(r Result) {
	*rs = append(slices.DeleteFunc(*rs, func(old Result) bool { return old.Query == r.Query }), r)
	slices.SortFunc(*rs, func(a, b Result) int { return nexmark.CompareNames(a.Query, b.Query) })
}

// Resume returns want with the runs that were saved for its query and input. If it is
// to be checked and they were not, weir's are left out.
func (rs Results) Resume(want Result, check bool) Result {
	for _, r := range rs {
		if r.Query == want.Query && r.Events == want.Events && r.Seed == want.Seed {
			if r.Runs = maps.Clone(r.Runs); check && !r.Checked {
				r.DropWeir()
			}
			r.WeirBuild = cmp.Or(want.WeirBuild, r.WeirBuild)
			return r
		}
	}
	return want
}

// engines returns all that have a run, weir's first.
func (rs Results) engines() []string {
	var names []string
	for _, r := range rs {
		names = slices.AppendSeq(names, maps.Keys(r.Runs))
	}
	rank := map[string]int{Weir: -1, WeirView: 1, Flink: 2, FlinkHashMap: 3}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(b, a)) })
	return slices.Compact(names)
}

// Load reads a file that Save wrote. A missing or empty file has no results.
func Load(path string) (Results, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return Results{}, nil
	}
	var rs Results
	if err == nil {
		err = json.Unmarshal(data, &rs)
	}
	if err != nil {
		return nil, fmt.Errorf("resume from %s: %w", path, err)
	}
	return rs, nil
}

// Save replaces the file in one step, so that an interrupted run can resume.
func (rs Results) Save(path string) error {
	data, err := json.MarshalIndent(rs, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(data, '\n'), 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
