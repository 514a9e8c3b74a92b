//go:build !integration

package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Broker returns the address of a broker: a development broker that lives as
// long as the test or, under the integration tag, the real one.
func Broker(t testing.TB) string {
	promptCompaction := kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "100"})
	return DevBroker(t, promptCompaction).Addr()
}
