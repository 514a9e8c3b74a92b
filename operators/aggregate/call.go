package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// site is where a call runs: what its input is like, and what it may use.
type site struct {
	types      []types.Type
	key        []int
	appendOnly bool
	// once is set if each result is taken once, after the last row. With byArrival,
	// the rows that an ordered call finds tied go in the order in which they came.
	once, byArrival bool
	// env has no State where the accumulators must live in memory alone.
	env operators.Env
	// ids holds the key of each group.
	ids *keymap.Map
}

// total returns an order with its ties broken.
func (s *site) total(order []plan.SortKey) []plan.SortKey {
	order = slices.Clone(order)
	for _, c := range s.key {
		order = append(order, plan.SortKey{Column: c})
	}
	return order
}

// call is an aggregate function applied to columns.
type call struct {
	accumulator
	function *aggregates.Function
	filter   int
	required []int // the columns in which a NULL leaves a row out
}

func newCall(s *site, spec plan.AggregateCall) (c call, err error) {
	c = describeCall(spec)
	c.accumulator, err = newAccumulator(s, spec)
	return c, err
}

// describeCall returns a call that lacks its accumulator.
func describeCall(spec plan.AggregateCall) call {
	f := spec.Function()
	return call{function: f, filter: spec.Filter, required: spec.Args[:min(f.Required(), len(spec.Args))]}
}

func newAccumulator(s *site, spec plan.AggregateCall) (accumulator, error) {
	state := spec.Function().State
	if s.byArrival && state.Ordered() {
		keyless := *s
		keyless.key, s = nil, &keyless
	}
	switch state {
	case aggregates.Count:
		return &counts{}, nil
	case aggregates.Sum:
		return newSums(s.types[spec.Args[0]], spec.Args[0], spec.Name == "avg"), nil
	case aggregates.Moments:
		if s.types[spec.Args[0]] == types.Numeric {
			return &numericMoments{arg: spec.Args[0], spread: spreads[spec.Name]}, nil
		}
		return &floatMoments{name: spec.Name, args: spec.Args}, nil
	case aggregates.Bits:
		return newBitwise(s, spec), nil
	case aggregates.Extreme, aggregates.Leader:
		switch {
		case !s.appendOnly:
			return newExtremes(s, spec, leadingOrder(s, spec)), nil
		case state == aggregates.Leader:
			return newLeaders(s, spec), nil
		}
		return newBests(s.types[spec.Args[0]], spec), nil
	case aggregates.List:
		if s.env.State == nil {
			return &foldedList{joiner: newJoiner(spec)}, nil
		}
		return newLists(s, spec), nil
	case aggregates.Rank:
		return newRanks(s, spec), nil
	}
	return nil, fmt.Errorf("aggregate %s has no accumulator", spec.Name)
}

func newSums(t types.Type, arg int, mean bool) accumulator {
	switch t {
	case types.Int16:
		return &intSums[int16]{arg: arg, mean: mean}
	case types.Int32:
		return &intSums[int32]{arg: arg, mean: mean}
	case types.Int64:
		return &intSums[int64]{arg: arg, mean: mean}
	case types.Float32:
		return &floatSums[float32]{arg: arg, mean: mean}
	case types.Float64:
		return &floatSums[float64]{arg: arg, mean: mean}
	case types.Interval:
		return &intervalSums{arg: arg, mean: mean}
	}
	return &numericSums{arg: arg, mean: mean}
}

// choose returns those of rows that the call takes, in spare unless they are all.
func (c call) choose(b *batch.Batch, rows []int32, spare *[]int32) []int32 {
	if c.filter >= 0 {
		filter, kept := b.Columns[c.filter], (*spare)[:0]
		passes := batch.Values[bool](filter)
		for _, row := range rows {
			if passes[row] && !filter.IsNull(int(row)) {
				kept = append(kept, row)
			}
		}
		rows, *spare = kept, kept
	}
	for _, arg := range c.required {
		column, kept := b.Columns[arg], (*spare)[:0]
		if !column.MayHaveNulls() {
			continue
		}
		for _, row := range rows {
			if !column.IsNull(int(row)) {
				kept = append(kept, row)
			}
		}
		rows, *spare = kept, kept
	}
	return rows
}

// calls is all the calls of a node, which number their groups alike.
type calls struct {
	list []call
	// Each call is among direct, which take the rows as they come, or a member of one of sets.
	direct []call
	sets   []*distincts
	chosen []int32
}

func newCalls(s *site, specs []plan.AggregateCall) (cs calls, _ error) {
	for _, spec := range specs {
		c, err := cs.add(s, spec)
		if err != nil {
			return cs, err
		}
		cs.list = append(cs.list, c)
	}
	return cs, nil
}

func (cs *calls) add(s *site, spec plan.AggregateCall) (call, error) {
	if spec.Function() == nil {
		return call{}, fmt.Errorf("there is no aggregate %s", spec.Name)
	}
	if !deduplicates(spec) {
		c, err := newCall(s, spec)
		cs.direct = append(cs.direct, c)
		return c, err
	}
	at := slices.IndexFunc(cs.sets, func(d *distincts) bool { return d.serves(s, spec) })
	if at < 0 {
		d, err := newDistincts(s, spec)
		if err != nil {
			return call{}, err
		}
		at, cs.sets = len(cs.sets), append(cs.sets, d)
	}
	return cs.sets[at].add(s, spec)
}

func (cs *calls) grow() {
	for _, c := range cs.list {
		c.grow()
	}
}

func (cs *calls) clear() {
	for _, c := range cs.list {
		c.clear()
	}
	cs.shed()
}

func (cs *calls) shed() {
	for _, c := range cs.list {
		c.shed()
	}
	for _, d := range cs.sets {
		d.shed()
	}
}

func (cs *calls) size() (size int) {
	for _, c := range cs.list {
		size += c.size()
	}
	for _, d := range cs.sets {
		size += d.size()
	}
	return size
}

func (cs *calls) update(b *batch.Batch, rows, groupOf []int32) error {
	for _, c := range cs.direct {
		if err := c.update(b, c.choose(b, rows, &cs.chosen), groupOf); err != nil {
			return err
		}
	}
	for _, d := range cs.sets {
		if err := d.update(b, rows, groupOf); err != nil {
			return err
		}
	}
	return nil
}

// appendResults appends a group's value to a column for each call, in a row that has the given op.
func (cs *calls) appendResults(env operators.Env, op batch.Op, group int32, columns []*batch.Column) error {
	for i, c := range cs.list {
		if err := c.result(group, columns[i]); err != nil {
			if errors.As(err, new(fatal)) {
				return err
			}
			if err := env.Fail(op, err); err != nil {
				return err
			}
			columns[i].AppendNull()
		}
	}
	return nil
}

func (cs *calls) settle(group int32) error {
	for _, c := range cs.list {
		if err := c.settle(group); err != nil {
			return err
		}
	}
	return nil
}

func (cs *calls) unsettle() {
	for _, c := range cs.list {
		c.unsettle()
	}
}

func (cs *calls) save(dst []byte, group int32) []byte {
	for _, c := range cs.list {
		dst = c.save(dst, group)
	}
	return dst
}

func (cs *calls) load(group int32, in *codec.Reader) {
	for _, c := range cs.list {
		c.load(group, in)
	}
}
