package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"strings"

	"github.com/cockroachdb/pebble/sstable"
	"github.com/cockroachdb/pebble/vfs"
)

// watchedFS notices the failed reads that Pebble would not report.
//
// In a file that has a range tombstone, Pebble takes a block that it cannot read, or whose
// checksum is wrong, for the end of the file, and goes on with the older values beneath. So the
// reads of those files are checked here too, and a pebbleLayer fails a move during which one
// went wrong. Nothing says whose read it was, so a move elsewhere may fail with it.
type watchedFS struct {
	vfs.FS
	lsm *lsm
}

func (w watchedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := w.FS.Open(name, options...)
	if err != nil || !strings.HasSuffix(name, ".sst") || lacksRangeTombstones(file) {
		return file, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return watchedFile{File: file, lsm: w.lsm, name: name, size: info.Size()}, nil
}

// lacksRangeTombstones is false if it cannot tell.
func lacksRangeTombstones(file vfs.File) bool {
	readable, err := sstable.NewSimpleReadable(borrowedFile{file})
	if err != nil {
		return false
	}
	reader, err := sstable.NewReader(readable, sstable.ReaderOptions{Comparer: comparer})
	if err != nil {
		return false
	}
	defer reader.Close()
	return reader.Properties.NumRangeDeletions == 0
}

type borrowedFile struct{ vfs.File }

func (borrowedFile) Close() error { return nil }

type watchedFile struct {
	vfs.File
	lsm  *lsm
	name string
	size int64
}

// ReadAt relies on Pebble's reading one whole block at a time, or the footer that ends the file.
func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if n < len(p) {
		f.lsm.misread.Store(new(err))
	} else if offset+int64(n) < f.size && !intact(p) {
		f.lsm.misread.Store(new(corrupt("file "+f.name, errors.New("a block fails its checksum"))))
	}
	return n, err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// intact checks a block against its last four bytes, a CRC that is masked as in LevelDB.
func intact(block []byte) bool {
	end := len(block) - crc32.Size
	return end >= 0 &&
		binary.LittleEndian.Uint32(block[end:]) == bits.RotateLeft32(crc32.Checksum(block[:end], castagnoli), -15)+0xa282ead8
}
