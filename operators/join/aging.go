package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/sql/batch"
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

// follow applies to the index the change of a row that has a key, and reports whether
// the side keeps that row. One without a time matches nothing.
func (a *aging) follow(op batch.Op, key storage.Key, groupSize int, m *measures, row int) (kept bool, err error) {
	times := m.values[a.value]
	if times.IsNull(row) || operators.WatermarkOf(times, row) < a.passed {
		return false, nil
	}
	a.key = append(codec.AppendInt(a.key.Start(key.Vnode()), operators.WatermarkOf(times, row).Int()), key[1:]...)
	if !op.Retracts() {
		a.entry = append(binary.AppendUvarint(a.entry[:0], uint64(groupSize)), key...)
		return true, a.index.Put(a.key, a.entry)
	}
	// Just after a recovery, passed is not yet where it was.
	if _, kept, err = a.index.Get(a.key); !kept || err != nil {
		return false, err
	}
	return true, a.index.Delete(a.key)
}

// expire deletes the rows that the watermarks have passed, if the side has aging.
func (s *side) expire(env operators.Env, watermarks []operators.Watermarks) error {
	a := s.aging
	if a == nil {
		return nil
	}
	a.key, a.entry = nil, nil
	if a.passed = max(a.passed, a.rule.Apply(watermarks)); a.passed == 0 {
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
