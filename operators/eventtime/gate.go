package eventtime

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

const (
	// keptRows is how many of a table's late rows are kept, and keptBytes how much of each.
	keptRows  = 10_000
	keptBytes = 4 << 10
)

// Gate lets into a table the written rows that are not late:
//
//	out = { r : time(r) >= the watermark before r's write }
//
// A write's rows have no order, so they raise the watermark only for the next. A retraction
// below it is of a row that the table forgets anyway, and is left out without a trace.
//
// State, in vnode 0:
//
//	(nothing)   watermark | how many rows were refused
//	number      time, µs | length | sized reason | the row as text
type Gate struct {
	judge   *Judge
	visible int
	now     func() int64
	table   *storage.Table
	out     operators.Output

	Standing
	saved Standing
	// raised is the watermark with the rows of the write in hand.
	raised operators.Watermark

	rows        []int32
	key         storage.Key
	text, value []byte
}

// Standing is how far a table's event time has come.
type Standing struct {
	Watermark operators.Watermark
	Refused   int64
}

func (s *Standing) decode(stored []byte) error {
	in := codec.NewReader(stored)
	s.Watermark, s.Refused = operators.Watermark(in.Uint()), in.Int()
	return in.Err()
}

// NewGate returns the gate of a table that has an EventTime, as last committed.
func NewGate(env operators.Env, r *catalog.Relation, out operators.Output) (*Gate, error) {
	judge, err := NewJudge(r)
	if err != nil {
		return nil, err
	}
	g := &Gate{judge: judge, visible: len(r.Visible()), now: env.Now, table: env.State.Table(r.EventTime.State), out: out}
	stored, found, err := g.table.Get(g.key.Start(0))
	if found {
		err = g.decode(stored)
	}
	g.saved, g.raised = g.Standing, g.Watermark
	return g, err
}

// Emit takes rows of the write in hand.
func (g *Gate) Emit(b *batch.Batch) (err error) {
	g.rows = g.rows[:0]
	for row, op := range b.Ops {
		switch time, ok := g.judge.Time(b.Columns, row); {
		case op.Retracts():
			if time == 0 || time >= g.Watermark {
				g.rows = append(g.rows, int32(row))
			}
		case !ok:
			err = g.refuse(b, row, g.judge.Untimed())
		case time < g.Watermark:
			err = g.refuse(b, row, g.judge.Late(time, g.Watermark))
		default:
			g.rows = append(g.rows, int32(row))
			g.raised, err = g.judge.Raise(g.raised, time, b.Columns, row)
		}
		if err != nil {
			return err
		}
	}
	if len(g.rows) == b.Len() {
		return g.out.Emit(b)
	}
	// Runs of rows are lent as they are, since late ones are few.
	for from := 0; from < len(g.rows) && err == nil; {
		to := from + 1
		for to < len(g.rows) && g.rows[to] == g.rows[to-1]+1 {
			to++
		}
		from, err = to, g.out.Emit(b.Part(int(g.rows[from]), int(g.rows[to-1])+1))
	}
	return err
}

func (g *Gate) refuse(b *batch.Batch, row int, reason string) error {
	g.text = g.text[:0]
	length := 0
	for i, c := range b.Columns[:g.visible] {
		cell := c.Value(row).String()
		if i > 0 {
			cell = ", " + cell
		}
		length += len(cell)
		g.text = append(g.text, cell[:min(len(cell), keptBytes-len(g.text))]...)
	}
	g.value = binary.AppendUvarint(binary.AppendVarint(g.value[:0], g.now()), uint64(length))
	g.value = append(codec.AppendSized(g.value, []byte(reason)), g.text...)
	if g.Refused++; g.Refused > keptRows {
		if err := g.table.Delete(g.keyOf(g.Refused - keptRows)); err != nil {
			return err
		}
	}
	return g.table.Put(g.keyOf(g.Refused), g.value)
}

func (g *Gate) keyOf(number int64) storage.Key {
	g.key = binary.BigEndian.AppendUint64(g.key.Start(0), uint64(number))
	return g.key
}

// EndWrite follows the last row of a write.
func (g *Gate) EndWrite() error {
	if g.Watermark = g.raised; g.Standing == g.saved {
		return nil
	}
	g.saved = g.Standing
	g.value = binary.AppendVarint(binary.AppendUvarint(g.value[:0], uint64(g.Watermark)), g.Refused)
	return g.table.Put(g.key.Start(0), g.value)
}

// LateRow is a row that a Gate refused.
type LateRow struct {
	// Number counts the table's refused rows from 1.
	Number     int64
	Reason     string
	RecordedAt time.Time
	// Text is the first bytes of the row's values, which had Length.
	Text   []byte
	Length int64
}

// ReadGate returns the committed state of a table's Gate. It calls visit, unless
// that is nil, on the rows that are kept, from the oldest.
func ReadGate(snapshot *storage.Snapshot, r *catalog.Relation, visit func(LateRow) error) (s Standing, err error) {
	stored, err := snapshot.Scan(r.EventTime.State, nil)
	if err != nil {
		return s, err
	}
	defer stored.Close()
	if stored.Next() {
		err = s.decode(stored.Value())
	}
	for err == nil && visit != nil && stored.Next() {
		in := codec.NewReader(stored.Value())
		row := LateRow{RecordedAt: time.UnixMicro(in.Int()).UTC(), Length: int64(in.Uint()), Reason: string(in.Sized()), Text: bytes.Clone(in.Rest())}
		number := stored.Key().Parts()
		if in.Err() != nil || len(number) != 8 {
			return s, codec.ErrCorrupt
		}
		row.Number = int64(binary.BigEndian.Uint64(number))
		err = visit(row)
	}
	if err != nil {
		return s, err
	}
	return s, stored.Err()
}
