package client

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// MaxBatchBytes bounds a record batch, as sent and as inflated, however much memory
// there is. Brokers accept batches of about 1 MiB unless they are told otherwise.
const MaxBatchBytes = 64 << 20

// ErrTooLarge marks a batch or an answer that exceeds the room that it was given.
var ErrTooLarge = errors.New("it is too large")

// zstdBlockBytes is the most that one block of a zstd frame inflates to.
const zstdBlockBytes = 128 << 10

// zstdDecoder is shared, because DecodeAll keeps no state between calls. The capacity of
// the output is its only limit. One on memory would also refuse a frame for its window,
// which takes no memory here, and is 128 MiB at the highest level however small the batch.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

// inflater decompresses one batch at a time into a buffer that it reuses. It
// calls the libraries behind kafka-go's codecs directly, since those codecs
// allocate whatever length the input claims.
type inflater struct {
	out    []byte
	beyond [1]byte // tells a batch that fills out from one that exceeds it
	in     *bytes.Reader
	gzip   *gzip.Reader
	lz4    *lz4.Reader
}

// inflate returns at most room bytes, and takes no more memory than that.
func (f *inflater) inflate(codec byte, data []byte, room int) ([]byte, error) {
	if len(data) > room {
		return nil, ErrTooLarge
	}
	if codec == 0 {
		return data, nil
	}
	if cap(f.out) != room {
		f.out = make([]byte, 0, room)
	}
	if f.in == nil {
		f.in, f.gzip, f.lz4 = new(bytes.Reader), new(gzip.Reader), lz4.NewReader(nil)
	}
	f.in.Reset(data)
	defer f.in.Reset(nil)
	f.out = f.out[:0]
	var err error
	switch codec {
	case 1:
		if err = f.gzip.Reset(f.in); err == nil {
			err = f.drain(f.gzip)
		}
	case 2:
		err = f.inflateSnappy(data)
	case 3:
		f.lz4.Reset(f.in)
		err = f.drain(f.lz4)
		f.lz4.Reset(nil) // returns its blocks, of up to 4 MiB, to the library's pool
	case 4:
		err = f.inflateZstd(data)
	default:
		return nil, fmt.Errorf("it is compressed with unknown codec %d", codec)
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("it does not inflate: %w", err)
	}
	return f.out, err
}

func (f *inflater) drain(r io.Reader) error {
	for {
		into, full := f.out[len(f.out):cap(f.out)], len(f.out) == cap(f.out)
		if full {
			into = f.beyond[:]
		}
		n, err := r.Read(into)
		if full && n > 0 {
			return ErrTooLarge
		}
		f.out = f.out[:len(f.out)+n]
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}

func (f *inflater) inflateZstd(data []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(data, f.out)
	// A frame need not give its size, and those of Java's producer do not. The library then
	// reports a block that runs out of room as it does a damaged one. So a failure counts as
	// damage only where any block would have fitted.
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || err != nil && len(out)+zstdBlockBytes > cap(f.out) {
		return ErrTooLarge
	}
	f.out = out
	return err
}

// inflateSnappy takes a bare block, as librdkafka writes, or Java's framing:
//
//	magic, 8 bytes | two versions, 8 bytes | { length uint32 | block }
func (f *inflater) inflateSnappy(data []byte) error {
	if len(data) < 16 || string(data[:8]) != "\x82SNAPPY\x00" {
		return f.appendSnappyBlock(data)
	}
	for data = data[16:]; len(data) > 0; {
		if len(data) < 4 || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-4) {
			return io.ErrUnexpectedEOF
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		if err := f.appendSnappyBlock(data[4:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}

func (f *inflater) appendSnappyBlock(block []byte) error {
	size, err := snappy.DecodedLen(block)
	if err != nil {
		return err
	}
	from := len(f.out)
	if size > cap(f.out)-from {
		return ErrTooLarge
	}
	f.out = f.out[:from+size]
	_, err = snappy.Decode(f.out[from:], block)
	return err
}
