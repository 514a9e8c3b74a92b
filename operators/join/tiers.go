package join

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/storage"
)

// tiers sorts a band of intervals by their length first, in powers of four:
//
//	group | tier | place of the start | stream key
//
// By the start alone, a probe would read every interval that begins before it. Within a
// tier it need only look back by the tier's greatest length. All that it finds there are
// at least a quarter as long, so it reads about as many as overlap nearby.
//
// Lengths are differences of coordinates, which serve every type: the first eight bytes
// of a value's key, as a number.
type tiers struct {
	// reach is among the side's own measures, and floor among the other's.
	reach, floor int
}

// A tier lies between failedPlace and nullPlace.
const (
	firstTier = 1
	lastTier  = firstTier + 64/tierBits
	tierBits  = 2
)

// greatestLength returns that of the intervals in a tier.
func greatestLength(tier byte) uint64 { return 1<<((tier-firstTier)*tierBits) - 1 }

// coordinate writes beyond the end of room, which it returns.
func (b *band) coordinate(room storage.Key, raw []byte) (storage.Key, uint64) {
	var first [8]byte
	key := b.keys.AppendRaw(room, raw)
	copy(first[:], key[len(room):])
	return key[:len(room)], binary.BigEndian.Uint64(first[:])
}

// appendTier appends the tier of a row that has a start. If its reach is NULL it matches
// nothing, and counts as empty. If that has failed it counts as endless, so that the
// condition reports the failure.
func (b *band) appendTier(dst storage.Key, m *measures, row int) storage.Key {
	reach := m.values[b.tiers.reach]
	if reach.IsNull(row) && m.failed[row] {
		return append(dst, lastTier)
	} else if reach.IsNull(row) {
		return append(dst, firstTier)
	}
	dst, start := b.coordinate(dst, m.values[b.value].Raw(row))
	dst, end := b.coordinate(dst, reach.Raw(row))
	return append(dst, byte(firstTier+(bits.Len64(end-min(start, end))+tierBits-1)/tierBits))
}

// collectTiers visits, in each tier that the probe's group has, the intervals that begin
// before the end of its span and may reach a row's floor.
func (p *probe) collectTiers(row int, visit func(key storage.Key, value []byte) (bool, error)) error {
	other, s, m := p.other, &p.span, p.own.measures
	var floor uint64
	if c := m.values[other.band.tiers.floor]; !c.IsNull(row) {
		s.spare, floor = other.band.coordinate(s.spare[:0], c.Raw(row))
	} else if !m.failed[row] {
		return nil
	}
	for tier := byte(firstTier); tier <= lastTier; tier++ {
		s.spare, tier = append(append(s.spare[:0], p.key...), tier), nullPlace
		err := other.marks.scan(other.table, p.key, s.spare, nil, func(key storage.Key, _ []byte) (bool, error) {
			tier = key[len(p.key)]
			return false, nil
		})
		if err != nil || tier > lastTier {
			return err
		}
		s.spare[len(p.key)] = tier
		s.spareEnd = append(append(s.spareEnd[:0], s.spare...), s.end[len(p.key):]...)
		// A short key lacks the zeros that fill its coordinate. They end at the tier, which is not zero.
		s.spare = bytes.TrimRight(binary.BigEndian.AppendUint64(s.spare, floor-min(floor, greatestLength(tier))), "\x00")
		if err := other.marks.scan(other.table, p.key, s.spare, s.spareEnd, visit); err != nil {
			return err
		}
	}
	return nil
}
