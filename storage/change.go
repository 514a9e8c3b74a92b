package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Keys leave a store, for another node or the object store, as a series of changes:
//
//	key length | 0 for a delete, else 1 + value length | key | value
//
// The lengths are uvarints. This is part of the format.

var errBadChange = sqlerr.New(sqlerr.DataCorrupted, "a series of changes ends in the middle of one")

func appendChange(dst, key, value []byte, deleted bool) []byte {
	marked := uint64(len(value)) + 1
	if deleted {
		marked = 0
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), marked)
	return append(append(dst, key...), value...)
}

type change struct {
	key, value []byte
	deleted    bool
}

// cutChange takes the first change off a series.
func cutChange(series []byte) (c change, rest []byte, err error) {
	keyLength, n := binary.Uvarint(series)
	marked, m := binary.Uvarint(series[max(n, 0):])
	valueLength := max(marked, 1) - 1
	if n <= 0 || m <= 0 || max(keyLength, valueLength, keyLength+valueLength) > uint64(len(series)-n-m) {
		return c, nil, errBadChange
	}
	rest = series[n+m:]
	return change{rest[:keyLength], rest[keyLength:][:valueLength], marked == 0}, rest[keyLength+valueLength:], nil
}

// Export lends emit the changes that Commit would write for epoch e, in chunks of about
// so many bytes. Their keys begin with the table's id.
func (s *Store) Export(e barrier.Epoch, dropped []plan.TableID, chunkBytes int, emit func(chunk []byte) error) error {
	to := &chunkTarget{limit: chunkBytes, emit: emit}
	parts, _ := partsOf(s.sealedIn(e), dropped)
	for i := range parts {
		if err := s.durable.copy(&parts[i], to); err != nil {
			return err
		}
	}
	return to.finish()
}

type chunkTarget struct {
	chunk []byte
	limit int
	emit  func([]byte) error
}

func (t *chunkTarget) Set(key, value []byte) error { return t.add(key, value, false) }
func (t *chunkTarget) Delete(key []byte) error     { return t.add(key, nil, true) }

// DeleteRange leaves dropped tables to the caller, who has named them.
func (t *chunkTarget) DeleteRange(_, _ []byte) error { return nil }

func (t *chunkTarget) add(key, value []byte, deleted bool) error {
	if t.chunk = appendChange(t.chunk, key, value, deleted); len(t.chunk) < t.limit {
		return nil
	}
	return t.finish()
}

func (t *chunkTarget) finish() error {
	chunk := t.chunk
	if t.chunk = chunk[:0]; len(chunk) == 0 {
		return nil
	}
	return t.emit(chunk)
}

// Replay writes those changes of an exported chunk that lie in some of the shard's vnodes.
func (s *Shard) Replay(chunk []byte, vnodes Vnodes) (err error) {
	var c change
	var table *Table
	for len(chunk) > 0 && err == nil {
		if c, chunk, err = cutChange(chunk); err != nil || len(c.key) <= tableIDSize {
			return errBadChange
		}
		key := Key(c.key[tableIDSize:])
		if !vnodes.Has(key.Vnode()) {
			continue
		}
		if id := plan.TableID(binary.BigEndian.Uint32(c.key)); table == nil || table.id != id {
			table = s.opened(id)
		}
		err = table.write(key, c.value, c.deleted)
	}
	return err
}

// Commit makes what the shard has written durable and erases the dropped tables, in one
// atomic step that belongs to no epoch. It leaves the shard closed. No other shard may
// have uncommitted changes to the same keys.
func (s *Shard) Commit(dropped []plan.TableID) error {
	defer s.Close()
	written := map[plan.TableID][]*segment{}
	for _, t := range s.tables {
		if t.closeReaders(); t.mutable != nil {
			t.mutable.arena.seal()
			written[t.id] = append(written[t.id], t.mutable)
		}
	}
	parts, _ := partsOf(written, dropped)
	return s.store.write(parts)
}

// partsOf returns, in the order of their keys, the parts that write some segments and
// erase the dropped tables.
func partsOf(tables map[plan.TableID][]*segment, dropped []plan.TableID) (parts []part, total volume) {
	tables = maps.Clone(tables)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(dropped))) {
		parts = append(parts, part{prefix: tablePrefix(id)})
		delete(tables, id)
	}
	for id, segments := range tables {
		// The segments of one epoch hold disjoint keys, so any order will do.
		p := part{prefix: tablePrefix(id), open: func(into *stack) (err error) {
			for _, seg := range segments {
				err = errors.Join(err, into.addSegment(seg.acquire()))
			}
			return err
		}}
		for _, seg := range segments {
			p.volume = p.volume.plus(seg.volume())
		}
		parts, total = append(parts, p), total.plus(p.volume)
	}
	slices.SortFunc(parts, func(a, b part) int { return bytes.Compare(a.prefix, b.prefix) })
	return parts, total
}
