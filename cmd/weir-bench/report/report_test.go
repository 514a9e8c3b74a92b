package report

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
)

func result(query string, weirSeconds, flinkSeconds float64) Result {
	r := Result{Query: query, Events: 800, Seed: 1, WeirBuild: "a", Checked: true}
	r.Add(Weir, meter.Usage{Seconds: weirSeconds, CPUSeconds: 1.5, PeakRSS: 3 << 20})
	r.Add(Flink, meter.Usage{Seconds: flinkSeconds})
	return r
}

func expectLines(t *testing.T, rs Results, lines ...string) {
	t.Helper()
	var out strings.Builder
	if err := rs.Print(&out); err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), line) {
			t.Errorf("no %q in\n%s", line, &out)
		}
	}
}

func TestTheTableHasRatiosAndTheirGeometricMean(t *testing.T) {
	expectLines(t, Results{result("q0", 1, 2), result("q1", 1, 8)},
		"q0 weir 800 800 1.5 3 2.00x", "geomean weir 800 4.00x", "geomean flink 200 1.00x")
}

func TestAnUncheckedResultGetsNoRatio(t *testing.T) {
	unchecked := result("q1", 1, 8)
	unchecked.Checked = false
	expectLines(t, Results{result("q0", 1, 2), unchecked}, "q1 weir 800 800 1.5 3 -", "geomean weir 800 -")
}

func TestResultsSurviveSavingWithOneForEachQuery(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	rs, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	rs.Put(result("q17", 9, 9))
	rs.Put(result("q2", 1, 2))
	rs.Put(result("q17", 1, 4))
	if err := rs.Save(path); err != nil {
		t.Fatal(err)
	}
	got, err := Load(path)
	if want := (Results{result("q2", 1, 2), result("q17", 1, 4)}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestOnlyTheSameMeasurementIsSkipped(t *testing.T) {
	saved := result("q0", 1, 2)
	saved.Checked = false
	rs := Results{saved}
	if !rs.Has(saved, []string{Weir, Flink}) || rs.Has(saved, []string{Weir, FlinkHashMap}) {
		t.Error("a result must stand for the engines that it has, and no others")
	}
	for name, change := range map[string]func(*Result){
		"query":  func(r *Result) { r.Query = "q1" },
		"events": func(r *Result) { r.Events++ },
		"seed":   func(r *Result) { r.Seed++ },
		"build":  func(r *Result) { r.WeirBuild = "b" },
		"check":  func(r *Result) { r.Checked = true },
	} {
		want := saved
		if change(&want); rs.Has(want, []string{Weir}) {
			t.Errorf("skipped a run with another %s", name)
		}
	}
}
