//go:build !integration

package tests

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/operators/kafka/devbroker"
)

// interruptibleBroker returns a broker that keeps its address and records across a stop.
func interruptibleBroker(t *testing.T) (addr string, stop, start func()) {
	disk := kfake.DataDir(t.TempDir())
	addr = "127.0.0.1:0"
	var broker *devbroker.Broker
	start = func() {
		var err error
		if broker, err = devbroker.Start(addr, disk); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(broker.Close)
	}
	start()
	addr = broker.Addr()
	return addr, func() { broker.Close() }, start
}
