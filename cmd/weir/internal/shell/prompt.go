package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// errAbandoned means that Ctrl-C was pressed at the prompt.
var errAbandoned = errors.New("input abandoned")

// Prompt runs what is typed at a terminal, with line editing and history, until
// the user leaves. A statement that fails does not end it.
func (s *Shell) Prompt(ctx context.Context, terminal *os.File, echo io.Writer) error {
	fmt.Fprintln(echo, `End each statement with a semicolon. Ctrl-C cancels, and \q or Ctrl-D leaves.`)
	editor, fd := newEditor(terminal, echo), int(terminal.Fd())
	return s.converse(ctx, func(continued bool) (string, error) {
		// Between lines the terminal is as usual, so that Ctrl-C raises a signal.
		usual, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, usual) }()
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = editor.SetSize(width, height)
		}
		return editor.readLine(continued)
	})
}

func (s *Shell) converse(ctx context.Context, readLine func(bool) (string, error)) error {
	statements := splitter{readLine: readLine}
	for {
		next, err := statements.next()
		if err == nil {
			next.line = 1
			err = s.run(ctx, next)
		}
		switch {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, errAbandoned), errors.Is(err, ErrFailed) && !s.conn.IsClosed():
		case err != nil:
			return err
		}
	}
}

// editor is a line editor in which Ctrl-C abandons the statement. Left to itself,
// term.Terminal would take that key for the end of input.
type editor struct {
	*term.Terminal
	keys      io.Reader
	abandoned bool
}

func newEditor(keys io.Reader, echo io.Writer) *editor {
	e := &editor{keys: keys}
	e.Terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e, echo}, "")
	return e
}

// Read passes on one key at a time, so that a Ctrl-C belongs to the current line.
func (e *editor) Read(p []byte) (int, error) {
	const ctrlC = 3
	n, err := e.keys.Read(p[:1])
	if n == 1 && p[0] == ctrlC {
		p[0], e.abandoned = '\r', true
	}
	return n, err
}

func (e *editor) readLine(continued bool) (string, error) {
	e.SetPrompt("weir=> ")
	if continued {
		e.SetPrompt("weir-> ")
	}
	e.abandoned = false
	line, err := e.ReadLine()
	switch word := strings.ToLower(strings.Trim(line, space+";")); {
	case errors.Is(err, io.EOF):
		// Half a statement, such as a DELETE without its WHERE, must not run.
		e.SetPrompt("")
		_, _ = e.Write([]byte("\n"))
		return "", errQuit
	case e.abandoned:
		return "", errAbandoned
	case !continued && (word == "quit" || word == "exit"):
		return "", errQuit
	}
	return line + "\n", err
}
