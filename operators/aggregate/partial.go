package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
)

// Partial is the local phase of an Aggregate. It passes rows on as they are until
// their group proves hot. It then adds up the group's changes, and at the barrier
// sends one row that holds them:
//
//	the group's columns | NULLs | change in the row count, and each accumulator
//
// So a group that is seldom seen costs a hash and a counter, and no state. What has
// been sent of a group is always the sum of its first so many changes, never a
// delete without its insert, because a hot group stays so until it is sent. If the
// node is Eager, every group is hot.
type Partial struct {
	op      *plan.PartialAggregate
	types   []types.Type
	account *budget.Account
	hasher  *codec.Hasher
	keys    codec.Keys
	// alone is set if there is no other actor, and so nothing to gain.
	alone bool

	heat  heat
	ids   keymap.Map
	rows  []int64
	names *batch.Batch
	calls calls

	*operators.Buffers
	view, labels       batch.Batch
	key                []byte
	hot, cold, groupOf []int32
	blanks             *batch.Column
	out                *batch.Batch
}

// NewPartial returns the operator of a PartialAggregate node.
func NewPartial(env operators.Env, n *plan.Node, op *plan.PartialAggregate) (*Partial, error) {
	of := n.Types()
	p := &Partial{op: op, types: of, hasher: codec.NewHasher(op.Group), keys: codec.NewKeys(of, op.Group), alone: env.State.Vnodes() == storage.AllVnodes && !op.Eager}
	var err error
	if p.calls, err = newCalls(&site{types: of, key: n.Key, appendOnly: n.AppendOnly}, op.Calls); err != nil {
		return nil, err
	}
	renew := func() {
		p.key, p.blanks, p.out = nil, batch.NewColumn(types.Bytea), batch.New(of)
		p.hot, p.cold, p.groupOf = nil, nil, nil
		if p.heat.hot == 0 { // a hot group must stay so until it is sent
			p.heat.slots = nil
		}
	}
	renew()
	p.Buffers = env.Buffers(func() int {
		lists := keymap.SliceSize(p.hot) + keymap.SliceSize(p.cold) + keymap.SliceSize(p.groupOf)
		return cap(p.key) + p.blanks.Capacity() + p.out.Capacity() + keymap.SliceSize(p.heat.slots) + lists
	}, renew)
	p.account = env.State.Account(budget.Caches)
	p.clear()
	return p, nil
}

// Push implements operators.Operator.
func (p *Partial) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	defer p.Charge()
	p.blanks.Truncate(min(p.blanks.Len(), b.Len()))
	for p.blanks.Len() < b.Len() {
		p.blanks.AppendRaw(nil)
	}
	b = p.view.Select(b, p.op.Columns)
	b.Columns = append(b.Columns, p.blanks)
	defer clear(b.Columns) // they are only lent
	if p.alone {
		return out.Emit(b)
	}
	p.divide(b)
	if err := p.combine(b); err != nil {
		return err
	}
	if err := p.pass(b, out); err != nil {
		return err
	}
	if size := p.ids.Size() + keymap.SliceSize(p.rows) + p.names.Capacity() + p.calls.size(); !keymap.Keep(p.account, size) && len(p.rows) > 0 || p.heat.full() || len(p.rows) >= eagerGroups {
		return p.send(out)
	}
	return nil
}

// divide lists the hot rows and the cold.
func (p *Partial) divide(b *batch.Batch) {
	p.hot, p.cold = p.hot[:0], p.cold[:0]
	if p.op.Eager || len(p.op.Group) == 0 {
		for row := range b.Ops {
			p.hot = append(p.hot, int32(row))
		}
		return
	}
	for row, hash := range p.hasher.Hash(b) {
		if p.heat.touch(hash) {
			p.hot = append(p.hot, int32(row))
		} else {
			p.cold = append(p.cold, int32(row))
		}
	}
	p.hasher.Release()
}

// pass emits the cold rows.
func (p *Partial) pass(b *batch.Batch, out operators.Output) error {
	if len(p.hot) == 0 {
		return out.Emit(b)
	}
	p.out.AppendRows(b, p.cold)
	return operators.Drain(p.out, out)
}

// combine adds the hot rows to their groups.
func (p *Partial) combine(b *batch.Batch) error {
	p.groupOf = slices.Grow(p.groupOf[:0], b.Len())[:b.Len()]
	labels := p.labels.Select(b, p.op.Group)
	defer clear(labels.Columns)
	for _, row := range p.hot {
		p.key = p.keys.Append(p.key[:0], b, int(row))
		id, added := p.ids.Add(p.key)
		if added {
			p.rows = append(p.rows, 0)
			p.names.AppendRow(batch.Insert, labels, int(row))
			p.calls.grow()
		}
		p.groupOf[row] = id
		p.rows[id] += b.Ops[row].Sign()
	}
	return p.calls.update(b, p.hot, p.groupOf)
}

// Flush implements operators.Operator.
func (p *Partial) Flush(e operators.Epoch, out operators.Output) error {
	if err := p.send(out); err != nil {
		return err
	}
	return p.Buffers.Flush(e, out)
}

// send emits the hot groups, and forgets them.
func (p *Partial) send(out operators.Output) error {
	if len(p.rows) == 0 && p.heat.hot == 0 {
		return nil
	}
	last := len(p.types) - 1
	for id, rows := range p.rows {
		p.out.Ops = append(p.out.Ops, batch.Insert)
		for c, column := range p.out.Columns[:last] {
			if i := slices.Index(p.op.Group, c); i >= 0 {
				column.AppendRow(p.names.Columns[i], id)
			} else {
				column.AppendNull()
			}
		}
		state := p.out.Columns[last]
		state.Finish(p.calls.save(binary.AppendVarint(state.Buffer(), rows), int32(id)))
		if err := operators.DrainFull(p.out, out); err != nil {
			return err
		}
	}
	p.clear()
	return operators.Drain(p.out, out)
}

func (p *Partial) clear() {
	p.ids, p.rows, p.names = keymap.Map{}, nil, &batch.Batch{}
	for _, c := range p.op.Group {
		p.names.Columns = append(p.names.Columns, batch.NewColumn(p.types[c]))
	}
	p.calls.clear()
	p.heat.clear()
	p.account.Set(0)
}

// Close implements operators.Operator.
func (p *Partial) Close() {
	p.account.Close()
	p.Buffers.Close()
}

const (
	// hotRows is how many rows of a group pass before it is hot. A combined row costs
	// as much as a few plain ones, so a group that cools at once has lost little.
	// It is also the mask of the count in a slot.
	hotRows = 15
	// heatSlots keeps the counters within the L1 cache, and hotGroups keeps them sparse.
	heatSlots = 4096
	hotGroups = heatSlots / 4
	// eagerGroups are sent without waiting for the barrier, so that they stay within the
	// processor's caches and the next actor works meanwhile.
	eagerGroups = 16 << 10
)

// heat counts rows by the hash of their group. A slot holds the hash's high bits
// and a count. Another hash takes over a slot unless that has become hot.
type heat struct {
	slots []uint64
	hot   int
}

// touch counts a row, and reports whether its group was hot already.
func (h *heat) touch(hash uint64) bool {
	if h.slots == nil {
		h.slots = make([]uint64, heatSlots)
	}
	tag := hash &^ hotRows
	// The lowest bits are the vnode's, which may be alike in all of an actor's rows.
	for i := hash / storage.VnodeCount; ; i++ {
		slot := &h.slots[i%heatSlots]
		switch count, same := *slot&hotRows, *slot&^hotRows == tag; {
		case count == hotRows && same:
			return true
		case count == hotRows:
			continue
		case !same:
			*slot = tag | 1
		case count < hotRows-1:
			*slot++
		case !h.full():
			*slot++
			h.hot++
		}
		return false
	}
}

func (h *heat) full() bool { return h.hot == hotGroups }

func (h *heat) clear() {
	clear(h.slots)
	h.hot = 0
}
