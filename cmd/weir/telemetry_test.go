package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metricspb "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	tracespb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	spanpb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// receiver is an OTLP collector that keeps what it is sent.
type receiver struct {
	*httptest.Server
	mu      sync.Mutex
	raw     []byte
	spans   []*spanpb.Span
	metrics map[string]bool
}

func receive(t *testing.T) *receiver {
	r := &receiver{metrics: map[string]bool{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var traces tracespb.ExportTraceServiceRequest
		var metrics metricspb.ExportMetricsServiceRequest
		message := map[string]proto.Message{"/v1/traces": &traces, "/v1/metrics": &metrics}[request.URL.Path]
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the server is stopping
		}
		if message == nil || proto.Unmarshal(body, message) != nil || request.Header.Get("X-Tenant") != "seven" {
			t.Errorf("a bad request for %s, with %v", request.URL, request.Header)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.raw = append(r.raw, body...)
		for _, resource := range traces.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				r.spans = append(r.spans, scope.Spans...)
			}
		}
		for _, resource := range metrics.ResourceMetrics {
			for _, scope := range resource.ScopeMetrics {
				for _, m := range scope.Metrics {
					r.metrics[m.Name] = true
				}
			}
		}
	}))
	t.Cleanup(r.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=seven")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "100")
	return r
}

func (r *receiver) awaitMetrics(t *testing.T, names ...string) {
	eventually(t, "metrics "+strings.Join(names, ", "), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return !slices.ContainsFunc(names, func(name string) bool { return !r.metrics[name] })
	})
}

func eventually(t *testing.T, what string, test func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !test(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no %s", what)
		}
	}
}

// traces describes each root span of a name by its children, an actor by its own name. It
// is for after the server has stopped.
func (r *receiver) traces(t *testing.T, name string) (traces []string) {
	for _, root := range r.spans {
		if root.Name != name || len(root.ParentSpanId) > 0 {
			continue
		}
		var children []string
		for _, child := range r.spans {
			if child == root || !bytes.Equal(child.TraceId, root.TraceId) {
				continue
			}
			if !bytes.Equal(child.ParentSpanId, root.SpanId) || child.StartTimeUnixNano < root.StartTimeUnixNano || child.EndTimeUnixNano > root.EndTimeUnixNano {
				t.Errorf("%v\nis not within %v", child, root)
			}
			children = append(children, strings.TrimSpace(child.Name+" "+attributeOf(child, "weir.actor")))
		}
		slices.Sort(children)
		traces = append(traces, strings.Join(children, ", "))
	}
	return traces
}

func attributeOf(span *spanpb.Span, key string) string {
	for _, a := range span.Attributes {
		if a.Key == key {
			return a.Value.GetStringValue()
		}
	}
	return ""
}

func serveArgs(t *testing.T, more ...string) []string {
	return append([]string{"serve", "--data", t.TempDir(), "--listen", anyPort, "--http", anyPort, "--memory", "256MiB", "--parallelism", "1"}, more...)
}

func mustRun(t *testing.T, addr, sql string) {
	t.Helper()
	if status, output := weir(t, "", "sql", "--addr", addr, "-c", sql); status != 0 {
		t.Errorf("%s: status %d and output\n%s", sql, status, output)
	}
}

func TestCollectorGetsSpansAndMetrics(t *testing.T) {
	r := receive(t)
	addr, terminate := start(t, serveArgs(t, "--otlp", r.URL, "--trace-sample", "1")...)
	mustRun(t, addr, `CREATE TABLE t (word text); CREATE MATERIALIZED VIEW v AS TABLE t; INSERT INTO t VALUES ('hunter2');
		CREATE SECRET s WITH (backend = 'meta') AS 'hunter2'; PREPARE p AS SELECT * FROM v WHERE word = $1; EXECUTE p('hunter2'); BACKUP TO 'file://`+t.TempDir()+`'`)
	if status, output := weir(t, "", "sql", "--addr", addr, "-c", "SELECT word::int FROM v /* hunter2 */ WHERE word = 'hunter2'"); status != 1 || !strings.Contains(output, "hunter2") {
		t.Errorf("status %d and output\n%s", status, output)
	}
	r.awaitMetrics(t, "weir_epoch", "weir_rows_in_total", "weir_freshness_seconds", "weir_barrier_seconds", "weir_commit_seconds")
	terminate()
	r.Close()

	for root, want := range map[string]string{
		"epoch":    "actor t/1/0, actor t/writes/0, actor v/1/0, commit",
		"backfill": "catch up, complete",
		"backup":   "checkpoint, copy",
	} {
		if got := r.traces(t, root); !slices.Contains(got, want) {
			t.Errorf("no %s has the children %s: got %q", root, want, got)
		}
	}
	failed := slices.IndexFunc(r.spans, func(s *spanpb.Span) bool { return attributeOf(s, "error.type") == "22P02" })
	if failed < 0 || attributeOf(r.spans[failed], "db.query.text") != "SELECT word::int FROM v WHERE word = ?" || r.spans[failed].Status.GetCode() != spanpb.Status_STATUS_CODE_ERROR {
		t.Errorf("the failed query is not among %v", r.spans)
	}
	if bytes.Contains(r.raw, []byte("hunter2")) {
		t.Error("the collector was sent a value")
	}
}

func TestJobsAreTracedWhateverTheSample(t *testing.T) {
	r := receive(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", r.URL)
	addr, terminate := start(t, serveArgs(t, "--trace-sample", "0")...)
	mustRun(t, addr, "CREATE MATERIALIZED VIEW v AS SELECT 1")
	terminate()
	r.Close()
	if len(r.spans) != 3 || len(r.traces(t, "backfill")) != 1 {
		t.Errorf("got %v; want one backfill and its two steps", r.spans)
	}
}

// jsonLog takes a log of which each line must be a JSON object.
type jsonLog struct {
	t     *testing.T
	mu    sync.Mutex
	lines []map[string]any
}

func (l *jsonLog) Write(line []byte) (int, error) {
	var fields map[string]any
	if err := json.Unmarshal(line, &fields); err != nil {
		l.t.Errorf("%s: %v", line, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, fields)
	return len(line), nil
}

func (l *jsonLog) await(message string) (found map[string]any) {
	eventually(l.t, message, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		if i := slices.IndexFunc(l.lines, func(line map[string]any) bool { return line["msg"] == message }); i >= 0 {
			found = l.lines[i]
		}
		return found != nil
	})
	return found
}

// serveLogging runs a server until stop, which returns the messages that it logged.
func serveLogging(t *testing.T, args ...string) (log *jsonLog, stop func() []string) {
	log = &jsonLog{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() { status <- run(ctx, serveArgs(t, append(args, "--log-format", "json")...), nil, log, log) }()
	return log, func() (messages []string) {
		if cancel(); <-status != 0 {
			t.Error("the server failed")
		}
		log.mu.Lock()
		defer log.mu.Unlock()
		for _, line := range log.lines {
			messages = append(messages, line["msg"].(string))
		}
		return messages
	}
}

func TestCollectorThatHangsDelaysNothingAndIsLoggedOnce(t *testing.T) {
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "20")
	t.Setenv("OTEL_METRIC_EXPORT_TIMEOUT", "20")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "20")
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "8")
	const complaint = "telemetry is not reaching the collector"
	// The listener accepts nobody, and an export of spans waits 10 seconds for it.
	log, stop := serveLogging(t, "--otlp", "http://"+occupy(t).Addr().String(), "--trace-sample", "1")
	addr, _ := log.await("ready")["sql"].(string)
	log.await(complaint)
	began := time.Now()
	mustRun(t, addr, "CREATE TABLE t (n int);"+strings.Repeat("INSERT INTO t VALUES (1);", 50))
	messages := stop()
	if slices.Sort(messages); !slices.Equal(messages, []string{"ready", "stopped", complaint}) || time.Since(began) > 9*time.Second {
		t.Errorf("after %v the log has %q", time.Since(began), messages)
	}
}

func TestLogLevelWarnIsSilentWhenAllIsWell(t *testing.T) {
	r := receive(t)
	_, stop := serveLogging(t, "--otlp", r.URL, "--log-level", "warn")
	r.awaitMetrics(t, "weir_epoch")
	if messages := stop(); len(messages) > 0 {
		t.Errorf("the log has %q", messages)
	}
}
