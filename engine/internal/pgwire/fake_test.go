package pgwire

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/storage/budget"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fake is a running server whose backend knows a few fixed statements. Those that
// are valid SQL do what they do in PostgreSQL.
type fake struct {
	addr   string
	stop   func()
	budget *budget.Budget

	open     atomic.Int64  // sessions and results that have not been closed
	release  chan struct{} // lets "wait" succeed
	canceled chan struct{} // "wait" has seen its context end
	timeout  atomic.Int64  // of a statement
	altered  atomic.Bool   // changes the type of "shifting"

	// stall, while locked, makes every client one that takes no output. A real one
	// would first have to fill megabytes of the kernel's buffers.
	stall   sync.RWMutex
	writing atomic.Int64 // connections that are within a write

	mu       sync.Mutex
	log      strings.Builder
	writes   []int
	settings map[string]string
}

// openDoor asks nobody for a password.
var openDoor = &access.Door{Catalog: func() *catalog.Catalog { return catalog.New() }, Trusting: true}

func startFake(t *testing.T, limits limits) *fake {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fake{addr: listener.Addr().String(), budget: budget.New(256 << 20), release: make(chan struct{}), canceled: make(chan struct{}, 8)}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		served <- newServer(f, openDoor, f.budget, slog.New(slog.NewTextHandler(f, nil)), limits).serve(ctx, countingListener{listener, f})
	}()
	f.stop = sync.OnceFunc(func() {
		cancel()
		if err := await(t, served); err != nil {
			t.Error(err)
		}
		if n := f.open.Load(); n != 0 {
			t.Errorf("%d sessions or results were left open", n)
		}
	})
	t.Cleanup(f.stop)
	return f
}

// patience turns a test that would hang into one that fails.
const patience = time.Minute

func await[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

func (f *fake) connect(t *testing.T, parameters string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), "postgres://root@"+f.addr+"/dev?"+parameters)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (f *fake) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

// takeWrites returns the size of each write since the last call.
func (f *fake) takeWrites() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	writes := f.writes
	f.writes = nil
	return writes
}

type countingListener struct {
	net.Listener
	f *fake
}

func (l countingListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return countingConn{socket.(*net.TCPConn), l.f}, nil
}

type countingConn struct {
	*net.TCPConn
	f *fake
}

func (c countingConn) Write(p []byte) (int, error) {
	c.f.mu.Lock()
	c.f.writes = append(c.f.writes, len(p))
	c.f.mu.Unlock()
	c.f.writing.Add(1)
	defer c.f.writing.Add(-1)
	c.f.stall.RLock()
	c.f.stall.RUnlock() //nolint:staticcheck // only waits
	return c.TCPConn.Write(p)
}

func (f *fake) Connect(_, database string, settings map[string]string, client Client) (Session, error) {
	if database != "dev" {
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "database %q does not exist", database)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settings = settings
	client.ParameterStatus("server_version", "17.0")
	f.open.Add(1)
	return &fakeSession{f, client}, nil
}

type fakeSession struct {
	*fake
	client Client
}

func (s *fakeSession) Close() { s.open.Add(-1) }

func (s *fakeSession) Zone() datetime.Zone { return datetime.Zone{} }

func (s *fakeSession) Status() Status                  { return Idle }
func (s *fakeSession) Fail()                           {}
func (s *fakeSession) StatementTimeout() time.Duration { return time.Duration(s.timeout.Load()) }
func (s *fakeSession) Patience() time.Duration         { return 0 }
func (s *fakeSession) Cursor(string) []types.Field     { return nil }

func (s *fakeSession) Parse(sql string) (statements []Statement, _ error) {
	if at := strings.Index(sql, "nonsense"); at >= 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "syntax error").WithDetail("A \x00 and a \xff.").WithHint("Make sense.").At(at)
	}
	if sql == "wait to parse" { // which nothing can interrupt
		s.client.Notice(sqlerr.Notice{Warning: true, Message: "parsing"})
		<-s.release
		sql = "reset all"
	}
	for text := range strings.SplitSeq(sql, ";") {
		if text = strings.TrimSpace(text); text != "" {
			statements = append(statements, &fakeStatement{s, text})
		}
	}
	return statements, nil
}

type fakeStatement struct {
	*fakeSession
	text string
}

func (*fakeStatement) Shed() {}

func (s *fakeStatement) Describe(ctx context.Context, _ []types.Type) ([]types.Type, []types.Field, error) {
	if name, ok := strings.CutPrefix(s.text, "select $1::"); ok {
		name, array := strings.CutSuffix(name, "[]")
		t, ok := types.ByName(name)
		if !ok {
			return nil, nil, sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", name)
		} else if array {
			t = types.ArrayOf(t)
		}
		return []types.Type{t}, []types.Field{{Name: "value", Type: t}}, nil
	}
	switch {
	case s.text == "shifting" && s.altered.Load():
		return nil, []types.Field{{Name: "n", Type: types.Int64}}, nil
	case s.text == "wait to describe":
		<-ctx.Done()
		return nil, nil, ctx.Err()
	case s.text == "malformed":
		return nil, make([]types.Field, 3), nil
	case s.text == "shifting" || strings.HasPrefix(s.text, "select"):
		return nil, []types.Field{{Name: "n", Type: types.Int32}}, nil
	}
	return nil, nil, nil
}

func (s *fakeStatement) Execute(ctx context.Context, params []types.Value) (Result, error) {
	r := &fakeResult{fake: s.fake, ctx: ctx, tag: "SELECT", rows: batch.New([]types.Type{types.Int32, types.RowID})}
	_, r.fields, _ = s.Describe(ctx, nil)
	verb, rest, _ := strings.Cut(s.text, " ")
	var err error
	switch verb {
	case "select":
		if strings.HasPrefix(rest, "$1") && len(params) > 0 {
			r.echo = &params[0]
		} else if rest == "1/(random()*0)::int" {
			r.err = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
		} else {
			r.last, err = strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(rest, "generate_series(1,"), ")"))
		}
	case "deallocate":
		r.tag = "DEALLOCATE"
		if rest == "all" {
			r.tag, rest = "DEALLOCATE ALL", ""
		}
		err = s.client.Deallocate(rest)
	case "reset":
		r.tag = "RESET"
	case "malformed":
		r.last = 1
	case "panic":
		panic("on purpose")
	case "wait":
		s.client.Notice(sqlerr.Notice{Warning: true, Message: "waiting"})
		select {
		case <-s.release:
			r.tag = "WAIT"
		case <-ctx.Done():
			s.canceled <- struct{}{}
			err = fmt.Errorf("waiting: %w", ctx.Err())
		}
	}
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return r, nil
}

// fakeResult returns a parameter, or counts to last in small batches that have a
// hidden column and reuse their buffers.
type fakeResult struct {
	*fake
	ctx     context.Context
	fields  []types.Field
	tag     string
	err     error
	echo    *types.Value
	rows    *batch.Batch
	n, last int
}

func (r *fakeResult) Fields() []types.Field { return r.fields }
func (r *fakeResult) Tag() string           { return r.tag }
func (r *fakeResult) Close()                { r.open.Add(-1) }

func (r *fakeResult) Next() (*batch.Batch, error) {
	if r.echo != nil {
		rows := batch.New([]types.Type{r.echo.Type})
		rows.AppendValues(batch.Insert, *r.echo)
		r.echo = nil
		return rows, nil
	}
	r.rows.Reset()
	for r.n < r.last && r.rows.Len() < 3 {
		r.n++
		r.rows.Ops = append(r.rows.Ops, batch.Insert)
		batch.Append(r.rows.Columns[0], int32(r.n))
		r.rows.Columns[1].AppendNull()
	}
	if r.rows.Len() == 0 {
		return nil, cmp.Or(r.err, r.ctx.Err())
	}
	return r.rows, nil
}
