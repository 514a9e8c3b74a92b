package shell

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
)

// statement is a piece of a script: SQL, or a backslash command.
type statement struct {
	text string // from the first token to the last before the semicolon
	line int    // where it starts, counted from 1
}

// splitter cuts a script into statements by PostgreSQL's lexical rules. It reads
// a line only when it needs one, so a statement runs as soon as it has been typed.
type splitter struct {
	// readLine returns the next line with its end. It is told whether the line
	// continues a statement.
	readLine func(continued bool) (string, error)

	rest string // what is left of the current line
	line int

	text    bytes.Buffer // the statement so far
	start   int          // its first line
	started bool         // whether it has anything but space and comments
	closer  string       // what ends the open quotation, if any
	escapes bool         // whether a backslash escapes in it
	depth   int          // of nested block comments
	last    string       // the token before
	atomic  bool         // whether it is between BEGIN ATOMIC and END, where a semicolon does not end it
}

func linesOf(r io.Reader) func(bool) (string, error) {
	buffered := bufio.NewReader(r)
	return func(bool) (string, error) {
		line, err := buffered.ReadString('\n')
		if line != "" && errors.Is(err, io.EOF) {
			err = nil
		}
		return line, err
	}
}

// Complete reports whether a text ends between statements.
func Complete(text string) bool {
	lines, complete := linesOf(strings.NewReader(text)), true
	s := splitter{readLine: func(continued bool) (string, error) {
		line, err := lines(continued)
		complete = complete && (err == nil || !continued)
		return line, err
	}}
	for {
		if _, err := s.next(); err != nil {
			return complete
		}
	}
}

// next returns a statement, or io.EOF. The last one needs no semicolon, and if it
// ends within a quotation or a comment that is for the server to report. Any
// other error discards the statement so far.
func (s *splitter) next() (statement, error) {
	defer func() { *s = splitter{readLine: s.readLine, rest: s.rest, line: s.line} }()
	for {
		if s.rest == "" {
			open := s.started || s.depth > 0
			line, err := s.readLine(open)
			if open && errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return statement{}, err
			}
			s.rest = line
			s.line++
		}
		if !s.started && s.depth == 0 {
			s.text.Reset()
			s.start = s.line
		}
		if s.step() {
			break
		}
	}
	return statement{text: strings.TrimRight(s.text.String(), space), line: s.start}, nil
}

const space = " \t\r\n\f\v"

var dollarQuote = regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)

// step consumes a token, or part of one, and reports whether it ends the statement.
func (s *splitter) step() bool {
	switch c := s.rest[0]; {
	case s.closer != "":
		s.stepInQuotation()
	case strings.HasPrefix(s.rest, "/*"):
		s.depth++
		s.take(2)
	case s.depth > 0 && strings.HasPrefix(s.rest, "*/"):
		s.depth--
		s.take(2)
	case s.depth > 0 || strings.IndexByte(space, c) >= 0:
		s.take(1)
	case strings.HasPrefix(s.rest, "--"):
		s.take(s.lineEnd())
	case c == ';' && !s.atomic:
		s.rest = s.rest[1:]
		return s.started
	case c == '\\' && !s.started:
		s.take(s.lineEnd())
		return true
	default:
		s.started = true
		token := s.rest[:s.openToken()]
		if strings.EqualFold(token, "atomic") && strings.EqualFold(s.last, "begin") {
			s.atomic = true
		} else if strings.EqualFold(token, "end") && (s.last == ";" || strings.EqualFold(s.last, "atomic")) {
			s.atomic = false
		}
		s.last = token
		s.take(len(token))
	}
	return false
}

// openToken returns the length of the next token, or of its opening quote.
func (s *splitter) openToken() int {
	switch c := s.rest[0]; {
	case c == '\'' || c == '"':
		s.closer, s.escapes = s.rest[:1], false
	case (c == 'e' || c == 'E') && strings.HasPrefix(s.rest[1:], "'"):
		s.closer, s.escapes = "'", true
		return 2
	case c == '$':
		s.closer, s.escapes = dollarQuote.FindString(s.rest), false
		return max(len(s.closer), 1)
	case isLetter(c):
		n := 1
		for n < len(s.rest) && (isLetter(s.rest[n]) || s.rest[n] == '$' || '0' <= s.rest[n] && s.rest[n] <= '9') {
			n++
		}
		return n
	}
	return 1
}

func (s *splitter) stepInQuotation() {
	switch {
	case s.escapes && (s.rest[0] == '\\' || strings.HasPrefix(s.rest, "''")):
		s.take(min(2, len(s.rest)))
	case strings.HasPrefix(s.rest, s.closer):
		s.take(len(s.closer))
		s.closer = ""
	default:
		s.take(1)
	}
}

func (s *splitter) lineEnd() int {
	if end := strings.IndexAny(s.rest, "\r\n"); end >= 0 {
		return end
	}
	return len(s.rest)
}

func (s *splitter) take(n int) {
	s.text.WriteString(s.rest[:n])
	s.rest = s.rest[n:]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
