package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir/internal/shell"
)

type sqlFlags struct {
	client          *clientFlags
	format          shell.Format
	commands, files []string
	watch, history  string
}

func sqlCommand() *cobra.Command {
	f := &sqlFlags{format: shell.Table}
	cmd := &cobra.Command{
		Use:   "sql [-c SQL | -f FILE | --watch VIEW]",
		Short: "Run SQL from an argument, a file, standard input or a prompt",
		RunE:  f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.commands, "command", "c", nil, "`SQL` to run; may be repeated")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "`file` to run, or - for standard input; may be repeated")
	flags.StringVar(&f.watch, "watch", "", "`view`, table or subscription whose rows and changes to show, until Ctrl-C")
	flags.Var(&f.format, "format", "how to print rows: "+strings.Join(shell.Formats, ", "))
	flags.StringVar(&f.history, "history-file", "", "`file` that keeps the prompt's history, or none; by default ~/.local/state/weir/history")
	completeFlag(cmd, "format", shell.Formats)
	f.client = addClientFlags(cmd)
	return cmd
}

func (f *sqlFlags) connect(ctx context.Context, cmd *cobra.Command) (*shell.Shell, error) {
	target, err := f.client.target(cmd)
	if err != nil {
		return nil, err
	}
	sh, err := shell.Connect(ctx, target, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err == nil {
		sh.Format = f.format
	}
	return sh, err
}

// historyFile returns its path, which is empty if there is to be none or the user has no home.
func (f *sqlFlags) historyFile() string {
	switch home, err := os.UserHomeDir(); {
	case f.history == "none":
		return ""
	case f.history != "":
		return f.history
	case os.Getenv("XDG_STATE_HOME") != "":
		return filepath.Join(os.Getenv("XDG_STATE_HOME"), "weir", "history")
	case err == nil:
		return filepath.Join(home, ".local", "state", "weir", "history")
	}
	return ""
}

func (f *sqlFlags) follow(ctx context.Context, cmd *cobra.Command) error {
	if cmd.Flags().Changed("command") || cmd.Flags().Changed("file") {
		return errors.New("--watch goes without -c and -f")
	}
	if f.format == shell.JSON {
		return errors.New("--watch would never end the array of --format json: use jsonl")
	}
	sh, err := f.connect(ctx, cmd)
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
	sh, err := f.connect(ctx, cmd)
	if err != nil {
		return err
	}
	defer sh.Close()
	if len(f.commands) > 0 {
		sh.Input = cmd.InOrStdin()
	}
	if scripts == nil {
		if in := terminal(cmd.InOrStdin()); in != nil {
			return sh.Prompt(ctx, in, cmd.ErrOrStderr(), f.historyFile())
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
