package join

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// A row's place in its band is the key of its value, or one of these.
const (
	failedPlace = 0x00
	nullPlace   = 0xff
)

// longestPlace is the bytes at which a value's key is cut off, so that a long text is
// not stored twice. Values that agree so far are in no order.
const longestPlace = 128

// Timestamps lie within a grain, of about 65 ms, if they differ only in so many low bits. In our
// time, their keys then share timeGrain bytes.
const (
	timeGrainBits = 16
	timeGrain     = 8 - timeGrainBits/8
)

func isTime(t types.Type) bool { return t == types.Timestamp || t == types.Timestamptz }

// band orders the rows of each of a side's groups:
//
//	group | place | stream key
//
// It only narrows what a probe reads. The condition still decides what matches.
type band struct {
	keys codec.Keys
	// value is among the side's own measures, and each limit's bound among the other's.
	value  int
	limits []limit
	// fallible is set if some rows may be at failedPlace. Every probe meets those, so that
	// the condition reports their failure as it would without a band.
	fallible bool
	// tiers is set if the rows are intervals, and then comes before the place.
	tiers *tiers
	// grain is how many bytes after the group the rows of a pack have in common, and so how far
	// before its range a probe starts. Only of time is it known what lies close together.
	grain int
}

type limit struct {
	bound         int
	upper, strict bool
}

func newBand(of plan.Band, own, other *side) *band {
	b := &band{keys: codec.NewKeys([]types.Type{of.Value.Type}, []int{0}), value: own.measure(of.Value), fallible: of.Value.MayFail(), grain: math.MaxInt}
	for _, l := range of.Limits {
		b.limits = append(b.limits, limit{bound: other.measure(l.Bound), upper: l.Operator[0] == '<', strict: len(l.Operator) == 1})
	}
	if of.Reach != nil {
		b.tiers = &tiers{reach: own.measure(of.Reach), floor: other.measure(of.Floor)}
	} else if own.packer != nil && isTime(of.Value.Type) {
		b.grain = timeGrain
	}
	return b
}

// coarse cuts what follows the group in a key to the grain.
func (b *band) coarse(rest []byte) []byte { return rest[:min(len(rest), b.grain)] }

// appendValue also reports whether the place is of that value alone.
func (b *band) appendValue(dst storage.Key, raw []byte) (_ storage.Key, exact bool) {
	limit := len(dst) + longestPlace
	dst = b.keys.AppendRaw(dst, raw)
	return dst[:min(len(dst), limit)], len(dst) < limit
}

func (b *band) appendPlace(dst storage.Key, m *measures, row int) storage.Key {
	switch c := m.values[b.value]; {
	case !c.IsNull(row):
		if b.tiers != nil {
			dst = b.appendTier(dst, m, row)
		}
		dst, _ = b.appendValue(dst, c.Raw(row))
		return dst
	case b.fallible && m.failed[row]:
		return append(dst, failedPlace)
	}
	return append(dst, nullPlace)
}

// span is the keys from one to before another.
type span struct {
	from, end storage.Key
	// These are room for other keys.
	spare, spareEnd storage.Key
}

func (s *span) size() int { return cap(s.from) + cap(s.end) + cap(s.spare) + cap(s.spareEnd) }

// narrow sets s to the part of a group that a row of the other side can match, and
// reports whether there is any. A bound that has failed excludes nothing.
func (b *band) narrow(s *span, group storage.Key, m *measures, row int) bool {
	s.from, s.end = append(s.from[:0], group...), append(append(s.end[:0], group...), nullPlace)
	for _, l := range b.limits {
		bound := m.values[l.bound]
		if bound.IsNull(row) && m.failed[row] {
			continue
		} else if bound.IsNull(row) {
			return false
		}
		edge, exact := b.appendValue(append(s.spare[:0], group...), bound.Raw(row))
		if l.upper != (l.strict && exact) {
			edge = codec.Beyond(edge)
		}
		switch s.spare = edge; {
		case l.upper && bytes.Compare(edge, s.end) < 0:
			s.end, s.spare = edge, s.end
		case !l.upper && bytes.Compare(edge, s.from) > 0:
			s.from, s.spare = edge, s.from
		}
	}
	return bytes.Compare(s.from, s.end) < 0
}

// collectRange is collect for a large group of a side that has a band.
func (p *probe) collectRange(row int) error {
	other, s := p.other, &p.span
	if !other.band.narrow(s, p.key, p.own.measures, row) {
		return nil
	}
	var from storage.Key
	add := func(key storage.Key, value []byte) (bool, error) {
		return true, p.addStored(row, key, value, nil, from)
	}
	if other.band.fallible && (len(s.from) > len(p.key) || other.band.tiers != nil) {
		s.spare = append(append(s.spare[:0], p.key...), failedPlace+1)
		if err := other.marks.scan(other.table, p.key, p.key, s.spare, add); err != nil {
			return err
		}
	}
	if other.band.tiers != nil {
		return p.collectTiers(row, add)
	}
	from = s.from
	return other.marks.scan(other.table, p.key, from[:len(p.key)+len(other.band.coarse(from[len(p.key):]))], s.end, add)
}
