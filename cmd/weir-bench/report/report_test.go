package report

import (
	"encoding/xml"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
)

func result(query string, weirSeconds, flinkSeconds float64) Result {
	r := Result{Query: query, Events: 800, Seed: 1, WeirBuild: "a"}
	r.Add(WeirView, Run{Usage: meter.Usage{Seconds: 2 * weirSeconds}, Digest: Digest{Rows: 1, Checksum: math.MinInt64 + 1}})
	r.Add(Weir, Run{Usage: meter.Usage{Seconds: weirSeconds, CPUSeconds: 1.5, PeakRSS: 3 << 20}})
	r.Add(Flink, Run{Usage: meter.Usage{Seconds: flinkSeconds}})
	r.Add(FlinkHashMap, Run{Usage: meter.Usage{Seconds: flinkSeconds / 2}})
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
		"q0 weir 800 800 1.5 3 2.00x 1.00x", "geomean weir 800 4.00x 2.00x", "geomean flink 200 1.00x 0.50x")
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

func TestAQueryThatFlinkCannotRunStaysOutOfTheMeans(t *testing.T) {
	alone := Result{Query: "q6", Events: 800, WeirOnly: true}
	alone.Add(Weir, Run{Usage: meter.Usage{Seconds: 100}})
	expectLines(t, Results{result("q0", 1, 2), alone}, "q6 weir 800 8 0.0 0 - -", "geomean weir 800 2.00x", "Flink cannot run q6")
	if lacks := alone.Lacks([]string{Weir, Flink}); len(lacks) > 0 {
		t.Errorf("it lacks %v", lacks)
	}
}

func TestOnlyTheSameMeasurementIsSkipped(t *testing.T) {
	const small = Weir + "@256MiB"
	engines := []string{Weir, small, Flink}
	saved := result("q0", 1, 2)
	unchecked := result("q1", 1, 2)
	delete(unchecked.Runs, WeirView)
	unchecked.summarize()
	rs := Results{saved, unchecked}
	for _, c := range []struct {
		want  Result
		check bool
		lacks []string
	}{
		{Result{Query: "q1", Events: 800, Seed: 1}, true, []string{Weir, small}},
		{Result{Query: "q1", Events: 800, Seed: 1}, false, []string{small}},
		{Result{Query: "q0", Events: 800, Seed: 1}, true, []string{small}},
		{Result{Query: "q2", Events: 800, Seed: 1}, true, engines},
		{Result{Query: "q0", Events: 801, Seed: 1}, true, engines},
		{Result{Query: "q0", Events: 800, Seed: 2}, true, engines},
	} {
		if got := rs.Resume(c.want, c.check).Lacks(engines); !slices.Equal(got, c.lacks) {
			t.Errorf("%+v, with check %v, lacks %v, not %v", c.want, c.check, got, c.lacks)
		}
	}
}

func TestTheChartsBarsAreInProportion(t *testing.T) {
	var svg struct {
		Boxes []struct {
			Width  float64 `xml:"width,attr"`
			Height int     `xml:"height,attr"`
		} `xml:"rect"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(Results{result("q0", 1, 4)}.Chart(), &svg); err != nil {
		t.Fatal(err)
	}
	var bars []float64
	for _, box := range svg.Boxes {
		if box.Height == barHeight-1 {
			bars = append(bars, box.Width/plotWidth)
		}
	}
	if !slices.Equal(bars, []float64{1, 0.25, 0.5, 1, 0.25, 0.5}) || !slices.Contains(svg.Texts, "4.00x") {
		t.Errorf("the bars are %v, and the texts %q", bars, svg.Texts)
	}
}
