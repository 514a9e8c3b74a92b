package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// untimed follows the partition in the key of its rows whose time is NULL, which are one session.
const untimed = 0x00

// Sessions emits one row for each session of an append-only input:
//
//	out = { (p, first time of s, last time of s, f1(s), ..., fn(s)) : s is a session of partition p }
//
// Sessions only grow and merge, so no row is kept. Push adds a row to its pane, which is a
// partition and a multiple of the gap: rows that agree on those are less than a gap apart.
// Flush merges each run of panes with the stored sessions that it reaches.
//
//	sessions  partition | first time, descending  ->  sized partition columns | first | last | each accumulator
//	alarms    last time | the session's key       ->  that key
type Sessions struct {
	env       operators.Env
	node      *plan.Node
	partition []int
	time      int
	gap       int64
	hasher    *codec.Hasher
	keys      codec.Keys
	labels    codec.Rows
	calls     calls
	table     *storage.Table
	// alarms and due are nil unless a watermark closes sessions.
	alarms *storage.Table
	due    *storage.Sweeper
	closed eventtime.Rule

	account *budget.Account
	ids     keymap.Map
	// panes and names are numbered as ids are. The accumulators have more groups during a flush.
	panes  []pane
	names  *batch.Batch
	groups int32

	order         []keysort.Entry
	rows, groupOf []int32
	key, alarm    storage.Key
	value         []byte
	out           *batch.Batch
}

// span is the times of a session's first and last rows.
type span struct{ first, last int64 }

type pane struct {
	span
	timed bool
	// prefix is the length of the partition's key.
	prefix int32
}

// NewOperator returns the operator of an Aggregate node.
func NewOperator(env operators.Env, n *plan.Node, op *plan.Aggregate) (operators.Operator, error) {
	if op.Session != nil {
		return newSessions(env, n, op)
	}
	return New(env, n, op)
}

func newSessions(env operators.Env, n *plan.Node, op *plan.Aggregate) (s *Sessions, err error) {
	in, partition := n.Inputs[0], op.Partition()
	s = &Sessions{
		env: env, node: n, partition: partition, time: op.Group[len(partition)], gap: op.Session.Width(),
		hasher: codec.NewHasher(partition), keys: codec.NewKeys(in.Types(), partition),
		labels: codec.WholeRows(n.Types()[:len(partition)]), table: env.State.Table(op.State),
	}
	if s.calls, err = newCalls(&site{types: in.Types(), key: in.Key, appendOnly: true}, op.Calls); err != nil {
		return nil, err
	}
	if op.Session.Closed != nil {
		if s.closed, err = eventtime.NewRule(n, op.Session.Closed); err != nil {
			return nil, err
		}
		s.alarms = env.State.Table(op.Alarms)
		s.due = env.State.Sweeper(op.Alarms)
	}
	s.account = env.State.Account(budget.Caches)
	s.clear()
	return s, nil
}

// Push implements operators.Operator.
func (s *Sessions) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	defer s.hasher.Release()
	column := b.Columns[s.time]
	times := batch.Values[int64](column)
	s.rows, s.groupOf = s.rows[:0], s.groupOf[:0]
	for row, hash := range s.hasher.Hash(b) {
		s.key = storage.Key(s.keys.Append(s.key.Start(storage.VnodeOf(hash)), b, row)).EndGroup()
		p := pane{timed: !column.IsNull(row), prefix: int32(len(s.key))}
		if p.timed {
			p.span = span{times[row], times[row]}
			s.key = codec.AppendInt(s.key, floorDivide(times[row], s.gap))
		} else {
			s.key = append(s.key, untimed)
		}
		id, added := s.ids.Add(s.key)
		if added {
			s.panes = append(s.panes, p)
			s.newGroup()
			for i, c := range s.partition {
				s.names.Columns[i].AppendRow(b.Columns[c], row)
			}
		}
		s.panes[id].cover(p.span)
		s.rows, s.groupOf = append(s.rows, int32(row)), append(s.groupOf, id)
	}
	if err := s.calls.update(b, s.rows, s.groupOf); err != nil {
		return err
	}
	if keymap.Keep(s.account, s.ids.Size()+keymap.SliceSize(s.panes)+s.names.Capacity()+s.calls.size()) {
		return nil
	}
	return s.flush(out)
}

func floorDivide(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

func (a *span) cover(b span) { a.first, a.last = min(a.first, b.first), max(a.last, b.last) }

// joins reports whether two spans are of one session.
func (s *Sessions) joins(a, b span) bool {
	end, start := min(a.last, b.last), max(a.first, b.first)
	return start <= end || uint64(start)-uint64(end) < uint64(s.gap)
}

func (s *Sessions) newGroup() int32 {
	s.calls.grow()
	s.groups++
	return s.groups - 1
}

func (s *Sessions) prefixOf(id int32) storage.Key { return s.ids.Key(id)[:s.panes[id].prefix] }

// Flush implements operators.Operator.
func (s *Sessions) Flush(e operators.Epoch, out operators.Output) error {
	if err := s.flush(out); err != nil || s.due == nil {
		return err
	}
	return eventtime.Sweep(s.due, s.closed.Apply(e.Watermarks), func(key []byte) error {
		if err := s.env.Err(); err != nil {
			return err
		}
		return s.table.Delete(key)
	})
}

// flush makes sessions of all the panes.
func (s *Sessions) flush(out operators.Output) (err error) {
	if len(s.panes) == 0 {
		return nil
	}
	s.order = s.ids.Sorted(s.order, 0)
	for rest := s.order; len(rest) > 0; {
		id, replaces := int32(rest[0].Ref), false
		for rest = s.takePanes(id, rest[1:]); ; {
			if replaces, err = s.takeStored(id, out); err != nil {
				return err
			}
			left := len(rest)
			if rest = s.takePanes(id, rest); len(rest) == left {
				break
			}
		}
		if err := s.store(id, replaces, out); err != nil {
			return err
		}
	}
	err = operators.Drain(s.out, out)
	s.clear()
	return err
}

// takePanes merges into a pane those that follow it and join it, and returns the others.
func (s *Sessions) takePanes(id int32, rest []keysort.Entry) []keysort.Entry {
	for p := &s.panes[id]; len(rest) > 0 && p.timed; rest = rest[1:] {
		next := int32(rest[0].Ref)
		if !bytes.Equal(s.prefixOf(id), s.prefixOf(next)) || !s.joins(p.span, s.panes[next].span) {
			break
		}
		p.cover(s.panes[next].span)
		s.value = s.calls.save(s.value[:0], next)
		in := codec.NewReader(s.value)
		s.calls.load(id, &in)
	}
	return rest
}

// takeStored merges into a pane the sessions that join it, and retracts them. It reports
// whether the last row of out is now of a session that has the pane's times.
func (s *Sessions) takeStored(id int32, out operators.Output) (replaces bool, err error) {
	p, prefix := &s.panes[id], s.prefixOf(id)
	cursor := s.table.ScanFrom(prefix, s.keyOf(id, min(p.last, math.MaxInt64-s.gap)+s.gap))
	for cursor.Next() {
		in := codec.NewReader(cursor.Value())
		label, old := in.Sized(), pane{timed: cursor.Key()[len(prefix)] != untimed, span: span{in.Int(), in.Int()}}
		if old.timed != p.timed || !s.joins(p.span, old.span) && old.first < p.first {
			break
		} else if !s.joins(p.span, old.span) {
			continue
		}
		if err := s.retract(cursor.Key(), label, old, in, out); err != nil {
			return false, err
		}
		s.calls.load(id, &in)
		earliest := old.first <= p.first
		if p.cover(old.span); in.Err() != nil || earliest {
			return p.span == old.span, in.Err()
		}
	}
	return false, cursor.Err()
}

// retract takes back a stored session, whose accumulators a reader is at.
func (s *Sessions) retract(key storage.Key, label []byte, old pane, in codec.Reader, out operators.Output) error {
	if err := operators.DrainFull(s.out, out); err != nil {
		return err
	}
	group := s.newGroup()
	s.calls.load(group, &in)
	if err := s.labels.Decode(label, s.out.Columns); err != nil {
		return err
	}
	if err := s.finishRow(batch.Delete, old, group); err != nil {
		return err
	}
	if s.alarms != nil && old.timed {
		if err := s.alarms.Delete(s.alarmOf(key, old.last)); err != nil {
			return err
		}
	}
	return s.table.Delete(key)
}

// store emits and writes a pane that has become a whole session.
func (s *Sessions) store(id int32, replaces bool, out operators.Output) error {
	p, op := s.panes[id], batch.Insert
	if replaces {
		s.out.Ops[s.out.Len()-1], op = batch.UpdateDelete, batch.UpdateInsert
	}
	for i, name := range s.names.Columns {
		s.out.Columns[i].AppendRow(name, int(id))
	}
	if err := s.finishRow(op, p, id); err != nil {
		return err
	}
	s.key = s.labels.Append(s.key[:0], s.names.Columns, int(id))
	s.value = s.calls.save(binary.AppendVarint(binary.AppendVarint(codec.AppendSized(s.value[:0], s.key), p.first), p.last), id)
	key := s.keyOf(id, p.first)
	if s.alarms != nil && p.timed {
		if err := s.alarms.Put(s.alarmOf(key, p.last), key); err != nil {
			return err
		}
	}
	if err := s.table.Put(key, s.value); err != nil {
		return err
	}
	return operators.DrainFull(s.out, out)
}

// finishRow appends to out what follows the partition's columns.
func (s *Sessions) finishRow(op batch.Op, p pane, group int32) error {
	s.out.Ops = append(s.out.Ops, op)
	rest := s.out.Columns[len(s.partition):]
	for i, time := range [...]int64{p.first, p.last} {
		if p.timed {
			batch.Append(rest[i], time)
		} else {
			rest[i].AppendNull()
		}
	}
	return s.calls.appendResults(s.env, op, group, rest[2:])
}

// keyOf returns the key of a session of a pane's partition, valid until the next call.
func (s *Sessions) keyOf(id int32, first int64) storage.Key {
	if s.key = append(s.key[:0], s.prefixOf(id)...); s.panes[id].timed {
		s.key = codec.AppendInt(s.key, ^first)
	} else {
		s.key = append(s.key, untimed)
	}
	return s.key
}

func (s *Sessions) alarmOf(key storage.Key, last int64) storage.Key {
	s.alarm = append(codec.AppendInt(s.alarm.Start(key.Vnode()), last), key[1:]...)
	return s.alarm
}

// clear drops the panes, and every buffer that a huge value may have inflated.
func (s *Sessions) clear() {
	of := s.node.Types()
	s.ids, s.panes, s.groups, s.order = keymap.Map{}, nil, 0, nil
	s.names, s.out, s.key, s.alarm, s.value = batch.New(of[:len(s.partition)]), batch.New(of), nil, nil, nil
	s.calls.clear()
	s.account.Set(0)
}

// Close implements operators.Operator.
func (s *Sessions) Close() { s.account.Close() }
