package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
)

// door is a database that is served on two loopback ports.
type door struct {
	*engine.DB
	t        *testing.T
	sql, web string
}

// elsewhere is a loopback listener that claims to be, and to be reached from, an address of another machine.
type elsewhere struct{ net.Listener }

type fromElsewhere struct{ net.Conn }

var documentationAddress = &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}

func (elsewhere) Addr() net.Addr           { return documentationAddress }
func (fromElsewhere) RemoteAddr() net.Addr { return documentationAddress }

func (l elsewhere) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return fromElsewhere{conn}, err
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func openAt(t *testing.T, dir string, o engine.Options) *engine.DB {
	t.Helper()
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	db, err := engine.Open(dir, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func openDoor(t *testing.T, dir string, o engine.Options, exposed bool) *door {
	t.Helper()
	sql, web := loopback(t), loopback(t)
	d := &door{openAt(t, dir, o), t, sql.Addr().String(), web.Addr().String()}
	if exposed {
		sql, web = elsewhere{sql}, elsewhere{web}
	}
	served := make(chan error, 1)
	go func() { served <- d.Serve(context.Background(), sql, web) }()
	t.Cleanup(func() {
		if err := errors.Join(d.Close(), <-served); err != nil {
			t.Error(err)
		}
	})
	return d
}

func (d *door) exec(sql string) {
	d.t.Helper()
	if err := d.Exec(d.t.Context(), sql); err != nil {
		d.t.Fatal(err)
	}
}

// login checks who a client turns out to be, or the SQLSTATE that it is refused with.
func (d *door) login(userinfo, parameters, want string) {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), "postgres://"+userinfo+"@"+d.sql+"/dev?"+cmp.Or(parameters, "sslmode=disable"))
	got := code(err)
	if err == nil {
		defer conn.Close(d.t.Context())
		err = conn.QueryRow(d.t.Context(), "SELECT current_user").Scan(&got)
	}
	if got != want {
		d.t.Errorf("%s?%s: got %q, %v; want %s", userinfo, parameters, got, err, want)
	}
}

// request checks the status of a request, written as "METHOD url". Headers are names and values in turn.
func (d *door) request(config *tls.Config, line string, want int, headers ...string) {
	d.t.Helper()
	method, url, _ := strings.Cut(strings.Replace(line, "HOST", d.web, 1), " ")
	r, err := http.NewRequestWithContext(d.t.Context(), method, url, nil)
	if err != nil {
		d.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(r)
	if err != nil {
		d.t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != want {
		d.t.Errorf("%s %q: got status %d, want %d", line, headers, response.StatusCode, want)
	}
}

func withPassword(password string) engine.Options {
	return engine.Options{Access: engine.Access{RootPassword: password}}
}

func TestWhoNeedsAPassword(t *testing.T) {
	t.Parallel()
	d := openDoor(t, t.TempDir(), engine.Options{}, false)
	d.login("anybody", "", "root")
	d.exec("CREATE USER alice PASSWORD 'sésame'; CREATE USER bob; CREATE ROLE team PASSWORD 'x'")
	d.login("anybody", "", "28000")
	d.login("bob", "", "bob")
	d.login("alice", "", "28P01")
	d.login("alice:s%C3%A9same", "sslmode=prefer&require_auth=scram-sha-256", "alice")

	d.exec("ALTER USER root PASSWORD 'top'")
	for _, userinfo := range []string{"root", "root:wrong", "bob", "bob:top", "anybody:top", "team:wrong"} {
		d.login(userinfo, "", "28P01")
	}
	d.login("root:top", "", "root")
	d.login("team:x", "", "28000")
	d.exec("REVOKE CONNECT ON DATABASE dev FROM PUBLIC")
	d.login("alice:s%C3%A9same", "", denied)
	d.request(nil, "GET http://alice:s%C3%A9same@HOST/metrics", http.StatusForbidden)
}

// saltOf starts a login, and returns the salt and the iterations that the server answers with.
func (d *door) saltOf(user string) string {
	d.t.Helper()
	conn, err := net.Dial("tcp", d.sql)
	if err != nil {
		d.t.Fatal(err)
	}
	defer conn.Close()
	f := pgproto3.NewFrontend(conn, conn)
	var answer pgproto3.BackendMessage
	for _, m := range []pgproto3.FrontendMessage{
		&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": user}},
		&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=nonce")},
	} {
		f.Send(m)
		if err = f.Flush(); err == nil {
			answer, err = f.Receive()
		}
		if err != nil {
			d.t.Fatal(err)
		}
	}
	_, salt, _ := strings.Cut(string(answer.(*pgproto3.AuthenticationSASLContinue).Data), ",")
	return salt
}

func TestALoginDoesNotTellWhoExists(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := openDoor(t, dir, withPassword("top"), false)
	known, unknown, other := d.saltOf("root"), d.saltOf("nobody"), d.saltOf("nobody else")
	if form := regexp.MustCompile(`^s=.{22}==,i=4096$`); !form.MatchString(known) || !form.MatchString(unknown) || unknown == other {
		t.Errorf("salts: %s, %s and %s", known, unknown, other)
	}
	_ = d.Close()
	if again := openDoor(t, dir, engine.Options{}, false).saltOf("nobody"); again != unknown {
		t.Errorf("after a restart %s became %s", unknown, again)
	}
}

func TestPasswordsLastAndAreKeptNowhere(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	dir, options := t.TempDir(), withPassword("first-hush")
	options.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	d := openDoor(t, dir, options, false)
	d.exec("CREATE USER alice PASSWORD 'alice-hush'")
	d.login("root:wrong-hush", "", "28P01")
	d.login("typed-hush", "", "28P01")
	for _, sql := range []string{"CREATE USER bob PASSWORD hush", "ALTER USER alice PASSWORD 'a'hush'", "ALTER ROLE alice PASSWORD 'hush"} {
		if err := d.Exec(t.Context(), sql); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	backups := t.TempDir()
	d.exec("BACKUP TO '" + backups + "'")
	if _ = d.Close(); strings.Contains(log.String(), "hush") || !strings.Contains(log.String(), "password authentication failed") {
		t.Errorf("the log: %s", &log)
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err != nil || entry.IsDir() || info.Size() > 16<<20 { // the ballast is empty
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte("hush")) {
			t.Errorf("%s holds a password", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	options = withPassword("second")
	d = openDoor(t, dir, options, false)
	d.login("root:first-hush", "", "root")
	_ = d.Close()
	options.Access.ResetRootPassword = true
	d = openDoor(t, dir, options, false)
	d.login("root:first-hush", "", "28P01")
	d.login("root:second", "", "root")

	restored := filepath.Join(t.TempDir(), "restored")
	if _, err := engine.Restore(t.Context(), backups, restored, engine.RestoreOptions{}); err != nil {
		t.Fatal(err)
	}
	d = openDoor(t, restored, engine.Options{}, false)
	d.login("root", "", "28P01")
	d.login("alice:alice-hush", "", "alice")
}

func TestAnExposedAddressNeedsAPassword(t *testing.T) {
	t.Parallel()
	db := openAt(t, t.TempDir(), engine.Options{})
	for _, pair := range [][2]net.Listener{{elsewhere{loopback(t)}, nil}, {loopback(t), elsewhere{loopback(t)}}} {
		if err := db.Serve(t.Context(), pair[0], pair[1]); !errors.Is(err, engine.ErrExposed) {
			t.Errorf("got %v", err)
		}
	}
	openDoor(t, t.TempDir(), engine.Options{Access: engine.Access{Insecure: true}}, true).login("root", "", "root")

	d := openDoor(t, t.TempDir(), withPassword("top"), true)
	d.login("root:top", "", "root")
	d.exec("ALTER USER root PASSWORD NULL")
	d.login("root", "", "28P01")
	d.request(nil, "GET http://HOST/metrics", http.StatusUnauthorized)
}

// writeCertificate replaces the files of a with a new self-signed certificate, and returns what trusts it.
func writeCertificate(t *testing.T, a engine.Access) *tls.Config {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"weir.example"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public})
	if err := errors.Join(err, os.WriteFile(a.TLSCert, text, 0o600), os.WriteFile(a.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600)); err != nil {
		t.Fatal(err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(text)
	return config
}

func TestTLS(t *testing.T) {
	t.Parallel()
	files, options := t.TempDir(), withPassword("top")
	options.Access.TLSCert, options.Access.TLSKey = filepath.Join(files, "cert.pem"), filepath.Join(files, "key.pem")
	if _, err := engine.Open(t.TempDir(), options); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("without the files: %v", err)
	}
	trusting := writeCertificate(t, options.Access)
	d, verified := openDoor(t, t.TempDir(), options, true), "sslmode=verify-full&sslrootcert="+options.Access.TLSCert
	d.login("root:top", verified+"&channel_binding=require", "root")
	d.login("root:top", verified+"&channel_binding=disable", "root")
	d.login("root:wrong", verified, "28P01")
	d.login("root:top", "sslmode=disable", "28000")
	d.request(trusting, "GET https://root:top@HOST/metrics", http.StatusOK, "Host", "weir.example")
	d.request(nil, "GET http://root:top@HOST/metrics", http.StatusBadRequest)

	// A statement that takes long has its socket watched, which TLS must survive.
	c := dial(t, "postgres://root:top@"+d.sql+"/dev?"+verified)
	c.exec("CREATE TABLE t (n int); DECLARE c SUBSCRIPTION CURSOR FOR t; FETCH 1 FROM c WITH (timeout = '300 ms')")
	c.expect("SELECT length(repeat('x', 100000))", "100000")

	renewed := writeCertificate(t, options.Access)
	d.login("root:top", verified+"&channel_binding=require", "root")
	if err := os.WriteFile(options.Access.TLSKey, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	d.request(renewed, "GET https://HOST/healthz", http.StatusOK)
}

func TestEachRouteNeedsItsUser(t *testing.T) {
	t.Parallel()
	d := openDoor(t, t.TempDir(), withPassword("top"), false)
	d.exec("CREATE USER alice PASSWORD 'a'")
	for _, route := range []string{"GET /metrics", "GET /debug/pprof/heap", "GET /", "POST /api/sql", "POST /api/changes", "GET /any/other", "GET /healthz/../metrics"} {
		for _, userinfo := range []string{"", "root:@", "root:a@", "nobody:top@"} {
			d.request(nil, strings.Replace(route, " ", " http://"+userinfo+"HOST", 1), http.StatusUnauthorized)
		}
	}
	d.request(nil, "GET http://HOST/healthz", http.StatusOK)
	d.request(nil, "GET http://HOST/readyz", http.StatusOK, "Host", "any.example")
	d.request(nil, "GET http://alice:a@HOST/metrics", http.StatusOK)
	d.request(nil, "GET http://alice:a@HOST/debug/pprof/heap", http.StatusForbidden)
	d.request(nil, "GET http://root:top@HOST/debug/pprof/heap", http.StatusOK)
}

func TestHTTPRefusesOtherSites(t *testing.T) {
	t.Parallel()
	d := openDoor(t, t.TempDir(), engine.Options{Access: engine.Access{HTTPHosts: []string{"weir.example"}}}, false)
	const metrics = "GET http://HOST/metrics"
	for _, host := range []string{"localhost:5691", "a.localhost", "[::1]:5691", "WEIR.example.:80"} {
		d.request(nil, metrics, http.StatusOK, "Host", host)
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:5691", "a.weir.example"} {
		d.request(nil, metrics, http.StatusMisdirectedRequest, "Host", host)
	}
	d.request(nil, "POST http://HOST/api/sql", http.StatusForbidden, "Origin", "http://other.example")
	d.request(nil, "POST http://HOST/api/sql", http.StatusForbidden, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document")
	d.request(nil, metrics, http.StatusForbidden, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe")
	d.request(nil, metrics, http.StatusOK, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
}
