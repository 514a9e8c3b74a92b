package kafkasink

import (
	"strconv"
	"time"

	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// envelope makes records of changes, as the sink's FORMAT has them.
type envelope struct {
	format string
	// keys is nil if the records have none.
	keys, rows *json.Encoder
	// source starts the object that says where a Debezium record is from.
	source     []byte
	key, value []byte
}

func newEnvelope(r *catalog.Relation) (*envelope, error) {
	d := r.Delivery
	if d.Encoding != "" && d.Encoding != "JSON" {
		return nil, sqlerr.Unsupported("ENCODE %s for a kafka sink", d.Encoding).WithHint("Use ENCODE JSON.")
	}
	options := option.Read("ENCODE JSON", d.FormatOptions)
	options.Text(catalog.OptionForceAppend)
	if err := options.Err("schemas.enable", "timestamptz.handling.mode", "jsonb.handling.mode"); err != nil {
		return nil, err
	}
	e := &envelope{format: d.Format, rows: json.NewEncoder(r.Columns, plan.Range(len(r.Visible())))}
	if len(d.Key) > 0 {
		e.keys = json.NewEncoder(r.Columns, d.Key)
	}
	e.source = jsonb.AppendQuoted([]byte(`,"source":{"connector":"weir","db":"dev","schema":`), []byte(r.Schema))
	e.source = jsonb.AppendQuoted(append(e.source, `,"table":`...), []byte(r.Name))
	return e, nil
}

// each lends emit the records of a chunk. A delete is a tombstone, which in Debezium's
// format follows a record of its own.
func (e *envelope) each(c outbox.Chunk, emit func(key, value []byte) error) (err error) {
	for row := 0; row < c.Len() && err == nil; row++ {
		op := c.Ops[row]
		if op == batch.UpdateDelete {
			continue
		}
		if e.keys != nil {
			e.key = e.keys.Append(e.key[:0], c.Batch, row)
		}
		switch {
		case e.format == catalog.FormatDebezium:
			e.value = e.appendChange(e.value[:0], c, row)
			err = emit(e.key, e.value)
		case op != batch.Delete:
			e.value = e.rows.Append(e.value[:0], c.Batch, row)
			err = emit(e.key, e.value)
		}
		if op == batch.Delete && err == nil {
			err = emit(e.key, nil)
		}
	}
	return err
}

// appendChange appends Debezium's record of the change that ends at a row.
func (e *envelope) appendChange(dst []byte, c outbox.Chunk, row int) []byte {
	const none = -1
	before, after, op := none, row, byte('c')
	switch {
	case c.Ops[row] == batch.Delete:
		before, after, op = row, none, 'd'
	case c.Ops[row] == batch.UpdateInsert:
		before, op = row-1, 'u'
	case c.Epoch == outbox.SnapshotEpoch:
		op = 'r'
	}
	image := func(dst []byte, row int) []byte {
		if row == none {
			return append(dst, "null"...)
		}
		return e.rows.Append(dst, c.Batch, row)
	}
	dst = image(append(image(append(dst, `{"before":`...), before), `,"after":`...), after)
	dst = strconv.AppendUint(append(append(dst, e.source...), `,"epoch":`...), uint64(c.Epoch), 10)
	dst = strconv.AppendInt(append(dst, `,"ts_ms":`...), c.Now/1000, 10)
	dst = append(append(append(dst, `},"op":"`...), op), `","ts_ms":`...)
	return append(strconv.AppendInt(dst, time.Now().UnixMilli(), 10), '}')
}

func (e *envelope) capacity() int { return cap(e.key) + cap(e.value) }
func (e *envelope) release()      { e.key, e.value = nil, nil }
