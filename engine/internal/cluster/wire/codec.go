package wire

import (
	"errors"
	"math/bits"
	"slices"
	"sync"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// data is the two fields of a FlightData that nodes use. The generated type would allocate
// and clear the memory for every batch that arrives, which costs more than the network does.
type data struct {
	header, body []byte
	// buffer holds both in a message that has been received, until the next.
	buffer []byte
}

// The numbers of those fields in Flight.proto.
const (
	appMetadataField protowire.Number = 3
	dataBodyField    protowire.Number = 1000

	// fieldOverhead bounds the tags and lengths of both.
	fieldOverhead = 32
	// largestKept is the size above which memory is not reused.
	largestKept = 1 << 20
)

// codec writes and reads data as Protobuf.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	d := v.(*data)
	out := buffers.Get(len(d.header) + len(d.body) + fieldOverhead)
	*out = protowire.AppendBytes(protowire.AppendTag((*out)[:0], appMetadataField, protowire.BytesType), d.header)
	*out = protowire.AppendBytes(protowire.AppendTag(*out, dataBodyField, protowire.BytesType), d.body)
	return mem.BufferSlice{mem.NewBuffer(out, buffers)}, nil
}

func (codec) Unmarshal(in mem.BufferSlice, v any) error {
	d := v.(*data)
	if cap(d.buffer) > largestKept {
		d.buffer = nil
	}
	*d = data{buffer: slices.Grow(d.buffer[:0], in.Len())[:in.Len()]}
	in.CopyTo(d.buffer)
	for rest := d.buffer; len(rest) > 0; {
		field, kind, n := protowire.ConsumeTag(rest)
		value, m := protowire.ConsumeBytes(rest[max(n, 0):])
		switch {
		case n < 0 || m < 0 || kind != protowire.BytesType:
			return errors.New("the message is not a FlightData")
		case field == appMetadataField:
			d.header = value
		case field == dataBodyField:
			d.body = value
		}
		rest = rest[n+m:]
	}
	return nil
}

// pool lends memory by powers of two. Unlike gRPC's own it does not clear it.
type pool [21]sync.Pool

var buffers = new(pool)

func (p *pool) Get(length int) *[]byte {
	class := bits.Len(uint(max(length, 1) - 1))
	if class >= len(p) {
		return new(make([]byte, length))
	} else if kept, ok := p[class].Get().(*[]byte); ok {
		*kept = (*kept)[:length]
		return kept
	}
	return new(make([]byte, length, 1<<class))
}

func (p *pool) Put(buffer *[]byte) {
	if class := bits.Len(uint(cap(*buffer))) - 1; class >= 0 && class < len(p) {
		p[class].Put(buffer)
	}
}
