package binder_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

var rewrite = flag.Bool("rewrite", false, "replace the results in testdata/plans")

const plans = "../../testdata/plans"

func schema(t testing.TB) string {
	text, err := os.ReadFile(filepath.Join(plans, "schema.sql"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A transcript is a list of cases between blank lines. Each is some SQL, a line
// of four dashes, and what the SQL binds to after schema.sql and the cases before.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(plans, "*.txt"))
	if len(files) == 0 {
		t.Fatal("no transcripts in " + plans)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			d := newDatabase(t, schema(t))
			cases := strings.Split(strings.TrimSpace(string(text)), "\n\n")
			for i, c := range cases {
				sql, want, _ := strings.Cut(c, "\n----\n")
				got := strings.Join(d.transcribe(sql), "\n")
				if cases[i] = sql + "\n----\n" + got; got != want && !*rewrite {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
				}
			}
			if *rewrite {
				if err := os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func (d *database) transcribe(sql string) (lines []string) {
	d.notices = nil
	bound, err := d.run(sql)
	for _, n := range d.notices {
		lines = append(lines, "NOTICE "+n.Message)
	}
	if err != nil {
		e := sqlerr.From(err)
		rest, _, _ := strings.Cut(sql[e.Offset-1:], "\n")
		lines = append(lines, fmt.Sprintf("ERROR %s %s", e.Code, e.Message), strings.TrimSpace(fmt.Sprintf("AT %.24s", rest)))
		if e.Hint != "" {
			lines = append(lines, "HINT "+e.Hint)
		}
		return lines
	}
	switch s := bound.(type) {
	case *stmt.Query:
		lines = append(lines, fmt.Sprint(s.Fields))
		return append(lines, s.Plan.Explain(d.name, false)...)
	case *stmt.Write:
		return append(lines, s.Plan.Explain(d.name, false)...)
	case *stmt.Explain:
		return append(lines, s.Lines...)
	case *stmt.Create:
		lines = append(lines, describe(s.Relation)...)
		if s.Relation.Plan != nil {
			lines = append(lines, s.Relation.Plan.Explain(d.name, true)...)
		}
		return lines
	case *stmt.Drop:
		for _, r := range s.Relations {
			lines = append(lines, fmt.Sprintf("drop %s %s, cascade %v", s.Kind, r.Name, s.Cascade))
		}
		return lines
	case *stmt.Rebuild:
		for _, r := range s.Relations {
			lines = append(lines, "rebuild "+r.Name)
		}
		return lines
	case *stmt.Resume:
		return append(lines, fmt.Sprintf("resume %s %q %d %v", s.Relation.Name, s.Mode, s.Timestamp, s.Offsets))
	case *stmt.ShowColumns:
		return append(lines, describe(s.Relation)...)
	case *stmt.ShowCreate:
		return append(lines, s.Relation.SQL)
	}
	return append(lines, fmt.Sprintf("*binder.%s %+v", reflect.TypeOf(bound).Elem().Name(), bound))
}

func describe(r *catalog.Relation) []string {
	var columns []string
	for _, c := range r.Columns {
		text := c.Name + " " + c.Type.Format(c.Modifier)
		if c.NotNull {
			text += " not null"
		}
		if c.Hidden {
			text += " hidden"
		}
		if c.Origin != catalog.FromValue {
			text += " <" + string(c.Origin) + ">"
		}
		if c.Merge != "" {
			text += " " + string(c.Merge)
		}
		columns = append(columns, text)
	}
	lines := []string{fmt.Sprintf("%s %s (%s) key %v distribution %v", r.Kind, r.Name, strings.Join(columns, ", "), r.Key, r.Distribution)}
	if rule, _ := json.Marshal(r.Upsert); string(rule) != "{}" {
		lines = append(lines, string(rule))
	}
	if c := r.Connector; c != nil {
		lines = append(lines, fmt.Sprintf("%q %s %s %q", c.Options, c.Format, c.Encoding, c.FormatOptions))
	}
	return lines
}
