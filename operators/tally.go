package operators

import (
	"encoding/binary"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Tally is a total that many actors add to, and that commits with their state.
// Each adds to a record in one of its own vnodes, and a reader sums the records,
// so the total holds at any parallelism.
type Tally struct {
	Count int64
	// Sum wraps around.
	Sum int64
	// Note is the latest remark, made in epoch Noted.
	Note  string
	Noted barrier.Epoch
}

func (t *Tally) add(stored []byte) error {
	in := codec.NewReader(stored)
	t.Count += in.Int()
	t.Sum += in.Int()
	if noted := barrier.Epoch(in.Uint()); noted > t.Noted {
		t.Note, t.Noted = string(in.Rest()), noted
	}
	return in.Err()
}

// Save adds t to the record under key, and leaves t zero.
func (t *Tally) Save(table *storage.Table, key storage.Key) error {
	if *t == (Tally{}) {
		return nil
	}
	stored, found, err := table.Get(key)
	if found {
		err = t.add(stored)
	}
	if err != nil {
		return err
	}
	value := binary.AppendVarint(binary.AppendVarint(nil, t.Count), t.Sum)
	value = append(binary.AppendUvarint(value, uint64(t.Noted)), t.Note...)
	*t = Tally{}
	return table.Put(key, value)
}

// ReadTally returns the committed total of a table.
func ReadTally(snapshot *storage.Snapshot, id plan.TableID) (Tally, error) {
	var total Tally
	err := snapshot.Each(id, func(_ storage.Key, stored []byte) error { return total.add(stored) })
	return total, err
}
