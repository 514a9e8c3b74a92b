package report

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
)

// Print writes a line for each run, then each engine's geometric means. A
// ratio is to Flink with RocksDB, and weir gets one only for checked results.
func (rs Results) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "query\tengine\tevents\tevents/s\tCPU s\tpeak RSS MiB\tto flink\t")
	for _, r := range rs {
		for _, engine := range engines {
			if run, ok := r.Runs[engine]; ok {
				fmt.Fprintf(w, "%s\t%s\t%d\t%.0f\t%.1f\t%d\t%s\t\n", r.Query, engine, r.Events,
					run.EPS, run.CPUSeconds, run.PeakRSS>>20, formatRatio(r.ratio(engine)))
			}
		}
	}
	for _, engine := range engines {
		if eps := rs.geometricMean(func(r Result) float64 { return r.Runs[engine].EPS }); eps > 0 {
			ratio := rs.geometricMean(func(r Result) float64 { return r.ratio(engine) })
			fmt.Fprintf(w, "geomean\t%s\t\t%.0f\t\t\t%s\t\n", engine, eps, formatRatio(ratio))
		}
	}
	return w.Flush()
}

// ratio returns 0 where there is none.
func (r Result) ratio(engine string) float64 {
	if r.FlinkEPS == 0 || !r.Checked && (engine == Weir || engine == WeirView) {
		return 0
	}
	return r.Runs[engine].EPS / r.FlinkEPS
}

// geometricMean returns 0 unless every query has a figure, since means over
// different queries do not compare.
func (rs Results) geometricMean(figure func(Result) float64) float64 {
	if len(rs) == 0 {
		return 0
	}
	var logs float64
	for _, r := range rs {
		logs += math.Log(figure(r))
	}
	return math.Exp(logs / float64(len(rs)))
}

func formatRatio(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", ratio)
}
