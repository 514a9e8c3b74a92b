package console_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weirdb/weir/engine"
)

func TestMain(m *testing.M) {
	// The HTTP server lingers for half a second over a request that it has not read to its end.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*conn).closeWriteAndWait"))
}

// server is a database that is served on loopback until its test ends.
type server struct {
	t      *testing.T
	url    string
	client *http.Client
	// user and password go with each request, if there is a user.
	user, password string
}

func serve(t *testing.T, access engine.Access) *server {
	t.Helper()
	t.Parallel()
	db, err := engine.Open(t.TempDir(), engine.Options{Memory: engine.MinMemory, Access: access, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	must(t, err)
	sql, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	web, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	served := make(chan error, 1)
	go func() { served <- db.Serve(context.Background(), sql, web) }()
	t.Cleanup(func() { must(t, errors.Join(db.Close(), <-served)) })
	return &server{t: t, url: "http://" + web.Addr().String(), client: &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s server) as(user, password string) *server {
	s.user, s.password = user, password
	return &s
}

// answer is a response that is read line by line.
type answer struct {
	*http.Response
	t     *testing.T
	lines *bufio.Scanner
}

// send takes a route as "POST /path", and headers as pairs.
func (s *server) send(route, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	if request.Host = request.Header.Get("Host"); s.user != "" {
		request.SetBasicAuth(s.user, s.password)
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	return answer{response, s.t, lines}
}

type object = map[string]any

func (s *server) post(path string, body object) answer {
	s.t.Helper()
	encoded, err := json.Marshal(body)
	must(s.t, err)
	return s.send("POST "+path, string(encoded))
}

func (s *server) sql(sql string) answer {
	s.t.Helper()
	return s.post("/api/sql", object{"sql": sql})
}

var elapsed = regexp.MustCompile(`,"seconds":[^}]+`)

// next returns a line without its timing, or "" at the end.
func (a answer) next() string {
	a.t.Helper()
	for a.lines.Scan() {
		if line := a.lines.Text(); line != "" {
			return elapsed.ReplaceAllString(line, "")
		}
	}
	must(a.t, a.lines.Err())
	return ""
}

// expect checks how each of the next lines starts.
func (a answer) expect(starts ...string) answer {
	a.t.Helper()
	for _, start := range starts {
		if line := a.next(); !strings.HasPrefix(line, start) {
			a.t.Fatalf("got  %.500s\nwant %.500s", line, start)
		}
	}
	return a
}

func (a answer) rest() (lines []string) {
	a.t.Helper()
	for line := a.next(); line != ""; line = a.next() {
		lines = append(lines, line)
	}
	return lines
}

func (a answer) end() {
	a.t.Helper()
	if lines := a.rest(); len(lines) > 0 {
		a.t.Fatalf("there is more: %.500q", lines)
	}
}

// exec runs SQL that must succeed, and returns its rows.
func (s *server) exec(sql string) (rows []string) {
	s.t.Helper()
	a := s.sql(sql)
	for _, line := range a.rest() {
		if strings.HasPrefix(line, `{"error"`) || a.StatusCode != http.StatusOK {
			s.t.Fatalf("%s: %s", sql, line)
		}
		if row, ok := strings.CutPrefix(line, `{"row":`); ok {
			rows = append(rows, strings.TrimSuffix(row, "}"))
		}
	}
	return rows
}

func (s *server) await(sql string, want ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !slices.Equal(s.exec(sql), want); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s: got %q, want %q", sql, s.exec(sql), want)
		}
	}
}

func failure(code string) string { return fmt.Sprintf(`{"error":{"code":%q`, code) }

func TestFiles(t *testing.T) {
	s := serve(t, engine.Access{})
	page := s.send("GET /", "")
	html, err := io.ReadAll(page.Body)
	must(t, err)
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	links := regexp.MustCompile(`(?:src|href)="([^#"]+)"`).FindAllSubmatch(html, -1)
	if len(links) == 0 {
		t.Fatalf("the page loads nothing:\n%s", html)
	}
	for _, link := range links {
		route := "GET /" + string(link[1])
		file := s.send(route, "")
		if file.StatusCode != http.StatusOK || file.Header.Get("Content-Type") == "" {
			t.Errorf("%s: %s, %v", route, file.Status, file.Header)
		}
		if again := s.send(route, "", "If-None-Match", file.Header.Get("ETag")); again.StatusCode != http.StatusNotModified {
			t.Errorf("%s again: %s", route, again.Status)
		}
	}
	for _, route := range []string{"GET /nothing", "GET /console/", "GET /console/pages/"} {
		if got := s.send(route, ""); got.StatusCode != http.StatusNotFound {
			t.Errorf("%s: %s", route, got.Status)
		}
	}
}

func TestBadRequests(t *testing.T) {
	s := serve(t, engine.Access{})
	for _, c := range []struct {
		route, body string
		status      int
	}{
		{"GET /api/sql", "", http.StatusMethodNotAllowed},
		{"POST /api/sql", "", http.StatusBadRequest},
		{"POST /api/sql", "SELECT 1", http.StatusBadRequest},
		{"POST /api/sql", `{"query": "SELECT 1"}`, http.StatusBadRequest},
		{"POST /api/sql", `{"sql": "SELECT 1"} {}`, http.StatusBadRequest},
		{"POST /api/sql", `{"sql": "SELECT 1", "max_rows": 100001}`, http.StatusBadRequest},
		{"POST /api/sql", `{"sql": "SELECT 1\u0000 WHERE false"}`, http.StatusBadRequest},
		{"POST /api/sql", `{"sql": "` + strings.Repeat(" ", 256<<10) + `"}`, http.StatusRequestEntityTooLarge},
		{"POST /api/changes", `{}`, http.StatusBadRequest},
	} {
		if got := s.send(c.route, c.body); got.StatusCode != c.status {
			t.Errorf("%s %.50s: got %s, want %d", c.route, c.body, got.Status, c.status)
		}
	}
	if got := s.send("POST /api/sql", `{"sql": "SELECT 1"}`, "Content-Type", "text/plain"); got.StatusCode != http.StatusUnsupportedMediaType {
		t.Errorf("as a form could send it: %s", got.Status)
	}
}

func TestRoutesAreGuarded(t *testing.T) {
	anonymous := serve(t, engine.Access{RootPassword: "secret"})
	root := anonymous.as("root", "secret")
	root.exec("CREATE TABLE t (n int)")
	for route, body := range map[string]string{
		"GET /": "", "GET /console/main.js": "", "POST /api/sql": `{"sql": "INSERT INTO t VALUES (1)"}`, "POST /api/changes": `{"name": "t"}`,
	} {
		for _, c := range []struct {
			what    string
			as      *server
			headers []string
			status  int
		}{
			{"no password", anonymous, nil, http.StatusUnauthorized},
			{"a wrong password", anonymous.as("root", "wrong"), nil, http.StatusUnauthorized},
			{"another name for the host", root, []string{"Host", "other.example"}, http.StatusMisdirectedRequest},
			{"another site", root, []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden},
			{"its own page", root, []string{"Sec-Fetch-Site", "same-origin"}, http.StatusOK},
		} {
			if got := c.as.send(route, body, c.headers...); got.StatusCode != c.status {
				t.Errorf("%s with %s: got %s, want %d", route, c.what, got.Status, c.status)
			}
		}
	}
	root.await("SELECT count(*) FROM t", `["1"]`)
}

func TestSessionsAreBounded(t *testing.T) {
	s := serve(t, engine.Access{})
	s.exec("CREATE TABLE t (n int); CREATE SUBSCRIPTION changes FROM t WITH (retention = '1 hour')")
	var open []answer
	for range 64 {
		open = append(open, s.post("/api/changes", object{"name": "changes"}).expect(`{"columns"`))
	}
	if refused := s.sql("SELECT 1").expect(failure("53300")); refused.StatusCode != http.StatusServiceUnavailable {
		t.Fatal(refused.Status)
	}
	open[0].Body.Close()
	for deadline := time.Now().Add(time.Minute); s.sql("SELECT 1").StatusCode != http.StatusOK; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("hanging up did not free a session")
		}
	}
}
