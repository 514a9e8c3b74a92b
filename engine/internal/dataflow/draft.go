package dataflow

import (
	"context"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/upsert"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// draft is a table as it would be if a Write committed: the operator that stores
// the table, run over temporary state that lies on a snapshot. It is built only
// when a transaction reads what it has written, and then only extended.
//
// Where rows simply overwrite, the operator reads nothing, so its state suits every
// snapshot. Under any other rule the state is built again for each new snapshot.
type draft struct {
	state    *storage.Shard
	operator operators.Operator
	rows     *batch.Batch
	// end is the position of the first change that has not been applied.
	end int64
	// under is the snapshot that it was begun on, and now that snapshot's time.
	under *storage.Snapshot
	now   int64
}

// Draft returns the table's rows in a snapshot, with the changes of all the statements
// so far. It can be read until it is lifted off the snapshot with Over(nil).
func (w *Write) Draft(ctx context.Context, snapshot *storage.Snapshot, now int64) (*storage.Shard, error) {
	if w.draft != nil && !snapshot.Same(w.draft.under) && !w.Table.Overwrites() {
		w.DropDraft()
	}
	if w.draft == nil {
		if err := w.beginDraft(snapshot, now); err != nil {
			return nil, err
		}
	}
	if err := w.extendDraft(ctx, snapshot); err != nil {
		w.DropDraft()
		return nil, err
	}
	return w.draft.state, nil
}

func (w *Write) beginDraft(snapshot *storage.Snapshot, now int64) (err error) {
	d := &draft{state: w.shard.Temporary().Over(snapshot), rows: batch.New(w.Table.Types()), under: snapshot, now: now}
	// A merge that fails is reported when the table's actor meets it.
	env := operators.Env{State: d.state, Now: func() int64 { return now }, Fail: func(batch.Op, error) error { return nil }}
	if w.Table.Overwrites() {
		d.operator = operators.NewMaterialize(env, w.Table)
	} else if d.operator, err = upsert.New(env, w.Table); err != nil {
		d.state.Close()
		return err
	}
	w.draft = d
	return nil
}

func (w *Write) extendDraft(ctx context.Context, snapshot *storage.Snapshot) error {
	d := w.draft
	d.state.Over(snapshot)
	discard := operators.OutputFunc(func(*batch.Batch) error { return nil })
	apply := operators.OutputFunc(func(b *batch.Batch) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return d.operator.Push(0, b, discard)
	})
	if err := w.emit(d.end, types.WrittenID(0, 0), d.rows, apply); err != nil {
		return err
	}
	if err := operators.Drain(d.rows, apply); err != nil {
		return err
	}
	d.end = w.Mark()
	return d.operator.Flush(operators.Epoch{Now: d.now}, discard)
}

// DropDraft frees what Draft has built.
func (w *Write) DropDraft() {
	if w.draft != nil {
		w.draft.operator.Close()
		w.draft.state.Close()
		w.draft = nil
	}
}
