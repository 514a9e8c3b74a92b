package pgwire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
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
		server := startFake(t, defaultLimits)
		socket := dialWire(t, server.addr).socket.(*net.TCPConn)
		// The server may hang up first, which fails a write or a read.
		_, _ = socket.Write(misbehaving.ReplaceAll(input, []byte("reset")))
		_ = socket.CloseWrite()
		if _, err := io.CopyN(io.Discard, socket, 1<<20); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the server keeps a connection that has ended")
		}
		_ = socket.SetLinger(0) // or the ports would run out
		_ = socket.Close()
		if server.stop(); server.held() != 0 || strings.Contains(server.log.String(), "panic") {
			t.Fatalf("%d bytes are held, and the log has\n%s", server.held(), &server.log)
		}
	})
}
