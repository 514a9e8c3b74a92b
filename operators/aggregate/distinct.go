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

// distincts counts the rows of a group that have equal arguments, and gives
// another accumulator one row for them all: the arguments, and then the count.
//
//	(group, arguments) -> count | the arguments as they first came
//
// For DISTINCT that row comes with the first and goes with the last. For mode it
// is replaced whenever the count changes. A count is written once for each batch
// that changes it, so the cache of them can be dropped at any time.
type distincts struct {
	accumulator
	args []int
	// recounts is set for mode, and leaves if rows can be retracted.
	recounts, leaves bool

	table  groupTable
	keys   codec.Keys
	labels codec.Rows

	seen    keymap.Map
	entries []entry
	heap    heap
	// complete is set while the cache holds every stored count.
	complete bool

	view          batch.Batch
	key           storage.Key
	value         []byte
	touched       []int32
	order         []keysort.Entry
	derived       *batch.Batch
	rows, groupOf []int32
}

type entry struct {
	count, change int64
	label         slot
	// group and row are those of its first row in the batch in hand, if touched.
	group, row int32
	touched    bool
}

func newDistincts(s *site, spec plan.AggregateCall) (*distincts, error) {
	state, args := spec.Function().State, plan.Range(len(spec.Args))
	inner, call := *s, spec.Clone()
	inner.types, inner.key, inner.byArrival = nil, args, false
	for _, c := range spec.Args {
		inner.types = append(inner.types, s.types[c])
	}
	inner.types = append(inner.types, types.Int64)
	call.Distinct, call.Filter = false, -1
	for _, c := range call.Places() {
		*c = slices.Index(spec.Args, *c)
	}
	d := &distincts{
		args: spec.Args, recounts: state == aggregates.Frequency, leaves: !s.appendOnly,
		table: s.open(spec.Seen), keys: codec.NewKeys(inner.types, args), derived: batch.New(inner.types),
	}
	if state != aggregates.Count {
		d.labels = codec.NewRows(codec.Fields(inner.types, args))
	}
	var err error
	if d.recounts {
		d.accumulator = newExtremes(&inner, call, append([]plan.SortKey{{Column: len(args), Descending: true}}, call.Order...))
	} else if d.accumulator, err = newAccumulator(&inner, call); err != nil {
		return nil, err
	}
	d.complete, err = d.table.Empty()
	return d, err
}

func (d *distincts) clear() {
	d.accumulator.clear()
	d.shed()
}

func (d *distincts) shed() {
	d.complete = d.complete && len(d.entries) == 0
	d.seen, d.entries, d.heap, d.key, d.value = keymap.Map{}, nil, nil, nil, nil
}

func (d *distincts) size() int {
	return d.accumulator.size() + d.seen.Size() + keymap.SliceSize(d.entries) + cap(d.heap) + cap(d.key) + cap(d.value) + d.derived.Capacity()
}

func (d *distincts) update(b *batch.Batch, rows, groupOf []int32) error {
	args, known := d.view.Select(b, d.args), d.seen.Len()
	defer clear(args.Columns) // they are only lent
	d.touched = d.touched[:0]
	for _, row := range rows {
		d.key = d.keys.Append(d.table.start(d.key, groupOf[row]), args, int(row))
		d.key[1] = 0 // no group, so that a filter covers the whole key
		id, added := d.seen.Add(d.key)
		if added {
			d.entries = append(d.entries, entry{})
		}
		e := &d.entries[id]
		if !e.touched {
			e.touched, e.group, e.row = true, groupOf[row], row
			d.touched = append(d.touched, id)
		}
		e.change += b.Ops[row].Sign()
	}
	if err := d.loadFrom(known); err != nil {
		return err
	}
	d.rows, d.groupOf = d.rows[:0], d.groupOf[:0]
	defer d.derived.Reset()
	for _, id := range d.touched {
		if err := d.recount(id, args); err != nil {
			return err
		}
	}
	return d.accumulator.update(d.derived, d.rows, d.groupOf)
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
			in := codec.NewReader(stored)
			d.entries[id].count = in.Int()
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
func (d *distincts) recount(id int32, args *batch.Batch) (err error) {
	e := &d.entries[id]
	before, after := e.count, e.count+e.change
	e.count, e.change, e.touched = after, 0, false
	if before == after || before > 0 && !d.leaves && !d.recounts {
		return nil
	}
	if before == 0 {
		d.value = d.labels.Append(d.value[:0], args.Columns, int(e.row))
		d.heap.set(&e.label, d.value)
	} else if after == 0 || d.recounts {
		err = d.derive(batch.Delete, e, before)
	}
	if err == nil && after > 0 && (before == 0 || d.recounts) {
		err = d.derive(batch.Insert, e, after)
	}
	if err != nil {
		return err
	}
	if after == 0 {
		return d.table.Delete(d.seen.Key(id))
	}
	d.value = append(binary.AppendVarint(d.value[:0], after), d.heap.get(e.label)...)
	return d.table.Put(d.seen.Key(id), d.value)
}

func (d *distincts) derive(op batch.Op, e *entry, count int64) error {
	d.rows, d.groupOf = append(d.rows, int32(len(d.rows))), append(d.groupOf, e.group)
	batch.Append(d.derived.Columns[len(d.args)], count)
	return d.labels.DecodeRow(op, d.heap.get(e.label), d.derived)
}
