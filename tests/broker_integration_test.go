//go:build integration

package tests

import (
	"os"
	"os/exec"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// interruptibleBroker returns the real broker, which is running again when the test ends.
func interruptibleBroker(t *testing.T) (addr string, stop, start func()) {
	ctl := os.Getenv("WEIR_TEST_KAFKA_CTL")
	if ctl == "" {
		t.Fatal("WEIR_TEST_KAFKA_CTL is not set: run the tests through scripts/servers")
	}
	command := func(verb string) func() {
		return func() {
			if output, err := exec.Command(ctl, verb).CombinedOutput(); err != nil {
				t.Fatalf("%s %s: %v\n%s", ctl, verb, err, output)
			}
		}
	}
	t.Cleanup(command("start"))
	return kafkatest.Broker(t), command("stop"), command("start")
}
