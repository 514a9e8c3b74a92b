package pgwire

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/storage/budget"
)

func TestStartUp(t *testing.T) {
	f := startFake(t, defaultLimits)
	const v30 = pgproto3.ProtocolVersion30
	for _, test := range []struct {
		message *pgproto3.StartupMessage
		want    string
	}{
		{hello(pgproto3.ProtocolVersion32), "negotiate 0x30000 [] | AuthenticationOk | ready"},
		{hello(3<<16 | 9999), "negotiate 0x30000 [] | AuthenticationOk | ready"},
		{hello(v30, "_pq_.compression", "on"), "negotiate 0x30000 [_pq_.compression] | AuthenticationOk | ready"},
		{hello(2 << 16), "FATAL 0A000 | closed"},
		{hello(v30, "user", ""), "FATAL 28000 | closed"},
		{hello(v30, "options", "-c"), "FATAL 42601 | closed"},
		{hello(v30, "database", "other"), "AuthenticationOk | FATAL 3D000 | closed"},
	} {
		dialWire(t, f.addr).expect(test.want, test.message)
	}

	w := dialWire(t, f.addr)
	_, _ = io.WriteString(w.socket, "GET / HTTP/1.1\r\n\r\n")
	w.expect("FATAL 08P01 | closed")
}

func TestEncryptionIsDeclined(t *testing.T) {
	w := dialWire(t, startFake(t, defaultLimits).addr)
	for _, request := range (messages{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}}) {
		w.Send(request)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		answer := make([]byte, 1)
		if _, err := w.socket.Read(answer); answer[0] != 'N' {
			t.Fatalf("%T was answered with %q, %v", request, answer, err)
		}
	}
	w.expect("AuthenticationOk | ready", hello(pgproto3.ProtocolVersion30))
}

func TestSettingsReachTheBackend(t *testing.T) {
	f := startFake(t, defaultLimits)
	dialWire(t, f.addr).expect("AuthenticationOk | ready",
		hello(pgproto3.ProtocolVersion30, "TimeZone", "UTC", "application_name", "caf\xe9", "options", `-c a=1  -cB=two\ words --background-ddl=x=y -c timezone=CET`))
	f.stop()
	if want := map[string]string{"timezone": "UTC", "application_name": "caf\uFFFD", "a": "1", "b": "two words", "background_ddl": "x=y"}; !maps.Equal(f.settings, want) {
		t.Fatalf("got %v, want %v", f.settings, want)
	}
}

// sendCancel returns once the server has acted on the request.
func sendCancel(t *testing.T, f *fake, id uint32, secret []byte) {
	dialWire(t, f.addr).expect("closed", &pgproto3.CancelRequest{ProcessID: id, SecretKey: secret})
}

func TestCancelNeedsTheSecretAndARunningStatement(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
	w.expect("WARNING waiting", query("wait"))
	wrong := slices.Clone(w.key.SecretKey)
	wrong[3]++
	sendCancel(t, f, w.key.ProcessID, wrong)
	sendCancel(t, f, w.key.ProcessID+1, w.key.SecretKey)
	select {
	case f.release <- struct{}{}:
	case <-f.canceled:
	}
	w.expect("WAIT | ready")

	w.expect("WARNING waiting", query("wait; reset all"))
	sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
	w.expect("ERROR 57014 | ready")

	w.expect("Parse | Bind | WARNING waiting", parse("", "wait"), bind("", ""), execute("", 0), syncUp)
	sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
	w.expect("ERROR 57014 | ready | RESET | ready", query("reset all"))
}

func TestAStatementCanBeEndedBeforeItRuns(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	for _, send := range []messages{{query("wait to parse")}, {parse("", "wait to parse"), bind("", ""), execute("", 0), syncUp}} {
		w.expect("WARNING parsing", send...)
		sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
		f.release <- struct{}{}
		w.expect("ERROR 57014 | ready")
	}
	f.timeout.Store(int64(time.Millisecond))
	w.expect("ERROR 57014 | ready", parse("", "wait to describe"), syncUp)
}

func TestCancelStopsAnEndlessResult(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	w.expect(integer, query("select generate_series(1,2000000000)"))
	sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
	last := w.receive()
	for last[0] == '"' {
		last = w.receive()
	}
	if last != "ERROR 57014" {
		t.Fatalf("the rows ended with %s", last)
	}
}

func TestHangingUpCancelsTheStatement(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	w.expect("WARNING waiting", query("wait"))
	w.Send(&pgproto3.Terminate{})
	if err := errors.Join(w.Flush(), w.socket.Close()); err != nil {
		t.Fatal(err)
	}
	await(t, f.canceled)
}

func TestInputDuringALongStatementIsKept(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	w.expect("WARNING waiting", query("wait"))
	w.Send(query(strings.Repeat(" ", 10_000) + "reset all"))
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * watchDelay)
	f.release <- struct{}{}
	w.expect("WAIT | ready | RESET | ready")
	w.expect("RESET | ready", query("reset all"))
}

func TestShutdownTellsEveryClient(t *testing.T) {
	f := startFake(t, defaultLimits)
	idle, busy, suspended, stalled := f.wire(t), f.wire(t), f.wire(t), f.wire(t)
	busy.expect("WARNING waiting", query("wait"))
	suspended.expect(`Parse | Bind | "1" | PortalSuspended`, parse("", four), bind("", ""), execute("", 1), flush)
	stalled.expect(integer, query("select generate_series(1,2000000000)"))
	for len(f.takeWrites()) > 0 { // until the server is blocked on the client that does not read
		time.Sleep(50 * time.Millisecond)
	}
	f.stop()
	for _, w := range []*wire{idle, busy, suspended} {
		w.expect("FATAL 57P01 | closed")
	}
}

func TestServeReportsAFailedListener(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	if err := Serve(t.Context(), listener, &fake{}, openDoor, budget.New(256<<20), slog.Default()); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("got %v", err)
	}
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	w.expect("ERROR XX000 | ready", query("panic"))
	w.expect("Parse | Bind | ERROR XX000 | ready", parse("", "malformed"), bind("", ""), execute("", 0), syncUp) // halfway through a row
	w.expect("RESET | ready", query("reset all"))
	f.stop()
	if log := f.log.String(); !strings.Contains(log, "on purpose") || !strings.Contains(log, "fake_test.go") {
		t.Fatalf("the log lacks the cause or the stack: %s", log)
	}
}

func TestLimits(t *testing.T) {
	f := startFake(t, limits{sessions: 1, startup: patience, statements: 1, portals: 1})
	w := f.wire(t)
	dialWire(t, f.addr).expect("FATAL 53300 | closed", hello(pgproto3.ProtocolVersion30))

	w.expect("WARNING waiting", query("wait"))
	sendCancel(t, f, w.key.ProcessID, w.key.SecretKey)
	w.expect("ERROR 57014 | ready")

	w.expect("Parse | ERROR 54000 | ready", parse("a", one), parse("b", one), syncUp)
	w.expect("Bind | ERROR 54000 | ready", bind("p", "a"), bind("q", "a"), syncUp)
	w.expect("ERROR 0A000 | ready", parse("", echo, 600), syncUp)
	w.expect("closed", &pgproto3.Terminate{})
	f.wire(t)
}

func TestOnlyStartUpHasADeadline(t *testing.T) {
	short := defaultLimits
	short.startup = 500 * time.Millisecond
	f := startFake(t, short)
	w := f.wire(t)
	dialWire(t, f.addr).expect("FATAL 08P01 | closed")
	w.expect("RESET | ready", query("reset all"))
}
