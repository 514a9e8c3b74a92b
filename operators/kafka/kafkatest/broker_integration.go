//go:build integration

package kafkatest

import (
	"os"
	"testing"
)

// Broker returns the address of the real broker, from WEIR_TEST_KAFKA.
func Broker(t testing.TB) string {
	t.Helper()
	addr := os.Getenv("WEIR_TEST_KAFKA")
	if addr == "" {
		t.Fatal("WEIR_TEST_KAFKA is not set: run the tests through scripts/servers")
	}
	return addr
}
