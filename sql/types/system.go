package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// The types of PostgreSQL's system catalogs.
var (
	ObjectID = define("oid", 26, 4, oidBehavior)       // int32, read as unsigned
	Letter   = define(`"char"`, 18, 0, letterBehavior) // one byte, or none

	// A reference is an OID that prints as the name of its object. The cast that makes
	// one looks the name up, and the value keeps it, so printing needs no catalog:
	//
	//	OID (4, big-endian) | name
	RegClass     = defineReference("regclass", 2205)
	RegType      = defineReference("regtype", 2206)
	RegProc      = defineReference("regproc", 24)
	RegProcedure = defineReference("regprocedure", 2202)
	RegNamespace = defineReference("regnamespace", 4089)
	RegRole      = defineReference("regrole", 4096)

	// A vector is an array whose first subscript is 0, written with spaces and no braces.
	Int16Vector = defineVector("int2vector", 22, Int16)
	OIDVector   = defineVector("oidvector", 30, ObjectID)

	References = []Type{RegClass, RegType, RegProc, RegProcedure, RegNamespace, RegRole}
	Vectors    = []Type{Int16Vector, OIDVector}
)

// IsReference reports whether t is one of References.
func (t Type) IsReference() bool { return slices.Contains(References, t) }

// IsVector reports whether t is one of Vectors.
func (t Type) IsVector() bool { return t.describe().zeroBased }

var oidBehavior = behavior{
	parseText:    parser(parseOID),
	appendText:   printer(func(dst []byte, v int32) []byte { return strconv.AppendUint(dst, uint64(uint32(v)), 10) }),
	parseBinary:  infallible(appendSwapped),
	appendBinary: appendSwapped,
	compare:      func(a, b []byte) int { return cmp.Compare(uint32(Load[int32](a)), uint32(Load[int32](b))) },
}

// parseOID also takes a negative integer, for the OID that has its bits.
func parseOID(text []byte) (int32, error) {
	n, err := parseInteger(text, "oid", 64)
	if err == nil && (n < math.MinInt32 || n > math.MaxUint32) {
		err = sqlerr.New(sqlerr.NumericValueOutOfRange, "value "+quoted+" is out of range for type oid", text)
	}
	return int32(n), err
}

// A letter outside ASCII is written as a backslash and three octal digits.
var letterBehavior = behavior{
	parseText: func(dst, text []byte) ([]byte, error) {
		if len(text) == 4 && text[0] == '\\' {
			if n, err := strconv.ParseUint(string(text[1:]), 8, 8); err == nil {
				return appendLetter(dst, []byte{byte(n)}), nil
			}
		}
		return appendLetter(dst, text), nil
	},
	appendText: func(dst, raw []byte) []byte {
		if len(raw) > 0 && raw[0] >= utf8.RuneSelf {
			return strconv.AppendUint(append(dst, '\\'), uint64(raw[0]), 8)
		}
		return append(dst, raw...)
	},
	parseBinary: infallible(appendLetter),
	appendBinary: func(dst, raw []byte) []byte {
		if len(raw) == 0 {
			return append(dst, 0)
		}
		return append(dst, raw...)
	},
	compare: bytes.Compare,
}

// appendLetter appends the first byte, unless that is 0.
func appendLetter(dst, text []byte) []byte {
	if len(text) == 0 || text[0] == 0 {
		return dst
	}
	return append(dst, text[0])
}

const oidBytes = 4

// AppendReference appends the raw bytes of a reference. Without a name it prints as its OID.
func AppendReference(dst []byte, oid uint32, name string) []byte {
	switch dst = binary.BigEndian.AppendUint32(dst, oid); {
	case oid == 0:
		return append(dst, '-')
	case name == "":
		return strconv.AppendUint(dst, uint64(oid), 10)
	}
	return append(dst, name...)
}

// Referent returns the OID in the raw bytes of a reference.
func Referent(raw []byte) uint32 { return binary.BigEndian.Uint32(raw) }

func defineReference(name string, oid uint32) Type {
	return define(name, oid, 0, behavior{
		parseText: func(dst, text []byte) ([]byte, error) {
			n, err := parseOID(text)
			if err != nil && string(text) != "-" { // which stands for 0
				return nil, sqlerr.From(err).WithHint("Only a cast looks a name up, as in 'name'::%s.", name)
			}
			return AppendReference(dst, uint32(n), ""), nil
		},
		appendText: func(dst, raw []byte) []byte { return append(dst, raw[oidBytes:]...) },
		parseBinary: func(dst, wire []byte) ([]byte, error) {
			if len(wire) != oidBytes {
				return nil, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format: type %s takes %d bytes, not %d", name, oidBytes, len(wire))
			}
			return AppendReference(dst, Referent(wire), ""), nil
		},
		appendBinary: func(dst, raw []byte) []byte { return append(dst, raw[:oidBytes]...) },
		compare:      func(a, b []byte) int { return cmp.Compare(Referent(a), Referent(b)) },
	})
}

func defineVector(name string, oid uint32, elem Type) Type {
	const lowerBound = 16 // where the binary format has it
	t := Type{&descriptor{form: arrayForm, name: name, oid: oid, elem: elem, dimensions: 1, zeroBased: true}}
	t.d.behavior = behavior{
		parseText: func(dst, text []byte) (_ []byte, err error) {
			for _, word := range bytes.Fields(bytes.Clone(text)) {
				if dst, err = elem.parseElement(append(dst, word...), len(dst)); err != nil {
					return nil, err
				}
			}
			return dst, nil
		},
		appendText: func(dst, raw []byte) []byte {
			for rest := List(raw); len(rest) > 0; {
				if dst = elem.AppendText(dst, rest.Next().Raw); len(rest) > 0 {
					dst = append(dst, ' ')
				}
			}
			return dst
		},
		parseBinary: t.parseVectorBinary,
		appendBinary: func(dst, raw []byte) []byte {
			out := t.appendArrayBinary(dst, raw)
			if len(raw) > 0 {
				binary.BigEndian.PutUint32(out[len(dst)+lowerBound:], 0)
			}
			return out
		},
		compare: t.compareArrays,
	}
	byName[name] = t
	return t
}

// parseVectorBinary takes an array of one dimension that starts at 0 and has no NULL.
func (t Type) parseVectorBinary(dst, wire []byte) ([]byte, error) {
	const header = 12 // dimensions, whether there are NULLs, and the elements' type
	get, elem := binary.BigEndian.Uint32, t.Elem()
	invalid := sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid %s data", t)
	switch {
	case len(wire) < header || get(wire[8:]) != elem.OID():
		return nil, invalid
	case len(wire) == header && get(wire) == 0:
		return dst, nil
	case len(wire) < header+8 || get(wire) != 1 || get(wire[header+4:]) != 0:
		return nil, invalid
	}
	out, rest, err := elem.parseBinaryElements(dst, wire[header:], wire[header+8:])
	if err != nil || len(rest) > 0 {
		return nil, invalid
	}
	for list := List(out[len(dst):]); len(list) > 0; {
		if list.Next().Null {
			return nil, invalid
		}
	}
	return out, nil
}
