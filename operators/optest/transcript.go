package optest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

var rewrite = flag.Bool("rewrite", false, "replace the results in the transcripts")

// Script says what the commands of a package's transcripts mean.
type Script struct {
	// Operator returns the operator that an operator command describes.
	Operator func(t *testing.T, inputs []*plan.Node, c Command) Build
	// Commands are those that the package adds. Each returns lines to show.
	Commands map[string]func(t *testing.T, h *Harness, c Command) []string
}

// Transcripts runs the files that match a pattern. A file is steps with blank
// lines between. A step is commands, a line of ----, and the changes and failures
// that they cause; one that causes none needs no such line. A # starts a comment,
// on a line of its own.
//
//	input DECLARATION   declares the next input, as Input reads it
//	operator ARGS       starts an operator over those inputs, in a new store
//	push [PORT]         pushes the lines that follow to 0 (or left), 1 (or right), ...
//	barrier [now=TIME]  flushes, seals and commits; TIME is µs or a timestamptz
//	now TIME            moves the clock within the epoch
//	recover             abandons the epoch and rebuilds the operator
//	keys TABLE          shows how many keys the table held at the last barrier
//
// The results are those of a Warm run. A Cold run may emit other changes on the
// way, but must have the same rows at every barrier.
func Transcripts(t *testing.T, pattern string, script Script) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no transcripts match %s: %v", pattern, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), func(t *testing.T) { script.runFile(t, file) })
	}
}

func (s Script) runFile(t *testing.T, file string) {
	text, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		t.Fatal(err)
	}
	warm, cold := &player{Script: s, t: t, mode: Warm}, &player{Script: s, t: t, mode: Cold}
	steps := strings.Split(strings.TrimSpace(string(text)), "\n\n")
	for i, step := range steps {
		commands, want, _ := strings.Cut(step, "\n----")
		var shown []string
		for _, c := range parseCommands(commands) {
			shown = append(shown, warm.run(c)...)
			if cold.run(c); c.Name == "barrier" {
				cold.harness.Expect(warm.harness.Rows)
			}
		}
		got := strings.Join(shown, "\n")
		if steps[i] = commands; got != "" {
			steps[i] += "\n----\n" + got
		}
		if want = strings.TrimSpace(want); got != want && !*rewrite {
			t.Errorf("%s:\n%s\n---- got\n%s\n---- want\n%s", file, commands, got, want)
		}
	}
	if *rewrite {
		if err := os.WriteFile(filepath.Clean(file), []byte(strings.Join(steps, "\n\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func parseCommands(text string) (commands []Command) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		c := ParseCommand(line)
		if _, isChange := ops[c.Name]; isChange && len(commands) > 0 {
			last := &commands[len(commands)-1]
			last.Changes = append(last.Changes, line)
		} else {
			commands = append(commands, c)
		}
	}
	return commands
}

// player runs a transcript in one mode.
type player struct {
	Script
	t                *testing.T
	mode             Mode
	declared, inputs []*plan.Node
	harness          *Harness
}

func (p *player) run(c Command) (shown []string) {
	t, h, args := p.t, p.harness, strings.Join(c.Args, " ")
	switch own := p.Commands[c.Name]; {
	case c.Name == "input":
		p.declared = append(p.declared, Input(t, args))
		return nil
	case c.Name == "operator":
		p.inputs, p.declared = p.declared, nil
		p.harness = Start(t, p.mode, p.Operator(t, p.inputs, c))
	case h == nil:
		t.Fatalf("%s: there is no operator yet", c)
	case own != nil:
		shown = own(t, h, c)
	case c.Name == "push":
		in := Port(t, args)
		h.Push(in, Parse(t, p.inputs[in].Types(), c.Changes...))
	case c.Name == "barrier":
		if now, given := c.Option("now"); given {
			h.Now = p.time(now)
		}
		h.Barrier()
	case c.Name == "now":
		h.Now = p.time(args)
	case c.Name == "recover":
		h.Recover()
	case c.Name == "keys":
		id := types.Load[int32](Value(t, types.Int32, args).Raw)
		shown = []string{fmt.Sprintf("keys in table %d: %d", id, h.Keys(plan.TableID(id)))}
	default:
		t.Fatalf("unknown command %s", c)
	}
	return append(p.harness.Log(), shown...)
}

func (p *player) time(text string) int64 {
	if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
		return micros
	}
	return types.Load[int64](Value(p.t, types.Timestamptz, text).Raw)
}

// Port reads the name of an input: left, right or a number. No name means 0.
func Port(t testing.TB, name string) operators.Port {
	t.Helper()
	switch name {
	case "", "left":
		return 0
	case "right":
		return 1
	}
	return operators.Port(types.Load[int32](Value(t, types.Int32, name).Raw))
}
