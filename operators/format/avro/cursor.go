package avro

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// cursor is a place in a record. After its first error it is at the end, and all that
// is read is zero, so only loops need to look at err.
type cursor struct {
	data  []byte
	at    int
	err   error
	depth int
	room  fill.Room
	// ends is a stack, with an offset for each field of the structs that are being reordered.
	ends []int
}

func malformed(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, format, args...)
}

var errShort = malformed("the record ends too soon")

var errNull error = sqlerr.New(sqlerr.NullValueNotAllowed, "the record is Avro's null")

func (c *cursor) checkEnd() error {
	if c.at < len(c.data) {
		return malformed("%d bytes follow the last field, so another schema wrote the record", len(c.data)-c.at)
	}
	return c.err
}

func (c *cursor) reset(data []byte) {
	c.data, c.at, c.err, c.depth, c.room, c.ends = data, 0, nil, 0, fill.NewRoom(data), c.ends[:0]
}

// fail takes nil too.
func (c *cursor) fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.at = err, len(c.data)
	}
}

// keep fails if err is not nil, and returns dst.
func (c *cursor) keep(dst []byte, err error) []byte {
	c.fail(err)
	return dst
}

func zigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

func (c *cursor) long() int64 {
	u, n := binary.Uvarint(c.data[c.at:])
	if n == 0 {
		c.fail(errShort)
	} else if n < 0 {
		c.fail(malformed("a number has more than 64 bits"))
	} else {
		c.at += n
	}
	return zigzag(u)
}

func (c *cursor) int() int64 {
	n := c.long()
	if n < math.MinInt32 || n > math.MaxInt32 {
		c.fail(malformed("%d is out of range for an int", n))
	}
	return n
}

func (c *cursor) take(n int64) []byte {
	if n < 0 {
		c.fail(malformed("a length is negative"))
	} else if n > int64(len(c.data)-c.at) {
		c.fail(errShort)
	}
	if c.err != nil {
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) sized() []byte { return c.take(c.long()) }

// index reads the number of a union's branch or an enum's symbol. It returns -1 if it fails.
func (c *cursor) index(count int, of string) int {
	i := c.long()
	if c.err == nil && uint64(i) >= uint64(count) {
		c.fail(malformed("there is no %s %d: the schema has %d", of, i, count))
	}
	if c.err != nil {
		return -1
	}
	return int(i)
}

// enter goes a level down, if it may. The caller calls leave either way.
func (c *cursor) enter() bool {
	if c.depth++; c.depth > fill.MaxDepth {
		c.fail(fill.ErrDepth)
	}
	return c.err == nil
}

func (c *cursor) leave() { c.depth-- }

// spend charges for some values, which may take no bytes and would otherwise cost nothing.
func (c *cursor) spend(values int64) {
	if uint64(values) > math.MaxInt32 || !c.room.Spend(int(values)) {
		c.fail(fill.ErrSize)
	}
}

// fits checks the value that is being built, and reports whether all is still well.
func (c *cursor) fits(dst []byte) bool {
	if !c.room.Holds(dst) {
		c.fail(fill.ErrSize)
	}
	return c.err == nil
}

// more reports whether an array or a map has another item. left counts those of the open
// block. A block begins with its count, which is negative if its size follows.
func (c *cursor) more(left *int64) bool {
	if *left == 0 {
		if *left = c.long(); *left < 0 {
			*left = -*left
			c.long()
		}
		c.spend(*left)
	}
	*left--
	return *left >= 0 && c.err == nil
}

// within says where the error was met, if there is one. Of a path too long for a dead
// letter's reason it keeps the outer end.
func (c *cursor) within(format string, place any) {
	const named = 8 // levels
	if c.err != nil && c.depth <= named {
		c.err = fmt.Errorf(format+": %w", place, c.err)
	}
}

// skip passes a value that no column takes.
func (c *cursor) skip(n *node) {
	switch n.kind {
	case null:
	case boolean:
		c.take(1)
	case integer, long, enum:
		c.long()
	case float:
		c.take(4)
	case double:
		c.take(8)
	case byteString, text:
		c.sized()
	case fixed:
		c.take(int64(n.size))
	case union:
		if i := c.index(len(n.branches), "branch"); i >= 0 {
			c.skip(n.branches[i])
		}
	case record:
		c.spend(int64(len(n.fields)))
		c.enter()
		for i := 0; i < len(n.fields) && c.err == nil; i++ {
			c.skip(n.fields[i].node)
		}
		c.leave()
	default:
		c.enter()
		for left := int64(0); c.more(&left); c.skip(n.item) {
			if n.kind == dictionary {
				c.sized()
			}
		}
		c.leave()
	}
}

// appendJSON appends a value of any type as jsonb. A union is its branch's value.
func (c *cursor) appendJSON(dst []byte, n *node) []byte {
	from := len(dst)
	switch n.kind {
	case null:
		return jsonb.AppendNull(dst)
	case union:
		if i := c.index(len(n.branches), "branch"); i >= 0 {
			return c.appendJSON(dst, n.branches[i])
		}
		return dst
	case record, array, dictionary:
		if n.meant.read != nil {
			break
		}
		if c.enter() {
			dst = c.appendJSONItems(dst, n)
		}
		if c.leave(); c.err != nil {
			return dst
		} else if n.kind == array {
			return c.keep(jsonb.FinishArray(dst, from))
		}
		return c.keep(jsonb.FinishObject(dst, from))
	}
	if dst = n.meant.read(c, dst); c.err != nil {
		return dst
	}
	return c.keep(n.meant.toJSON.Apply(dst, from))
}

func (c *cursor) appendJSONItems(dst []byte, n *node) []byte {
	if n.kind == record {
		for _, f := range n.fields {
			if dst = c.appendJSON(jsonb.FinishString(append(dst, f.parsed.Name...), len(dst)), f.node); !c.fits(dst) {
				c.within("field %q", f.parsed.Name)
				break
			}
		}
		return dst
	}
	for left := int64(0); c.fits(dst) && c.more(&left); dst = c.appendJSON(dst, n.item) {
		if n.kind == dictionary {
			dst = jsonb.FinishString(c.keep(types.Text.ParseText(dst, c.sized())), len(dst))
		}
	}
	return dst
}
