package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// entryBytes is the size at which an entry of the index takes no more keys.
const entryBytes = 512

// aging deletes the rows of a side that no later change to the other side can match.
// That changes no output. Such a row may still be retracted, or even arrive: it then
// probes the other side as any other does, and has nothing to store or remove.
//
// A side's rows lie by join key first, so a sweep needs an index by time:
//
//	time | the row's key  ->  { the length of its group | the sized key }...
//
// Keys that are never retracted share an entry with those that follow them in a vnode and in a
// grain of time. It has the first one's key, and the latest time.
//
// A nil *aging keeps every row.
type aging struct {
	value   int // among the side's measures
	rule    eventtime.Rule
	index   *storage.Table
	sweeper *storage.Sweeper
	// passed is the time below which no row is stored.
	passed operators.Watermark

	// grain is how many low bits of their times the keys of an entry may differ in.
	grain int
	// open has, by vnode, the entry that can take more keys. It is nil if there is none.
	open *[storage.VnodeCount]indexEntry
	key  storage.Key
}

type indexEntry struct {
	time operators.Watermark
	keys []byte
}

func newAging(env operators.Env, n *plan.Node, of plan.Aging, s *side) (*aging, error) {
	a := &aging{value: s.measure(of.Value), index: env.State.Table(of.Index)}
	a.sweeper = env.State.Sweeper(of.Index)
	if isTime(of.Value.Type) {
		a.grain = timeGrainBits
	}
	var err error
	a.rule, err = eventtime.NewRule(n, of.From)
	return a, err
}

// timeOf returns a row's time, and whether the side keeps that row. One without a time matches nothing.
func (a *aging) timeOf(m *measures, row int) (time operators.Watermark, kept bool) {
	if a == nil {
		return 0, true
	}
	if times := m.values[a.value]; !times.IsNull(row) {
		time = operators.WatermarkOf(times, row)
		return time, time >= a.passed
	}
	return 0, false
}

func (a *aging) indexKey(key storage.Key, time operators.Watermark) storage.Key {
	a.key = append(codec.AppendInt(a.key.Start(key.Vnode()), time.Int()), key[1:]...)
	return a.key
}

// enter adds a key to the index, in an entry of its own unless it is for good. The time of a
// pack is that of its latest row.
func (a *aging) enter(key storage.Key, groupSize int, time operators.Watermark, forGood bool) error {
	if a == nil {
		return nil
	}
	if a.open == nil {
		a.open = new([storage.VnodeCount]indexEntry)
	}
	e := &a.open[key.Vnode()]
	if e.time>>a.grain != time>>a.grain {
		if err := a.close(e); err != nil {
			return err
		}
	}
	e.time, e.keys = max(e.time, time), codec.AppendSized(binary.AppendUvarint(e.keys, uint64(groupSize)), key)
	if forGood && len(e.keys) < entryBytes {
		return nil
	}
	return a.close(e)
}

// close writes an entry, unless it is empty.
func (a *aging) close(e *indexEntry) error {
	if len(e.keys) == 0 {
		return nil
	}
	first := codec.NewReader(e.keys)
	first.Uint()
	err := a.index.Put(a.indexKey(first.Sized(), e.time), e.keys)
	if e.time, e.keys = 0, e.keys[:0]; cap(e.keys) > 4*entryBytes {
		e.keys = nil
	}
	return err
}

// closeAll writes the open entries, and frees their memory.
func (a *aging) closeAll() error {
	if a == nil || a.open == nil {
		return nil
	}
	for v := range a.open {
		if err := a.close(&a.open[v]); err != nil {
			return err
		}
	}
	a.open, a.key = nil, nil
	return nil
}

// leave takes a key out of the index, and reports whether the side has it. It may not
// just after a recovery, when passed is not yet where it was.
func (a *aging) leave(key storage.Key, time operators.Watermark) (stored bool, err error) {
	if a == nil {
		return true, nil
	}
	if _, stored, err = a.index.Get(a.indexKey(key, time)); !stored || err != nil {
		return false, err
	}
	return true, a.index.Delete(a.key)
}

// advance follows the watermarks of a barrier.
func (a *aging) advance(watermarks []operators.Watermarks) {
	if a != nil {
		a.passed = max(a.passed, a.rule.Apply(watermarks))
	}
}

// expire deletes the rows that the watermarks have passed, if the side has aging.
func (s *side) expire(env operators.Env) error {
	a := s.aging
	if a == nil {
		return nil
	}
	if err := a.closeAll(); err != nil {
		return err
	}
	return eventtime.Sweep(a.sweeper, a.passed, func(entry []byte) error {
		for in := codec.NewReader(entry); len(in.Rest()) > 0; {
			groupSize, key := in.Uint(), in.Sized()
			if in.Err() != nil || groupSize > uint64(len(key)) {
				return codec.ErrCorrupt
			}
			if err := s.remove(key[:groupSize], key); err != nil {
				return err
			}
		}
		return env.Err()
	})
}
