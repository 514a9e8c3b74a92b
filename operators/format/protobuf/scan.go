package protobuf

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
)

// value is what a message has for one field. The zero value is a field that is absent,
// and reads as its type's zero.
type value struct {
	// piece is the last occurrence of a scalar, and the first of a message or a list.
	piece
	// bits is a number as it was encoded. In a chain of pieces it is the last one's link.
	bits uint64
}

func (v *value) present() bool { return v.end > 0 }

// piece is the bytes of one occurrence, without its tag or length. So an element that is
// not packed is a packed list of one, and a message that is merged needs no copy.
type piece struct {
	start, end int32
	// next is the following piece's index in input.pieces plus one, or 0.
	next int32
}

const (
	pieceBytes = 12
	valueBytes = 24
	// maxDense is the greatest field number that is looked up without a map.
	maxDense = 255
)

// layout says which of a message's fields are noted, and where.
type layout struct {
	// slots has those fields. One of no descriptor is never set, or belongs to a oneof, and
	// then its bits are the index of the member that is set, plus one.
	slots  []slot
	dense  []int32 // by field number, an index in slots plus one
	sparse map[protowire.Number]int32
}

type slot struct {
	wire protowire.Type
	// chained is set if occurrences add up, and packable if they may be packed.
	chained, packable bool
	// oneof is the slot of the field's oneof, or 0.
	oneof int32
	field protoreflect.FieldDescriptor
}

// newLayout gives the fields, which may be nil, the first slots. The other members of their
// oneofs get slots too, since setting one clears the rest.
func newLayout(fields []protoreflect.FieldDescriptor) *layout {
	l := &layout{slots: make([]slot, len(fields)), sparse: map[protowire.Number]int32{}}
	for i, f := range fields {
		if f != nil {
			l.place(i, f)
		}
	}
	for i, f := range fields {
		if f == nil || f.ContainingOneof() == nil || f.ContainingOneof().IsSynthetic() || l.slots[i].oneof > 0 {
			continue
		}
		oneof, members := int32(len(l.slots)), f.ContainingOneof().Fields()
		l.slots = append(l.slots, slot{})
		for j := range members.Len() {
			if l.find(members.Get(j).Number()) < 0 {
				l.slots = append(l.slots, slot{})
				l.place(len(l.slots)-1, members.Get(j))
			}
			l.slots[l.find(members.Get(j).Number())].oneof = oneof
		}
	}
	return l
}

func (l *layout) place(i int, f protoreflect.FieldDescriptor) {
	repeated, wire := f.Cardinality() == protoreflect.Repeated, wireType(f.Kind())
	l.slots[i] = slot{field: f, wire: wire, chained: repeated || f.Message() != nil, packable: repeated && isNumeric(wire)}
	if n := int(f.Number()); n > maxDense {
		l.sparse[f.Number()] = int32(i + 1)
	} else {
		l.dense = append(l.dense, make([]int32, max(n+1-len(l.dense), 0))...)
		l.dense[n] = int32(i + 1)
	}
}

// find returns a field's slot, or -1.
func (l *layout) find(n protowire.Number) int32 {
	if int(n) < len(l.dense) {
		return l.dense[n] - 1
	} else if n <= maxDense {
		return -1
	}
	return l.sparse[n] - 1
}

func wireType(k protoreflect.Kind) protowire.Type {
	switch k {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}

func isNumeric(wire protowire.Type) bool {
	return wire != protowire.BytesType && wire != protowire.StartGroupType
}

// input is a record, and what has been noted of the messages in it that are open. After
// its first error nothing more is noted, so only loops need to look at err.
type input struct {
	data   []byte
	err    error
	depth  int
	room   fill.Room
	values []value // a stack
	pieces []piece
}

func malformed(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, format, args...)
}

var errShort = malformed("it is cut short")

func (in *input) reset(data []byte) {
	in.data, in.err, in.depth, in.room, in.values, in.pieces = data, nil, 0, fill.NewRoom(data), in.values[:0], in.pieces[:0]
}

// fail takes nil too.
func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// keep fails if err is not nil, and returns dst.
func (in *input) keep(dst []byte, err error) []byte {
	in.fail(err)
	return dst
}

// fits checks the value that is being built, and reports whether all is still well.
func (in *input) fits(dst []byte) bool {
	if !in.room.Holds(dst) {
		in.fail(fill.ErrSize)
	}
	return in.err == nil
}

// within says where the error was met. Of a path too long for a dead letter's reason it
// keeps the outer end.
func (in *input) within(format string, place any) {
	const named = 8 // levels
	if in.depth <= named {
		in.err = fmt.Errorf(format+": %w", place, in.err)
	}
}

func (in *input) bytes(v value) []byte { return in.data[v.start:v.end] }

// open scans a message, whose pieces are merged, and returns a value for each slot. They
// last until close.
func (in *input) open(l *layout, v value) []value {
	base := len(in.values)
	in.values = append(in.values, make([]value, len(l.slots))...)
	values := in.values[base:]
	if in.depth++; in.depth > fill.MaxDepth {
		in.fail(fill.ErrDepth)
	} else if !in.room.Spend(len(values)) {
		in.fail(fill.ErrSize)
	}
	for p := v.piece; in.err == nil; p = in.pieces[p.next-1] {
		if in.scan(l, values, p); p.next == 0 {
			break
		}
	}
	return values
}

func (in *input) close(values []value) {
	in.values = in.values[:len(in.values)-len(values)]
	in.depth--
}

func (in *input) scan(l *layout, values []value, p piece) {
	data := in.data[:p.end]
	for at := int(p.start); at < len(data); {
		tag, size := uint64(data[at]), 1
		if tag >= 0x80 {
			tag, size = binary.Uvarint(data[at:])
		}
		if size <= 0 || tag>>3 == 0 || tag>>3 > uint64(protowire.MaxValidNumber) {
			in.fail(malformed("byte %d does not begin a field", at))
			return
		}
		at += size
		number, wire := protowire.Number(tag>>3), protowire.Type(tag&7)
		var v value
		var err error
		if wire == protowire.BytesType && at < len(data) && data[at] < 0x80 && at+int(data[at]) < len(data) {
			v.start, v.end = int32(at+1), int32(at+1+int(data[at]))
			at = int(v.end)
		} else {
			v, at, err = in.cut(data, at, number, wire)
		}
		switch i := l.find(number); {
		case err != nil && i >= 0:
			in.fail(fill.InField(string(l.slots[i].field.Name()), err))
			return
		case err != nil:
			in.fail(fmt.Errorf("field number %d: %w", number, err))
			return
		case i < 0:
		case l.slots[i].wire == wire && !l.slots[i].chained && l.slots[i].oneof == 0:
			values[i] = v
		default:
			if in.note(l, values, i, v, wire); in.err != nil {
				return
			}
		}
	}
}

// cut returns the value that is at an offset, and the offset after it.
func (in *input) cut(data []byte, at int, number protowire.Number, wire protowire.Type) (v value, next int, _ error) {
	size := 0
	switch wire {
	case protowire.VarintType, protowire.BytesType:
		if v.bits, size = binary.Uvarint(data[at:]); size < 0 {
			return v, 0, malformed("a number has more than 64 bits")
		} else if size > 0 && wire == protowire.BytesType {
			if at += size; v.bits > uint64(len(data)-at) {
				return v, 0, errShort
			}
			return value{piece: piece{start: int32(at), end: int32(at + int(v.bits))}}, at + int(v.bits), nil
		}
	case protowire.Fixed32Type:
		if len(data)-at >= 4 {
			v.bits, size = uint64(binary.LittleEndian.Uint32(data[at:])), 4
		}
	case protowire.Fixed64Type:
		if len(data)-at >= 8 {
			v.bits, size = binary.LittleEndian.Uint64(data[at:]), 8
		}
	case protowire.StartGroupType:
		return in.cutGroup(data, at, number)
	default:
		return v, 0, malformed("wire type %d cannot begin a value", wire)
	}
	if size == 0 {
		return v, 0, errShort
	}
	v.start, v.end = int32(at), int32(at+size)
	return v, at + size, nil
}

func (in *input) cutGroup(data []byte, start int, number protowire.Number) (_ value, at int, err error) {
	defer func() { in.depth-- }()
	if in.depth++; in.depth > fill.MaxDepth {
		return value{}, 0, fill.ErrDepth
	}
	for at = start; err == nil; {
		inner, wire, size := protowire.ConsumeTag(data[at:])
		switch {
		case size < 0:
			return value{}, 0, malformed("a group does not end")
		case wire == protowire.EndGroupType && inner == number:
			return value{piece: piece{start: int32(start), end: int32(at)}}, at + size, nil
		}
		_, at, err = in.cut(data, at+size, inner, wire)
	}
	return value{}, 0, err
}

// note takes an occurrence that does more than replace the last.
//
// Protobuf's libraries pass over one of the wrong wire type as if the field were unknown.
// That would turn records of another schema into rows of zeros.
func (in *input) note(l *layout, values []value, i int32, v value, wire protowire.Type) {
	s, old := &l.slots[i], &values[i]
	if wire != s.wire && (wire != protowire.BytesType || !s.packable) {
		in.fail(fill.InField(string(s.field.Name()), malformed("wire type %d is not that of %s, so another schema wrote the record", wire, s.field.Kind())))
		return
	}
	if s.oneof > 0 {
		if chosen := int32(values[s.oneof].bits) - 1; chosen >= 0 && chosen != i {
			values[chosen] = value{}
		}
		values[s.oneof].bits = uint64(i) + 1
	}
	switch {
	case !s.chained || !old.present():
		*old = v
	case !in.room.Spend(pieceBytes):
		in.fail(fill.ErrSize)
	default:
		in.pieces = append(in.pieces, v.piece)
		link := &old.next
		if old.next != 0 {
			link = &in.pieces[old.bits-1].next
		}
		*link, old.bits = int32(len(in.pieces)), uint64(len(in.pieces))
	}
}

// elements walks a repeated field.
type elements struct {
	in   *input
	wire protowire.Type
	// rest is what is left of the open piece, which is taken whole if whole is set.
	rest  piece
	whole bool
	value value
}

func (in *input) elements(v value, wire protowire.Type) elements {
	return elements{in: in, wire: wire, rest: v.piece, whole: v.present() && !isNumeric(wire)}
}

// next moves to the next element and reports whether there is one.
func (e *elements) next() bool {
	for e.in.err == nil {
		switch {
		case e.whole:
			e.value = value{piece: piece{start: e.rest.start, end: e.rest.end}}
			e.whole, e.rest.start = false, e.rest.end
			return true
		case e.rest.start < e.rest.end:
			v, at, err := e.in.cut(e.in.data[:e.rest.end], int(e.rest.start), 0, e.wire)
			e.in.fail(err)
			e.value, e.rest.start = v, int32(at)
			return err == nil
		case e.rest.next == 0:
			return false
		}
		e.rest, e.whole = e.in.pieces[e.rest.next-1], !isNumeric(e.wire)
	}
	return false
}
