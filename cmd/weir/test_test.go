package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// write makes files of names and texts in the working directory.
func write(t *testing.T, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// expectRun checks a command's status, and that its output has each of some texts, in their order.
func expectRun(t *testing.T, args []string, status int, parts ...string) string {
	t.Helper()
	got, output := weir(t, "", args...)
	rest, found := output, got == status
	for i := 0; i < len(parts) && found; i++ {
		_, rest, found = strings.Cut(rest, parts[i])
	}
	if !found {
		t.Errorf("%q gave status %d and\n%s\nwant status %d and %q", args, got, output, status, parts)
	}
	return output
}

func TestTheExamplePassesAndLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	expectRun(t, []string{"test", "../../examples"}, 0, "3 passed, 0 failed")
	expectRun(t, []string{"test", "../../examples", "--run", "price$"}, 0, "1 passed, 0 failed")
	expectRun(t, []string{"test", "../../examples", "--run", "nothing"}, 1, "no test has a name")
	if left, _ := filepath.Glob(filepath.Join(temporary, "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAFailureShowsTheRowsAndTheirLines(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = `CREATE TABLE t (n int, s text);
CREATE MATERIALIZED VIEW v AS SELECT s, 6 / n AS part FROM t;
test wrong
given t
| n | s     |
| 2 | a     |
| 2 | a     |
| 0 | 'b|c' |
expect v
| s | part |
| a | 3    |
| b | 1    |
test right, since it starts afresh
expect v
| s |`
	const want = `FAIL  a.test:3: wrong
      a.test:9: the rows differ: 1 missing (-), 2 not expected (+)
        | s     | part |
        | a     | 3    |
      - | b     | 1    |  line 12
      + | a     | 3    |
      + | 'b|c' | NULL |
      note: v gave NULL for 1 failure(s), such as: division by zero
ok    a.test:13: right, since it starts afresh
1 passed, 1 failed
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n"), utf16} {
		write(t, "a.test", saved)
		if status, output := weir(t, "", "test", "a.test"); status != 1 || output != want {
			t.Errorf("status %d and output\n%s", status, output)
		}
	}
}

func TestStandInsAndValues(t *testing.T) {
	t.Chdir(t.TempDir())
	const kafka = "connector = 'kafka', topic = 't', properties.bootstrap.server = 'unused.invalid'"
	write(t, "real.sql", `
		CREATE SINK out FROM s.latest WITH (`+kafka+`, properties.sasl.password = SECRET pw) FORMAT UPSERT ENCODE JSON;
		CREATE TABLE s.latest (v int, seen int, PRIMARY KEY (k)) WITH VERSION COLUMN (v) INCLUDE key AS k INCLUDE header
			WITH (`+kafka+`, key.ttl = '1 day', merge.increment = 'seen') FORMAT UPSERT ENCODE JSON;
		CREATE SCHEMA s;
		CREATE SECRET pw AS 'x';
		CREATE SOURCE derived WITH (`+kafka+`) FORMAT PLAIN ENCODE AVRO (schema.registry = 'http://unused.invalid');
		CREATE SOURCE nested (p STRUCT<a int, b text>, a AS (p).a,) INCLUDE offset WITH (`+kafka+`) FORMAT PLAIN ENCODE JSON;
		COMMENT ON SOURCE nested IS 'has a struct';
		GRANT SELECT ON SOURCE nested TO analyst;
		CREATE TABLE copies (n int);
		CREATE SINK copying INTO copies FROM derived;
		INSERT INTO copies VALUES (0)`,
		"a.test", `CREATE SOURCE derived (n int);
		use real.sql
		test a table keeps its rules, and a sink shows its rows
		given s.latest
		| k | v | seen |
		|---|--:|------|
		| a | 2 | 1    |
		| a | 1 | 1    |
		| a | 3 | 1    |
		expect out
		| K | v | seen |
		| a | 3 | 2    |
		advance 1 day 1 second
		expect out
		| k |
		test sources
		given derived
		| n |
		| 7 |
		expect copies
		| n |
		| 7 |
		| 0 |
		given nested
		| p     | _rw_kafka_offset |
		| (1,x) | 5                |
		expect nested
		| p     | a | _rw_kafka_offset |
		| (1,x) | 1 | 5                |
		test values are equal as in SQL
		SET timezone = 'Europe/Oslo';
		time 2026-01-01 13:00
		expect
		  SELECT 1.50 AS n, true AS b, now() AS t, interval '1 day' AS i, '{"a":1}'::jsonb AS j, ARRAY[1, 2] AS a,
		  '' AS empty, 'NULL' AS word, NULL::int AS nothing, NULL AS untyped, 'it''s'
		  || ' |' AS quoted, 0.1::real AS r
		| n   | b | t                    | i        | j          | a      | empty | word   | nothing | untyped | quoted    | r   |
		| 1.5 | t | 2026-01-01T12:00:00Z | 24 hours | {"a": 1.0} | {1, 2} | ''    | 'NULL' |         | null    | 'it''s |' | 0.1 |`)
	expectRun(t, []string{"test", "a.test"}, 0, "3 passed, 0 failed")
	write(t, "a.test", "use real.sql\ntest x\nexpect out\n| k |")
	expectRun(t, []string{"test", "a.test"}, 1, "real.sql:7: derived takes its columns from a schema")
}

func TestMistakesInATestNameTheirLine(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "bad.sql", "CREATE TABLE u (n int);\nCREATE SINK s AS SELECT n,\n  nope\nFROM u WITH (connector = 'blackhole');")
	for steps, want := range map[string]string{
		"given t\n| n |\n| 1 |\n| x |":             "a.test:6: invalid input syntax for type integer",
		"given t\n| nn |":                          `a.test:4: there is no column "nn"`,
		"given t\n| n | n |":                       `a.test:4: column "n" is named twice`,
		"given t\n| n |\n| 1 | 2 |":                "a.test:5: the row has 2 cells and the header 1",
		"given t\n| n |\n| 'a |":                   "a.test:5: a cell that starts with a quote",
		"given t":                                  `a.test:3: "given" needs a table`,
		"given t where n = 1\n| n |":               `a.test:3: "given" needs a source or a table`,
		"given u\n| n |":                           `a.test:3: relation "u" does not exist`,
		"expect t\n| n |\n| x |":                   "a.test:5: invalid input syntax for type integer",
		"expect SELECT n,\n m FROM t\n| n |":       `a.test:4: column "m" does not exist`,
		"expect SELECT n FROM t ORDER BY n\n| n |": "a.test:3: rows are compared in any order",
		"expcet t\n| n |":                          `a.test:3: unknown step "expcet"; did you mean "expect"?`,
		"DELETE FROM t WHERE true":                 "a.test:3: the statement needs a semicolon before line 4",
		"| n |":                                    "a.test:3: a table must follow",
		"advance 5":                                "a.test:3: 5 needs a unit",
		"advance -1 hour":                          "a.test:3: the clock cannot go back",
		"time infinity":                            "a.test:3: the clock cannot pass",
		"use missing.sql":                          "a.test:3: cannot read missing.sql",
		"use bad.sql":                              `bad.sql:3: column "nope" does not exist`,
		"test y":                                   `a.test:2: the test has no "expect"`,
	} {
		write(t, "a.test", "CREATE TABLE t (n int);\ntest x\n"+steps+"\nexpect t\n| n |")
		expectRun(t, []string{"test", "a.test"}, 1, want, "0 passed, 1 failed")
	}
}
