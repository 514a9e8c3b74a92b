package parser

import "testing"

func TestShapeHoldsNoValue(t *testing.T) {
	for sql, want := range map[string][2]string{
		"select a, 'x' /* x */ FROM t -- x\n WHERE b=$1 AND c IN (1,2.5, true)": {"SELECT", "select a, ? FROM t WHERE b=$1 AND c IN (?,?, ?)"},
		`INSERT INTO t VALUES ($q$x$q$, E'x\'', U&'x', x'1f', b'1', date 'x')`:  {"INSERT", "INSERT INTO t VALUES (?, ?, ?, ?, ?, date ?)"},
		"UPDATE t SET a = 'x'\n'y'":       {"UPDATE", "UPDATE t SET a = ?"},
		"(TABLE t)":                       {"SELECT", "(TABLE t)"},
		"SET app.token = bare":            {"SET", ""},
		"BACKUP TO 's3://key:secret@b/p'": {"BACKUP", ""},
		"flush":                           {"FLUSH", ""},
	} {
		parsed, err := Parse(sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		if got := [2]string{parsed[0].Verb(), parsed[0].Shape()}; got != want {
			t.Errorf("%s\n got %q\nwant %q", sql, got, want)
		}
	}
}
