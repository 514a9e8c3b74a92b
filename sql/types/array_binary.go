package types

import (
	"encoding/binary"

	"github.com/weirdb/weir/sql/sqlerr"
)

// On the wire an array is rectangular, and all its numbers take 32 bits:
//
//	dimensions | has NULLs | the leaves' OID | { length | lower bound }... | { size, -1 for NULL | leaf }...
//
// The empty array has no dimensions.

const wireNull = 1<<32 - 1

// Shape holds the length of each dimension of a rectangular array.
type Shape [MaxDimensions]int

// Shape measures an array along its first elements, and reports whether all
// inner arrays agree with those.
func (t Type) Shape(raw []byte) (s Shape, regular bool) {
	for i, list := 0, List(raw); i < t.Dimensions() && len(list) > 0; i++ {
		s[i] = list.Len()
		list = list.Next().Raw
	}
	return s, hasShape(raw, s[:t.Dimensions()])
}

func hasShape(list List, lengths []int) bool {
	if list.Len() != lengths[0] {
		return false
	}
	for len(lengths) > 1 && len(list) > 0 {
		if e := list.Next(); e.Null || !hasShape(e.Raw, lengths[1:]) {
			return false
		}
	}
	return true
}

// CheckBinary refuses a value that AppendBinary cannot express.
func (t Type) CheckBinary(raw []byte) (err error) {
	if t.Dimensions() > 1 {
		if _, regular := t.Shape(raw); !regular {
			return sqlerr.Unsupported("binary output of an array whose inner arrays are NULL or differ in length").
				WithHint("Cast the array to text, or ask for results in text format.")
		}
	}
	switch d := t.describe(); {
	case d.depth == 0:
	case d.form == mapForm:
		// Its binary format is its text, which takes many levels of quotes to overflow.
		if d.depth > 1 {
			_, err = t.Print(nil, raw)
		}
	default:
		for i, rest := 0, List(raw); len(rest) > 0 && err == nil; i++ {
			if e := rest.Next(); !e.Null {
				err = t.Part(i).CheckBinary(e.Raw)
			}
		}
	}
	return err
}

// appendSized appends an element of an array or a record, after its size.
func (t Type) appendSized(dst []byte, e Element) []byte {
	at := len(dst)
	if dst = binary.BigEndian.AppendUint32(dst, wireNull); !e.Null {
		dst = t.AppendBinary(dst, e.Raw)
		binary.BigEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	}
	return dst
}

// goesBy reports whether a client may call t by an OID.
func (t Type) goesBy(oid uint32) bool {
	known, _ := ByOID(oid)
	return known == t || oid == t.OID()
}

func (t Type) appendArrayBinary(dst, raw []byte) []byte {
	s, _ := t.Shape(raw)
	lengths, leaf, start := s[:t.Dimensions()], t.Leaf(), len(dst)
	if len(raw) == 0 {
		lengths = nil
	}
	put := binary.BigEndian.AppendUint32
	dst = put(put(put(dst, uint32(len(lengths))), 0), leaf.OID())
	for _, n := range lengths {
		dst = put(put(dst, uint32(n)), 1)
	}
	for leaves := t.Leaves(raw); ; {
		e, ok := leaves.Next()
		if !ok {
			return dst
		}
		if dst = leaf.appendSized(dst, e); e.Null {
			dst[start+7] = 1
		}
	}
}

var errArrayBinary = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format: the array's length does not match its contents")

func (t Type) parseArrayBinary(dst, wire []byte) ([]byte, error) {
	get := binary.BigEndian.Uint32
	if len(wire) < 12 || uint64(len(wire)) < 12+8*uint64(get(wire)) {
		return nil, errArrayBinary
	}
	dimensions, oid := int(get(wire)), get(wire[8:])
	if !t.Leaf().goesBy(oid) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d instead of expected %d (%s)", oid, t.Leaf().OID(), t.Leaf())
	}
	bounds, wire := wire[12:12+8*dimensions], wire[12+8*dimensions:]
	empty := dimensions == 0
	for at := 0; at < len(bounds); at += 8 {
		if get(bounds[at:]) == 0 {
			empty = true
		} else if get(bounds[at+4:]) != 1 {
			return nil, errLowerBound
		}
	}
	var err error
	switch {
	case empty:
	case dimensions != t.Dimensions():
		return nil, t.WrongDimensions(sqlerr.InvalidBinaryRepresentation)
	default:
		dst, wire, err = t.Elem().parseBinaryElements(dst, bounds, wire)
	}
	if err == nil && len(wire) > 0 {
		return nil, errArrayBinary
	}
	return dst, err
}

// parseBinaryElements reads as many elements of type t as bounds begins by saying.
func (t Type) parseBinaryElements(dst, bounds, wire []byte) (_, rest []byte, err error) {
	for range binary.BigEndian.Uint32(bounds) {
		if len(wire) < 4 {
			return nil, nil, errArrayBinary
		}
		from := len(dst)
		switch size := binary.BigEndian.Uint32(wire); {
		case t.IsArray():
			dst, wire, err = t.Elem().parseBinaryElements(dst, bounds[8:], wire)
		case size == wireNull:
			dst, wire = AppendElement(dst, Element{Null: true}), wire[4:]
			continue
		case int(size) > len(wire)-4:
			err = errArrayBinary
		default:
			dst, err = t.ParseBinary(dst, wire[4:4+size])
			wire = wire[4+size:]
		}
		if err != nil {
			return nil, nil, err
		}
		dst = FinishElement(dst, from)
	}
	return dst, wire, nil
}
