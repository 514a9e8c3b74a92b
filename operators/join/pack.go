package join

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// A pack ends at either limit. Larger ones would save few keys, and make a probe of
// a band read further beyond its range.
const (
	packRows  = 64
	packBytes = 4 << 10
)

// packer stores a side whose rows never change: its input is append-only, and it has no degrees.
//
// A key costs the store far more than a row costs the join. So rows wait in memory, where
// probes find them, until the barrier or until the budget wants the room. Those that have
// aged by then are never written. The rest of each group are written as packs:
//
//	the key of the first row  ->  count | the last row's key, after the group | { sized row }...
//
// Under a band the rows of a pack ascend, and their keys agree in the band's grain.
type packer struct {
	// recent has the rows that wait, each by its key after the group. If the side has aging,
	// a row's time comes before it.
	recent lists

	order       []keysort.Entry
	key         storage.Key
	row, packed []byte
}

const timeSize = 8

// freeScans is how often a large group is read whole while it waits. That costs about what
// writing it would, and it may expire before it has to be written.
const freeScans = 3

func (p *packer) size() int {
	if p == nil {
		return 0
	}
	return p.recent.size() + keymap.SliceSize(p.order) + cap(p.key) + cap(p.row) + cap(p.packed)
}

// hold makes a row wait. The side's key is that row's.
func (s *side) hold(group storage.Key, value []byte, time operators.Watermark) {
	p := s.packer
	if s.aging != nil {
		p.row = append(binary.LittleEndian.AppendUint64(p.row[:0], uint64(time)), value...)
		value = p.row
	}
	p.recent.push(p.recent.open(group, held), s.key[len(group):], value, 1)
}

// waiting takes apart an item of recent.
func (s *side) waiting(at int32) (rest, value []byte, time operators.Watermark) {
	rest, value = s.packer.recent.item(at)
	if s.aging == nil {
		return rest, value, 0
	}
	return rest, value[timeSize:], operators.Watermark(binary.LittleEndian.Uint64(value))
}

// packAll writes every row that waits, unless nothing will probe it.
func (s *side) packAll(env operators.Env, expired operators.Expired) error {
	p := s.packer
	if p == nil {
		return nil
	}
	for id := 0; id < len(p.recent.groups) && !s.unwanted; id++ {
		if expired.Has(p.recent.ids.Key(int32(id))) {
			continue
		}
		if err := s.packGroup(int32(id)); err != nil {
			return err
		}
		if s.cache.size()-s.asked > readBytes {
			if err := env.Err(); err != nil {
				return err
			}
			s.chargeCache()
		}
	}
	p.recent.reset()
	return s.aging.closeAll()
}

// packGroup writes the rows of one group of recent.
func (s *side) packGroup(id int32) error {
	p := s.packer
	p.order = p.order[:0]
	for at := p.recent.groups[id].first; at != none; at = p.recent.items[at].next {
		if rest, _, time := s.waiting(at); s.aging == nil || time >= s.aging.passed {
			p.order = append(p.order, keysort.New(rest, uint64(at)))
		}
	}
	p.recent.groups[id] = list{first: none}
	if slices.Reverse(p.order); s.band != nil {
		keysort.Sort(p.order, func(at uint64) []byte { rest, _ := p.recent.item(int32(at)); return rest })
	}
	for rows := p.order; len(rows) > 0; {
		n := s.packable(rows)
		if err := s.writePack(p.recent.ids.Key(id), rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// packable returns how many of some rows make the next pack.
func (s *side) packable(rows []keysort.Entry) int {
	first, value, _ := s.waiting(int32(rows[0].Ref))
	n, size := 1, len(value)
	for ; n < min(len(rows), packRows); n++ {
		rest, value, _ := s.waiting(int32(rows[n].Ref))
		if size += len(value); size > packBytes || s.band != nil && !bytes.Equal(s.band.coarse(rest), s.band.coarse(first)) {
			break
		}
	}
	return n
}

func (s *side) writePack(group storage.Key, rows []keysort.Entry) error {
	p := s.packer
	first, _, latest := s.waiting(int32(rows[0].Ref))
	var last []byte
	if s.band != nil && len(rows) > 1 {
		last, _, _ = s.waiting(int32(rows[len(rows)-1].Ref))
	}
	p.key = append(append(p.key[:0], group...), first...)
	p.packed = codec.AppendSized(append(p.packed[:0], byte(len(rows))), last)
	for _, r := range rows {
		_, value, time := s.waiting(int32(r.Ref))
		p.packed, latest = codec.AppendSized(p.packed, value), max(latest, time)
	}
	if err := s.aging.enter(p.key, len(group), latest, true); err != nil {
		return err
	}
	return s.put(group, p.key, p.packed)
}

// rowsIn returns how many rows a stored value has.
func (s *side) rowsIn(value []byte) int32 {
	if s.packer == nil || len(value) == 0 {
		return 1
	}
	return int32(value[0])
}

// addStored pairs a row with those of a value that the other side has stored. Of a pack
// that ends below the key from, it takes none.
func (p *probe) addStored(row int, key storage.Key, value, cached []byte, from storage.Key) error {
	if p.other.packer == nil {
		return p.add(row, key, value, cached)
	}
	in := codec.NewReader(value)
	count, last := in.Uint(), in.Sized()
	if len(last) == 0 {
		last = key[len(p.key):]
	}
	if from != nil && bytes.Compare(last, from[len(p.key):]) < 0 {
		return in.Err()
	}
	for range count {
		value := in.Sized()
		if err := in.Err(); err != nil {
			return err
		}
		if err := p.add(row, nil, value, nil); err != nil {
			return err
		}
	}
	return in.Err()
}

// collectRecent pairs a row with those of the other side that wait. They are in no order,
// so if they are many, a band could narrow them, and probes keep coming, it writes them instead.
func (p *probe) collectRecent(row int) (err error) {
	other := p.other
	if other.packer == nil {
		return nil
	}
	recent := &other.packer.recent
	id, found := recent.ids.Find(p.key)
	if !found {
		return nil
	}
	if g := &recent.groups[id]; other.band != nil && g.rows > largeGroupRows {
		if g.scans++; g.scans > freeScans {
			return other.packGroup(id)
		}
	}
	for at := recent.groups[id].first; at != none && err == nil; at = recent.items[at].next {
		_, value, _ := other.waiting(at)
		err = p.add(row, nil, value, nil)
	}
	return err
}
