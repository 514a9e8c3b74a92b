package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/server"
)

func startupCommand(weir *string) *cobra.Command {
	var runs int
	cmd := &cobra.Command{
		Use:   "startup",
		Short: "Time weir from the start of its process to its first answer, on an empty directory",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if runs < 1 {
				return errors.New("--runs must be at least 1")
			}
			var times []time.Duration
			for range runs {
				err := server.With(cmd.Context(), *weir, func(s *server.Server) error {
					times = append(times, s.Startup)
					return nil
				})
				if err != nil {
					return err
				}
			}
			slices.Sort(times)
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "start to first answer, %d runs: min %s, median %s, max %s\n",
				runs, millis(times[0]), millis(percentile(times, 50)), millis(percentile(times, 100)))
			return err
		},
	}
	cmd.Flags().IntVar(&runs, "runs", 10, "the number of starts")
	return cmd
}
