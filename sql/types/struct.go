package types

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

const recordOID = 2249

// StructOf returns the type of structs with these fields, whose raw bytes are a
// List with an element for each. A field of ROW(...) may be of type Unknown.
func StructOf(fields []Field) (Type, error) {
	d := descriptor{form: structForm, oid: recordOID, fields: slices.Clone(fields), depth: 1}
	var name strings.Builder
	for i := 0; i < len(fields) && name.Len() <= maxNameBytes; i++ {
		if i > 0 {
			name.WriteString(", ")
		}
		name.WriteString(quoteName(fields[i].Name) + " " + fields[i].Type.String())
		d.depth = max(d.depth, fields[i].Type.describe().depth+1)
	}
	d.name = "struct<" + name.String() + ">"
	if err := d.checkLimits(); err != nil {
		return Unknown, err
	}
	return compose(d, func(t Type) behavior {
		return behavior{
			parseText: t.parseStructText, appendText: t.appendNestedText,
			parseBinary: t.parseStructBinary, appendBinary: t.appendStructBinary,
			compare: t.compareStructs,
		}
	}), nil
}

// RowOf returns the type of ROW(...), whose fields are called f1, f2 and so on.
func RowOf(of ...Type) (Type, error) {
	fields := make([]Field, len(of))
	for i, t := range of {
		fields[i] = Field{rowFieldName(i), t}
	}
	return StructOf(fields)
}

func rowFieldName(i int) string { return "f" + strconv.Itoa(i+1) }

// IsStruct reports whether t came from StructOf.
func (t Type) IsStruct() bool { return t.describe().form == structForm }

// IsRow reports whether t is a struct whose fields have the names that RowOf gives.
func (t Type) IsRow() bool {
	for i, f := range t.Fields() {
		if f.Name != rowFieldName(i) {
			return false
		}
	}
	return t.IsStruct()
}

// Fields returns a struct's fields, which must not be changed. Other types have none.
func (t Type) Fields() []Field { return t.describe().fields }

func (t Type) compareStructs(a, b []byte) int {
	as, bs := List(a), List(b)
	for _, f := range t.Fields() {
		if order := f.Type.CompareElements(as.Next(), bs.Next()); order != 0 {
			return order
		}
	}
	return 0
}

// parseStructText reads PostgreSQL's record literal: (1,,"a ""b""").
func (t Type) parseStructText(dst, text []byte) (_ []byte, err error) {
	malformed := func(detail string) ([]byte, error) {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed record literal: "+quoted, text).WithDetail("%s", detail)
	}
	rest := trim(text)
	if len(rest) == 0 || rest[0] != '(' {
		return malformed("Missing left parenthesis.")
	}
	rest = rest[1:]
	for i, f := range t.Fields() {
		if i > 0 && rest[0] != ',' {
			return malformed("Too few columns.")
		}
		from, start := len(dst), rest[min(i, 1):]
		switch dst, rest = appendFieldText(dst, start); len(rest) {
		case 0:
			return malformed("Unexpected end of input.")
		case len(start):
			dst = AppendElement(dst, Element{Null: true})
		default:
			if dst, err = f.Type.parseElement(dst, from); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case len(rest) == 0 || rest[0] != ')':
		return malformed("Too many columns.")
	case len(rest) > 1:
		return malformed("Junk after right parenthesis.")
	}
	return dst, nil
}

// appendFieldText unescapes text up to the comma or parenthesis that ends a field.
func appendFieldText(dst, text []byte) (_, rest []byte) {
	for inQuotes := false; len(text) > 0; text = text[1:] {
		switch c := text[0]; {
		case len(text) > 1 && (c == '\\' || inQuotes && c == '"' && text[1] == '"'):
			text = text[1:]
			dst = append(dst, text[0])
		case c == '"':
			inQuotes = !inQuotes
		case !inQuotes && (c == ',' || c == ')'):
			return dst, text
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}

// On the wire a struct is a record, whose numbers take 32 bits:
//
//	count | { OID | size, -1 for NULL | field }...
func (t Type) appendStructBinary(dst, raw []byte) []byte {
	rest := List(raw)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(t.Fields())))
	for _, f := range t.Fields() {
		dst = f.Type.appendSized(binary.BigEndian.AppendUint32(dst, f.Type.OID()), rest.Next())
	}
	return dst
}

var errStructBinary = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format: the record's length does not match its contents")

func (t Type) parseStructBinary(dst, wire []byte) (_ []byte, err error) {
	get := binary.BigEndian.Uint32
	if len(wire) < 4 {
		return nil, errStructBinary
	}
	if count := get(wire); int(count) != len(t.Fields()) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(t.Fields()))
	}
	wire = wire[4:]
	for i, f := range t.Fields() {
		if len(wire) < 8 {
			return nil, errStructBinary
		}
		oid, size, from := get(wire), get(wire[4:]), len(dst)
		switch wire = wire[8:]; {
		case !f.Type.goesBy(oid):
			return nil, sqlerr.New(sqlerr.DatatypeMismatch,
				"binary data has type %d instead of expected %d (%s) in record column %d", oid, f.Type.OID(), f.Type, i+1)
		case size == wireNull:
			dst = AppendElement(dst, Element{Null: true})
			continue
		case int(size) > len(wire):
			return nil, errStructBinary
		}
		if dst, err = f.Type.ParseBinary(dst, wire[:size]); err != nil {
			return nil, err
		}
		dst, wire = FinishElement(dst, from), wire[size:]
	}
	if len(wire) > 0 {
		return nil, errStructBinary
	}
	return dst, nil
}
