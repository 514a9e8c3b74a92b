package pgwire

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/storage/budget"
)

// misbehaving finds the statements with which the fake panics or blocks on purpose.
var misbehaving = regexp.MustCompile(`panic|malformed|wait`)

// FuzzConnection sends anything at all, from the first byte of a connection on.
func FuzzConnection(f *testing.F) {
	start := hello(pgproto3.ProtocolVersion30, "options", "-c a=1")
	for _, seed := range []messages{
		{start, query("select generate_series(1,5); reset all; nonsense"), &pgproto3.Terminate{}},
		{&pgproto3.SSLRequest{}, start, parse("s", "select $1::numeric", 1700), bind("p", "s", []byte("1.5")), &pgproto3.Describe{ObjectType: 'P', Name: "p"}, execute("p", 1), syncUp},
		{start, parse("", "select $1::integer[]"), &pgproto3.Bind{
			ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1},
			Parameters: [][]byte{{0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 23, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 4, 0, 0, 0, 7}},
		}, execute("", 0), &pgproto3.Close{ObjectType: 'S'}, flush, &pgproto3.CopyData{Data: []byte("1\n")}, &pgproto3.FunctionCall{}, syncUp},
		{start, query("select $1::integer"), parse("", "select $1"), bind("", ""), execute("", 0), syncUp, query("select generate_series(1,2000000000)")},
		{&pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte{1, 2, 3, 4}}},
	} {
		var input bytes.Buffer
		client := pgproto3.NewFrontend(nil, &input)
		for _, m := range seed {
			client.Send(m)
		}
		if err := client.Flush(); err != nil {
			f.Fatal(err)
		}
		f.Add(input.Bytes())
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		backend := &fake{budget: budget.New(256 << 20)}
		s := newServer(backend, openDoor, backend.budget, slog.New(slog.NewTextHandler(backend, nil)), defaultLimits)
		s.serveConn(t.Context(), &script{input: bytes.NewReader(misbehaving.ReplaceAll(input, []byte("reset")))})
		if held, open := backend.held(), backend.open.Load(); held != 0 || open != 0 || backend.log.Len() > 0 {
			t.Fatalf("%d bytes are held, %d sessions or results are open, and the log has\n%s", held, open, &backend.log)
		}
	})
}

// script is the socket of a client that sends its input and hangs up, sooner if the answers
// exceed 1 MiB. None of its calls waits. A real one for each input would use up the ports.
type script struct {
	net.Conn
	input   io.Reader
	written int
}

func (s *script) Read(p []byte) (int, error) { return s.input.Read(p) }

func (s *script) Write(p []byte) (int, error) {
	if s.written += len(p); s.written > 1<<20 {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func (*script) Close() error                     { return nil }
func (*script) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*script) SetDeadline(time.Time) error      { return nil }
func (*script) SetReadDeadline(time.Time) error  { return nil }
func (*script) SetWriteDeadline(time.Time) error { return nil }
