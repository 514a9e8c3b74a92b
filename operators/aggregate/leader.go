package aggregate

import (
	"bytes"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// leadingOrder returns the order in which the row whose value a call gives comes first.
func leadingOrder(s *site, spec plan.AggregateCall) []plan.SortKey {
	switch spec.Name {
	case "min", "max", "arg_min", "arg_max":
		by := plan.SortKey{Column: spec.Args[len(spec.Args)-1], Descending: spec.Name == "max" || spec.Name == "arg_max"}
		return s.total(append([]plan.SortKey{by}, spec.Order...))
	case "last_value":
		return reversed(s.total(spec.Order))
	}
	return s.total(spec.Order)
}

func reversed(order []plan.SortKey) []plan.SortKey {
	for i, k := range order {
		order[i].Descending, order[i].NullsFirst = !k.Descending, !k.NullsFirst
	}
	return order
}

// leaders is extremes for an append-only input: it keeps only the row that leads.
type leaders struct {
	states[leader]
	heap   heap
	arg    int
	places codec.Keys
	// latest gives a tie to the row that came last. Rows tie only if the site has no key.
	latest       bool
	place, value []byte
}

// leader has a place and a list of one value, which is empty before the first row.
type leader struct{ place, value slot }

func newLeaders(s *site, spec plan.AggregateCall) *leaders {
	return &leaders{arg: spec.Args[0], places: codec.NewOrderedKeys(s.types, leadingOrder(s, spec)), latest: spec.Name == "last_value"}
}

func (l *leaders) clear() {
	l.states.clear()
	l.heap, l.place, l.value = nil, nil, nil
}

func (l *leaders) reset()    { l.of[0].value.length = 0 }
func (l *leaders) size() int { return l.states.size() + cap(l.heap) + cap(l.place) + cap(l.value) }

func (l *leaders) update(b *batch.Batch, rows, groupOf []int32) error {
	for _, row := range rows {
		x := &l.of[groupOf[row]]
		if l.place = l.places.Append(l.place[:0], b, int(row)); l.overtakes(x, l.place) {
			l.value = types.AppendElement(l.value[:0], b.Columns[l.arg].Element(int(row)))
			l.heap.set(&x.place, l.place)
			l.heap.set(&x.value, l.value)
		}
	}
	return nil
}

func (l *leaders) overtakes(x *leader, place []byte) bool {
	order := bytes.Compare(place, l.heap.get(x.place))
	return x.value.length == 0 || order < 0 || order == 0 && l.latest
}

func (l *leaders) result(group int32, to *batch.Column) error {
	if value := types.List(l.heap.get(l.of[group].value)); len(value) > 0 {
		to.AppendElement(value.Next())
	} else {
		to.AppendNull()
	}
	return nil
}

func (l *leaders) save(dst []byte, group int32) []byte {
	x := l.of[group]
	return codec.AppendSized(codec.AppendSized(dst, l.heap.get(x.place)), l.heap.get(x.value))
}

func (l *leaders) load(group int32, in *codec.Reader) {
	x := &l.of[group]
	if place, value := in.Sized(), in.Sized(); len(value) > 0 && l.overtakes(x, place) {
		l.heap.set(&x.place, place)
		l.heap.set(&x.value, value)
	}
}
