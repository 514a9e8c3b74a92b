package kafkasink

import (
	"context"
	"strconv"
	"time"

	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types/jsonb"
)

type jsonEncoding struct{ sink *catalog.Relation }

func (j jsonEncoding) encoders(context.Context, bool) (keys, values encoder, _ error) {
	r := j.sink
	key, rows := json.NewEncoder(r.Columns, r.Delivery.Key), json.NewEncoder(r.Columns, plan.Range(len(r.Visible())))
	keys = func(dst []byte, c change) ([]byte, error) { return key.Append(dst, c.Batch, c.latest()), nil }
	if r.Delivery.Format != catalog.FormatDebezium {
		return keys, func(dst []byte, c change) ([]byte, error) { return rows.Append(dst, c.Batch, c.after), nil }, nil
	}
	source := jsonb.AppendQuoted([]byte(`,"source":{"connector":"weir","db":"dev","schema":`), []byte(r.Schema))
	source = jsonb.AppendQuoted(append(source, `,"table":`...), []byte(r.Name))
	return keys, func(dst []byte, c change) ([]byte, error) {
		image := func(dst []byte, row int) []byte {
			if row == none {
				return append(dst, "null"...)
			}
			return rows.Append(dst, c.Batch, row)
		}
		dst = image(append(image(append(dst, `{"before":`...), c.before), `,"after":`...), c.after)
		dst = strconv.AppendUint(append(append(dst, source...), `,"epoch":`...), uint64(c.Epoch), 10)
		dst = strconv.AppendInt(append(dst, `,"ts_ms":`...), c.Now/1000, 10)
		dst = append(append(append(dst, `},"op":"`...), c.op), `","ts_ms":`...)
		return append(strconv.AppendInt(dst, time.Now().UnixMilli(), 10), '}'), nil
	}, nil
}
