package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble"
	"github.com/cockroachdb/pebble/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/sstable"
	"github.com/cockroachdb/pebble/vfs"
)

const (
	// Up to both limits a write goes in as one batch. Beyond either, sorted
	// files cost less than the log and the memtable, and need no memory.
	batchKeys  = 20_000
	batchBytes = 2 << 20
	// A part of at least ownFileBytes has its own files, so that they overlap
	// no other table's and compact alone.
	ownFileBytes = 256 << 10
	// fileBytes is where any file ends, at every level. A file's Bloom filter is one
	// block of up to an eighth of its size. One that outgrows a shard of the block
	// cache is never kept there, and is read anew for each key that is looked up.
	fileBytes = 8 << 20
)

// part is the changes to the keys under one prefix.
type part struct {
	prefix []byte
	volume volume
	// open stacks the changes. If it is nil, the part erases its prefix.
	open func(into *stack) error
	// deletes counts the tombstones that writing the part has made.
	deletes int
}

func (p part) erases() bool { return p.open == nil }

// target is what a batch and a file of Pebble's have in common.
type target interface {
	Set(key, value []byte) error
	Delete(key []byte) error
	DeleteRange(start, end []byte) error
}

// write applies parts, whose prefixes ascend, all or not at all.
func (l *lsm) write(parts []part) error {
	var total volume
	for _, p := range parts {
		total = total.plus(p.volume)
	}
	if err := l.choked(slices.ContainsFunc(parts, part.erases)); err != nil {
		return err
	}
	apply := l.batch
	if total.keys > batchKeys || total.bytes > batchBytes || l.pinsMemtables(total.bytes) {
		apply = l.ingest
	}
	err := apply(parts)
	if err = cmp.Or(l.disk.Cut(), err); err != nil {
		return l.disk.Describe(err)
	}
	for _, p := range parts {
		if p.erases() {
			l.reclaimer.erase(p.prefix[:tableIDSize])
		} else if p.deletes > 0 {
			l.reclaimer.deleted(p.prefix, p.deletes)
		}
	}
	return nil
}

// pinsMemtables reports, before a write of so many bytes, that iterators hold on to memtables
// which have been flushed. Each slow reader could pin another, so no more are filled until
// they let go. Asking takes Pebble's locks, and is done only every so often.
func (l *lsm) pinsMemtables(bytes int) bool {
	size := l.options.MemTableSize
	if l.batched.Add(uint64(bytes)) < size/4 {
		return false
	}
	pinned := l.db.Metrics().MemTable.ZombieSize > 2*size // one is kept for reuse
	if !pinned {
		l.batched.Store(0)
	}
	return pinned
}

func (l *lsm) batch(parts []part) error {
	b := l.db.NewBatch()
	defer b.Close()
	for i := range parts {
		if err := l.copy(&parts[i], batchTarget{b}); err != nil {
			return err
		}
	}
	// An unsynced batch could be lost while a later ingest survives.
	return b.Commit(&pebble.WriteOptions{Sync: !l.scratch})
}

func (l *lsm) ingest(parts []part) error {
	paths, err := l.build(parts)
	if err != nil {
		return err
	}
	return l.adopt(paths)
}

// build writes parts as sorted files, for adopt.
func (l *lsm) build(parts []part) (paths []string, err error) {
	files := &fileTarget{lsm: l}
	for i := 0; i < len(parts) && err == nil; i++ {
		if i > 0 && max(parts[i].volume.bytes, parts[i-1].volume.bytes) >= ownFileBytes {
			err = files.finish()
		}
		if err == nil {
			err = l.copy(&parts[i], files)
		}
	}
	if err = cmp.Or(err, files.finish()); err != nil {
		l.discard(files.paths)
	}
	return files.paths, err
}

func (l *lsm) adopt(paths []string) error {
	err := l.db.Ingest(paths)
	if err != nil {
		l.discard(paths)
	}
	return err
}

func (l *lsm) copy(p *part, to target) error {
	if p.erases() {
		return to.DeleteRange(p.prefix, prefixEnd(p.prefix))
	}
	var changes stack
	defer changes.close()
	err := p.open(&changes)
	if err != nil {
		return err
	}
	full, marked := append([]byte(nil), p.prefix...), []byte(nil)
	for key := changes.seek(nil, false, len(changes.layers)); key != nil && err == nil; key = changes.next() {
		full = append(full[:tableIDSize], key...)
		switch value, deleted := changes.value(); {
		case l.scratch && deleted:
			marked = append(marked[:0], markDelete)
			err = to.Set(full, marked)
		case l.scratch:
			marked = append(append(marked[:0], markPut), value...)
			err = to.Set(full, marked)
		case deleted:
			p.deletes++
			err = to.Delete(full)
		default:
			err = to.Set(full, value)
		}
	}
	return errors.Join(err, changes.failure)
}

type batchTarget struct{ b *pebble.Batch }

func (t batchTarget) Set(key, value []byte) error         { return t.b.Set(key, value, nil) }
func (t batchTarget) Delete(key []byte) error             { return t.b.Delete(key, nil) }
func (t batchTarget) DeleteRange(start, end []byte) error { return t.b.DeleteRange(start, end, nil) }

// fileTarget streams ascending keys into a series of files.
type fileTarget struct {
	lsm     *lsm
	paths   []string
	writer  *sstable.Writer
	written int
}

func (t *fileTarget) Set(key, value []byte) error {
	if err := t.reserve(len(key) + len(value)); err != nil {
		return err
	}
	return t.writer.Set(key, value)
}

func (t *fileTarget) Delete(key []byte) error {
	if err := t.reserve(len(key)); err != nil {
		return err
	}
	return t.writer.Delete(key)
}

func (t *fileTarget) DeleteRange(start, end []byte) error {
	if err := t.reserve(len(start) + len(end)); err != nil {
		return err
	}
	return t.writer.DeleteRange(start, end)
}

// reserve makes sure that a file with room is open.
func (t *fileTarget) reserve(n int) error {
	if t.written >= fileBytes {
		if err := t.finish(); err != nil {
			return err
		}
	}
	t.written += n
	if t.writer != nil {
		return nil
	}
	l := t.lsm
	if err := l.disk.Room(); err != nil {
		return err
	}
	path := l.files.PathJoin(l.staging, fmt.Sprintf("%d.sst", l.staged.Add(1)))
	file, err := l.files.Create(path)
	if err != nil {
		return err
	}
	t.paths = append(t.paths, path)
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: l.options.BytesPerSync})
	options := l.options.MakeWriterOptions(0, l.db.FormatMajorVersion().MaxTableFormat())
	t.writer = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options)
	return nil
}

// finish syncs and closes the open file, if there is one.
func (t *fileTarget) finish() error {
	if t.writer == nil {
		return nil
	}
	writer := t.writer
	t.writer, t.written = nil, 0
	return writer.Close()
}

// discard removes the files of a write that failed.
func (l *lsm) discard(paths []string) {
	for _, path := range paths {
		l.disk.Discard(path)
	}
}
