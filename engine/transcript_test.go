package engine_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var rewrite = flag.Bool("rewrite", false, "replace the results in testdata/sql")

// transcript is a file of testdata/sql, whose README gives the format.
type transcript struct {
	name, path string
	steps      []step
}

// step is a statement, a directive, or a line that is blank or a comment.
type step struct {
	line int
	text string
	// directive is the first word of a directive, and argument the rest.
	directive, argument string
	isSQL               bool
	want                []string
}

const resultMark = "----"

var directives = []string{"restart", "restarts", "clock", "portable"}

func readTranscripts(t *testing.T) []*transcript {
	paths, err := filepath.Glob("../testdata/sql/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no transcripts: %v", err)
	}
	all := make([]*transcript, len(paths))
	for i, path := range paths {
		all[i] = readTranscript(t, path)
	}
	return all
}

func readTranscript(t *testing.T, path string) *transcript {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	tr := &transcript{name: strings.TrimSuffix(filepath.Base(path), ".sql"), path: path}
	lines := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		s := step{line: i + 1, text: lines[i]}
		switch word, rest, _ := strings.Cut(s.text, " "); {
		case s.text == resultMark:
			t.Fatalf("%s:%d: a result must follow its statement directly", path, s.line)
		case s.text == "" || word == "--":
		case slices.Contains(directives, word):
			s.directive, s.argument = word, rest
		default:
			s.isSQL = true
			for !strings.HasSuffix(lines[i], ";") {
				if i++; i == len(lines) || lines[i] == resultMark {
					t.Fatalf("%s:%d: the statement has no semicolon", path, s.line)
				}
				s.text += "\n" + lines[i]
			}
			if i+1 < len(lines) && lines[i+1] == resultMark {
				for i++; i+1 < len(lines) && lines[i+1] != ""; i++ {
					s.want = append(s.want, lines[i+1])
				}
			}
		}
		tr.steps = append(tr.steps, s)
	}
	return tr
}

func (tr *transcript) write(t *testing.T) {
	var lines []string
	for i, s := range tr.steps {
		lines = append(lines, s.text)
		if len(s.want) > 0 {
			lines = append(append(lines, resultMark), s.want...)
			if i+1 < len(tr.steps) && tr.steps[i+1].text != "" {
				lines = append(lines, "")
			}
		}
	}
	if err := os.WriteFile(tr.path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

var (
	isQuery   = regexp.MustCompile(`(?i)^(\(|SELECT\b|WITH\b|VALUES\b)`)
	isOrdered = regexp.MustCompile(`(?i)\bORDER BY\b`)
)

// unordered reports that the rows of a statement may come in any order.
func (s step) unordered() bool { return isQuery.MatchString(s.text) && !isOrdered.MatchString(s.text) }

// run returns a statement's result as a transcript has it.
func (s step) run(c *client) []string {
	c.t.Helper()
	o := c.try(s.text)
	if e, ok := errors.AsType[*pgconn.PgError](o.err); ok {
		return append(o.notices, "ERROR "+e.Code+" "+e.Message)
	} else if o.err != nil {
		c.t.Fatalf("line %d: %s\n%v", s.line, s.text, o.err)
	}
	if s.unordered() {
		slices.Sort(o.rows)
	}
	return append(o.notices, o.rows...)
}

func (tr *transcript) compare(t *testing.T, s step, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) || s.unordered() && difference(got, want) == "" {
		return
	}
	t.Errorf("%s:%d:\n%s\n---- got\n%s\n---- want\n%s", tr.path, s.line, s.text, strings.Join(got, "\n"), strings.Join(want, "\n"))
}
