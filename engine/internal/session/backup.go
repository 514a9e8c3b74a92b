package session

import (
	"context"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/types"
)

// backupFields describes the row that BACKUP returns.
var backupFields = []types.Field{
	{Name: "id", Type: types.Text}, {Name: "destination", Type: types.Text}, {Name: "epoch", Type: types.Int64},
	{Name: "files", Type: types.Int64}, {Name: "bytes", Type: types.Int64}, {Name: "copied_bytes", Type: types.Int64},
}

func (s *session) backup(ctx context.Context, b *stmt.Backup) (pgwire.Result, error) {
	to, err := backup.ParseLocation(b.To)
	if err != nil {
		return nil, err
	}
	run, _, err := s.db.Backup(ctx, s.caller(), to)
	if err != nil {
		return nil, err
	}
	row := batch.New(typesOf(backupFields))
	row.Ops = append(row.Ops, batch.Insert)
	row.Columns[0].AppendRaw([]byte(run.ID))
	row.Columns[1].AppendRaw([]byte(run.Destination))
	for i, n := range []int64{run.Epoch, run.Files, run.Bytes, run.Copied} {
		batch.Append(row.Columns[2+i], n)
	}
	return newRows("BACKUP", backupFields, func() {}, func(out operators.Output) error { return out.Emit(row) }), nil
}
