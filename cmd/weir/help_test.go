package main

import (
	"strings"
	"testing"
)

func TestEveryCommandHasExamplesWhoseFlagsExist(t *testing.T) {
	root := rootCommand()
	for _, cmd := range append(descendants(root), root) {
		expectRun(t, append(strings.Fields(cmd.CommandPath())[1:], "--help"), 0, "Examples:\n  "+cmd.CommandPath())
	}
	for _, lines := range examples {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			root := rootCommand()
			addHelp(root)
			cmd, args, err := root.Find(strings.Fields(line)[1:])
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err != nil || cmd == root {
				t.Errorf("%s: no such command, or %v", line, err)
			}
		}
	}
}

func TestCompletionAndVersion(t *testing.T) {
	expectRun(t, []string{"completion", "bash"}, 0, "__start_weir")
	expectRun(t, []string{"__complete", "ap"}, 0, "apply\t")
	expectRun(t, []string{"__complete", "sql", "--format", ""}, 0, "table\ncsv\njson\njsonl\n")
	expectRun(t, []string{"__complete", "apply", ""}, 0, "sql\n", "FilterFileExt")
	expectRun(t, []string{"__complete", "serve", "--data", ""}, 0, "FilterDirs")
	expectRun(t, []string{"version"}, 0, "weir ", "go1.")
	expectRun(t, []string{"--version"}, 0, "weir ", "go1.")
}
