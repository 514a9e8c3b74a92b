package storage

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble"

	"github.com/weirdb/weir/sql/plan"
)

// vnodeLayer hides the keys of the vnodes that are not in a set. A node's store has such
// keys while it gets ready to take their vnodes over.
type vnodeLayer struct {
	*pebbleLayer
	vnodes Vnodes
}

func (s *stack) addVnodes(of *lsm, from pebble.Reader, prefix []byte, vnodes Vnodes) error {
	if vnodes == AllVnodes {
		return s.addPebble(of, from, prefix)
	}
	l, err := newPebbleLayer(of, from, prefix)
	if err == nil {
		s.layers = append(s.layers, vnodeLayer{l, vnodes})
	}
	return err
}

func (l vnodeLayer) get(key Key) ([]byte, bool, bool) {
	if !l.vnodes.Has(key.Vnode()) {
		return nil, false, false
	}
	return l.pebbleLayer.get(key)
}

func (l vnodeLayer) seek(from Key, inGroup bool) Key {
	if inGroup && !l.vnodes.Has(from.Vnode()) {
		return nil
	}
	return l.skip(l.pebbleLayer.seek(from, inGroup))
}

func (l vnodeLayer) next() Key { return l.skip(l.pebbleLayer.next()) }

func (l vnodeLayer) skip(key Key) Key {
	for key != nil && !l.vnodes.Has(key.Vnode()) {
		later := l.vnodes >> key.Vnode() << key.Vnode()
		if later == 0 {
			return nil
		}
		key = l.pebbleLayer.seek(Key{byte(later.First())}, false)
	}
	return key
}

// occupied returns, by table, those of some vnodes in which a store has keys.
func occupied(db pebble.Reader, vnodes Vnodes) (tables []plan.TableID, in []Vnodes, err error) {
	iter, err := db.NewIter(nil)
	if err != nil {
		return nil, nil, err
	}
	for valid := iter.First(); valid; valid = iter.SeekGE(prefixEnd(iter.Key()[:tableIDSize+1])) {
		id, v := plan.TableID(binary.BigEndian.Uint32(iter.Key())), Vnode(iter.Key()[tableIDSize])
		if !vnodes.Has(v) {
			continue
		}
		if len(tables) == 0 || tables[len(tables)-1] != id {
			tables, in = append(tables, id), append(in, 0)
		}
		in[len(in)-1] |= 1 << v
	}
	return tables, in, iter.Close()
}

// Erase deletes every key of some vnodes, in one atomic step. No shard may have them.
func (s *Store) Erase(vnodes Vnodes) error {
	tables, in, err := occupied(s.durable.db, vnodes)
	if err != nil {
		return s.durable.named(err)
	}
	var parts []part
	for i, id := range tables {
		for v := range in[i].All() {
			parts = append(parts, part{prefix: append(tablePrefix(id), byte(v))})
		}
	}
	return s.write(parts)
}

// Import replaces some vnodes with those of a checkpoint, whose files fetch writes through
// the function that it is given. If it fails they are as they were, or erased.
func (s *Store) Import(vnodes Vnodes, fetch func(FileWriter) error) (err error) {
	files := s.scratch.files
	from := &lsm{dir: s.durable.newScratchDir(), files: files, disk: s.disk, logger: s.durable.logger}
	if err := files.MkdirAll(from.dir, dirMode); err != nil {
		return s.disk.Describe(err)
	}
	defer s.disk.Discard(from.dir)
	if err := fetch(filesInto(files, from.dir)); err != nil {
		return err
	}
	options := from.pebbleOptions(s.cache)
	options.ReadOnly = true
	if from.db, err = pebble.Open(from.dir, options); err != nil {
		return from.named(err)
	}
	defer func() { err = errors.Join(err, from.db.Close()) }()
	tables, _, err := occupied(from.db, vnodes)
	if err != nil {
		return from.named(err)
	}
	parts := make([]part, len(tables))
	for i, id := range tables {
		prefix := tablePrefix(id)
		size, err := from.db.EstimateDiskUsage(prefix, prefixEnd(prefix))
		if err != nil {
			return from.named(err)
		}
		// The keys are not counted, and could be too many for a batch however small their files.
		parts[i] = part{prefix: prefix, volume: volume{keys: batchKeys + 1, bytes: int(size)}, open: func(into *stack) error {
			return into.addVnodes(from, from.db, prefix, vnodes)
		}}
	}
	if err := s.Erase(vnodes); err != nil || len(parts) == 0 {
		return err
	}
	// Building the files takes long, and commits need wait only for the ingest.
	paths, err := s.durable.build(parts)
	if err != nil {
		return s.disk.Describe(err)
	}
	s.committing <- struct{}{}
	defer func() { <-s.committing }()
	return s.durable.named(s.durable.adopt(paths))
}
