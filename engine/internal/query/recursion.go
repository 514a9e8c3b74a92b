package query

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// A round is the rows of a Recursion that its next step reads.
type round struct {
	rows     *Spool
	from, to int64
}

// recurse emits the rows of a Recursion a round at a time, so that a LIMIT above can end
// one that would go on forever. One spool holds all the rounds, end to end.
func (q *query) recurse(n *plan.Node, op *plan.Recursion, out operators.Output) error {
	of := n.Types()[:len(n.Columns)-1]
	last := round{rows: NewSpool(q.Store.NewTemporary(q.By.Name).Within(q.Scratch), of)}
	defer last.rows.Close()
	var keep operators.Output = last.rows
	if op.Distinct {
		keep = &unseen{rows: last.rows, seen: last.rows.state.Table(1), keys: codec.NewKeys(of, plan.Range(len(of)))}
	}
	defer delete(q.rounds, op.ID)
	for step := n.Inputs[0]; ; step = n.Inputs[1] {
		q.rounds[op.ID] = last
		if err := q.runWhole(step, keep); err != nil || last.rows.Len() == last.to {
			return err
		}
		last.from, last.to = last.to, last.rows.Len()
		if err := last.emit(out); err != nil {
			return err
		}
	}
}

func (r round) emit(out operators.Output) error {
	b := batch.New(append(r.rows.Types[:len(r.rows.Types):len(r.rows.Types)], types.RowID))
	for at := r.from; at < r.to; {
		if err := r.rows.Read(b, at, r.to); err != nil {
			return err
		}
		for range b.Len() {
			batch.Append(b.Columns[len(r.rows.Types)], types.ID{Sequence: uint64(at)})
			at++
		}
		if err := out.Emit(b); err != nil {
			return err
		}
	}
	return nil
}

// unseen adds to a spool the rows that it does not have yet.
type unseen struct {
	rows *Spool
	seen *storage.Table
	keys codec.Keys
	key  storage.Key
}

// Emit implements operators.Output.
func (u *unseen) Emit(b *batch.Batch) error {
	for row := range b.Len() {
		u.key = u.keys.Append(u.key.Start(0), b, row)
		_, found, err := u.seen.Get(u.key)
		if err == nil && !found {
			if err = u.seen.Put(u.key, []byte{0}); err == nil {
				err = u.rows.add(b, row)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
