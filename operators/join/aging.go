package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// aging deletes the rows of a side that no later change to the other side can match.
// That changes no output. Such a row may still be retracted, or even arrive: it then
// probes the other side as any other does, and has nothing to store or remove.
//
// A side's rows lie by join key first, so a sweep needs an index by time:
//
//	time | the row's key  ->  the length of its group | the row's key
//
// A nil *aging keeps every row.
type aging struct {
	value   int // among the side's measures
	rule    eventtime.Rule
	index   *storage.Table
	sweeper *storage.Sweeper
	// passed is the time below which no row is stored.
	passed operators.Watermark

	key   storage.Key
	entry []byte
}

func newAging(env operators.Env, n *plan.Node, of plan.Aging, s *side) (*aging, error) {
	a := &aging{value: s.measure(of.Value), index: env.State.Table(of.Index)}
	a.sweeper = env.State.Sweeper(of.Index)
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

// enter adds a key to the index. The time of a pack is that of its latest row.
func (a *aging) enter(key storage.Key, groupSize int, time operators.Watermark) error {
	if a == nil {
		return nil
	}
	a.entry = append(binary.AppendUvarint(a.entry[:0], uint64(groupSize)), key...)
	return a.index.Put(a.indexKey(key, time), a.entry)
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
	if a.key, a.entry = nil, nil; a.passed == 0 {
		return nil
	}
	return a.sweeper.Sweep(codec.AppendInt(nil, a.passed.Int()), func(entry []byte) error {
		in := codec.NewReader(entry)
		groupSize, key := in.Uint(), in.Rest()
		if in.Err() != nil || groupSize > uint64(len(key)) {
			return codec.ErrCorrupt
		}
		if err := env.Err(); err != nil {
			return err
		}
		return s.remove(key[:groupSize], key)
	})
}
