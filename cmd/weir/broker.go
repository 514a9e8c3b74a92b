package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/operators/kafka/devbroker"
)

func brokerCommand() *cobra.Command {
	addr := config.Address("127.0.0.1:9092")
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run a Kafka broker for development, which keeps its topics in memory",
		RunE: untilSignal(func(ctx context.Context, cmd *cobra.Command) error {
			broker, err := devbroker.Start(string(addr))
			if err != nil {
				return listenError("--listen", addr, err)
			}
			defer broker.Close()
			fmt.Fprintf(cmd.OutOrStdout(), "Broker ready on %s. Topics are created on first use, and lost when it stops.\n", broker.Addr())
			<-ctx.Done()
			return nil
		}),
	}
	cmd.Flags().Var(&addr, "listen", "address for Kafka clients")
	config.Rename(cmd.Flags().Lookup("listen"), "broker-listen")
	return cmd
}
