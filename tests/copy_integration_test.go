//go:build integration

package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

func TestPsqlCopiesInAndOut(t *testing.T) {
	_, db := setUp(t, 1)
	file := filepath.Join(t.TempDir(), "sheet.csv")
	must(t, os.WriteFile(file, []byte("\ufeffid,note\r\n3,\"two\nlines\""), 0o600))
	script := dump + `\copy t FROM '` + file + `' (FORMAT csv, HEADER match)
\copy (SELECT * FROM t ORDER BY id) TO stdout CSV
\set FETCH_COUNT 2
SELECT id FROM t ORDER BY id;`
	const want = "1,it's; one\n2,\n3,\"two\nlines\"\n1\n2\n3\n"
	status, got := weirtest.Run(t, script, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set", "ON_ERROR_STOP=1", db.URL())
	if status != 0 || got != want {
		t.Fatalf("psql gave status %d and\n%s\nwant\n%s", status, got, want)
	}
}
