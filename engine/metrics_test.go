package engine_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

var (
	metricName = regexp.MustCompile(`\bweir_[a-z_]*[a-z]\b`)
	// Other pages also name things that are not metrics.
	metricSuffix    = regexp.MustCompile(`_(total|seconds|bytes|ratio|offsets|changes|held|queued|halted|back)$`)
	histogramSuffix = regexp.MustCompile(`_(bucket|sum|count)$`)
)

func TestEveryMetricThatIsNamedExists(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2})
	s.createEvents().Produce(0, `{"n": 1}`, `{"n": 2}`, `{"n": "three"}`)
	s.execf(`CREATE SINK files FROM events WITH (connector = 'fs', fs.path = '%s', rollover_seconds = 1) FORMAT PLAIN ENCODE PARQUET;
		FLUSH SOURCES; FLUSH SINKS; BACKUP TO 'file://%s'`, t.TempDir(), t.TempDir())
	const sink, source = `{kind="sink",relation="files",schema="public"}`, `{kind="source",relation="events",schema="public"}`
	s.expectMetrics("weir_rows_in_total"+sink+" 2", "weir_sink_sent_changes_total"+sink+" 2", "weir_lag_offsets"+sink+" 0",
		"weir_rows_out_total"+source+" 2", "weir_dead_letters_total"+source+" 1")

	var offered []string
	for _, match := range regexp.MustCompile(`(?m)^# TYPE (\w+)`).FindAllStringSubmatch(s.metrics(), -1) {
		offered = append(offered, match[1])
	}
	const reference, dashboard = "../docs/telemetry.md", "../deploy/grafana/dashboard.json"
	pages, _ := filepath.Glob("../docs/*.md")
	for _, path := range append(pages, "../README.md", dashboard, "../deploy/prometheus/alerts.yml") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		named := metricName.FindAllString(string(text), -1)
		if strings.HasSuffix(path, ".md") && path != reference {
			named = slices.DeleteFunc(named, func(name string) bool { return !metricSuffix.MatchString(name) })
		} else if len(named) == 0 || path == dashboard && !json.Valid(text) {
			t.Errorf("%s is malformed, or names no metric", path)
		}
		for _, name := range named {
			if !slices.Contains(offered, histogramSuffix.ReplaceAllString(name, "")) {
				t.Errorf("%s names %s, which /metrics lacks", path, name)
			}
		}
		for _, name := range offered {
			if path == reference && !slices.Contains(named, name) {
				t.Errorf("%s leaves out %s", path, name)
			}
		}
	}
}
