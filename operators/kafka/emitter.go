package kafka

import (
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/operators/format"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/internal/layout"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// maxKeptRows is more capacity, in bytes, than rows need unless one was huge.
const maxKeptRows = 4 * batch.MaxBytes

// emitter decodes records into one batch for a set of readers, building only
// the columns that some of them use. Partitions with the same readers share
// the batch, so a trickle over many partitions is not a batch for each.
type emitter struct {
	layout *layout.Layout
	clock  func() int64
	// expands is set if a value can be much larger than its record.
	expands bool
	readers map[plan.TableID]reader
	// judge is set if the relation has a watermark.
	judge *eventtime.Judge
	// emitted, if set, counts the rows.
	emitted *atomic.Int64

	// audience are the readers that rows is for.
	audience []plan.TableID
	rows     *batch.Batch
	// bytes estimates the size of rows from above, by that of the records.
	bytes int
	// measured are the columns whose values can be much larger than their records.
	measured []*batch.Column
	view     batch.Batch
}

type reader struct {
	columns []int
	out     operators.Output
}

func newEmitter(rel *catalog.Relation, f *format.Format, clock func() int64) (*emitter, error) {
	l, err := layout.New(rel, f, clock)
	e := &emitter{layout: l, clock: clock, expands: f.Expands(), readers: map[plan.TableID]reader{}, rows: batch.New(rel.Types())}
	if err == nil && rel.EventTime != nil {
		e.judge, err = eventtime.NewJudge(rel)
	}
	return e, err
}

func (e *emitter) has(id plan.TableID) bool {
	_, ok := e.readers[id]
	return ok
}

func (e *emitter) attach(id plan.TableID, columns []int, out operators.Output) {
	e.readers[id], e.audience = reader{columns, out}, nil
}

func (e *emitter) detach(id plan.TableID) { delete(e.readers, id) }

// address makes the records that follow go to the given readers.
func (e *emitter) address(audience []plan.TableID) error {
	if slices.Equal(audience, e.audience) {
		return nil
	}
	if err := e.emit(); err != nil {
		return err
	}
	e.audience = audience
	built := make([]*batch.Column, len(e.rows.Columns))
	for _, id := range audience {
		for _, i := range e.readers[id].columns {
			built[i] = e.rows.Columns[i]
		}
	}
	if e.judge != nil {
		for _, i := range e.judge.Reads() {
			built[i] = e.rows.Columns[i]
		}
	}
	e.layout.Aim(built)
	e.measured = slices.DeleteFunc(built, func(c *batch.Column) bool { return c == nil || c.Type().Width() > 0 || !e.expands })
	return nil
}

// decode adds the current record's rows, or nothing and the reason why not. It returns
// about how many bytes it has handled.
func (e *emitter) decode(r *client.Records, partition int32, id types.ID) (bytes int, err error) {
	before := e.measure()
	e.rows.Ops, err = e.layout.Append(e.rows.Ops, r, partition, id)
	if bytes = max(r.Size(), e.measure()-before); err == nil {
		e.bytes += bytes
	}
	return bytes, err
}

func (e *emitter) measure() (bytes int) {
	for _, c := range e.measured {
		bytes += len(c.Buffer())
	}
	return bytes
}

// retract takes back the last row.
func (e *emitter) retract() {
	last := e.rows.Len() - 1
	e.rows.Ops = e.rows.Ops[:last]
	for _, c := range e.rows.Columns {
		c.Truncate(min(c.Len(), last))
	}
}

// full is Batch.Full, without adding up the columns after every row.
func (e *emitter) full() bool {
	if e.bytes >= batch.MaxBytes {
		e.bytes = e.rows.Size()
	}
	return e.rows.Len() >= batch.MaxRows || e.bytes >= batch.MaxBytes
}

func (e *emitter) emit() error {
	if e.rows.Len() == 0 {
		return nil
	}
	if e.emitted != nil {
		e.emitted.Add(int64(e.rows.Len()))
	}
	for _, id := range e.audience {
		r := e.readers[id]
		if err := r.out.Emit(e.view.Select(e.rows, r.columns)); err != nil {
			return err
		}
	}
	e.rows.Reset()
	e.bytes = 0
	if e.rows.Capacity() > maxKeptRows {
		e.dropRows()
	}
	return nil
}

// dropRows replaces the columns in place, since the layout points at them.
func (e *emitter) dropRows() {
	e.rows.Ops, e.view.Ops = nil, nil
	for _, c := range e.rows.Columns {
		*c = *batch.NewColumn(c.Type())
	}
}

// release lets go of the buffers, which hold no rows.
func (e *emitter) release() {
	e.dropRows()
	e.layout.Release()
}

// capacity returns the bytes that the buffers occupy.
func (e *emitter) capacity() int {
	return e.rows.Capacity() + e.layout.Capacity()
}
