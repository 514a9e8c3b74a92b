package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func weir(t *testing.T, stdin string, args ...string) (status int, output string) {
	var out strings.Builder
	return run(t.Context(), args, strings.NewReader(stdin), &out, &out), out.String()
}

func occupy(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestMistakesGetOneLineAndTouchNothing(t *testing.T) {
	taken, gone := occupy(t).Addr().String(), occupy(t)
	_ = gone.Close()
	dir := filepath.Join(t.TempDir(), "data")
	inUse := taken + " is already in use: stop what listens there, or choose another address with "
	for args, want := range map[string]string{
		"sevre":                              `unknown command "sevre"; did you mean "serve"?`,
		"sevre --data DIR":                   `unknown command "sevre"; did you mean "serve"?`,
		"serve":                              "add --data DIR",
		"serve DIR":                          "unexpected argument",
		"serve --dta DIR":                    `unknown flag: --dta; did you mean "--data"?`,
		"serve -data DIR":                    `did you mean "--data"?`,
		"serve --data DIR --memory 100MiB":   "--memory must be at least 256MiB",
		"serve --data DIR --memory much":     "expected a size",
		"serve --data DIR --listen " + taken: inUse + "--listen",
		"serve --data DIR --listen 0 --http " + taken: inUse + "--http",
		"broker --listen " + taken:                    inUse + "--listen",
		"demo --for 20":                               "expected a duration",
		"sql -c x -f y":                               "either -c or -f",
		"sql --format xml":                            "expected one of table, csv",
		"sql --sslmode on":                            "--sslmode must be one of",
		"sql --password-file missing":                 "--password-file: cannot read missing",
		"apply":                                       "apply needs a file",
		"apply a.sql --prun":                          `did you mean "--prune"?`,
		"test missing.test":                           "cannot read missing.test",
		"sql -f missing.sql":                          "cannot read missing.sql: no such file or directory",
		"sql --addr " + gone.Addr().String():          "no server answers at " + gone.Addr().String(),
	} {
		words := strings.Fields(args)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "DIR", dir)
		}
		if status, output := weir(t, "", words...); status != 1 || !strings.Contains(output, want) || strings.Count(output, "\n") != 1 {
			t.Errorf("%s: status %d and output %q, want %q in it", args, status, output, want)
		}
	}
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the data directory was created (%v)", err)
	}
}

// start runs a command until it has printed an address. The function that it
// returns sends SIGTERM, and expects a clean exit.
func start(t *testing.T, args ...string) (addr string, terminate func()) {
	output, w := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(t.Context(), args, nil, w, w)
		_ = w.Close()
	}()
	ready := regexp.MustCompile(`ready (?:on |sql=)(127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(output); addr == ""; {
		if !lines.Scan() {
			t.Fatalf("%v exited with status %d", args, <-status)
		}
		t.Log(lines.Text())
		if match := ready.FindStringSubmatch(lines.Text()); match != nil {
			addr = match[1]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return addr, func() {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if status := <-status; status != 0 {
			t.Errorf("%v exited with status %d", args, status)
		}
	}
}

func TestBrokerHasItsOwnVariable(t *testing.T) {
	t.Setenv("WEIR_LISTEN", occupy(t).Addr().String())
	t.Setenv("WEIR_BROKER_LISTEN", anyPort)
	_, terminate := start(t, "broker")
	terminate()
}

func TestServeKeepsWhatSQLWrote(t *testing.T) {
	t.Setenv("WEIR_DATA", t.TempDir())
	serve := []string{"serve", "--listen", anyPort, "--http", anyPort, "--memory", "256MiB"}
	addr, terminate := start(t, serve...)
	status, output := weir(t, "CREATE TABLE t (v int);\nINSERT INTO t VALUES (7);\nSELECT w FROM t;\nDROP TABLE t;", "sql", "--addr", addr)
	if status != 1 || !strings.HasPrefix(output, "CREATE TABLE\nINSERT 0 1\nERROR:") || !strings.Contains(output, "LINE 3: SELECT w FROM t\n               ^\n") {
		t.Errorf("status %d and output\n%s", status, output)
	}
	terminate()

	addr, terminate = start(t, serve...)
	defer terminate()
	if status, output := weir(t, "", "sql", "--addr", addr, "-c", "SELECT v FROM t"); status != 0 || output != " v\n---\n 7\n(1 row)\n\n" {
		t.Errorf("status %d and output\n%s", status, output)
	}
}

func TestDemoCountsEveryOrderAndLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	status, output := weir(t, "", "demo", "--for", "500ms")
	counts := regexp.MustCompile(`([\d,]+) orders`).FindAllStringSubmatch(output, -1)
	if n := len(counts); status != 0 || n < 3 || counts[n-2][1] != counts[n-1][1] || !strings.Contains(output, "psql -h 127.0.0.1 -p ") ||
		!strings.Contains(output, "Console  http://127.0.0.1:") {
		t.Errorf("status %d and output\n%s", status, output)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
