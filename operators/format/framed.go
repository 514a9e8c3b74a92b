package format

import (
	"github.com/weirdb/weir/operators/format/debezium"
	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
)

// maxCompiledBytes bounds what one decoder keeps for the schemas other than its last.
const maxCompiledBytes = 2 << 20

var errUnframed error = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "the record does not begin with a zero byte and a schema's id, as those written through a registry do")

type sized interface {
	// Size is the bytes that a compiled schema occupies, and Capacity those of its buffers.
	Size() int
	Capacity() int
}

// byWriter keeps what has been compiled for each writer's schema.
type byWriter[T sized] struct {
	writers *writers
	compile func(*schema) T

	compiled map[int32]T
	// last is that of lastID, unless compiled is nil.
	last   T
	lastID int32
}

// find returns what reads a record, and the record without its frame.
func (b *byWriter[T]) find(record []byte) (_ T, rest []byte, _ error) {
	id, rest, framed := registry.CutFrame(record)
	switch {
	case record == nil:
		return b.last, nil, fill.ErrTombstone
	case !framed:
		return b.last, nil, errUnframed
	case id == b.lastID && b.compiled != nil:
		return b.last, rest, nil
	}
	found, ok := b.compiled[id]
	if !ok {
		s, err := b.writers.get(id)
		if err != nil {
			return b.last, nil, err
		}
		if b.compiled == nil || b.Capacity() > maxCompiledBytes {
			b.compiled = map[int32]T{}
		}
		found = b.compile(s)
		b.compiled[id] = found
	}
	b.last, b.lastID = found, id
	return found, rest, nil
}

func (b *byWriter[T]) Capacity() (bytes int) {
	for _, c := range b.compiled {
		bytes += c.Size() + c.Capacity()
	}
	return bytes
}

func (b *byWriter[T]) Release() { *b = byWriter[T]{writers: b.writers, compile: b.compile} }

// framedDecoder reads each record by the schema that it names.
type framedDecoder struct{ byWriter[compiled] }

func (d *framedDecoder) Decode(record []byte, into []*batch.Column) error {
	decoder, rest, err := d.find(record)
	if err != nil {
		return err
	}
	return decoder.Decode(rest, into)
}

// framedEnvelope does so for Debezium.
type framedEnvelope struct {
	byWriter[*debezium.AvroEnvelope]
}

func (e *framedEnvelope) Open(record []byte) (*debezium.Parts, error) {
	envelope, rest, err := e.find(record)
	if err != nil {
		return nil, err
	}
	return envelope.Open(rest)
}

// keyDecoder takes keys that are text too, since many producers use a registry only for values.
type keyDecoder struct{ framed, text Decoder }

func (d *keyDecoder) Decode(key []byte, into []*batch.Column) error {
	if _, _, framed := registry.CutFrame(key); framed {
		return d.framed.Decode(key, into)
	}
	return d.text.Decode(key, into)
}

func (d *keyDecoder) Capacity() int { return d.framed.Capacity() + d.text.Capacity() }

func (d *keyDecoder) Release() {
	d.framed.Release()
	d.text.Release()
}
