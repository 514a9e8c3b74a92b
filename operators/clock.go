package operators

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Clock follows now(), and has no input:
//
//	out = { (now) }, or with a series { (m, i) : m is its i-th member, and m <= last(now) }
//
// State, in vnode 0: how many rows it has inserted | the time of its row, or the next member.
type Clock struct {
	env   Env
	op    *plan.Clock
	table *storage.Table
	count int64
	time  types.Value

	// These serve a series. Arguments holds its next member, its last and its step.
	last           *Expression
	members        *series
	now, arguments *batch.Batch

	out *batch.Batch
}

// NewClock returns the operator of a Clock node. Its shard must hold vnode 0.
func NewClock(env Env, n *plan.Node, op *plan.Clock) (c *Clock, err error) {
	of := n.Columns[0].Type
	c = &Clock{env: env, op: op, table: env.State.Table(op.State), time: types.Value{Type: of}, out: batch.New(n.Types())}
	if s := op.Series; s != nil {
		c.time.Raw = append(c.time.Raw, s.First.Raw...)
		c.now, c.arguments = batch.New([]types.Type{types.Timestamptz}), batch.New([]types.Type{of, of, s.Step.Type})
		if c.members, err = newSeries(plan.Set{Args: plan.Range(3), Next: s.Next, Open: s.Open}, of, s.Step.Type); err != nil {
			return nil, err
		}
		if c.last, err = env.Compile(s.Last); err != nil {
			return nil, err
		}
	}
	stored, found, err := c.table.Get(storage.Key{}.Start(0))
	if found {
		in := codec.NewReader(stored)
		c.count = in.Int()
		c.time.Raw, err = append(c.time.Raw[:0], in.Rest()...), in.Err()
	}
	return c, err
}

// Push implements Operator.
func (*Clock) Push(Port, *batch.Batch, Output) error { panic("operators: a Clock has no input") }

// Flush implements Operator.
func (c *Clock) Flush(e Epoch, out Output) error {
	before, now := c.count, types.ValueOf(types.Timestamptz, e.Now)
	if c.op.Series == nil {
		c.tick(now)
	} else if err := c.grow(now, out); err != nil {
		return err
	}
	if err := Drain(c.out, out); err != nil || c.count == before {
		return err
	}
	return c.table.Put(storage.Key{}.Start(0), append(binary.AppendVarint(nil, c.count), c.time.Raw...))
}

func (c *Clock) tick(now types.Value) {
	switch {
	case c.count == 0:
		c.out.AppendValues(batch.Insert, now)
	case now.Type.Compare(now.Raw, c.time.Raw) == 0:
		return
	default:
		c.out.AppendValues(batch.UpdateDelete, c.time)
		c.out.AppendValues(batch.UpdateInsert, now)
	}
	c.count, c.time = c.count+1, now
}

func (c *Clock) grow(now types.Value, out Output) error {
	c.now.Reset()
	c.now.AppendValues(batch.Insert, now)
	last, err := c.last.Eval(c.now)
	if err != nil || last.IsNull(0) {
		return err
	}
	c.arguments.Reset()
	c.arguments.AppendValues(batch.Insert, c.time, types.Value{Type: c.time.Type, Raw: last.Raw(0)}, c.op.Series.Step)
	if err := c.members.start(c.arguments, 0); err != nil {
		return c.env.Fail(batch.Insert, err)
	}
	for {
		member, more, err := c.members.next()
		if err != nil { // the next member is beyond all times, so none is ever reached
			c.time = types.ValueOf(c.time.Type, int64(math.MaxInt64))
			return c.env.Fail(batch.Insert, err)
		}
		if c.time.Raw = append(c.time.Raw[:0], member.Raw...); !more {
			return nil
		}
		c.count++
		c.out.Ops = append(c.out.Ops, batch.Insert)
		c.out.Columns[0].AppendRaw(member.Raw)
		batch.Append(c.out.Columns[1], c.count)
		if err := DrainFull(c.out, out); err != nil {
			return err
		}
	}
}

// Close implements Operator.
func (*Clock) Close() {}
