package topn

import (
	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/storage"
)

// tailKey returns the place of a key in the tail of the partition in hand.
func (t *TopN) tailKey(key []byte) storage.Key {
	t.key = append(append(t.key[:0], t.partition...).EndGroup(), key...)
	return t.key
}

func (t *TopN) changeTail(c ordered.Change) error {
	if c.Left {
		return t.tail.Delete(t.tailKey(c.Key))
	}
	return t.tail.Put(t.tailKey(c.Key), c.Row)
}

// trim moves the frontier back, if the head has too many spare rows.
func (t *TopN) trim() error {
	end := t.end()
	if t.head.Len() <= end+2*t.spare {
		return nil
	}
	keep := end + t.spare
	t.head.SetNote(t.head.At(keep).Key)
	for last := t.head.Len() - 1; last >= keep; last-- {
		if e := t.head.At(last); !t.appendOnly {
			if err := t.changeTail(ordered.Change{Key: e.Key, Row: e.Row}); err != nil {
				return err
			}
		}
		if err := t.remove(last); err != nil {
			return err
		}
	}
	return nil
}

// refill moves the frontier on, if the head has no spare row to show that the
// result ends within it.
func (t *TopN) refill() error {
	if len(t.head.Note()) == 0 || t.head.Len() > t.end() {
		return nil
	}
	frontier := t.tailKey(t.head.Note())
	cursor := t.tail.ScanFrom(frontier[:len(t.partition)], frontier)
	for cursor.Next() {
		c := ordered.Change{Key: cursor.Key()[len(t.partition):], Row: cursor.Value()}
		if t.head.Len() >= t.end()+t.spare {
			t.head.SetNote(c.Key)
			return nil
		}
		var err error
		if c.OrderLength, err = t.changes.OrderLength(c.Row); err != nil {
			return err
		}
		t.insert(c)
		if err := t.tail.Delete(cursor.Key()); err != nil {
			return err
		}
	}
	t.head.SetNote(nil)
	return cursor.Err()
}
