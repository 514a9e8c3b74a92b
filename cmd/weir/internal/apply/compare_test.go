package apply

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

func sameCredential(*definition.Object, string, string) (bool, error) { return true, nil }

// The transcripts have every form of CREATE, and the odd ones too.
func TestEveryDefinitionEqualsItselfAndHasAStandIn(t *testing.T) {
	paths, _ := filepath.Glob("../../../../testdata/sql/*.sql")
	count := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^(CREATE [^;]*;)([-\s]*(?i:error))?`).FindAllStringSubmatch(string(text), -1) {
			sql, sound := match[1], match[2] == ""
			o, err := define(catalog.Name{}, sql)
			if err != nil { // a mistake that the transcript makes on purpose, or no definition
				continue
			}
			count++
			if standIn, _, err := o.StandIn(); err == nil {
				if _, err := parser.Parse(standIn); err != nil {
					t.Errorf("%s\nhas the stand-in %s: %v", sql, standIn, err)
				}
			}
			commented, err := define(catalog.Name{}, "/* ; */ "+strings.Replace(sql, "CREATE ", "create -- (\r\n", 1))
			if err != nil {
				t.Fatal(err)
			}
			if d, err := compare(o, commented, sameCredential); sound && (err != nil || !d.empty() || d.note != "" || o.ID != commented.ID) {
				t.Errorf("%s\ndiffers from itself: %+v (%v)", sql, d, err)
			}
		}
	}
	if count < 500 {
		t.Errorf("found only %d definitions", count)
	}
}

func TestNoDifferenceGoesUnseen(t *testing.T) {
	const kafka = " WITH (connector = 'kafka', topic = 't') FORMAT PLAIN ENCODE JSON"
	for _, c := range []struct{ sql, from, to string }{
		{"CREATE VIEW v AS SELECT 'a'", "'a'", "'A'"},
		{"CREATE VIEW v AS SELECT 'a b'", "a b", "a  b"},
		{`CREATE VIEW v AS SELECT 1 AS "a"`, `"a"`, `"A"`},
		{`CREATE VIEW v AS SELECT "user" FROM t`, `"user"`, "user"},
		{"CREATE VIEW v (a) AS SELECT 1", "(a)", "(b)"},
		{"CREATE MATERIALIZED VIEW v AS TABLE t EMIT ON WINDOW CLOSE", " EMIT ON WINDOW CLOSE", ""},
		{"CREATE FUNCTION f() RETURNS text AS $$ SELECT 'a' $$ LANGUAGE SQL", "'a'", "'A'"},
		{"CREATE INDEX i ON t (a)", "t (a)", "u (a)"},
		{"CREATE INDEX i ON t (a)", "(a)", "(a DESC)"},
		{"CREATE TABLE t (a numeric(5, 2))", "2)", "3)"},
		{"CREATE TABLE t (a int)", "int", "int[]"},
		{"CREATE TABLE t (a STRUCT<b int, c int>)", "c int", "c text"},
		{"CREATE TABLE t (a MAP(int, int))", "int)", "text)"},
		{"CREATE TABLE t (a int DEFAULT 1 NOT NULL)", " NOT NULL", ""},
		{"CREATE TABLE t (a int, b AS a + 1)", "1", "2"},
		{"CREATE TABLE t (a int, b int, PRIMARY KEY (a, b))", "(a, b)", "(b, a)"},
		{"CREATE TABLE t (a int) APPEND ONLY", " APPEND ONLY", ""},
		{"CREATE TABLE t (a int PRIMARY KEY) ON CONFLICT IGNORE", "IGNORE", "OVERWRITE"},
		{"CREATE TABLE t (a int PRIMARY KEY) WITH (key.ttl = '1 day')", "1 day", "2 days"},
		{"CREATE TABLE t (a int, WATERMARK FOR a AS a - 1) APPEND ONLY", "- 1", "- 2"},
		{"CREATE TABLE t (a int, WATERMARK FOR a AS a - 1) APPEND ONLY", ", WATERMARK FOR a AS a - 1", ""},
		{"CREATE SOURCE s (a int) INCLUDE header 'x' AS h" + kafka, "'x'", "'y'"},
		{"CREATE SOURCE s (a int)" + kafka, "JSON", "CSV"},
		{"CREATE SOURCE s (a int)" + kafka, "JSON", "JSON (timestamptz.handling.mode = 'milli')"},
		{"CREATE SINK s FROM t" + kafka, "FROM t", "FROM u"},
		{"CREATE SINK s FROM t" + kafka, "PLAIN", "UPSERT"},
		{"CREATE SINK s INTO t (a) FROM u", "(a)", "(b)"},
		{"CREATE SUBSCRIPTION s FROM t WITH (retention = '1 day')", "1 day", "2 days"},
	} {
		a, err := define(catalog.Name{}, c.sql)
		if err != nil {
			t.Fatal(err)
		}
		b, err := define(catalog.Name{}, strings.Replace(c.sql, c.from, c.to, 1))
		if err != nil {
			t.Fatal(err)
		}
		for _, pair := range [][2]*definition.Object{{a, b}, {b, a}} {
			if d, err := compare(pair[0], pair[1], sameCredential); err != nil || d.empty() {
				t.Errorf("%s\nis taken for %s (%v)", pair[0].Text, pair[1].Text, err)
			}
		}
	}
}
