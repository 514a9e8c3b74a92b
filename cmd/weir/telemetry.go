package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirdb/weir/cmd/weir/internal/otlp"
)

// telemetryFlags say what weir serve exports, and how it logs.
type telemetryFlags struct{ endpoint, share string }

func (f *telemetryFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.endpoint, "otlp", "", "`URL` of an OpenTelemetry collector's HTTP port, to send metrics and traces to")
	flags.StringVar(&f.share, "trace-sample", "", fmt.Sprintf("`share` of epochs and queries to trace, from 0 to 1; by default %v", otlp.DefaultShare))
	registerLogFlags(flags)
}

func (f *telemetryFlags) resolve() (otlp.Config, error) {
	return otlp.Configure(f.endpoint, f.share, os.Getenv)
}

// instanceName tells apart the servers that share a collector.
func instanceName(sql net.Listener) string {
	host, err := os.Hostname()
	if _, port, _ := net.SplitHostPort(sql.Addr().String()); err == nil {
		return net.JoinHostPort(host, port)
	}
	return sql.Addr().String()
}

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.words, text) {
		return fmt.Errorf("expected one of %s", strings.Join(c.words, ", "))
	}
	c.value = text
	return nil
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// registerLogFlags lets the user steer what logger returns.
func registerLogFlags(flags *pflag.FlagSet) {
	flags.Var(&choice{"info", []string{"debug", "info", "warn", "error"}}, "log-level", "least severe messages to log")
	flags.Var(&choice{"text", []string{"text", "json"}}, "log-format", "form of the log's lines")
}

func logger(cmd *cobra.Command) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: readable}
	if level := cmd.Flag("log-level"); level != nil {
		options.Level = logLevels[level.Value.String()]
	}
	if format := cmd.Flag("log-format"); format != nil && format.Value.String() == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

// readable gives JSON the text of an address, a size or a duration, and not its fields.
func readable(_ []string, a slog.Attr) slog.Attr {
	if s, ok := a.Value.Any().(fmt.Stringer); ok && a.Value.Kind() != slog.KindTime {
		a.Value = slog.StringValue(s.String())
	}
	return a
}
