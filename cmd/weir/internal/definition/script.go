// Package definition reads files of CREATE statements, orders what they define, and tries it
// in a database of its own. It is not part of weir's public API.
package definition

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// maxFileBytes is the most SQL that the parser takes at once.
const maxFileBytes = 16 << 20

// ReadText returns the contents of a file that is UTF-8, or UTF-16 with a byte order mark.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return string(text), nil
}

// Statement is a parsed statement that knows where it is written.
type Statement struct {
	*parser.Statement
	File string
	// Line is that of its first word.
	Line int
}

// Read returns the statements of a file.
func Read(path string) ([]Statement, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, 1, text)
}

// Parse returns the statements of a text that starts at some line of a file.
func Parse(file string, line int, text string) ([]Statement, error) {
	parsed, err := parser.Parse(text)
	if err != nil {
		return nil, &Error{file, line + lineEnds(text[:min(max(sqlerr.From(err).Offset-1, 0), len(text))]), err}
	}
	statements, counted := make([]Statement, len(parsed)), 0
	for i, s := range parsed {
		line, counted = line+lineEnds(text[counted:s.Position]), s.Position
		statements[i] = Statement{s, file, line}
	}
	return statements, nil
}

func lineEnds(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// Errorf returns an error at the start of s.
func (s Statement) Errorf(format string, args ...any) error {
	return &Error{s.File, s.Line, fmt.Errorf(format, args...)}
}

// Blame places the error of some SQL that was made of s. It finds the line if the two
// agree from the error to the end of that line, and otherwise names the first.
func (s Statement) Blame(sql string, err error) error {
	line := s.Line
	if at := sqlerr.From(err).Offset - 1; at >= 0 && at <= len(sql) {
		rest, _, _ := strings.Cut(sql[at:], "\n")
		if strings.HasSuffix(s.Text, sql[at:]) {
			line += lineEnds(s.Text[:len(s.Text)-len(sql[at:])])
		} else if strings.Count(s.Text, rest) == 1 {
			line += lineEnds(s.Text[:strings.Index(s.Text, rest)])
		}
	}
	return &Error{s.File, line, err}
}

// Error is a fault at a line of a file. It does not quote the line, which may hold a credential.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d: %v\n%s", e.File, e.Line, e.Err, sqlerr.From(e.Err).Detail))
}

func (e *Error) Unwrap() error { return e.Err }
