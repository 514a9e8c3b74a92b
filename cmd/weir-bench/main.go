// Command weir-bench measures the weir binary from outside: its throughput on
// Nexmark beside Apache Flink's, its latency, its reads, its memory and its
// start-up time. docs/performance.md gives the method.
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

	"github.com/weirdb/weir/cmd/weir-bench/throughput"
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
	root := throughput.Command(&weir)
	root.AddCommand(latencyCommand(&weir), readsCommand(&weir), startupCommand(&weir), backupCommand(&weir), memoryCommand(&weir), clusterCommand(&weir), soakCommand(&weir))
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
