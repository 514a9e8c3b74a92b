//go:build integration

package engine_test

import (
	"crypto/rand"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var fromPostgres = flag.Bool("rewrite-from-postgres", false, "replace the results of the portable files in testdata/sql with PostgreSQL's")

// postgres connects to a real PostgreSQL, in an empty schema that goes with the test.
func postgres(t *testing.T) *client {
	t.Helper()
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set")
	}
	c, schema := dial(t, url), "weir_"+rand.Text()
	c.execf("CREATE SCHEMA %[1]s; SET search_path = %[1]s; SET TimeZone = UTC; SET synchronous_commit = off; SET jit = off", schema)
	t.Cleanup(func() { c.execf("DROP SCHEMA %s CASCADE", schema) })
	return c
}

var materialized = regexp.MustCompile(`(?i)\bMATERIALIZED\s+VIEW\b`)

// verdict leaves of a result what two databases must agree on: rows and SQLSTATE.
func verdict(result []string) (lines []string) {
	for _, line := range result {
		if strings.HasPrefix(line, "ERROR ") {
			lines = append(lines, line[:len("ERROR 00000")])
		} else if !strings.HasPrefix(line, "NOTICE ") && !strings.HasPrefix(line, "WARNING ") {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestPortableTranscriptsHoldForPostgreSQL(t *testing.T) {
	for _, tr := range readTranscripts(t) {
		if !slices.ContainsFunc(tr.steps, func(s step) bool { return s.directive == "portable" }) {
			continue
		}
		t.Run(tr.name, func(t *testing.T) {
			pg := postgres(t)
			for i, s := range tr.steps {
				if !s.isSQL {
					continue
				}
				s.text = materialized.ReplaceAllString(s.text, "VIEW")
				got := s.run(pg)
				if !*fromPostgres {
					tr.compare(t, s, verdict(got), verdict(s.want))
				} else if !slices.Equal(verdict(got), verdict(s.want)) {
					tr.steps[i].want = got
				}
			}
			if *fromPostgres {
				tr.write(t)
			}
		})
	}
}
