package tests

import (
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

// dump has its data inline, as pg_dump writes it.
const dump = `CREATE TABLE t (id int, note text);
BEGIN;
COPY t (id, note) FROM stdin;
1	it's; one
2	\N
\.
COMMIT;
`

func TestShellCopiesFromAScriptAndFromItsInput(t *testing.T) {
	_, db := setUp(t, 1)
	sql := func(stdin string, wantStatus int, want string, args ...string) {
		t.Helper()
		status, got := weirtest.Run(t, stdin, weirtest.Binary(t), append([]string{"sql", "--addr", db.Addr}, args...)...)
		if status != wantStatus || got != want {
			t.Fatalf("%q gave status %d and\n%s\nwant %d and\n%s", args, status, got, wantStatus, want)
		}
	}
	sql(dump, 0, "CREATE TABLE\nBEGIN\nCOPY 2\nCOMMIT\n")
	sql("3,three\n", 0, "COPY 1\n", "-c", "COPY t FROM STDIN CSV")
	sql("x,four\n", 1, "ERROR:  invalid input syntax for type integer: \"x\"\nCONTEXT:  COPY t, line 1, column id\n", "-c", "COPY t FROM STDIN CSV")
	sql("", 0, "BEGIN\nDELETE 3\nWARNING:  the transaction was not committed, and is rolled back\n", "-c", "BEGIN; DELETE FROM t")
	sql("", 0, "1,it's; one\n2,\n3,three\n", "-c", "COPY (SELECT * FROM t stdin ORDER BY id) TO STDOUT CSV")
}
