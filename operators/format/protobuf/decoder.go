package protobuf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// partBytes is roughly what a slot and its read occupy, and messageBytes the descriptors
// of a message.
const partBytes, messageBytes = 256, 8 << 10

// Decoder reads the records of one writer's schema.
type Decoder struct {
	input
	compiler
	scratch  fill.Scratch
	declared protoreflect.MessageDescriptor
	columns  []catalog.Column
	exact    bool

	// If indexed is set, each record says which message it is. current is the program of
	// the last record, and indexes is how that named it.
	indexed  bool
	indexes  []byte
	current  *program
	programs map[protoreflect.MessageDescriptor]*program
}

// program reads one type of message, or refuses it.
type program struct {
	layout          *layout
	steps           []step
	refusal, misfit error
}

// step fills one column.
type step struct {
	shortCut
	member
}

// shortCut says how a column takes its usual values without a call. It is never a rule:
// it gives what the member's read would, or declines.
type shortCut struct {
	form form
	// nullable is set if an absent field is plainly NULL.
	nullable bool
	kind     protoreflect.Kind
	width    int
}

type form uint8

const (
	noForm form = iota
	fixedForm
	textForm
	instantForm
)

// NewDecoder compiles a schema for some columns. Its records are bare messages of the type
// that it selects.
func NewDecoder(s *Schema, columns []catalog.Column) *Decoder {
	d := NewIndexedDecoder(s, s, columns, true)
	d.indexed, d.current = false, d.program(s.message)
	return d
}

// NewIndexedDecoder is NewDecoder for records that begin with Confluent's message indexes.
// declared is the schema that the columns were declared against, or nil. If exact is set,
// a message of another name than the one that it selects is refused.
func NewIndexedDecoder(writer, declared *Schema, columns []catalog.Column, exact bool) *Decoder {
	d := &Decoder{
		compiler: compiler{schema: writer, layouts: map[protoreflect.MessageDescriptor]*layout{}},
		columns:  columns, exact: exact, indexed: true, programs: map[protoreflect.MessageDescriptor]*program{},
	}
	if declared != nil {
		d.declared = declared.message
	}
	return d
}

func (d *Decoder) isDeclared(m protoreflect.MessageDescriptor) bool {
	return d.declared != nil && m != nil && m.Name() == d.declared.Name()
}

func (d *Decoder) program(w protoreflect.MessageDescriptor) *program {
	if p := d.programs[w]; p != nil {
		return p
	}
	p, r := &program{}, d.declared
	if d.programs[w] = p; !d.isDeclared(w) {
		if r = nil; d.exact && d.declared != nil {
			p.refusal = sqlerr.New(sqlerr.DatatypeMismatch, "the record is a message %s, not %s", w.FullName(), d.declared.FullName())
			return p
		}
	}
	var members []member
	p.layout, members, p.misfit = d.message(w, r, fill.FieldsOf(d.columns))
	if r == nil && len(members) > 0 && !slices.ContainsFunc(members, func(m member) bool { return m.read != nil }) {
		p.refusal = sqlerr.New(sqlerr.DatatypeMismatch, "message %s has none of the columns", w.FullName())
	}
	for i, m := range members {
		c, f := &d.columns[i], p.layout.slots[i].field
		if fill.HasDefault(c) {
			m.fallback, m.optional = nil, m.optional || f == nil
		}
		p.steps = append(p.steps, step{shortCutFor(f, m, c), m})
	}
	return p
}

func shortCutFor(f protoreflect.FieldDescriptor, m member, c *catalog.Column) shortCut {
	cut := shortCut{width: c.Type.Width(), nullable: m.optional && !m.required && m.fallback == nil && !c.NotNull && !fill.HasDefault(c)}
	if f == nil || f.Cardinality() == protoreflect.Repeated || c.Modifier.Set {
		return cut
	}
	if isTimestamp(f) && (c.Type == types.Timestamp || c.Type == types.Timestamptz) {
		cut.form = instantForm
	}
	if f.Message() != nil || scalarType(f.Kind()) != c.Type {
		return cut
	}
	if cut.kind = f.Kind(); cut.width > 0 {
		cut.form = fixedForm
	} else if cut.kind == protoreflect.StringKind {
		cut.form = textForm
	}
	return cut
}

// Check returns the columns that have neither a field in the selected message nor a DEFAULT,
// or why that message does not fit the columns.
func (d *Decoder) Check() (absent []string, err error) {
	p := d.program(d.schema.message)
	for i, s := range p.steps {
		if s.read == nil && !fill.HasDefault(&d.columns[i]) {
			absent = append(absent, s.name)
		}
	}
	return absent, cmp.Or(p.refusal, p.misfit)
}

// choose reads the message indexes, and returns what follows them. They are a count and
// then a path through the file's messages, all as zigzag varints. No path means the first.
func (d *Decoder) choose(record []byte) ([]byte, error) {
	if d.current != nil && bytes.HasPrefix(record, d.indexes) {
		return record[len(d.indexes):], nil
	}
	count, at := binary.Varint(record)
	if at <= 0 || count < 0 || count > fill.MaxDepth {
		return nil, malformed("the schema's id is not followed by message indexes")
	}
	var buffer [fill.MaxDepth]int64
	path := buffer[:max(count, 1)]
	for i := range count {
		size := 0
		if path[i], size = binary.Varint(record[at:]); size <= 0 {
			return nil, malformed("the message indexes are cut short")
		}
		at += size
	}
	// Java's client does not count the messages that stand for maps, and the others do.
	m := follow(d.schema.file, path, true)
	if other := follow(d.schema.file, path, false); m == nil || m.IsMapEntry() || !d.isDeclared(m) && d.isDeclared(other) {
		m = other
	}
	if m == nil {
		return nil, malformed("the schema has no message with indexes %v", slices.Clone(path))
	}
	d.current, d.indexes = d.program(m), append(d.indexes[:0], record[:at]...)
	return record[at:], nil
}

func follow(file protoreflect.FileDescriptor, path []int64, countMaps bool) (m protoreflect.MessageDescriptor) {
	level := file.Messages()
	for _, index := range path {
		m = nil
		for i := 0; i < level.Len() && m == nil; i++ {
			if candidate := level.Get(i); countMaps || !candidate.IsMapEntry() {
				if index == 0 {
					m = candidate
				}
				index--
			}
		}
		if m == nil {
			return nil
		}
		level = m.Messages()
	}
	return m
}

// Decode implements format.Decoder.
func (d *Decoder) Decode(record []byte, into []*batch.Column) (err error) {
	switch {
	case record == nil:
		return fill.ErrTombstone
	case len(record) > math.MaxInt32:
		return fill.ErrSize
	case d.indexed:
		if record, err = d.choose(record); err != nil {
			return err
		}
	case len(record) > 0 && record[0] == 0:
		return malformed("the record is no bare message: it starts with a zero byte, as those written through a schema registry do")
	}
	if d.current.refusal != nil {
		return d.current.refusal
	}
	d.reset(record)
	values := d.open(d.current.layout, value{piece: piece{end: int32(len(record))}})
	if err = d.err; err == nil {
		err = d.run(d.current.steps, values, into)
	}
	if d.data = nil; d.Capacity() > 2*fill.MaxRetained {
		d.Release()
	}
	return err
}

func (d *Decoder) run(steps []step, values []value, into []*batch.Column) error {
	for i := range steps {
		s, v, c := &steps[i], &values[i], into[i]
		switch {
		case !v.present() && s.optional:
			if s.nullable {
				if c != nil {
					fill.AppendNull(c, s.width)
				}
				continue
			}
		case s.form == fixedForm:
			if c != nil {
				c.Finish(fill.Fixed(c.Buffer(), rawBits(s.kind, v.bits), s.width))
			}
			continue
		case s.form == textForm && fill.IsASCII(d.data[v.start:v.end]):
			if c != nil {
				c.AppendRaw(d.data[v.start:v.end])
			}
			continue
		case s.form == instantForm && v.next == 0:
			if at, plain := plainInstant(d.data[v.start:v.end]); plain {
				if c != nil {
					c.Finish(fill.Fixed(c.Buffer(), uint64(at), s.width))
				}
				continue
			}
		}
		if err := d.step(&s.member, v, &d.columns[i], c); err != nil {
			fill.Retract(into[:i]...)
			return err
		}
	}
	return nil
}

func (d *Decoder) step(m *member, v *value, declared *catalog.Column, c *batch.Column) error {
	read := m.reader(&d.input, v)
	if d.err != nil {
		return fill.InField(m.name, d.err)
	} else if read == nil {
		return fill.Absent(declared, c)
	}
	buffer := d.scratch.Buffer(c)
	d.room.Open(buffer)
	out := read(&d.input, buffer, *v)
	if d.err == nil && !d.room.Close(out) {
		d.err = fill.ErrSize
	}
	if d.err != nil {
		return fill.InField(m.name, d.err)
	}
	return d.scratch.Finish(declared, c, out, len(buffer))
}

// Size estimates the bytes that the compiled schema occupies.
func (d *Decoder) Size() int { return d.parts*partBytes + len(d.schema.messages)*messageBytes }

// Capacity implements format.Decoder.
func (d *Decoder) Capacity() int {
	return d.scratch.Capacity() + valueBytes*cap(d.values) + pieceBytes*cap(d.pieces)
}

// Release implements format.Decoder.
func (d *Decoder) Release() { d.scratch, d.input = fill.Scratch{}, input{} }
