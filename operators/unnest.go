package operators

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Unnest turns each row into the members of its sets:
//
//	out = { (r, s1(r)[i], ..., sn(r)[i], i) : r in input, 1 <= i <= max |s(r)| }
//
// It has no state, and streams: a series is never built.
type Unnest struct {
	*Buffers
	env  Env
	op   *plan.Unnest
	sets []set
	// unchanged lists the columns that an update must leave alone for its halves to
	// differ only in the length of their series. It is nil if there is no lone series.
	unchanged []int
	// out lacks the columns that are kept until it is emitted. Its rows come from those of origins.
	out     *batch.Batch
	origins []int32
	bytes   int
}

// set yields the members of one row's set.
type set interface {
	start(b *batch.Batch, row int) error
	// next returns false at the end, and from then on.
	next() (member types.Element, ok bool, err error)
}

var errZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

// NewUnnest returns the operator of an Unnest node.
func NewUnnest(env Env, n *plan.Node, op *plan.Unnest) (*Unnest, error) {
	u := &Unnest{env: env, op: op, out: batch.New(n.Types())}
	input := n.Inputs[0].Types()
	for i, s := range op.Sets {
		switch member := n.Columns[len(op.Keep)+i].Type; {
		case len(s.Args) == 1:
			u.sets = append(u.sets, &elements{column: s.Args[0], depth: input[s.Args[0]].Dimensions() - member.Dimensions()})
		case s.Next == nil:
			u.sets = append(u.sets, &integers{Set: s, width: member.Width()})
			if len(op.Sets) == 1 && !op.Outer {
				u.unchanged = append(slices.Clone(op.Keep), s.Args[0], s.Args[2])
			}
		default:
			members, err := newSeries(s, member, input[s.Args[2]])
			if err != nil {
				return nil, err
			}
			u.sets = append(u.sets, members)
		}
	}
	u.Buffers = env.Buffers(func() int { return u.out.Capacity() }, func() { u.out = batch.New(n.Types()) })
	return u, nil
}

// Push implements Operator.
func (u *Unnest) Push(_ Port, b *batch.Batch, out Output) error {
	var shared int64 // members that both halves of an update have
	for row, op := range b.Ops {
		if op != batch.UpdateInsert {
			shared = u.shared(b, row)
		}
		if err := u.expand(b, row, shared, out); err != nil {
			return err
		}
	}
	defer u.Charge()
	return u.drain(b, out)
}

func (u *Unnest) drain(b *batch.Batch, out Output) error {
	for i, c := range u.op.Keep {
		u.out.Columns[i].AppendRows(b.Columns[c], u.origins)
	}
	u.origins, u.bytes = u.origins[:0], 0
	return Drain(u.out, out)
}

func (u *Unnest) shared(b *batch.Batch, row int) int64 {
	changed := func(c int) bool { return !b.Columns[c].Same(row, row+1) }
	if b.Ops[row] != batch.UpdateDelete || u.unchanged == nil || slices.ContainsFunc(u.unchanged, changed) {
		return 0
	}
	s, fewest := u.sets[0].(*integers), uint64(math.MaxInt64)
	for half := range 2 {
		_ = s.start(b, row+half) // a series that fails is empty, and expand reports it
		fewest = min(fewest, s.left)
	}
	return int64(fewest)
}

// expand emits a row's members after the first skipped.
func (u *Unnest) expand(b *batch.Batch, row int, skipped int64, out Output) error {
	op := b.Ops[row].Alone()
	for _, s := range u.sets {
		if err := u.tolerate(op, s.start(b, row)); err != nil {
			return err
		}
	}
	if skipped > 0 {
		u.sets[0].(*integers).skip(skipped)
	}
	kept := 0
	for _, c := range u.op.Keep {
		kept += len(b.Columns[c].Raw(row))
	}
	for ordinal := skipped + 1; ; ordinal++ {
		members, found := u.out.Columns[len(u.op.Keep):], false
		for i, s := range u.sets {
			member, ok, err := s.next()
			if err := u.tolerate(op, err); err != nil {
				return err
			}
			member.Null, found = member.Null || !ok, found || ok
			members[i].AppendElement(member)
			u.bytes += len(member.Raw)
		}
		switch {
		case found:
			batch.Append(members[len(u.sets)], ordinal)
		case u.op.Outer && ordinal == 1:
			members[len(u.sets)].AppendNull()
		default:
			for _, c := range members {
				c.Truncate(u.out.Len())
			}
			return nil
		}
		u.out.Ops, u.origins = append(u.out.Ops, op), append(u.origins, int32(row))
		if u.bytes += kept; len(u.origins) < batch.MaxRows && u.bytes < batch.MaxBytes {
			continue
		}
		if err := u.drain(b, out); err != nil {
			return err
		}
	}
}

// tolerate reports a set's failure, which in a view ends that set.
func (u *Unnest) tolerate(op batch.Op, err error) error {
	if err == nil {
		return nil
	}
	return u.env.Fail(op, err)
}
