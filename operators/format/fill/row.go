// Package fill has what decoders share once they have found a value: which column
// it belongs to, how it converts to that column's type, and how much a record may
// make of itself. It is not part of weir's public API.
package fill

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Decoder reads records of one declaration. It serves one goroutine at a time.
type Decoder interface {
	// Decode appends one value to each column, or appends none and says which
	// field was refused and why. into is parallel to the declared columns, with
	// nil for those that nobody uses. They are checked all the same, so whether
	// a record is accepted depends on the declaration alone. A nil record is a
	// tombstone. The record is only lent, with its spare capacity, which may be read.
	Decode(record []byte, into []*batch.Column) error
	// Capacity returns the bytes that the decoder's buffers occupy.
	Capacity() int
	// Release lets go of those buffers. The decoder can still be used.
	Release()
}

// MaxRetained is the size in bytes above which a working buffer is dropped after
// use, so that one huge record does not pin memory.
const MaxRetained = 1 << 20

// ErrTombstone refuses a record that has no value.
var ErrTombstone error = sqlerr.New(sqlerr.InvalidTextRepresentation, "the record is a tombstone: it has no value")

// ErrNoRow is no refusal. It is the answer for a record that is in order but stands for no row.
var ErrNoRow = errors.New("the record has no row")

// Scratch is where the value of a column that nobody uses is built, to be checked.
type Scratch struct{ unused []byte }

// Buffer is c.Buffer, for a column that may be nil.
func (s *Scratch) Buffer(c *batch.Column) []byte {
	if c == nil {
		return s.unused[:0]
	}
	return c.Buffer()
}

// Finish narrows the value buffer[from:] as its column is declared, and appends it.
func (s *Scratch) Finish(declared *catalog.Column, c *batch.Column, buffer []byte, from int) (err error) {
	if declared.Modifier.Set {
		if buffer, err = declared.Type.Fit(buffer[:from], buffer[from:], declared.Modifier, false); err != nil {
			return InField(declared.Name, err)
		}
	}
	if c != nil {
		c.Finish(buffer)
	} else if cap(buffer) <= MaxRetained {
		s.unused = buffer
	}
	return nil
}

// Capacity returns the bytes that the buffer occupies.
func (s *Scratch) Capacity() int { return cap(s.unused) }

// InField says where an error was met.
func InField(name string, err error) error { return fmt.Errorf("field %q: %w", name, err) }

// Null appends a NULL to a column that may be nil, if its declaration allows.
func Null(declared *catalog.Column, c *batch.Column) error { return null(declared, c, "null") }

// Absent is Null for a field that the record lacks, which takes the column's DEFAULT.
func Absent(declared *catalog.Column, c *batch.Column) error {
	if !HasDefault(declared) || declared.Default.Value.Null {
		return null(declared, c, "missing")
	}
	if c != nil {
		c.AppendRaw(declared.Default.Value.Raw)
	}
	return nil
}

// HasDefault reports whether a column has a DEFAULT that applies to records.
func HasDefault(c *catalog.Column) bool { return c.Default != nil && c.Default.Value != nil }

func null(declared *catalog.Column, c *batch.Column, state string) error {
	if declared.NotNull {
		return sqlerr.New(sqlerr.NotNullViolation, "field %q is %s, but its column is NOT NULL", declared.Name, state)
	}
	if c != nil {
		c.AppendNull()
	}
	return nil
}

// AppendNull is c.AppendNull without a call, given the width of c's type.
func AppendNull(c *batch.Column, width int) {
	c.SetNull(c.Len())
	buffer := c.Buffer()
	if width != 0 {
		buffer = append(buffer, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)[:len(buffer)+width]
	}
	c.Finish(buffer)
}

// Fixed appends the low bytes of raw to dst.
func Fixed(dst []byte, raw uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, raw)[:len(dst)+width]
}

// Retract takes back the last value of each column that is not nil.
func Retract(columns ...*batch.Column) {
	for _, c := range columns {
		if c != nil {
			c.Truncate(c.Len() - 1)
		}
	}
}

// AppendNulls adds a NULL to each column that is not nil.
func AppendNulls(columns ...*batch.Column) {
	for _, c := range columns {
		if c != nil {
			c.AppendNull()
		}
	}
}

// IsASCII reports whether text is ASCII without NUL, and so needs no other check.
func IsASCII(text []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	if len(text) < 8 {
		for _, c := range text {
			seen |= uint64(c | (c - 1))
		}
		return seen&highs == 0
	}
	last := binary.LittleEndian.Uint64(text[len(text)-8:])
	for ; len(text) > 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones)
	}
	return (seen|last|(last-ones))&highs == 0
}
