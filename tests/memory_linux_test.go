package tests

import (
	"testing"

	"github.com/weirdb/weir/cmd/weir-bench/memory"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// These are the cases of `weir-bench memory`, with less data. Each checks its answers
// and the peak RSS.
func TestMemoryStaysWithinTheBudget(t *testing.T) {
	for name, scale := range map[string]float64{
		"expiry":          0.1,
		"expiry-killed":   0.03,
		"expiry-restored": 0.01,
		"upserts":         0.005,
		"fan-out":         0.01,
		"large-view":      0.02,
		"partitions":      0.01,
		"windows":         0.06,
		"connections":     0.01,
		"huge-value":      0.01,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := memory.Config{Weir: weirtest.ReleaseBinary(t), Broker: kafkatest.Broker(t), Scale: scale, Output: t.Output()}
			if err := memory.Run(t.Context(), config, name); err != nil {
				t.Fatal(err)
			}
		})
	}
}
