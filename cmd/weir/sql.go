package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weirdb/weir/cmd/weir/internal/config"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
)

type sqlFlags struct {
	addr            config.Address
	commands, files []string
	watch           string
}

func sqlCommand() *cobra.Command {
	f := &sqlFlags{addr: defaultAddress}
	cmd := &cobra.Command{
		Use:   "sql [-c SQL | -f FILE | --watch VIEW]",
		Short: "Run SQL from an argument, a file, standard input or a prompt",
		RunE:  f.run,
	}
	flags := cmd.Flags()
	flags.Var(&f.addr, "addr", "address of the server")
	flags.StringArrayVarP(&f.commands, "command", "c", nil, "`SQL` to run; may be repeated")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "`file` to run, or - for standard input; may be repeated")
	flags.StringVar(&f.watch, "watch", "", "`view`, table or subscription whose rows and changes to show, until Ctrl-C")
	return cmd
}

func (f *sqlFlags) follow(ctx context.Context, cmd *cobra.Command) error {
	if cmd.Flags().Changed("command") || cmd.Flags().Changed("file") {
		return errors.New("--watch goes without -c and -f")
	}
	sh, err := shell.Connect(ctx, string(f.addr), cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer sh.Close()
	return sh.Watch(ctx, f.watch)
}

func (f *sqlFlags) run(cmd *cobra.Command, args []string) error {
	if f.watch != "" {
		return untilSignal(f.follow)(cmd, args)
	}
	if len(f.commands) > 0 && len(f.files) > 0 {
		switch command, file := cmd.Flags().Changed("command"), cmd.Flags().Changed("file"); {
		case command == file:
			return errors.New("give either -c or -f, not both")
		case command:
			f.files = nil
		default:
			f.commands = nil
		}
	}
	// Every file is opened first, so that a wrong name stops the run before it starts.
	type script struct {
		name string
		text io.Reader
	}
	var scripts []script
	for _, command := range f.commands {
		scripts = append(scripts, script{text: strings.NewReader(command)})
	}
	for _, name := range f.files {
		if name == "-" {
			scripts = append(scripts, script{text: cmd.InOrStdin()})
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
		}
		defer file.Close()
		scripts = append(scripts, script{name, file})
	}

	ctx := cmd.Context()
	sh, err := shell.Connect(ctx, string(f.addr), cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer sh.Close()
	if len(f.commands) > 0 {
		sh.Input = cmd.InOrStdin()
	}
	if scripts == nil {
		if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			return sh.Prompt(ctx, in, cmd.ErrOrStderr())
		}
		return sh.Script(ctx, "", cmd.InOrStdin())
	}
	for _, s := range scripts {
		if err := sh.Script(ctx, s.name, s.text); err != nil {
			return err
		}
	}
	return nil
}
