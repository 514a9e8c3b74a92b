package pgwire

import (
	"encoding/binary"
	"io"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/tests/heaptest"
)

func (f *fake) held() int { return int(f.budget.Used(budget.Connections)) }

func (f *fake) awaitHeld(t *testing.T, what string, ok func(held int) bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !ok(f.held()); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: connections hold %d bytes", what, f.held())
		}
	}
}

func (f *fake) largestMessage() int { return int(f.budget.Limit(budget.Connections) / 5) }

func TestManyConnectionsStayWithinTheBudget(t *testing.T) {
	const clients = 500
	f := startFake(t, defaultLimits)
	before := heaptest.Live()
	sockets := make([]net.Conn, clients)
	for i := range sockets {
		w := f.wire(t)
		w.expect("RESET | ready", query(strings.Repeat(" ", 100_000)+"reset all"))
		sockets[i], w.Frontend = w.socket, nil // whose buffers would be counted below
	}
	f.awaitHeld(t, "idle connections", func(held int) bool { return held == clients*linkBytes })
	if usage := f.budget.Usage(); len(usage) != 1 || usage[0].Owner != memoryOwner {
		t.Errorf("weir.memory would show %v", usage)
	}
	if each := (heaptest.Live() - before) / clients; each > linkBytes {
		t.Errorf("an idle connection and its client have %d bytes of heap", each)
	}

	f.awaitHeld(t, "the last write", func(int) bool { return f.writing.Load() == 0 })
	f.stall.Lock()
	defer f.stall.Unlock()
	endless, _ := query("select generate_series(1,2000000000)").Encode(nil)
	for _, socket := range sockets {
		if _, err := socket.Write(endless); err != nil {
			t.Fatal(err)
		}
	}
	f.awaitHeld(t, "every result", func(int) bool { return f.writing.Load() == clients })
	limit := int(f.budget.Limit(budget.Connections))
	if heap := heaptest.Live() - before; f.held() <= clients*linkBytes || f.held() > limit/2 || heap > limit {
		t.Errorf("stalled connections hold %d bytes and have %d of heap, in a pool of %d", f.held(), heap, limit)
	}
	for _, socket := range sockets {
		_ = socket.Close()
	}
}

func TestHugeMessageIsRefusedAndSkipped(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	fits := strings.Repeat(" ", f.largestMessage()-100) + "reset all"
	huge := fits + strings.Repeat(" ", 100)
	w.expect("ERROR 54000 | ready", query(huge))
	w.expect("ERROR 54000 | ready", parse("", huge), bind("", ""), execute("", 0), syncUp)
	w.expect("RESET | ready", query(fits))
	for range 2 {
		w.expect("Parse | Bind | RESET | ready", parse("", fits), bind("", ""), execute("", 0), syncUp)
	}
	w.expect("RESET | ready", query("reset all"))
	f.awaitHeld(t, "an idle connection", func(held int) bool { return held == linkBytes })

	_, _ = io.WriteString(w.socket, "Q\x7f\xff\xff\xff")
	w.expect("FATAL 08P01 | closed")
}

func TestLargeMessagesTogetherAreRefused(t *testing.T) {
	f := startFake(t, defaultLimits)
	slow, w := f.wire(t), f.wire(t)
	_, _ = slow.socket.Write(binary.BigEndian.AppendUint32([]byte("Q"), uint32(f.largestMessage())))
	f.awaitHeld(t, "the first message", func(held int) bool { return held > f.largestMessage() })
	large := query(strings.Repeat(" ", f.largestMessage()-100) + "reset all")
	w.expect("ERROR 53200 | ready", large)
	w.expect("RESET | ready", query("reset all"))
	_ = slow.socket.Close()
	f.awaitHeld(t, "the hang-up", func(held int) bool { return held == linkBytes })
	w.expect("RESET | ready", large)
}

func TestPreparedStatementsAndWideRowsAreCounted(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	text := strings.Repeat(" ", f.largestMessage()-100) + "reset all"
	// What is read ahead during a slow Parse counts too, so nothing large follows one unanswered.
	w.expect("Parse", parse("a", text), flush)
	w.expect("ERROR 53200 | ready", parse("b", text), syncUp)

	// In hexadecimal the row is twice the parameter, and no longer fits beside the statements.
	wide := &pgproto3.Bind{ParameterFormatCodes: []int16{pgproto3.BinaryFormat}, Parameters: [][]byte{make([]byte, f.largestMessage()*6/10)}}
	w.expect("Parse", parse("", "select $1::bytea"), flush)
	w.expect("Bind | Parse | ERROR 53200 | ready", wide, parse("c", text[len(text)*6/10:]), execute("", 0), syncUp)
	w.expect("DEALLOCATE ALL | ready", query("deallocate all"))
	f.awaitHeld(t, "an idle connection", func(held int) bool { return held == linkBytes })
	result := f.connect(t, "").PgConn().ExecParams(t.Context(), "select $1::bytea", wide.Parameters, nil, wide.ParameterFormatCodes, nil).Read()
	if result.Err != nil || len(result.Rows[0][0]) != 2+2*len(wide.Parameters[0]) {
		t.Errorf("with room for it, the row gives %v", result.Err)
	}
}

func TestParametersAndPortalsAreCounted(t *testing.T) {
	f := startFake(t, defaultLimits)
	w := f.wire(t)
	expectHeld := func(what string, least int) {
		t.Helper()
		if held := f.held(); held < least {
			t.Errorf("%s: %d bytes are counted, of at least %d", what, held, least)
		}
	}
	const most = math.MaxUint16
	w.expect("Parse | ready", parse("s", one, make([]uint32, most)...), syncUp)
	expectHeld("a statement", most*paramBytes)
	w.expect("Bind", bind("p", "s", make([][]byte, most)...), flush)
	w.expect("Close", &pgproto3.Close{ObjectType: 'S', Name: "s"}, flush)
	expectHeld("a portal whose statement is closed", most*(paramBytes+valueBytes))
	w.expect(`"1" | SELECT 1 | ready`, execute("p", 0), syncUp)
	f.awaitHeld(t, "an idle connection", func(held int) bool { return held == linkBytes })
}
