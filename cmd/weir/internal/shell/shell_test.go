package shell

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirdb/weir/cmd/weir/internal/editor"
)

// server answers simple queries by the words in them, and keeps what it was sent.
type server struct {
	canceled chan struct{}
	mu       sync.Mutex
	queries  []string
}

// connect returns a shell on a new server, and all that the shell prints.
func connect(t *testing.T) (*Shell, *server, *strings.Builder) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	s := &server{canceled: make(chan struct{})}
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(socket)
		}
	}()
	out := new(strings.Builder)
	sh, err := Connect(t.Context(), Target{Addr: listener.Addr().String(), SSLMode: "disable"}, out, out)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sh.Close)
	return sh, s, out
}

func (s *server) serve(socket net.Conn) {
	defer socket.Close()
	client := pgproto3.NewBackend(socket, socket)
	first, _ := client.ReceiveStartupMessage()
	if _, ok := first.(*pgproto3.CancelRequest); ok {
		close(s.canceled)
		return
	}
	client.Send(&pgproto3.AuthenticationOk{})
	client.Send(&pgproto3.BackendKeyData{ProcessID: 1, SecretKey: []byte("abcd")})
	for {
		client.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		_ = client.Flush()
		message, _ := client.Receive()
		query, ok := message.(*pgproto3.Query)
		if !ok || query.String == "crash" {
			return
		}
		s.mu.Lock()
		s.queries = append(s.queries, query.String)
		s.mu.Unlock()
		for _, m := range s.answer(query.String) {
			client.Send(m)
		}
	}
}

func (s *server) answer(sql string) []pgproto3.BackendMessage {
	done := &pgproto3.CommandComplete{CommandTag: []byte("DONE")}
	switch before, _, wrong := strings.Cut(sql, "wrong"); {
	case wrong:
		return []pgproto3.BackendMessage{&pgproto3.ErrorResponse{Severity: "ERROR", Message: "no such thing", Detail: "None at all.", Hint: "Try another.",
			Position: int32(utf8.RuneCountInString(before) + 1)}}
	case sql == "interrupt":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Signal(os.Interrupt)
		<-s.canceled
		return []pgproto3.BackendMessage{&pgproto3.ErrorResponse{Severity: "ERROR", Message: "canceled"}}
	case sql == "notice":
		return []pgproto3.BackendMessage{&pgproto3.NoticeResponse{Severity: "NOTICE", Message: "skipping"}, done}
	case sql == "rows":
		return []pgproto3.BackendMessage{
			&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{{Name: []byte("name"), DataTypeOID: 25}, {Name: []byte("n"), DataTypeOID: 20}}},
			&pgproto3.DataRow{Values: [][]byte{[]byte("大阪"), []byte("5")}},
			&pgproto3.DataRow{Values: [][]byte{[]byte("two\nlines\x1b"), []byte("1200")}},
			&pgproto3.DataRow{Values: [][]byte{nil, nil}}, done}
	}
	return []pgproto3.BackendMessage{done}
}

func (s *server) check(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.queries, want) {
		t.Errorf("the server got %q, want %q", s.queries, want)
	}
}

func TestScriptPrintsResultsAndStopsAtTheFirstError(t *testing.T) {
	const script = "rows;\nnotice;\n\nselect\n\t'大阪', wrong,\n1;\nnever;\n"
	const want = `   name    |  n
-----------+------
 大阪      |    5
 two      +| 1200
 lines\x1B |
           |
(3 rows)

a.sql:2: NOTICE:  skipping
DONE
a.sql:5: ERROR:  no such thing
LINE 5:  '大阪', wrong,
                 ^
DETAIL:  None at all.
HINT:  Try another.
`
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(script)
	for _, saved := range []string{script, "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n"), utf16} {
		sh, _, out := connect(t)
		if err := sh.Script(t.Context(), "a.sql", strings.NewReader(saved)); !errors.Is(err, ErrFailed) || out.String() != want {
			t.Errorf("%q: error %v, and output\n%s", saved, err, out)
		}
	}
}

func TestScriptEndings(t *testing.T) {
	for script, want := range map[string]string{
		"first;\n\\q\nnever": "",
		"first;\\dt\nnever":  `unknown command \dt`,
		"first; a\x00b":      "NUL byte",
		"first; crash":       "may or may not have run",
	} {
		sh, s, out := connect(t)
		err := sh.Script(t.Context(), "", strings.NewReader(script))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(out.String()+err.Error(), want) {
			t.Errorf("%q: error %v and output %q, want %q", script, err, out, want)
		}
		s.check(t, "first")
	}
}

func TestInterruptCancelsTheStatementAndStopsTheScript(t *testing.T) {
	sh, s, out := connect(t)
	if err := sh.Script(t.Context(), "", strings.NewReader("interrupt; never")); !errors.Is(err, ErrFailed) || out.String() != "ERROR:  canceled\n" {
		t.Errorf("error %v and output %q", err, out)
	}
	s.check(t, "interrupt")
}

func TestPromptSurvivesErrorsAndRunsNoHalfStatement(t *testing.T) {
	sh, s, _ := connect(t)
	keys := "wrong;\r" + "abandoned 'by\rCtrl-C;\x03" + "interrupt;\r" + "two\rlines;\r" + "delete from t\r\x04"
	e := newEditor(strings.NewReader(keys), io.Discard)
	if err := sh.converse(t.Context(), e.History, e.Read); err != nil {
		t.Fatal(err)
	}
	s.check(t, "wrong", "interrupt", "two\nlines")
}

func TestHistoryFileHoldsNoCredential(t *testing.T) {
	sh, _, _ := connect(t)
	path := filepath.Join(t.TempDir(), "history")
	history, err := editor.OpenHistory(path)
	if err != nil {
		t.Fatal(err)
	}
	keys := "create user ada\rPASSWORD 'x';\r" + "craete secret s as 'x';\r" + "backup to 's3://key:x/y@bucket';\r" +
		"a with (properties.ssl.key.pem = 'x');\r" + "a (schema.registry.basic.auth.user.info = 'u:x');\r" + "select\r1;\r" + "quit\r"
	if err := sh.converse(t.Context(), history, newEditor(strings.NewReader(keys), io.Discard).Read); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(path); string(text) != `"select\n1;"`+"\n" {
		t.Errorf("the file has %q (%v)", text, err)
	}
}

func TestCaretInALongLine(t *testing.T) {
	_, got := point(statement{text: strings.Repeat("a", 1000) + "X" + strings.Repeat("b", 1000), line: 1}, 1000)
	if lines := strings.Split(got, "\n"); len(lines[0]) > 120 || strings.Index(lines[0], "X") != strings.Index(lines[1], "^") {
		t.Errorf("got\n%s", got)
	}
}

func TestLargeResultIsPrintedAsItArrives(t *testing.T) {
	var out strings.Builder
	rows := newTable(&out, []pgconn.FieldDescription{{Name: "v"}})
	n := 0
	for ; out.Len() == 0 && n < pageBytes; n++ {
		rows.add([][]byte{[]byte("value")})
	}
	rows.add([][]byte{[]byte("last")})
	rows.finish()
	if got := strings.Count(out.String(), " value\n"); n == pageBytes || got != n || strings.Count(out.String(), "-\n") != 1 {
		t.Errorf("%d of %d rows were printed", got, n)
	}
}
