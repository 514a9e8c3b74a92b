package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/demo"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/operators/kafka/devbroker"
)

const anyPort = "127.0.0.1:0"

func demoCommand() *cobra.Command {
	var duration config.Duration
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a small shop's views change as its orders arrive",
		RunE: untilSignal(func(ctx context.Context, cmd *cobra.Command) error {
			return runDemo(ctx, cmd, time.Duration(duration))
		}),
	}
	cmd.Flags().Var(&duration, "for", "time to run for, such as 20s; by default until Ctrl-C")
	return cmd
}

func runDemo(ctx context.Context, cmd *cobra.Command, duration time.Duration) error {
	sql, err := listenIfFree(defaultAddress)
	if err != nil {
		return err
	}
	defer sql.Close()
	web, err := listenIfFree(defaultHTTPAddress)
	if err != nil {
		return err
	}
	defer web.Close()
	broker, err := devbroker.Start(anyPort)
	if err != nil {
		return err
	}
	defer broker.Close()
	dir, err := os.MkdirTemp("", "weir-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	db, err := open(dir, engine.Options{Memory: 2 * engine.MinMemory, Logger: log})
	if err != nil {
		return err
	}

	// The server outlives an interrupt, for the sake of the last frame.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var server errgroup.Group
	server.Go(func() error { return db.Serve(serving, sql, web) })
	err = demo.Run(ctx, sql.Addr().String(), web.Addr().String(), broker.Addr(), duration, cmd.OutOrStdout())
	stop()
	return errors.Join(err, server.Wait(), db.Close())
}

// listenIfFree falls back on any port.
func listenIfFree(address string) (net.Listener, error) {
	if l, err := net.Listen("tcp", address); err == nil {
		return l, nil
	}
	return net.Listen("tcp", anyPort)
}
