// Command weir is a streaming SQL database, with a client, a development broker
// and a demo. It is not part of weir's public API.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Where the server listens, and clients look for it.
const (
	defaultAddress     = "127.0.0.1:4566"
	defaultHTTPAddress = "127.0.0.1:5691"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addHelp(root) // whose completion command keeps the output that it finds
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, shell.ErrFailed) {
		fmt.Fprintln(stderr, strings.TrimSpace(fmt.Sprintf("weir: %v\n%s", err, sqlerr.From(err).Hint)))
	}
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "weir",
		Long: "weir keeps SQL views current over Kafka topics, and serves them to PostgreSQL clients.\n" +
			"To see it at work, run: weir demo",
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          noArguments,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetVersionTemplate("weir {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	var all []*pflag.FlagSet
	root.AddCommand(serveCommand(), sqlCommand(), applyCommand(), testCommand(), backupCommand(), restoreCommand(), brokerCommand(), demoCommand(), versionCommand())
	for _, cmd := range descendants(root) {
		flags := cmd.Flags()
		flags.SortFlags = false
		flags.String(config.FileFlag, "", "TOML `file` with a key for any flag")
		flags.VisitAll(func(flag *pflag.Flag) { flag.Usage += " [$" + config.Variable(flag) + "]" })
		all = append(all, flags)
		if cmd.Args == nil {
			cmd.Args = noArguments
		}
		cmd.PreRunE = func(*cobra.Command, []string) error { return config.Apply(flags, all, os.Getenv) }
	}
	return root
}

func descendants(cmd *cobra.Command) (all []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		all = append(append(all, sub), descendants(sub)...)
	}
	return all
}

func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case strings.Contains(args[0], "://"): // it is not repeated, since it may hold a secret
		return fmt.Errorf("unexpected URL as an argument: see \"%s --help\" for the flags", cmd.CommandPath())
	case !cmd.HasSubCommands():
		return fmt.Errorf("unexpected argument %q: see \"%s --help\" for the flags", args[0], cmd.CommandPath())
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	return fmt.Errorf("unknown command %q%s", args[0], config.Suggest(args[0], known, ""))
}

func someFiles(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s needs a file: see \"%s --help\"", cmd.Name(), cmd.CommandPath())
	}
	return nil
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	// After a misspelt command every flag is unknown, and the command is the cause.
	if err := noArguments(cmd, cmd.Flags().Args()); err != nil && cmd.HasSubCommands() {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	name := unknown.GetSpecifiedShortnames() // -data, with one dash
	if name == "" {
		name = unknown.GetSpecifiedName()
	}
	return fmt.Errorf("%w%s", err, config.Suggest(name, known, "--"))
}

// untilSignal adapts a command whose context SIGINT or SIGTERM ends, which for a
// server is no failure. A second signal kills the process at once.
func untilSignal(run func(context.Context, *cobra.Command) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		return run(ctx, cmd)
	}
}
