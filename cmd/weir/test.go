package main

import (
	"context"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/viewtest"
)

func testCommand() *cobra.Command {
	var pattern string
	cmd := &cobra.Command{
		Use:   "test FILE...",
		Short: "Test views: rows in, time advanced, rows expected",
		Long: `Test views without a server or a broker. Each test runs in a database of its own, in which
tables stand in for the sources and views for the sinks. A directory stands for its *.weirtest files.
A file looks like this:

  use shop.sql

  test old orders leave the window
  time 2026-01-01 12:00
  given orders
  | id | city | placed_at        |
  | 1  | Oslo | 2026-01-01 11:30 |
  | 2  | Lima | 2026-01-01 11:50 |
  advance 40 minutes
  expect last_hour
  | city | orders |
  | Lima | 1      |`,
		Args:              someFiles,
		ValidArgsFunction: cobra.FixedCompletions([]string{viewtest.Extension[1:]}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: untilSignal(func(ctx context.Context, cmd *cobra.Command) error {
			match, err := regexp.Compile(pattern)
			if err != nil {
				return fmt.Errorf("--run: %w", err)
			}
			return viewtest.Run(ctx, cmd.Flags().Args(), match, cmd.OutOrStdout())
		}),
	}
	cmd.Flags().StringVar(&pattern, "run", "", "run only the tests whose names match this `regexp`")
	return cmd
}
