// Package json decodes JSON objects straight into columns, in one pass and
// without allocating. It is not part of weir's public API.
//
// The pass predicts each key from the one before (keys.go), and appends a value
// at once if it is spelled the usual way for its column (direct.go). Any other
// value is only checked for syntax (scanner.go), and converted when the record
// ends (convert.go). By then it is known not to have been superseded, so a value
// that loses to a later key can neither fail the record nor cost much time.
package json

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxRetained is the size in bytes above which a record's working buffers are
// dropped after use, so that one huge record does not pin memory.
const maxRetained = 1 << 20

// Decoder reads records that each hold one JSON object.
type Decoder struct {
	scanner
	keys   keyTable
	fields []field
	epoch  epochMode
	// subject is what errors call the input.
	subject string
	// depth is 1, or more in the decoder of a struct. That one reads a part of
	// another's record, and leaves the offset after that part in end.
	depth, end int
	structs    map[types.Type]*structReader
	// reading is that of the field which is being converted.
	reading Reading

	// serial numbers the records in steps of two. See field.claim.
	serial uint64
	groups []group
	// unescaped and unused are scratch space for a string and for the value of
	// a column that is not built.
	unescaped, unused []byte
}

// field is a declared column, and what the record at hand has said of it.
type field struct {
	// claim is the serial of the last record that had a key for the field, plus
	// one if that key matched exactly. A key of lower claim is ignored.
	claim uint64
	index int
	group *group
	bit   uint64 // in the group
	width int
	direct
	minute     minute
	reading    Reading
	reader     *structReader // if the column is a struct
	start, end int           // the value, while it is deferred
	catalog.Column
}

// group has a bit for each of 64 fields. A field that is neither appended nor
// deferred when the record ends is NULL, unless it is absent and has a default.
type group struct{ declared, notNull, defaulted, appended, deferred uint64 }

// NewDecoder returns a decoder for the columns, under the options of ENCODE JSON.
func NewDecoder(columns []catalog.Column, options *Options) (*Decoder, error) {
	for _, c := range columns {
		if c.Type == types.Unknown || c.Type == types.RowID {
			return nil, sqlerr.Unsupported("reading column %q of type %s from JSON", c.Name, c.Type)
		}
	}
	return newDecoder(columns, options.mode(), 1), nil
}

func newDecoder(columns []catalog.Column, epoch epochMode, depth int) *Decoder {
	d := &Decoder{
		subject: "the record", epoch: epoch, depth: depth, structs: map[types.Type]*structReader{},
		fields: make([]field, len(columns)), groups: make([]group, (len(columns)+63)/64),
	}
	for i, c := range columns {
		d.prepare(c.Type)
		g, bit := &d.groups[i/64], uint64(1)<<(i%64)
		d.fields[i] = field{index: i, group: g, bit: bit, width: c.Type.Width(), direct: directFor(c, depth), minute: firstMinute, reader: d.structs[c.Type], Column: c}
		g.declared |= bit
		if c.NotNull {
			g.notNull |= bit
		}
		if c.Default != nil && c.Default.Value != nil && !c.Default.Value.Null {
			g.defaulted |= bit
		}
	}
	d.keys.init(d.fields)
	return d
}

// Decode implements format.Decoder.
func (d *Decoder) Decode(record []byte, into []*batch.Column) error {
	if record == nil {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "the record is a tombstone: it has no value")
	}
	own := d.data
	borrowed := d.borrow(record)
	if !borrowed {
		d.load(record)
	}
	err := d.decodeAt(0, into)
	if borrowed {
		d.data, d.keys.transient.text = own, nil
	}
	if len(record) > maxRetained {
		d.Release()
	}
	return err
}

// decodeAt appends a row for the object at an offset, or fails and appends nothing.
func (d *Decoder) decodeAt(at int, into []*batch.Column) error {
	d.serial += 2
	err := d.readObject(at, into)
	if err == nil {
		err = d.settle(into)
	}
	for i := range d.groups {
		g, columns := &d.groups[i], into[64*i:]
		if err == nil {
			appendNulls(columns, d.fields[64*i:], g.declared&^g.appended)
		} else {
			retract(columns, g.appended)
		}
		g.appended, g.deferred = 0, 0
	}
	return err
}

// Capacity implements format.Decoder.
func (d *Decoder) Capacity() int {
	size := cap(d.data) + cap(d.unescaped) + cap(d.unused) + cap(d.keys.name) + cap(d.keys.folded)
	for _, r := range d.structs {
		size += r.capacity()
	}
	return size
}

// Release implements format.Decoder.
func (d *Decoder) Release() {
	d.data, d.unescaped, d.unused = nil, nil, nil
	d.keys.name, d.keys.folded, d.keys.transient.text = nil, nil, nil
	for _, r := range d.structs {
		r.release()
	}
}

// readObject makes the pass over the record.
func (d *Decoder) readObject(at int, into []*batch.Column) error {
	data := d.data
	if data[at] != '{' {
		var err error
		if at, err = d.findObject(); err != nil {
			return err
		}
	}
	for k := &d.keys.root; ; {
		next := d.predict(k, at)
		if next != nil {
			at += len(next.text)
		} else if data[at] == '}' && (at+1 == d.length || d.depth > 1) && k != &d.keys.root {
			d.end = at + 1
			return nil
		} else {
			var err error
			if next, at, err = d.readKey(k, at); next == nil {
				return err
			}
		}
		k, at = next, skipSpace(data, at)
		start, f := at, k.field
		if f == nil || f.claim > d.serial+k.exact {
			if at = d.skipValue(at, d.depth); at < 0 {
				return d.syntaxErrorIn(k)
			}
			continue
		}
		g := f.group
		if f.claim >= d.serial {
			retract(into[f.index&^63:], g.appended&f.bit)
			g.appended, g.deferred = g.appended&^f.bit, g.deferred&^f.bit
		}
		if last, end := d.appendRun(k, at, into); last != nil {
			k, at = last, end
			continue
		}
		if at = d.skipValue(at, d.depth); at < 0 {
			return d.syntaxErrorIn(k)
		}
		f.claim, f.start, f.end, g.deferred = d.serial+k.exact, start, at, g.deferred|f.bit
	}
}

// findObject passes a byte-order mark and white space.
func (d *Decoder) findObject() (at int, err error) {
	if mark := []byte("\uFEFF"); bytes.HasPrefix(d.data, mark) {
		at = len(mark)
	}
	problem := "is not a JSON object"
	switch at = skipSpace(d.data, at); {
	case d.data[at] == '{':
		return at, nil
	case at == d.length:
		problem = "is empty"
	case at == 0 && d.data[0] >= 0xfe:
		problem = "is not UTF-8: it looks like UTF-16"
	case at == 0 && d.data[0] == 0:
		problem = "is not JSON: it starts with a zero byte, as those written through a schema registry do"
	case d.skipValue(at, 0) < 0:
		problem += fmt.Sprintf(": it starts with %q", d.data[at:min(at+16, d.length)])
	default:
		problem = "is " + describe(d.data[at]) + ", not a JSON object"
	}
	return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "%s %s", d.subject, problem)
}

// settle converts the deferred values, fills in defaults and checks NOT NULL.
func (d *Decoder) settle(into []*batch.Column) error {
	for i := range d.groups {
		g := &d.groups[i]
		if g.deferred|(g.defaulted|g.notNull)&^g.appended == 0 {
			continue
		}
		for ; g.deferred != 0; g.deferred &= g.deferred - 1 {
			f := &d.fields[64*i+bits.TrailingZeros64(g.deferred)]
			if err := d.appendDeferred(f, into[f.index]); err != nil {
				return fmt.Errorf("field %q: %w", f.Name, err)
			}
			g.appended |= g.deferred & -g.deferred
		}
		for set := g.defaulted &^ g.appended; set != 0; set &= set - 1 {
			if f := &d.fields[64*i+bits.TrailingZeros64(set)]; f.claim < d.serial {
				if g.appended |= f.bit; into[f.index] != nil {
					into[f.index].AppendRaw(f.Default.Value.Raw)
				}
			}
		}
		if missing := g.notNull &^ g.appended; missing != 0 {
			f, state := &d.fields[64*i+bits.TrailingZeros64(missing)], "missing"
			if f.claim >= d.serial {
				state = "null"
			}
			return sqlerr.New(sqlerr.NotNullViolation, "field %q is %s, but its column is NOT NULL", f.Name, state)
		}
	}
	return nil
}

// appendNulls gives a NULL to each column in the set. Where a topic mixes
// shapes most columns are absent, so it clears a fixed size, which needs no call.
func appendNulls(columns []*batch.Column, fields []field, set uint64) {
	for ; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		c := columns[i]
		if c == nil {
			continue
		}
		c.SetNull(c.Len())
		buffer := c.Buffer()
		if width := fields[i].width; width != 0 {
			buffer = append(buffer, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)[:len(buffer)+width]
		}
		c.Finish(buffer)
	}
}

// retract takes back the last value of each column in the set.
func retract(columns []*batch.Column, set uint64) {
	for ; set != 0; set &= set - 1 {
		if c := columns[bits.TrailingZeros64(set)]; c != nil {
			c.Truncate(c.Len() - 1)
		}
	}
}
