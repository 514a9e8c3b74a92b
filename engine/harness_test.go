package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/vfs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/weirtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

// suite lets the tests run the binary too.
type suite struct{ *testing.M }

func (s suite) Run() int { return weirtest.Main(s.M) }

// patience bounds every statement and every wait, so that a hang fails its own test.
const patience = time.Minute

// tinySpill makes nearly every epoch spill, and operators cache nothing.
const tinySpill = 1 << 10

// server is a database in a temporary directory, served on loopback until its test
// ends. Its own client is connected anew at each start.
type server struct {
	*client
	db  *engine.DB
	dir string
	// options and files apply from the next start.
	options engine.Options
	files   vfs.FS
	address string
	served  chan error
	// peers are the other nodes, if options has one, and peerDirs their directories.
	peers    []*engine.DB
	peerDirs []string
}

func serve(t testing.TB, options engine.Options) *server {
	t.Helper()
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	s := &server{client: &client{t: t}, dir: t.TempDir(), options: options}
	t.Cleanup(s.stop)
	s.start()
	return s
}

func (s *server) start() {
	s.t.Helper()
	db, err := engine.OpenOn(s.files, s.dir, s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(errors.Join(err, db.Close()))
	}
	if s.options.Node != nil {
		s.startPeers(db)
	}
	s.db, s.address, s.served = db, listener.Addr().String(), make(chan error, 1)
	go func() { s.served <- db.Serve(context.Background(), listener, nil) }()
	s.conn = s.connect().conn
}

// startPeers starts two more nodes, and waits until all three have their share of the vnodes.
func (s *server) startPeers(own *engine.DB) {
	s.t.Helper()
	for i, name := range []string{"a", "c"} {
		options := s.options
		options.Node = new(*options.Node)
		if options.Node.Name = name; i == len(s.peerDirs) {
			s.peerDirs = append(s.peerDirs, filepath.Join(s.dir, name))
		}
		db, err := engine.Open(s.peerDirs[i], options)
		if err != nil {
			s.t.Fatal(err)
		}
		s.peers = append(s.peers, db)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for spread := 0; spread < 3; time.Sleep(10 * time.Millisecond) {
		if err := own.Ready(ctx); err != nil || ctx.Err() != nil {
			s.t.Fatalf("the nodes have not shared the vnodes: %v", err)
		}
		spread = 0
		for _, n := range own.Inner().Cluster().Nodes(ctx) {
			if n.State == "ready" && n.Vnodes.Count() >= 21 {
				spread++
			}
		}
	}
}

// stop closes the database, and with it every connection.
func (s *server) stop() {
	s.t.Helper()
	if s.db == nil {
		return
	}
	var closing errgroup.Group
	for _, db := range append(s.peers, s.db) {
		closing.Go(db.Close)
	}
	s.peers = nil
	if err := errors.Join(closing.Wait(), <-s.served); err != nil {
		s.t.Errorf("closing: %v", err)
	}
	s.db = nil
}

func (s *server) restart() {
	s.t.Helper()
	s.stop()
	s.start()
}

// connect opens another connection, which lasts until the next stop.
func (s *server) connect() *client {
	s.t.Helper()
	return dial(s.t, "postgres://root@"+s.address+"/dev?sslmode=disable")
}

// client is one connection, to weir or to PostgreSQL. Only try and background may be
// called outside the test's goroutine.
type client struct {
	t    testing.TB
	conn *pgx.Conn
}

// noticesKey finds the notices of the current statement in a connection's custom data.
const noticesKey = "notices"

func dial(t testing.TB, url string) *client {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.OnNotice = func(conn *pgconn.PgConn, n *pgconn.Notice) {
		earlier, _ := conn.CustomData()[noticesKey].([]string)
		conn.CustomData()[noticesKey] = append(earlier, n.Severity+" "+n.Message)
	}
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &client{t: t, conn: conn}
}

// outcome is what came of some SQL: the rows and the tag of its last statement.
type outcome struct {
	// rows holds each row's values as text, joined by "|".
	rows    []string
	tag     string
	notices []string
	err     error
}

// try runs SQL that may fail.
func (c *client) try(sql string) (o outcome) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn := c.conn.PgConn()
	delete(conn.CustomData(), noticesKey)
	results, err := conn.Exec(ctx, sql).ReadAll()
	o.notices, _ = conn.CustomData()[noticesKey].([]string)
	if o.err = err; err != nil || len(results) == 0 {
		return o
	}
	last := results[len(results)-1]
	o.tag = last.CommandTag.String()
	for _, row := range last.Rows {
		o.rows = append(o.rows, formatRow(row))
	}
	return o
}

func formatRow(row [][]byte) string {
	values := make([]string, len(row))
	for i, value := range row {
		switch {
		case value == nil:
			values[i] = "NULL"
		case len(value) == 0:
			values[i] = "''"
		default:
			values[i] = strings.ReplaceAll(string(value), "\n", `\n`)
		}
	}
	return strings.Join(values, "|")
}

// background starts SQL that is expected to block. The client is busy until the
// outcome has been received.
func (c *client) background(sql string) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { done <- c.try(sql) }()
	return done
}

// exec runs SQL that must succeed.
func (c *client) exec(sql string) outcome {
	c.t.Helper()
	o := c.try(sql)
	if o.err != nil {
		c.t.Fatalf("%.500s\n%v", sql, o.err)
	}
	return o
}

func (c *client) execf(format string, args ...any) outcome {
	c.t.Helper()
	return c.exec(fmt.Sprintf(format, args...))
}

// rows returns a query's rows in the order in which they came.
func (c *client) rows(sql string) []string {
	c.t.Helper()
	return c.exec(sql).rows
}

// expect checks a query's rows, in order.
func (c *client) expect(sql string, want ...string) {
	c.t.Helper()
	if got := c.rows(sql); !slices.Equal(got, want) {
		c.t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
	}
}

// await repeats a query until it succeeds with these rows, in order.
func (c *client) await(sql string, want ...string) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		o := c.try(sql)
		if o.err == nil && slices.Equal(o.rows, want) {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("%s\n got %q, error %v\nwant %q", sql, o.rows, o.err, want)
		}
	}
}

// code returns the SQLSTATE of an error from a server, or "" for any other.
func code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// difference describes how two multisets of rows differ, or is empty.
func difference(got, want []string) string {
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	var lines []string
	for row, n := range surplus {
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s  (%d too many)", row, n))
		} else if n < 0 {
			lines = append(lines, fmt.Sprintf("%s  (%d missing)", row, -n))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines[:min(len(lines), 20)], "\n")
}
