// Package viewtest runs the files with which users test their views: rows in, time advanced,
// rows expected. docs/testing.md gives their format. It is not part of weir's public API.
package viewtest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/cmd/weir/internal/shell"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// verb is the first word of a step.
type verb string

const (
	verbUse     verb = "use"
	verbTest    verb = "test"
	verbGiven   verb = "given"
	verbTime    verb = "time"
	verbAdvance verb = "advance"
	verbExpect  verb = "expect"
	verbSQL     verb = "" // any other word starts a statement
)

// arguments says what must follow each verb.
var arguments = map[verb]string{
	verbUse:     "a file of SQL, as in: use shop.sql",
	verbTest:    "a name, as in: test refunds lower the total",
	verbGiven:   "a source or a table, as in: given orders",
	verbTime:    "a timestamp, as in: time 2026-01-01 12:00",
	verbAdvance: "an interval, as in: advance 10 minutes",
	verbExpect:  "a relation or a query, as in: expect totals",
}

type step struct {
	verb verb
	line int
	// argument is the rest of the line, and for expect the lines down to its table.
	argument   string
	table      *table
	statements []definition.Statement
}

type test struct {
	name  string
	line  int
	steps []step
}

// file has the steps that come before its first test, with which each starts, and its tests.
type file struct {
	path  string
	setup []step
	tests []test
}

// reader passes over the lines of a file.
type reader struct {
	path  string
	lines []string
	// at is the index of the next line, and so the number of the last.
	at int
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return &definition.Error{File: r.path, Line: line, Err: fmt.Errorf(format, args...)}
}

// peek passes blank lines and comments, and returns the next line without its spaces. That is
// empty at the end.
func (r *reader) peek() string {
	for ; r.at < len(r.lines); r.at++ {
		if line := strings.TrimSpace(r.lines[r.at]); line != "" && line[0] != '#' && !strings.HasPrefix(line, "--") {
			return line
		}
	}
	return ""
}

func read(path string) (*file, error) {
	text, err := definition.ReadText(path)
	if err != nil {
		return nil, err
	}
	r := &reader{path: path, lines: strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")}
	f := &file{path: path}
	for steps := &f.setup; r.peek() != ""; {
		s, err := r.step()
		if err != nil {
			return nil, err
		}
		if s.verb != verbTest {
			*steps = append(*steps, s)
			continue
		}
		f.tests = append(f.tests, test{name: s.argument, line: s.line})
		steps = &f.tests[len(f.tests)-1].steps
	}
	if len(f.tests) == 0 {
		return nil, fmt.Errorf("%s has no test: start one with a line such as \"test totals add up\"", path)
	}
	for _, t := range f.tests {
		if !slices.ContainsFunc(t.steps, func(s step) bool { return s.verb == verbExpect }) {
			return nil, r.errorf(t.line, "the test has no \"expect\", and so cannot fail")
		}
	}
	return f, nil
}

// split returns the verb that a line starts with, and the rest.
func split(line string) (verb, string) {
	end := strings.IndexFunc(line+" ", unicode.IsSpace)
	if v := verb(strings.ToLower(line[:end])); arguments[v] != "" {
		return v, strings.TrimSpace(line[end:])
	}
	return verbSQL, line
}

func (r *reader) step() (s step, err error) {
	s.verb, s.argument = split(r.peek())
	r.at++
	if s.line = r.at; s.verb == verbExpect {
		s.argument = strings.TrimSpace(s.argument + "\n" + r.query())
	}
	switch {
	case s.verb == verbSQL:
		s.statements, err = r.statements(s.line)
		return s, err
	case s.argument == "":
		return s, r.errorf(s.line, "%q needs %s", s.verb, arguments[s.verb])
	case s.verb == verbUse:
		path := strings.Trim(s.argument, `'"`)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(r.path), path)
		}
		s.statements, err = definition.Read(path)
		if _, placed := errors.AsType[*definition.Error](err); err != nil && !placed {
			err = r.errorf(s.line, "%w", err)
		}
	case s.verb == verbGiven:
		if s.table, err = r.table(s); err == nil {
			_, err = r.relation(s)
		}
	case s.verb == verbExpect:
		if s.table, err = r.table(s); err == nil {
			s.statements, err = r.expected(s)
		}
	}
	return s, err
}

// query returns the lines down to a table or the next step.
func (r *reader) query() string {
	start := r.at
	for ; r.at < len(r.lines); r.at++ {
		line := strings.TrimSpace(r.lines[r.at])
		if v, _ := split(line); v == verbTest || v == verbExpect || v == verbGiven || strings.HasPrefix(line, "|") && !strings.HasPrefix(line, "||") {
			break
		}
		if strings.HasPrefix(line, "#") {
			r.lines[r.at] = ""
		}
	}
	return strings.Join(r.lines[start:r.at], "\n")
}

// relation returns the query of all the rows of the relation that a step names.
func (r *reader) relation(s step) ([]definition.Statement, error) {
	name, _, _ := strings.Cut(s.argument, "--")
	if _, ok := parser.Identifiers(strings.TrimSuffix(strings.TrimSpace(name), ";"), "."); !ok {
		return nil, r.errorf(s.line, "%q needs %s", s.verb, arguments[s.verb])
	}
	return definition.Parse(r.path, s.line, "SELECT * FROM "+s.argument)
}

var queryStarts = []string{"select", "with", "values", "table"}

// expected returns the query of an expect, as its only statement.
func (r *reader) expected(s step) ([]definition.Statement, error) {
	if first := strings.ToLower(strings.Fields(s.argument)[0]); !slices.Contains(queryStarts, first) && first[0] != '(' {
		return r.relation(s)
	}
	statements, err := definition.Parse(r.path, s.line, s.argument)
	if err != nil {
		return nil, err
	}
	standard, _ := statements[0].Syntax.(*parser.Standard)
	if standard == nil || standard.Node.GetSelectStmt() == nil || len(statements) > 1 {
		return nil, r.errorf(s.line, "%q takes one query", s.verb)
	}
	if q := standard.Node.GetSelectStmt(); q.SortClause != nil && q.LimitCount == nil && q.LimitOffset == nil && q.DistinctClause == nil {
		return nil, r.errorf(s.line, "rows are compared in any order, so ORDER BY would test nothing: leave it out, or select row_number() OVER (ORDER BY ...)")
	}
	return statements, nil
}

// statements reads SQL from a line to one that ends with a statement's semicolon.
func (r *reader) statements(first int) ([]definition.Statement, error) {
	text := r.lines[first-1]
	if strings.HasPrefix(strings.TrimSpace(text), "|") {
		return nil, r.errorf(first, "a table must follow \"given\" or \"expect\"")
	}
	for ; !shell.Complete(text) && r.at < len(r.lines); r.at++ {
		text += "\n" + r.lines[r.at]
	}
	statements, err := definition.Parse(r.path, first, text)
	placed, failed := errors.AsType[*definition.Error](err)
	if !failed {
		return statements, err
	}
	word := strings.ToLower(strings.Fields(text)[0])
	if nearest := sqlerr.Nearest(word, []string{"use", "test", "given", "time", "advance", "expect"}); nearest != "" && word != "set" && placed.Line == first {
		return nil, r.errorf(first, "unknown step %q; did you mean %q?", word, nearest)
	}
	for line := first + 1; line <= min(placed.Line, len(r.lines)); line++ {
		if v, _ := split(strings.TrimSpace(r.lines[line-1])); v != verbSQL && v != verbTime {
			return nil, r.errorf(first, "the statement needs a semicolon before line %d", line)
		}
	}
	return nil, err
}
