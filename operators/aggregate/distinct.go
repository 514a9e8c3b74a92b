package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// distincts counts the rows of a group that have equal arguments, and gives a call's
// accumulator one row for them all: the arguments, and then the count. Calls that have
// the same arguments and other filters share the keys, in the table of the first.
//
//	(group, arguments) -> a count for each call | the arguments as they first came
//
// For DISTINCT that row comes with the first and goes with the last. For mode it
// is replaced whenever the count changes. A key is written once for each batch
// that changes it, so the cache of them can be dropped at any time.
type distincts struct {
	args    []int
	members []*member
	// leaves is set if rows can be retracted.
	leaves bool

	table groupTable
	keys  codec.Keys
	// labels has no field unless a member needs the arguments.
	labels codec.Rows

	seen    keymap.Map
	entries []entry
	counts  []int64 // by entry and then member
	heap    heap
	// complete is set while the cache holds every stored count.
	complete bool

	// These are of the batch in hand.
	view    batch.Batch
	touchOf []int32 // by row, or -1
	touched []touch
	changes []int64 // by touch and then member

	chosen []int32
	order  []keysort.Entry
	key    storage.Key
	value  []byte
}

// member is one of the calls, and the rows that it is about to be given.
type member struct {
	call
	// recounts is set for mode, and labelled unless the call only counts.
	recounts, labelled bool
	derived            *batch.Batch
	rows, groupOf      []int32
}

type entry struct {
	label slot
	// touch is the entry's place in touched, plus one.
	touch int32
}

// touch is an entry that a batch changes, with the group and the number of its first row there.
type touch struct{ entry, group, row int32 }

func deduplicates(spec plan.AggregateCall) bool {
	return spec.Distinct || spec.Function().State == aggregates.Frequency
}

func newDistincts(s *site, spec plan.AggregateCall) (d *distincts, err error) {
	d = &distincts{args: spec.Args, leaves: !s.appendOnly, table: s.open(spec.Seen), keys: codec.NewKeys(s.types, spec.Args)}
	d.complete, err = d.table.Empty()
	return d, err
}

// serves reports whether a call can share the keys. It cannot if equal arguments can look
// different, for it might then be given those of a row that its filter leaves out.
func (d *distincts) serves(s *site, spec plan.AggregateCall) bool {
	return slices.Equal(d.args, spec.Args) && !slices.ContainsFunc(d.args, func(c int) bool { return !s.types[c].Exact() })
}

// add makes a member of a call.
func (d *distincts) add(s *site, spec plan.AggregateCall) (c call, err error) {
	state, args := spec.Function().State, plan.Range(len(spec.Args))
	inner, over := *s, spec.Clone()
	inner.types, inner.key, inner.byArrival = nil, args, false
	for _, c := range spec.Args {
		inner.types = append(inner.types, s.types[c])
	}
	inner.types = append(inner.types, types.Int64)
	over.Distinct, over.Filter = false, -1
	for _, c := range over.Places() {
		*c = slices.Index(spec.Args, *c)
	}
	m := &member{call: describeCall(spec), recounts: state == aggregates.Frequency, labelled: state != aggregates.Count, derived: batch.New(inner.types)}
	if m.labelled {
		d.labels = codec.NewRows(codec.Fields(inner.types, args))
	}
	if m.recounts {
		m.accumulator = newExtremes(&inner, over, append([]plan.SortKey{{Column: len(args), Descending: true}}, over.Order...))
	} else {
		m.accumulator, err = newAccumulator(&inner, over)
	}
	d.members = append(d.members, m)
	return m.call, err
}

func (d *distincts) shed() {
	d.complete = d.complete && len(d.entries) == 0
	d.seen, d.entries, d.counts, d.heap, d.order, d.key, d.value = keymap.Map{}, nil, nil, nil, nil, nil, nil
}

func (d *distincts) size() int {
	size := d.seen.Size() + keymap.SliceSize(d.entries) + keymap.SliceSize(d.counts) + cap(d.heap) + cap(d.key) + cap(d.value) +
		keymap.SliceSize(d.changes) + keymap.SliceSize(d.order)
	for _, m := range d.members {
		size += m.derived.Capacity()
	}
	return size
}

// of returns the part of counts or changes that belongs to an entry or a touch.
func (d *distincts) of(all []int64, i int32) []int64 {
	return all[int(i)*len(d.members):][:len(d.members)]
}

func (d *distincts) update(b *batch.Batch, rows, groupOf []int32) error {
	known := d.seen.Len()
	d.touched, d.changes, d.touchOf = d.touched[:0], d.changes[:0], slices.Grow(d.touchOf[:0], b.Len())[:b.Len()]
	for _, row := range rows {
		d.touchOf[row] = -1
	}
	for i, m := range d.members {
		for _, row := range m.choose(b, rows, &d.chosen) {
			if d.touchOf[row] < 0 {
				d.touchOf[row] = d.touch(b, row, groupOf[row])
			}
			d.of(d.changes, d.touchOf[row])[i] += b.Ops[row].Sign()
		}
	}
	if err := d.loadFrom(known); err != nil {
		return err
	}
	args := d.view.Select(b, d.args)
	defer clear(args.Columns) // they are only lent
	for i, t := range d.touched {
		if err := d.recount(t, d.of(d.changes, int32(i)), args); err != nil {
			return err
		}
	}
	for _, m := range d.members {
		if err := m.update(m.derived, m.rows, m.groupOf); err != nil {
			return err
		}
		m.derived.Reset()
		m.rows, m.groupOf = m.rows[:0], m.groupOf[:0]
	}
	return nil
}

// touch returns the place in touched of a row's entry.
func (d *distincts) touch(b *batch.Batch, row, group int32) int32 {
	d.key = d.keys.Append(d.table.start(d.key, group), b, int(row))
	d.key[1] = 0 // no group, so that a filter covers the whole key
	id, added := d.seen.Add(d.key)
	if added {
		d.entries, d.counts = append(d.entries, entry{}), append(d.counts, make([]int64, len(d.members))...)
	}
	e := &d.entries[id]
	if e.touch == 0 {
		d.touched, d.changes = append(d.touched, touch{id, group, row}), append(d.changes, make([]int64, len(d.members))...)
		e.touch = int32(len(d.touched))
	}
	return e.touch - 1
}

// loadFrom reads the entries that are numbered from first on.
func (d *distincts) loadFrom(first int) error {
	if d.complete {
		return nil
	}
	d.order = d.seen.Sorted(d.order, first)
	for _, e := range d.order {
		id := int32(e.Ref)
		stored, found, err := d.table.Get(d.seen.Key(id))
		if found {
			in, counts := codec.NewReader(stored), d.of(d.counts, id)
			for i := range counts {
				counts[i] = in.Int()
			}
			d.heap.set(&d.entries[id].label, in.Rest())
			err = in.Err()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recount applies and stores what a batch has done to an entry.
func (d *distincts) recount(t touch, changes []int64, args *batch.Batch) (err error) {
	e, counts := &d.entries[t.entry], d.of(d.counts, t.entry)
	present := func() bool { return slices.ContainsFunc(counts, func(n int64) bool { return n > 0 }) }
	if e.touch = 0; !present() {
		d.value = d.labels.Append(d.value[:0], args.Columns, int(t.row))
		d.heap.set(&e.label, d.value)
	}
	matters := false
	for i, m := range d.members {
		before, after := counts[i], counts[i]+changes[i]
		if counts[i] = after; before == after || before > 0 && !d.leaves && !m.recounts {
			continue
		}
		if matters = true; before > 0 && (after == 0 || m.recounts) {
			err = d.derive(m, batch.Delete, t, before)
		}
		if err == nil && after > 0 && (before == 0 || m.recounts) {
			err = d.derive(m, batch.Insert, t, after)
		}
		if err != nil {
			return err
		}
	}
	if !matters {
		return nil
	}
	if !present() {
		return d.table.Delete(d.seen.Key(t.entry))
	}
	d.value = d.value[:0]
	for _, n := range counts {
		d.value = binary.AppendVarint(d.value, n)
	}
	d.value = append(d.value, d.heap.get(e.label)...)
	return d.table.Put(d.seen.Key(t.entry), d.value)
}

func (d *distincts) derive(m *member, op batch.Op, t touch, count int64) error {
	m.rows, m.groupOf, m.derived.Ops = append(m.rows, int32(len(m.rows))), append(m.groupOf, t.group), append(m.derived.Ops, op)
	if batch.Append(m.derived.Columns[len(d.args)], count); !m.labelled {
		return nil
	}
	return d.labels.Decode(d.heap.get(d.entries[t.entry].label), m.derived.Columns)
}
