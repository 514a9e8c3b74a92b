package engine

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/types"
)

// SubscribeOptions say whose changes to follow, and from where. The zero value of each field
// is its default.
type SubscribeOptions struct {
	// Schema defaults to public.
	Schema string
	// Epoch is the first whose changes are wanted, and needs a subscription that still has
	// them. By default all the present rows come first, as inserts.
	Epoch int64
}

// Subscribe yields the changes of a subscription, a table or a materialized view as they
// commit, until ctx ends. The name is taken as it is, not as SQL. Each record has the
// relation's columns and then op, rw_timestamp and epoch, as from a subscription cursor, and
// is valid as one from [DB.Query] is.
func (db *DB) Subscribe(ctx context.Context, name string, o SubscribeOptions) iter.Seq2[arrow.Record, error] {
	target, start := parser.Quote(name), "FULL"
	if o.Schema != "" {
		target = parser.Quote(o.Schema) + "." + target
	}
	if o.Epoch != 0 {
		start = fmt.Sprint("SINCE EPOCH ", o.Epoch)
	}
	sql := fmt.Sprintf("DECLARE changes SUBSCRIPTION CURSOR FOR %s %s; FETCH %d FROM changes WITH (timeout = '1 hour')", target, start, 16*batch.MaxRows)
	return func(yield func(arrow.Record, error) bool) {
		wanted := true
		visit := func(fields []types.Field, b *batch.Batch) bool {
			if b.Len() > 0 {
				record := b.Record(fields)
				defer record.Release()
				wanted = yield(record, nil)
			}
			return wanted
		}
		err := db.inSession(ctx, sql, func(ctx context.Context, _ pgwire.Session, statements []pgwire.Statement) (err error) {
			for next := 0; err == nil && wanted; next = 1 {
				err = execute(ctx, statements[next], nil, 0, visit)
			}
			return err
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}
