package client

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// recordBatch is one whole batch in Kafka's format 2, big-endian:
//
//	 0 base offset     int64    27 base timestamp  int64
//	 8 length of rest  int32    35 max timestamp   int64
//	12 leader epoch    int32    43 producer id     int64
//	16 format          int8     51 producer epoch  int16
//	17 CRC-32C of rest uint32   53 base sequence   int32
//	21 attributes      int16    57 record count    int32
//	23 last offset - base int32 61 records, compressed as a whole
type recordBatch []byte

const batchHeaderBytes = 61

// The attributes of a batch.
const (
	codecMask     = 0x07
	logAppendTime = 0x08
	transactional = 0x10
	control       = 0x20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// cutBatch returns the batch that data starts with. It returns nil if data ends
// within it, which is how a broker keeps an answer to the size that was asked.
func cutBatch(data []byte) (recordBatch, error) {
	if len(data) < 17 {
		return nil, nil
	}
	if format := data[16]; format != 2 {
		return nil, fmt.Errorf("it is in message format %d, and only format 2 (Kafka 0.11 and later) is supported", format)
	}
	size := 12 + int(int32(binary.BigEndian.Uint32(data[8:])))
	if size < batchHeaderBytes {
		return nil, errors.New("its length is less than its header's")
	}
	if size > len(data) {
		return nil, nil
	}
	b := recordBatch(data[:size])
	if b.baseOffset() < 0 || b.nextOffset() <= b.baseOffset() {
		return nil, errors.New("its offsets are impossible")
	}
	return b, nil
}

func (b recordBatch) int32At(i int) int32 { return int32(binary.BigEndian.Uint32(b[i:])) }
func (b recordBatch) int64At(i int) int64 { return int64(binary.BigEndian.Uint64(b[i:])) }

func (b recordBatch) baseOffset() int64    { return b.int64At(0) }
func (b recordBatch) leaderEpoch() int32   { return b.int32At(12) }
func (b recordBatch) attributes() byte     { return b[22] }
func (b recordBatch) baseTimestamp() int64 { return b.int64At(27) }
func (b recordBatch) maxTimestamp() int64  { return b.int64At(35) }
func (b recordBatch) producer() int64      { return b.int64At(43) }
func (b recordBatch) count() int32         { return b.int32At(57) }
func (b recordBatch) records() []byte      { return b[batchHeaderBytes:] }

// nextOffset is the offset after the batch as it was written. Compaction keeps
// it, even when it removes the batch's last records or all of them.
func (b recordBatch) nextOffset() int64 { return b.baseOffset() + int64(b.int32At(23)) + 1 }

func (b recordBatch) intact() bool {
	return crc32.Checksum(b[21:], castagnoli) == uint32(b.int32At(17))
}
