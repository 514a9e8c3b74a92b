package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/memory"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

func memoryCommand(weir *string) *cobra.Command {
	config := memory.Config{Deadline: 5 * time.Second}
	cmd := &cobra.Command{
		Use:       "memory [case...]",
		Short:     "Check that weir stays within --memory 256MiB, and exact, under loads that are far larger",
		Long:      "The cases, all by default: " + strings.Join(memory.Cases(), ", "),
		ValidArgs: memory.Cases(),
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if config.Scale <= 0 {
				return errors.New("--scale must be above 0")
			}
			if config.Broker, err = server.Kafka(); err != nil {
				return err
			}
			if config.Weir, config.Output = *weir, cmd.OutOrStdout(); len(names) == 0 {
				names = memory.Cases()
			}
			for _, name := range names {
				if failure := memory.Run(cmd.Context(), config, name); failure != nil {
					err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
				}
			}
			return err
		},
	}
	cmd.Flags().Float64Var(&config.Scale, "scale", 1, "multiplies the amount of data; the budget stays")
	return cmd
}
