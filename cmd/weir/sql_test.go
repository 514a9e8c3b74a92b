package main

import (
	"io"
	"strings"
	"testing"
)

func TestFormatsLeaveOnlyRowsOnStandardOutput(t *testing.T) {
	s := newSite(t)
	const sql = `SET timezone = 'UTC';
		SELECT * FROM (VALUES
			(9007199254740993, 1.50, true, e'a,"<b>\n', '{"k": [1]}'::jsonb, ARRAY[ARRAY['x y', NULL]], ARRAY[1, 2]),
			(NULL, 'NaN', false, '', NULL, NULL, '{}')) t (n, d, b, s, j, a, i) CROSS JOIN (SELECT 1 AS n) u;
		SELECT 1 AS none WHERE false`
	const first = `{"n":9007199254740993,"d":1.50,"b":true,"s":"a,\"<b>\n","j":{"k":[1]},"a":[["x y",null]],"i":[1,2],"n_2":1}`
	const second = `{"n":null,"d":"NaN","b":false,"s":"","j":null,"a":null,"i":[],"n_2":1}`
	for format, want := range map[string]string{
		"json":  "[\n" + first + ",\n" + second + "\n]\n[]\n",
		"jsonl": first + "\n" + second + "\n",
		"csv": `n,d,b,s,j,a,i,n
9007199254740993,1.50,t,"a,""<b>
","{""k"": [1]}","{{""x y"",NULL}}","{1,2}",1
,NaN,f,"",,,{},1
none
`,
	} {
		var out strings.Builder
		if status := run(t.Context(), []string{"sql", "--addr", s.addr, "--format", format, "-c", sql}, nil, &out, io.Discard); status != 0 || out.String() != want {
			t.Errorf("%s: status %d and output\n%s", format, status, &out)
		}
		expectRun(t, []string{"sql", "--addr", s.addr, "--format", format, "-c", "SELECT 1 / 0"}, 1, "division by zero")
	}
}

func TestEveryClientTakesAUserAndAPassword(t *testing.T) {
	s := newSite(t)
	t.Setenv("PGPASSFILE", "none")
	s.sql("CREATE USER ada SUPERUSER PASSWORD 'two words '", "")
	write(t, "password", "\uFEFFtwo words \r\n", "a.sql", "CREATE TABLE t (n int)")
	for _, command := range [][]string{{"sql", "-c", "SELECT 1"}, {"apply", "a.sql"}, {"backup", "--to", "backups"}} {
		args := append(command, "--addr", s.addr, "-U", "ada")
		t.Setenv("PGPASSWORD", "")
		expectRun(t, args, 1, `wants a password for user "ada"`)
		t.Setenv("PGPASSWORD", "wrong")
		expectRun(t, args, 1, "password authentication failed")
		expectRun(t, append(args, "--password-file", "password"), 0)
		t.Setenv("PGPASSWORD", "two words ")
		expectRun(t, append(args, "--sslmode", "require"), 1, "TLS")
	}
	expectRun(t, []string{"sql", "--addr", s.addr, "-U", "ada", "-c", "SELECT owner FROM weir.definitions"}, 0, " ada\n")
}
