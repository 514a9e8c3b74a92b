// Command weir-bench measures the weir binary from outside: its throughput on
// Nexmark beside Apache Flink's, its latency, its memory and its start-up time.
// docs/performance.md gives the method.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "weir-bench:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var weir string
	root := throughputCommand(&weir)
	root.AddCommand(reportCommand(), latencyCommand(&weir), startupCommand(&weir), backupCommand(&weir), memoryCommand(&weir), encodingsCommand(&weir), sinkCommand(&weir))
	root.PersistentFlags().StringVar(&weir, "weir", besideSelf("weir"), "the weir binary")
	root.SilenceUsage, root.SilenceErrors = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

func besideSelf(name string) string {
	self, err := os.Executable()
	if err != nil {
		return name
	}
	return filepath.Join(filepath.Dir(self), name)
}

// The variables through which scripts/servers names its servers.
const (
	kafkaVariable    = "WEIR_TEST_KAFKA"
	postgresVariable = "WEIR_TEST_POSTGRES"
)

func serverAddress(variable string) (string, error) {
	if address := os.Getenv(variable); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("%s is not set: run through `make bench` or `scripts/servers run`", variable)
}
