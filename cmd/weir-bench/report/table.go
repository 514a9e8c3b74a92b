package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

// Print writes a line for each run, then each engine's geometric means. The ratios
// are to Flink with RocksDB and on the heap, and weir gets them only for checked results.
func (rs Results) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(w, "query\tengine\tevents\tevents/s\tCPU s\tpeak RSS MiB\tto %s\tto %s\t\n", Flink, FlinkHashMap)
	engines := rs.engines()
	for _, r := range rs {
		for _, engine := range engines {
			if run, ok := r.Runs[engine]; ok {
				fmt.Fprintf(w, "%s\t%s\t%d\t%.0f\t%.1f\t%d\t%s\t%s\t\n", r.Query, engine, r.Events, run.EPS, run.CPUSeconds,
					run.PeakRSS>>20, formatRatio(r.ratio(engine, Flink)), formatRatio(r.ratio(engine, FlinkHashMap)))
			}
		}
	}
	for _, engine := range engines {
		if eps := rs.meanEPS(engine); eps > 0 {
			fmt.Fprintf(w, "geomean\t%s\t\t%.0f\t\t\t%s\t%s\t\n", engine, eps,
				formatRatio(rs.meanRatio(engine, Flink)), formatRatio(rs.meanRatio(engine, FlinkHashMap)))
		}
	}
	for _, r := range rs {
		if r.WeirOnly {
			fmt.Fprintf(w, "Flink cannot run %s, so the means leave it out.\n", r.Query)
		}
	}
	return w.Flush()
}

// ratio returns 0 where there is none.
func (r Result) ratio(engine, base string) float64 {
	if r.Runs[base].EPS == 0 || !r.Checked && IsWeir(engine) {
		return 0
	}
	return r.Runs[engine].EPS / r.Runs[base].EPS
}

func (rs Results) meanEPS(engine string) float64 {
	return rs.geometricMean(func(r Result) float64 { return r.Runs[engine].EPS })
}

func (rs Results) meanRatio(engine, base string) float64 {
	return rs.geometricMean(func(r Result) float64 { return r.ratio(engine, base) })
}

// geometricMean is over the queries that both engines can run. It returns 0 unless
// each of them has a figure, since means over different queries do not compare.
func (rs Results) geometricMean(figure func(Result) float64) float64 {
	common := slices.DeleteFunc(slices.Clone(rs), func(r Result) bool { return r.WeirOnly })
	if len(common) == 0 {
		return 0
	}
	var logs float64
	for _, r := range common {
		logs += math.Log(figure(r))
	}
	return math.Exp(logs / float64(len(common)))
}

func formatRatio(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", ratio)
}
