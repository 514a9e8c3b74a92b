package window

import (
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// frame finds the rows that a call sees. Its edges are gaps: the gap before a
// position has that position's number.
type frame struct {
	plan.Frame
	*partition
	// scale is set for RANGE with an offset.
	scale *scale
}

func newFrame(p *partition, spec plan.Frame, order []plan.SortKey) *frame {
	f := &frame{Frame: spec, partition: p}
	if spec.Unit == plan.RangeFrame && (spec.Start.Offset != nil || spec.End.Offset != nil) {
		f.scale = newScale(p.types[order[0].Column], order[0], spec)
	}
	return f
}

// edge returns where the frame of the row at a position starts, or where it ends.
func (f *frame) edge(position int, end bool) (int, error) {
	e, past := f.Start, 0
	if end {
		e, past = f.End, 1
	}
	switch {
	case e.Unbounded:
		return past * f.Len(), nil
	case f.Unit == plan.RowsFrame:
		return min(max(position+f.steps(e)+past, 0), f.Len()), nil
	case e.Offset != nil && f.Unit == plan.GroupsFrame:
		_, group := f.peersOf(position)
		return f.GroupStart(max(group+f.steps(e)+past, 0)), nil
	case e.Offset != nil:
		b, err := f.decode(f.At(position).Row)
		if err != nil {
			return 0, err
		}
		if order := b.Columns[f.scale.Column]; !order.IsNull(0) {
			gap, _ := f.Find(f.scale.key(order.Raw(0), e, end))
			return gap, nil
		}
	}
	peers, _ := f.peersOf(position)
	if end {
		return peers.to, nil
	}
	return peers.from, nil
}

// steps returns an offset in rows or groups, cut down to what cannot overflow.
func (f *frame) steps(e plan.FrameEdge) int {
	if e.Offset == nil {
		return 0
	}
	n := int(min(types.Load[int64](e.Offset.Raw), int64(f.Len())))
	if e.Preceding {
		return -n
	}
	return n
}

// spans returns the frame of a row: what is before the rows that it excludes, the
// row itself if just its ties are, and what is after. Any may be empty.
func (f *frame) spans(position int) (spans [3]span, err error) {
	from, err := f.edge(position, false)
	if err != nil {
		return spans, err
	}
	to, err := f.edge(position, true)
	if f.Exclude == plan.ExcludeNothing {
		return [3]span{{from, max(from, to)}}, err
	}
	current := span{position, position + 1}
	hole, kept := current, span{}
	if f.Exclude != plan.ExcludeCurrent {
		hole, _ = f.peersOf(position)
	}
	if f.Exclude == plan.ExcludeTies {
		kept = current
	}
	for i, s := range [...]span{{0, hole.from}, kept, {hole.to, f.Len()}} {
		spans[i].from = max(s.from, from)
		spans[i].to = max(min(s.to, to), spans[i].from)
	}
	return spans, err
}

// likeness is what the frames of some rows of a stretch have in common.
type likeness int

const (
	// unlike is nothing that helps.
	unlike likeness = iota
	// intact frames lie within the stretch, and so have the rows that they had.
	intact
	// identical frames are one and the same, and were before too.
	identical
	// growing frames start with the partition and end within the stretch. Each is
	// the first of them and then rows that have not changed.
	growing
	// shrinking frames are the reverse: unchanged rows, and then the last of them.
	shrinking
)

// compare returns the likeness of the frames of the rows from low to high. An error
// makes them unlike, and is met again when they are computed.
func (f *frame) compare(s stretch, low, high int) likeness {
	whole := f.Exclude == plan.ExcludeNothing
	if whole && f.Start.Unbounded && f.End.Unbounded {
		return identical
	}
	if whole && f.Unit != plan.RowsFrame {
		if peers, _ := f.peersOf(low); high < peers.to {
			return identical
		}
	}
	if f.scale != nil && (!f.monotonic(low) || !f.monotonic(high)) {
		return unlike
	}
	within := func(end bool) bool {
		first, err := f.edge(low, end)
		if err != nil || !s.surrounds(first) {
			return false
		}
		last, err := f.edge(high, end)
		return err == nil && s.surrounds(last)
	}
	switch starts, ends := within(false), within(true); {
	case starts && ends:
		return intact
	case whole && ends && f.Start.Unbounded:
		return growing
	case whole && starts && f.End.Unbounded:
		return shrinking
	}
	return unlike
}

// monotonic reports that no earlier row has later edges than this one, and no later row earlier.
func (f *frame) monotonic(position int) bool {
	if !f.scale.months {
		return true
	}
	b, err := f.decode(f.At(position).Row)
	if err != nil {
		return false
	}
	order := b.Columns[f.scale.Column]
	return order.IsNull(0) || inEveryMonth(types.Load[int64](order.Raw(0)))
}
