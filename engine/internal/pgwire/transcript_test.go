package pgwire

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// wire is a client that sends exactly the messages that it is given.
type wire struct {
	t      *testing.T
	socket net.Conn
	*pgproto3.Frontend
	key pgproto3.BackendKeyData
}

func dialWire(t *testing.T, addr string) *wire {
	socket, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(patience))
	return &wire{t: t, socket: socket, Frontend: pgproto3.NewFrontend(socket, socket)}
}

func hello(version uint32, parameters ...string) *pgproto3.StartupMessage {
	m := &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "root", "database": "dev"}}
	for i := 0; i < len(parameters); i += 2 {
		m.Parameters[parameters[i]] = parameters[i+1]
	}
	return m
}

func (f *fake) wire(t *testing.T) *wire {
	w := dialWire(t, f.addr)
	w.expect("AuthenticationOk | ready", hello(pgproto3.ProtocolVersion30))
	return w
}

// expect sends the messages, and reads as many answers as want lists.
func (w *wire) expect(want string, messages ...pgproto3.FrontendMessage) {
	w.t.Helper()
	for _, m := range messages {
		w.Send(m)
	}
	if err := w.Flush(); err != nil {
		w.t.Fatal(err)
	}
	var got []string
	for expected := range strings.SplitSeq(want, " | ") {
		if got = append(got, w.receive()); got[len(got)-1] != expected {
			w.t.Fatalf("\n got %s\nwant %s", strings.Join(got, " | "), want)
		}
	}
}

func (w *wire) receive() string {
	message, err := w.Receive()
	if err != nil {
		return "closed"
	}
	switch m := message.(type) {
	case *pgproto3.ParameterStatus:
		return w.receive()
	case *pgproto3.BackendKeyData:
		w.key = *m
		return w.receive()
	case *pgproto3.ReadyForQuery:
		return "ready"
	case *pgproto3.ErrorResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Message
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.DataRow:
		if m.Values[0] == nil {
			return "NULL"
		}
		return fmt.Sprintf("%q", m.Values[0])
	case *pgproto3.RowDescription:
		return fmt.Sprintf("oid %d size %d format %d", m.Fields[0].DataTypeOID, m.Fields[0].DataTypeSize, m.Fields[0].Format)
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("params ", m.ParameterOIDs)
	case *pgproto3.NegotiateProtocolVersion:
		return fmt.Sprintf("negotiate %#x %v", m.NewestMinorProtocol, m.UnrecognizedOptions)
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3."), "Complete")
}

type messages = []pgproto3.FrontendMessage

func query(sql string) *pgproto3.Query { return &pgproto3.Query{String: sql} }

func parse(name, sql string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Name: name, Query: sql, ParameterOIDs: oids}
}

func bind(portal, statement string, params ...[]byte) *pgproto3.Bind {
	return &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement, Parameters: params}
}

func execute(portal string, rows uint32) *pgproto3.Execute {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

var (
	syncUp = &pgproto3.Sync{}
	flush  = &pgproto3.Flush{}
)

const (
	one     = "select generate_series(1,1)"
	four    = "select generate_series(1,4)"
	failing = "select 1/(random()*0)::int"
	echo    = "select $1::integer"
	integer = "oid 23 size 4 format 0"
)

// transcripts hold for PostgreSQL too, which the integration test checks.
var transcripts = map[string]struct {
	send messages
	want string
}{
	"several statements": {messages{query(one + "; reset all; select generate_series(1,0)")},
		integer + ` | "1" | SELECT 1 | RESET | ` + integer + " | SELECT 0 | ready"},
	"an error ends a simple query": {messages{query("reset all;" + failing + "; reset all"), query("reset all")},
		"RESET | " + integer + " | ERROR 22012 | ready | RESET | ready"},
	"a syntax error runs nothing": {messages{query("reset all; nonsense")}, "ERROR 42601 | ready"},
	"invalid UTF-8":               {messages{query("select '\xe9'")}, "ERROR 22021 | ready"},
	"empty query":                 {messages{query(" ; ")}, "EmptyQueryResponse | ready"},
	"empty prepared statement": {messages{parse("", ""), bind("", ""), &pgproto3.Describe{ObjectType: 'P'}, execute("", 0), syncUp},
		"Parse | Bind | NoData | EmptyQueryResponse | ready"},
	"two statements cannot be prepared": {messages{parse("", one+";"+one), syncUp}, "ERROR 42601 | ready"},
	"describe and binary formats": {messages{parse("s", echo), &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{0, 0, 0, 'a'}}, ResultFormatCodes: []int16{1}},
		&pgproto3.Describe{ObjectType: 'P'}, execute("", 0), syncUp},
		"Parse | params [23] | " + integer + ` | Bind | oid 23 size 4 format 1 | "\x00\x00\x00a" | SELECT 1 | ready`},
	"declared types stand": {messages{parse("", "select $1::text", 1043, 20), &pgproto3.Describe{ObjectType: 'S'}, syncUp},
		"Parse | params [1043 20] | oid 25 size -1 format 0 | ready"},
	"NULL is not the empty string": {messages{parse("", "select $1::text", 0), bind("", "", nil), execute("", 0), bind("", "", []byte{}), execute("", 0), syncUp},
		`Parse | Bind | NULL | SELECT 1 | Bind | "" | SELECT 1 | ready`},
	"portals keep their parameters": {messages{parse("", echo), bind("a", "", []byte("1")), bind("b", "", []byte("2")), execute("a", 0), execute("b", 0), syncUp},
		`Parse | Bind | Bind | "1" | SELECT 1 | "2" | SELECT 1 | ready`},
	"bad binds": {messages{parse("s", echo), bind("", "s"), syncUp, bind("", "s", []byte("x")), syncUp,
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{{'1'}}, ParameterFormatCodes: []int16{2}}, syncUp,
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{{'1'}}, ResultFormatCodes: []int16{0, 0}}, syncUp,
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{make([]byte, 5)}, ParameterFormatCodes: []int16{1}}, syncUp},
		"Parse | ERROR 08P01 | ready | ERROR 22P02 | ready | ERROR 22023 | ready | ERROR 08P01 | ready | ERROR 22P03 | ready"},
	"row limits": {messages{parse("", four), bind("", ""), execute("", 2), execute("", 2), execute("", 2), execute("", 2), syncUp},
		`Parse | Bind | "1" | "2" | PortalSuspended | "3" | "4" | PortalSuspended | SELECT 0 | SELECT 0 | ready`},
	"interleaved portals": {messages{parse("", four), bind("a", ""), bind("b", ""), execute("a", 1), execute("b", 1), execute("a", 0), syncUp},
		`Parse | Bind | Bind | "1" | PortalSuspended | "1" | PortalSuspended | "2" | "3" | "4" | SELECT 3 | ready`},
	"sync ends portals": {messages{parse("", four), bind("p", ""), execute("p", 1), syncUp, execute("p", 1), syncUp},
		`Parse | Bind | "1" | PortalSuspended | ready | ERROR 34000 | ready`},
	"a command runs once": {messages{parse("", "reset all"), bind("", ""), execute("", 1), execute("", 1), syncUp},
		"Parse | Bind | RESET | ERROR 55000 | ready"},
	"flush":                   {messages{parse("", one), flush}, "Parse"},
	"an error needs no flush": {messages{parse("", "nonsense")}, "ERROR 42601"},
	"an error skips to sync": {messages{parse("", failing), bind("", ""), execute("", 0), parse("s", one), query(one), syncUp, parse("s", one), syncUp},
		"Parse | Bind | ERROR 22012 | ready | Parse | ready"},
	"names are unique": {messages{parse("s", one), parse("s", one), syncUp, bind("p", "s"), bind("p", "s"), syncUp},
		"Parse | ERROR 42P05 | ready | Bind | ERROR 42P03 | ready"},
	"close": {messages{parse("s", four), bind("p", "s"), execute("p", 1), &pgproto3.Close{ObjectType: 'P', Name: "p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"},
		&pgproto3.Close{ObjectType: 'S', Name: "never"}, execute("p", 1), syncUp, bind("", "s"), syncUp},
		`Parse | Bind | "1" | PortalSuspended | Close | Close | Close | ERROR 34000 | ready | ERROR 26000 | ready`},
	"unknown kinds of object": {messages{&pgproto3.Describe{ObjectType: 'x'}, syncUp, &pgproto3.Close{ObjectType: 'x'}, syncUp},
		"ERROR 08P01 | ready | ERROR 08P01 | ready"},
	"a simple query drops the unnamed statement": {messages{parse("", one), syncUp, query("reset all"), bind("", ""), syncUp},
		"Parse | ready | RESET | ready | ERROR 26000 | ready"},
	"deallocate": {messages{parse("a", one), parse("b", one), syncUp, query("deallocate a"), query("deallocate a"), query("deallocate all"), bind("", "b"), syncUp},
		"Parse | Parse | ready | DEALLOCATE | ready | ERROR 26000 | ready | DEALLOCATE ALL | ready | ERROR 26000 | ready"},
	"a NUL cuts nothing short": {messages{query("reset all\x00; nonsense"), parse("", "reset all\x00\x00\x00; nonsense"), syncUp,
		parse("s", one), bind("", "s\x00\x00\x00\x00\x00\x00\x00x"), syncUp, bind("p", "s"), execute("p\x00x", 0), syncUp},
		"ERROR 08P01 | ready | ERROR 08P01 | ready | Parse | ERROR 08P01 | ready | Bind | ERROR 08P01 | ready"},
	"stray copy data": {messages{&pgproto3.CopyData{}, &pgproto3.CopyDone{}, &pgproto3.CopyFail{Message: "a\x00b"}, syncUp}, "ready"},
	"stray password":  {messages{&pgproto3.PasswordMessage{}}, "FATAL 08P01 | closed"},
	"terminate":       {messages{&pgproto3.Terminate{}}, "closed"},
}

func TestTranscripts(t *testing.T) {
	f := startFake(t, defaultLimits)
	for name, transcript := range transcripts {
		t.Run(name, func(t *testing.T) { f.wire(t).expect(transcript.want, transcript.send...) })
	}
}
