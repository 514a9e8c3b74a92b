package main

import (
	"fmt"
	"io"
	"time"

	"github.com/weirdb/weir/cmd/weir/internal/config"
)

const (
	// progressInterval is the least time between two reports of progress.
	progressInterval = time.Second
	eraseLine        = "\r\x1b[K"
)

// statusLine shows how a long command is getting on: in place on a terminal, and
// anywhere else line by line.
type statusLine struct {
	out      io.Writer
	terminal bool
	// pending is set while the cursor stands after a text that is to be erased.
	pending bool
}

func newStatusLine(out io.Writer) *statusLine {
	return &statusLine{out: out, terminal: terminal(out) != nil}
}

// show replaces the last text, unless that was lasting.
func (s *statusLine) show(text string, lasting bool) {
	s.clear()
	if s.pending = s.terminal && !lasting; !s.pending {
		text += "\n"
	}
	fmt.Fprint(s.out, text)
}

func (s *statusLine) clear() {
	if s.pending {
		fmt.Fprint(s.out, eraseLine)
	}
	s.pending = false
}

func (s *statusLine) progress(activity string) func(done, total int64) {
	shown := time.Now()
	return func(done, total int64) {
		if time.Since(shown) >= progressInterval {
			shown = time.Now()
			s.show(fmt.Sprintf("%s: %d%% of %v", activity, 100*done/max(total, 1), config.Size(total)), false)
		}
	}
}
