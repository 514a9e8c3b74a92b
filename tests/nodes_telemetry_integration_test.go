//go:build integration

package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	tracespb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// epochCollector is an OTLP collector that keeps which processes have sent children of which spans.
type epochCollector struct {
	mu     sync.Mutex
	epochs []string
	actors map[string]map[string]bool
}

func (c *epochCollector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var request tracespb.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sent := range request.ResourceSpans {
		for _, scope := range sent.ScopeSpans {
			for _, span := range scope.Spans {
				switch parent := string(span.TraceId) + string(span.ParentSpanId); span.Name {
				case "epoch":
					c.epochs = append(c.epochs, string(span.TraceId)+string(span.SpanId))
				case "actor":
					if c.actors[parent] == nil {
						c.actors[parent] = map[string]bool{}
					}
					c.actors[parent][sent.Resource.String()] = true
				}
			}
		}
	}
}

// widest returns the most processes whose actors are children of one epoch.
func (c *epochCollector) widest() (processes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, epoch := range c.epochs {
		processes = max(processes, len(c.actors[epoch]))
	}
	return processes
}

func TestAnEpochIsOneTraceAndAViewHasOneCountAcrossNodes(t *testing.T) {
	collector := &epochCollector{actors: map[string]map[string]bool{}}
	server := httptest.NewServer(collector)
	t.Cleanup(server.Close)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	site := threeNodes(t, 1000, "--otlp", server.URL, "--trace-sample", "1")
	kafkatest.Eventually(t, func() error {
		if processes := collector.widest(); processes != len(site.Nodes) {
			return fmt.Errorf("no epoch has actors on more than %d nodes", processes)
		}
		return nil
	})
	for _, n := range site.Nodes {
		n.Expect("SELECT rows_in, verdict FROM weir.views WHERE name = 'summed'", "1000|up to date")
		if plan := strings.Join(n.Exec("EXPLAIN ANALYZE MATERIALIZED VIEW summed"), "\n"); !strings.Contains(plan, "Rows: in 1000,") {
			t.Errorf("node %s explains\n%s", n.Name, plan)
		}
	}
}
