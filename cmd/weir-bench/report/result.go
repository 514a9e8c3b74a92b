// Package report keeps the Nexmark results, as a JSON file and as a table.
//
// It is not part of weir's public API.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
)

// The ways in which a query is run.
const (
	Weir         = "weir" // into a blackhole sink
	WeirView     = "weir-view"
	Flink        = "flink" // with RocksDB
	FlinkHashMap = "flink-hashmap"
)

var engines = []string{Weir, WeirView, Flink, FlinkHashMap}

// A Result is one query's runs, made back to back on the same input.
type Result struct {
	Query     string         `json:"query"`
	Events    int64          `json:"events"`
	Seed      uint64         `json:"seed"`
	WeirBuild string         `json:"weir_build,omitempty"` // a digest of the binary
	WeirEPS   float64        `json:"weir_eps,omitempty"`
	FlinkEPS  float64        `json:"flink_eps,omitempty"`
	Checked   bool           `json:"checked"` // whether weir's answers were checked, and so were right
	Runs      map[string]Run `json:"runs"`
}

// A Run is one engine's measurement.
type Run struct {
	EPS float64 `json:"eps"` // events per second
	meter.Usage
}

// Add records an engine's run.
func (r *Result) Add(engine string, usage meter.Usage) {
	if r.Runs == nil {
		r.Runs = map[string]Run{}
	}
	r.Runs[engine] = Run{EPS: float64(r.Events) / usage.Seconds, Usage: usage}
	r.WeirEPS, r.FlinkEPS = r.Runs[Weir].EPS, r.Runs[Flink].EPS
}

// Results has at most one result for each query, in the queries' order.
type Results []Result

// Put adds a result, in place of an earlier one for its query.
func (rs *Results) Put(r Result) {
	*rs = append(slices.DeleteFunc(*rs, func(old Result) bool { return old.Query == r.Query }), r)
	slices.SortFunc(*rs, func(a, b Result) int { return nexmark.CompareNames(a.Query, b.Query) })
}

// Has reports whether running the engines as want describes would repeat a result.
func (rs Results) Has(want Result, engines []string) bool {
	return slices.ContainsFunc(rs, func(r Result) bool {
		missing := func(engine string) bool { return r.Runs[engine].EPS == 0 }
		return r.Query == want.Query && r.Events == want.Events && r.Seed == want.Seed &&
			(r.WeirBuild == want.WeirBuild || want.WeirBuild == "") &&
			(r.Checked || !want.Checked) && !slices.ContainsFunc(engines, missing)
	})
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
