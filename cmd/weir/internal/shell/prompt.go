package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/weirdb/weir/cmd/weir/internal/editor"
)

// confidential matches whatever may hold a credential. It goes by words and not by the grammar,
// since a statement with a mistake in it holds one all the same.
var confidential = regexp.MustCompile(`(?i)passw|secret|token|credential|\.pem|private key|user\.info|identified\s+by|://[^/@]*:[^@]*@`)

// Prompt runs what is typed at a terminal until the user leaves. A statement that fails does
// not end it. The history is kept in a file, unless historyFile is empty.
func (s *Shell) Prompt(ctx context.Context, terminal *os.File, echo io.Writer, historyFile string) error {
	fmt.Fprintln(echo, `End each statement with a semicolon. Ctrl-C cancels, and \q or Ctrl-D leaves.`)
	e, fd := newEditor(terminal, echo), int(terminal.Fd())
	e.Size = func() (int, int) {
		if width, height, err := term.GetSize(fd); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return usualSize()
	}
	if historyFile != "" {
		var err error
		e.History, err = editor.OpenHistory(historyFile)
		s.warnOfHistory(err)
	}
	return s.converse(ctx, e.History, func() (string, error) {
		// Between entries the terminal is as usual, so that Ctrl-C raises a signal.
		usual, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, usual) }()
		return e.Read()
	})
}

func usualSize() (width, height int) { return 80, 24 }

func newEditor(keys io.Reader, echo io.Writer) *editor.Editor {
	e := editor.New(keys, echo)
	e.Prompt, e.Continuation, e.Size, e.History = "weir=> ", "weir-> ", usualSize, &editor.History{}
	e.Complete = func(entry string) bool { return leaves(entry) || Complete(entry) }
	return e
}

func leaves(entry string) bool {
	word := strings.ToLower(strings.Trim(entry, space+";"))
	return word == "quit" || word == "exit" || word == `\q`
}

func (s *Shell) warnOfHistory(err error) {
	if err != nil {
		fmt.Fprintf(s.errs, "WARNING:  the history is not saved: %v\n", err)
	}
}

func (s *Shell) converse(ctx context.Context, history *editor.History, read func() (string, error)) error {
	for {
		entry, err := read()
		switch entry = strings.TrimSpace(entry); {
		case errors.Is(err, io.EOF), leaves(entry):
			return nil
		case errors.Is(err, editor.ErrAbandoned), err == nil && entry == "":
			continue
		case err != nil:
			return err
		}
		s.warnOfHistory(history.Add(entry, confidential.MatchString(entry)))
		switch err := s.runAll(ctx, &splitter{readLine: linesOf(strings.NewReader(entry))}); {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, ErrFailed) && !s.conn.IsClosed():
		case err != nil:
			return err
		}
	}
}
