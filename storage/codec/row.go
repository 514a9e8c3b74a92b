package codec

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// A stored row is a series of fields, each a varint of column id<<2 | form and
// then a payload. Going by id lets a reader skip the columns that it does not
// want, and read rows that were written before a column was added.
const (
	formNull  = iota // nothing
	formInt          // a signed varint
	formPair         // two unsigned varints, the halves of a 16-byte value
	formBytes        // a varint length and the raw bytes, little-endian for floats
)

// ErrCorrupt reports stored state that does not decode.
var ErrCorrupt = sqlerr.New(sqlerr.DataCorrupted, "a stored row is damaged")

// Field places one column of a stored row in a batch.
type Field struct {
	ID     uint32
	Column int
	Type   types.Type
	// Missing, if set, is the value in a row that lacks the field.
	Missing *types.Value
	// Former lists the ids under which older rows hold the field, oldest first.
	Former []Former
}

// Former is an id that a field had while its structs had other fields.
type Former struct {
	ID   uint32
	Type types.Type
}

// Fields stores the listed columns under the ids 0, 1, and so on.
func Fields(of []types.Type, columns []int) []Field {
	fields := make([]Field, len(columns))
	for i, c := range columns {
		fields[i] = Field{ID: uint32(i), Column: c, Type: of[c]}
	}
	return fields
}

// Leading returns the list of the first n columns.
func Leading(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// Rows converts between rows of batches and stored values.
type Rows struct {
	fields []Field
	tags   []uint64
	byID   []int // a column, or -1
	// reshaped has, for each former id, the types that the field has had since.
	reshaped map[uint64][]types.Type
}

// NewRows returns the codec of the given fields.
func NewRows(fields []Field) Rows {
	r := Rows{fields: fields}
	for _, f := range fields {
		form := uint64(formInt)
		switch {
		case f.Type.Width() == 0 || f.Type == types.Float32 || f.Type == types.Float64:
			form = formBytes
		case f.Type.Width() == 16:
			form = formPair
		}
		r.tags = append(r.tags, uint64(f.ID)<<2|form)
		r.place(f.ID, f.Column)
		since := []types.Type{f.Type}
		for _, former := range slices.Backward(f.Former) {
			if r.reshaped == nil {
				r.reshaped = map[uint64][]types.Type{}
			}
			since = append([]types.Type{former.Type}, since...)
			r.reshaped[uint64(former.ID)] = since
			r.place(former.ID, f.Column)
		}
	}
	return r
}

func (r *Rows) place(id uint32, column int) {
	for len(r.byID) <= int(id) {
		r.byID = append(r.byID, -1)
	}
	r.byID[id] = column
}

// appendReshaped takes a value through each of some types in turn, so that a field
// that was dropped and added again is NULL.
func appendReshaped(dst, raw []byte, through []types.Type) []byte {
	start := len(dst)
	for i, to := range through[1:] {
		out := types.Reshape(dst, raw, through[i], to)
		dst = append(out[:start], out[len(dst):]...)
		raw = dst[start:]
	}
	return dst
}

// WholeRows returns the codec of all the columns of the given types.
func WholeRows(of []types.Type) Rows { return NewRows(Fields(of, Leading(len(of)))) }

// Append appends the stored form of one row.
func (r Rows) Append(dst []byte, columns []*batch.Column, row int) []byte {
	for i, tag := range r.tags {
		c := columns[r.fields[i].Column]
		if c.IsNull(row) {
			dst = binary.AppendUvarint(dst, tag&^3) // formNull
			continue
		}
		dst = binary.AppendUvarint(dst, tag)
		switch raw := c.Raw(row); tag & 3 {
		case formInt:
			v := loadInt(raw)
			dst = appendUvarint(dst, uint64(v<<1^v>>63))
		case formPair:
			dst = appendUvarint(dst, binary.LittleEndian.Uint64(raw))
			dst = appendUvarint(dst, binary.LittleEndian.Uint64(raw[8:]))
		default:
			dst = AppendSized(dst, raw)
		}
	}
	return dst
}

// Decode appends a stored row to the codec's columns, which are of equal length.
// A column that the row lacks is NULL or its Missing value. One that has been widened
// since, from an integer or a real, is converted.
func (r Rows) Decode(stored []byte, columns []*batch.Column) error {
	if len(r.fields) == 0 {
		return nil
	}
	rows, found := columns[r.fields[0].Column].Len(), 0
	var fixed [16]byte
	in := Reader{rest: stored}
	for len(in.rest) > 0 && found < len(r.fields) {
		tag, raw := uint64(in.rest[0]), fixed[:]
		if tag < 0x80 {
			in.rest = in.rest[1:]
		} else {
			tag = in.Uint()
		}
		switch tag & 3 {
		case formInt:
			binary.LittleEndian.PutUint64(raw, uint64(in.Int()))
		case formPair:
			binary.LittleEndian.PutUint64(raw, in.Uint())
			binary.LittleEndian.PutUint64(raw[8:], in.Uint())
		case formBytes:
			raw = in.Sized()
		}
		if in.damaged || tag>>2 >= uint64(len(r.byID)) || r.byID[tag>>2] < 0 {
			continue
		}
		found++
		switch c := columns[r.byID[tag>>2]]; tag & 3 {
		case formNull:
			c.AppendNull()
		case formBytes:
			if len(raw) == 4 && c.Type() == types.Float64 {
				batch.Append(c, float64(types.Load[float32](raw)))
			} else if r.reshaped != nil && r.reshaped[tag>>2] != nil {
				c.Finish(appendReshaped(c.Buffer(), raw, r.reshaped[tag>>2]))
			} else {
				c.AppendRaw(raw)
			}
		default:
			if c.Type() == types.Numeric {
				c.Finish(decimal.FromInt64(int64(binary.LittleEndian.Uint64(raw))).Pack(c.Buffer()))
			} else if width := c.Type().Width(); width == 8 {
				c.Finish(binary.LittleEndian.AppendUint64(c.Buffer(), binary.LittleEndian.Uint64(raw)))
			} else {
				c.AppendRaw(raw[:width])
			}
		}
	}
	if found < len(r.fields) {
		for _, f := range r.fields {
			if c := columns[f.Column]; c.Len() == rows && f.Missing != nil {
				c.AppendValue(*f.Missing)
			} else if c.Len() == rows {
				c.AppendNull()
			}
		}
	}
	return in.Err()
}

// DecodeRow appends a stored row to b under op.
func (r Rows) DecodeRow(op batch.Op, stored []byte, b *batch.Batch) error {
	b.Ops = append(b.Ops, op)
	return r.Decode(stored, b.Columns)
}
