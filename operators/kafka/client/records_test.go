package client

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const room = 1 << 20

// encodeBatch builds a batch with kmsg and kafka-go's codecs. It spans the
// offsets from base to last, and has a record at each of the listed ones.
func encodeBatch(codec compress.Compression, value []byte, base, last int64, offsets ...int64) []byte {
	var body []byte
	for _, offset := range offsets {
		record := kmsg.Record{OffsetDelta: int32(offset - base), Value: value, Headers: []kmsg.Header{{Key: "h"}}}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		body = record.AppendTo(body)
	}
	if codec != compress.None {
		var packed bytes.Buffer
		w := codec.Codec().NewWriter(&packed)
		_, _ = w.Write(body) // a Buffer does not fail
		w.Close()
		body = packed.Bytes()
	}
	return reseal((&kmsg.RecordBatch{
		FirstOffset: base, Magic: 2, Attributes: int16(codec), LastOffsetDelta: int32(last - base),
		NumRecords: int32(len(offsets)), Records: body,
	}).AppendTo(nil))
}

// reseal sets a batch's length and checksum.
func reseal(b []byte) []byte {
	binary.BigEndian.PutUint32(b[8:], uint32(len(b)-12))
	binary.BigEndian.PutUint32(b[17:], crc32.Checksum(b[21:], castagnoli))
	return b
}

func iterate(data []byte) (offsets []int64, r *Records) {
	r = new(Records)
	for r.Reset(&Fetched{End: math.MaxInt64, batches: data}, room); r.Next(); {
		offsets = append(offsets, r.Offset)
	}
	return offsets, r
}

var codecs = []compress.Compression{compress.None, compress.Gzip, compress.Snappy, compress.Lz4, compress.Zstd}

func TestCompactedGapsAndEmptiedBatchesArePassed(t *testing.T) {
	offsets, r := iterate(slices.Concat(encodeBatch(0, nil, 3, 9, 4, 7), encodeBatch(0, nil, 20, 29)))
	if !slices.Equal(offsets, []int64{4, 7}) || r.Position() != 30 || r.Err() != nil {
		t.Errorf("offsets %v, position %d, error %v", offsets, r.Position(), r.Err())
	}
}

func TestABatchThatIsCutShortIsLeftForTheNextFetch(t *testing.T) {
	whole, tail := encodeBatch(0, nil, 0, 1, 0, 1), encodeBatch(0, nil, 2, 3, 2, 3)
	for n := range len(tail) {
		offsets, r := iterate(slices.Concat(whole, tail[:n]))
		if len(offsets) != 2 || r.Position() != 2 || r.Err() != nil {
			t.Fatalf("with %d bytes: offsets %v, position %d, error %v", n, offsets, r.Position(), r.Err())
		}
	}
}

func TestDamageIsReportedAtItsOffset(t *testing.T) {
	for want, damage := range map[string]func(b []byte){
		"checksum":         func(b []byte) { b[len(b)-1] ^= 1 },
		"message format 1": func(b []byte) { b[16] = 1 },
		"unknown codec 7":  func(b []byte) { b[22] = 7; reseal(b) },
		"does not inflate": func(b []byte) { b[22] = 1; reseal(b) },
		"malformed":        func(b []byte) { b[batchHeaderBytes] = 0x7e; reseal(b) },
	} {
		second := encodeBatch(0, nil, 1, 2, 1, 2)
		damage(second)
		offsets, r := iterate(slices.Concat(encodeBatch(0, nil, 0, 0, 0), second))
		var failure *BatchError
		if !errors.As(r.Err(), &failure) || failure.Offset != 1 || len(offsets) != 1 || !strings.Contains(failure.Error(), want) {
			t.Errorf("%s: offsets %v, error %v", want, offsets, r.Err())
		}
	}
}

func TestInflationIsBounded(t *testing.T) {
	huge := make([]byte, room+1)
	for _, codec := range codecs[1:] {
		if _, r := iterate(encodeBatch(codec, huge, 0, 0, 0)); !errors.Is(r.Err(), ErrTooLarge) {
			t.Errorf("%v: %v", codec, r.Err())
		}
	}
}

// events is a value of several blocks, which compresses as ordinary records do.
func events() (value []byte) {
	for i := range 10_000 {
		value = fmt.Appendf(value, `{"id":%d,"note":"event %d"}`, i, i*i)
	}
	return value
}

func TestABatchThatLacksRoomIsNotTakenForDamaged(t *testing.T) {
	value := events()
	for _, codec := range codecs {
		fetched := &Fetched{End: 1, batches: encodeBatch(codec, value, 0, 0, 0)}
		var r Records
		for little := 16 << 10; little < len(value); little += 16 << 10 {
			if r.Reset(fetched, little); r.Next() || !errors.Is(r.Err(), ErrTooLarge) {
				t.Fatalf("%v in %d bytes: %v", codec, little, r.Err())
			}
		}
		if r.Reset(fetched, room); !r.Next() || !bytes.Equal(r.Value, value) {
			t.Errorf("%v: %v", codec, r.Err())
		}
	}
}

func TestAZstdFrameIsJudgedByItsBlocks(t *testing.T) {
	const descriptor, window, sizeFlags = batchHeaderBytes + 4, batchHeaderBytes + 5, 0xe0
	b := encodeBatch(compress.Zstd, events(), 0, 0, 0)
	if b[descriptor]&sizeFlags != 0 {
		t.Fatal("the frame gives its size, as a stream's does not")
	}
	b[window] = (27 - 10) << 3 // 128 MiB
	if offsets, r := iterate(reseal(b)); len(offsets) != 1 || r.Err() != nil {
		t.Errorf("with a large window: %v", r.Err())
	}
	if _, r := iterate(reseal(b[:len(b)/2])); r.Err() == nil || errors.Is(r.Err(), ErrTooLarge) {
		t.Errorf("cut short: %v", r.Err())
	}
}

func thousandRecords(codec compress.Compression) *Fetched {
	offsets := make([]int64, 1000)
	for i := range offsets {
		offsets[i] = int64(i)
	}
	return &Fetched{End: 1000, batches: encodeBatch(codec, bytes.Repeat([]byte("value"), 50), 0, 999, offsets...)}
}

func TestNothingIsAllocatedPerRecord(t *testing.T) {
	for _, codec := range codecs {
		fetched := thousandRecords(codec)
		var r Records
		read := 0
		allocations := testing.AllocsPerRun(5, func() {
			for r.Reset(fetched, room); r.Next(); {
				read += len(r.Value)
			}
		})
		if allocations > 20 || read != 6*1000*250 {
			t.Errorf("%v: %v allocations, %d bytes, error %v", codec, allocations, read, r.Err())
		}
	}
}

func BenchmarkRecords(b *testing.B) {
	for _, codec := range codecs {
		b.Run(codec.String(), func(b *testing.B) {
			fetched := thousandRecords(codec)
			var r Records
			for b.Loop() {
				for r.Reset(fetched, room); r.Next(); {
					continue
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(1000*b.N), "ns/record")
		})
	}
}

// FuzzRecords checks that no input panics, that offsets only rise, and that the
// headers alone lead to the same place as the records.
func FuzzRecords(f *testing.F) {
	for _, codec := range codecs {
		f.Add(encodeBatch(codec, []byte("value"), 5, 9, 5, 6, 8), true)
	}
	f.Add(slices.Concat(encodeBatch(0, nil, 0, 0, 0), encodeBatch(0, nil, 1, 1, 1)), false)
	f.Fuzz(func(t *testing.T, data []byte, sealed bool) {
		if sealed && len(data) >= batchHeaderBytes { // or few inputs would pass the checksum
			data = reseal(slices.Clone(data))
		}
		fetched := &Fetched{End: math.MaxInt64, batches: data, aborted: []abortedTransaction{{ProducerID: 1}}}
		var r Records
		last := int64(-1)
		for r.Reset(fetched, room); r.Next(); last = r.Offset {
			if r.Offset <= last || r.Position() != r.Offset+1 {
				t.Fatalf("offset %d after %d, position %d", r.Offset, last, r.Position())
			}
			size := len(r.Key) + len(r.Value)
			for name, value := range r.Headers {
				size += len(name) + len(value)
			}
			if size > r.Size() {
				t.Fatalf("a record of %d bytes has parts of %d", r.Size(), size)
			}
		}
		if next, _, _ := fetched.Span(); r.Err() == nil && next != r.Position() {
			t.Fatalf("the headers end at %d and the records at %d", next, r.Position())
		}
	})
}
