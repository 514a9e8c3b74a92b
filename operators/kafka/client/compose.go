package client

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codecs lists the names of the compressions, each at its number in a batch's attributes.
var Codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

// Draft is a record batch that is being filled. The zero Draft is empty.
type Draft struct {
	data  []byte // room for the header, and then the records
	count int32
}

// Len returns the number of records.
func (d *Draft) Len() int { return int(d.count) }

// Size returns the bytes of the batch before compression.
func (d *Draft) Size() int { return len(d.data) }

// Capacity returns the bytes that the buffer occupies.
func (d *Draft) Capacity() int { return cap(d.data) }

// Reset empties the draft and keeps its buffer.
func (d *Draft) Reset() { d.data, d.count = d.data[:0], 0 }

// Add appends a record. A nil key or value is null.
func (d *Draft) Add(key, value []byte) {
	if len(d.data) == 0 {
		d.data = append(d.data, make([]byte, batchHeaderBytes)...)
	}
	// No attributes, and the batch's own timestamp.
	var head, middle [2 + 2*binary.MaxVarintLen32]byte
	before := appendLength(binary.AppendVarint(head[:2], int64(d.count)), key)
	between := appendLength(middle[:0], value)
	d.data = binary.AppendVarint(d.data, int64(len(before)+len(key)+len(between)+len(value)+1))
	d.data = append(append(d.data, before...), key...)
	d.data = append(append(append(d.data, between...), value...), 0) // no headers
	d.count++
}

func appendLength(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return binary.AppendVarint(dst, int64(len(field)))
}

// finish returns the draft as a batch of a transaction.
func (d *Draft) finish(codec byte, producer int64, epoch int16, sequence int32) (recordBatch, error) {
	b, err := deflate(codec, d.data)
	if err != nil {
		return nil, err
	}
	be, now := binary.BigEndian, uint64(time.Now().UnixMilli())
	be.PutUint32(b[8:], uint32(len(b)-12))
	be.PutUint32(b[12:], ^uint32(0))
	b[16] = 2
	be.PutUint16(b[21:], uint16(transactional|codec))
	be.PutUint32(b[23:], uint32(d.count-1))
	be.PutUint64(b[27:], now)
	be.PutUint64(b[35:], now)
	be.PutUint64(b[43:], uint64(producer))
	be.PutUint16(b[51:], uint16(epoch))
	be.PutUint32(b[53:], uint32(sequence))
	be.PutUint32(b[57:], uint32(d.count))
	be.PutUint32(b[17:], crc32.Checksum(b[21:], castagnoli))
	return b, nil
}

type deflater interface {
	io.WriteCloser
	Reset(io.Writer)
}

// deflaters has one compressor of each streaming kind for the whole process, since each
// holds up to a megabyte of tables that no account knows of.
var deflaters = map[byte]*struct {
	sync.Mutex
	writer func() deflater
}{
	1: {writer: sync.OnceValue(func() deflater { return gzip.NewWriter(nil) })},
	3: {writer: sync.OnceValue(func() deflater {
		w := lz4.NewWriter(nil)
		_ = w.Apply(lz4.BlockSizeOption(lz4.Block64Kb)) // which is valid
		return w
	})},
	4: {writer: sync.OnceValue(func() deflater {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10), zstd.WithEncoderLevel(zstd.SpeedFastest)) // which are valid
		return w
	})},
}

// deflate compresses what follows the header of a batch.
func deflate(codec byte, data []byte) ([]byte, error) {
	if codec == 0 {
		return data, nil
	}
	out, records := bytes.NewBuffer(make([]byte, batchHeaderBytes)), data[batchHeaderBytes:]
	if codec == 2 {
		return append(out.Bytes(), snappy.Encode(nil, records)...), nil
	}
	shared := deflaters[codec]
	shared.Lock()
	defer shared.Unlock()
	w := shared.writer()
	w.Reset(out)
	defer w.Reset(nil)
	if _, err := w.Write(records); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

// PartitionOf returns the partition that Kafka's Java client gives a key: by its 32-bit
// MurmurHash2.
func PartitionOf(key []byte, partitions int) int {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		var tail [4]byte
		copy(tail[:], key)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return int((h^h>>15)&0x7fffffff) % partitions
}
