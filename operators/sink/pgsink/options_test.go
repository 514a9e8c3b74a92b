package pgsink

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/sql/option"
)

func TestJDBCAddresses(t *testing.T) {
	for text, want := range map[string]string{
		" jdbc:postgresql://db/shop ":                                    "db 5432 shop   0",
		"jdbc:postgresql://[::1]:6/a%20b?user=u&password=p%26+&ssl=true": "::1 6 a b u p&  4",
		"jdbc:postgresql://u:p@db/shop?sslmode=REQUIRE":                  "db 5432 shop u p 2",
		"jdbc:postgresql://db/shop?password=a&hunter2":                   "invalid parameter",
		"jdbc:postgresql://db/shop?password=a;hunter2":                   "not a JDBC URL",
		"jdbc:postgresql://db:hunter2/shop":                              "not a JDBC URL",
		"jdbc:postgresql://db:99999/shop":                                "invalid port",
		"jdbc:postgresql://a,b/shop":                                     "one host",
		"jdbc:postgresql:shop":                                           "one host",
		"postgresql://u:hunter2@db/shop":                                 "not a JDBC URL",
		"jdbc:mysql://db/shop?password=hunter2":                          "other than PostgreSQL",
	} {
		s, err := parseJDBC(text)
		got := fmt.Sprintf("%s %d %s %s %s %d", s.host, s.port, s.database, s.user, s.password, s.mode)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestTheEnvironmentHasNoSay(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".pgpass"), []byte("*:*:*:*:ambient\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for name := range strings.FieldsSeq(`HOST PORT DATABASE USER PASSWORD APPNAME CONNECT_TIMEOUT SSLMODE SSLKEY SSLCERT SSLCERTMODE SSLSNI SSLROOTCERT
		SSLPASSWORD SSLNEGOTIATION TARGETSESSIONATTRS TZ OPTIONS MINPROTOCOLVERSION MAXPROTOCOLVERSION CHANNELBINDING REQUIREAUTH`) {
		t.Setenv("PG"+name, "ambient")
	}
	c, err := server{host: "db", port: 1, database: "shop", user: "u"}.config()
	if err != nil || strings.Contains(fmt.Sprintf("%+v", *c), "ambient") {
		t.Errorf("%+v, %v", c, err)
	}
}

// greeter lets anyone log in, with TLS if it has a configuration, and returns its port.
func greeter(t *testing.T, secure *tls.Config) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { greet(conn, secure) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}

// greet ignores its errors, since the client sees them too.
func greet(conn net.Conn, secure *tls.Config) {
	defer conn.Close()
	first, _ := pgproto3.NewBackend(conn, conn).ReceiveStartupMessage()
	if _, asks := first.(*pgproto3.SSLRequest); asks && secure == nil {
		_, _ = conn.Write([]byte("N"))
		return
	} else if asks {
		_, _ = conn.Write([]byte("S"))
		conn = tls.Server(conn, secure)
		_, _ = pgproto3.NewBackend(conn, conn).ReceiveStartupMessage()
	}
	answer := pgproto3.NewBackend(conn, conn)
	answer.Send(&pgproto3.AuthenticationOk{})
	answer.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	_ = answer.Flush()
	_, _ = io.Copy(io.Discard, conn)
}

func TestEachSSLModeInsistsOnWhatItSays(t *testing.T) {
	authority := kafkatest.NewAuthority(t)
	certified := func(host string) int {
		identity := authority.Issue(host)
		pair, err := tls.X509KeyPair([]byte(identity.Certificate), []byte(identity.Key("")))
		if err != nil {
			t.Fatal(err)
		}
		return greeter(t, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	plain, secure, misnamed := greeter(t, nil), certified("127.0.0.1"), certified("another.example")
	root := option.Read("", map[string]string{optionRoot: authority.Certificate}).Credential(optionRoot)
	for i, c := range []struct {
		server
		want string
	}{
		{server{port: plain, mode: preferred}, "plain"},
		{server{port: secure, mode: preferred}, "secure"},
		{server{port: secure, mode: disabled}, "plain"},
		{server{port: plain, mode: required}, "refused TLS"},
		{server{port: secure, mode: required}, "secure"},
		{server{port: secure, mode: verifyCA}, "unknown authority"},
		{server{port: misnamed, mode: verifyCA, root: root}, "secure"},
		{server{port: misnamed, mode: verifyFull, root: root}, "cannot validate certificate for 127.0.0.1"},
		{server{port: secure, mode: verifyFull, root: root}, "secure"},
	} {
		c.host, c.user = "127.0.0.1", "hunter2"
		conn, err := c.connect(t.Context())
		got := fmt.Sprint(err)
		if err == nil {
			_, secured := conn.Conn().(*tls.Conn)
			got = map[bool]string{false: "plain", true: "secure"}[secured]
			hangUp(conn)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, c.user) {
			t.Errorf("case %d gives %q, want %q", i, got, c.want)
		}
	}
}
