package shell

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// jsonPrinter writes an object for each row, on a line of its own, and may enclose them in an array.
type jsonPrinter struct {
	out     *bufio.Writer
	inArray bool
	keys    []string
	oids    []uint32
	types   *pgtype.Map
	rows    int

	line    bytes.Buffer
	strings *json.Encoder // onto line
}

func newJSONPrinter(out *bufio.Writer, fields []pgconn.FieldDescription, inArray bool) *jsonPrinter {
	p := &jsonPrinter{out: out, inArray: inArray, types: pgtype.NewMap()}
	p.strings = json.NewEncoder(&p.line)
	p.strings.SetEscapeHTML(false)
	for _, field := range fields {
		// Readers keep only one value of a key, so a name that comes again gets a number.
		key := field.Name
		isColumn := func(other pgconn.FieldDescription) bool { return other.Name == key }
		for n := 2; slices.Contains(p.keys, key) || n > 2 && slices.ContainsFunc(fields, isColumn); n++ {
			key = fmt.Sprint(field.Name, "_", n)
		}
		p.keys, p.oids = append(p.keys, key), append(p.oids, field.DataTypeOID)
	}
	return p
}

func (p *jsonPrinter) add(values [][]byte) {
	p.line.Reset()
	if p.inArray && p.rows == 0 {
		p.line.WriteString("[\n")
	} else if p.inArray {
		p.line.WriteString(",\n")
	}
	p.line.WriteByte('{')
	for i, value := range values {
		if i > 0 {
			p.line.WriteByte(',')
		}
		p.text(p.keys[i])
		p.line.WriteByte(':')
		p.value(p.oids[i], value)
	}
	if p.line.WriteByte('}'); !p.inArray {
		p.line.WriteByte('\n')
	}
	_, _ = p.out.Write(p.line.Bytes())
	p.rows++
}

func (p *jsonPrinter) text(s string) {
	_ = p.strings.Encode(s)           // a string always can be
	p.line.Truncate(p.line.Len() - 1) // the encoder ends each value with a newline
}

// value keeps every digit of a number. NaN and the infinities, which JSON lacks, are strings.
func (p *jsonPrinter) value(oid uint32, text []byte) {
	switch {
	case text == nil:
		p.line.WriteString("null")
	case oid == pgtype.BoolOID:
		fmt.Fprint(&p.line, string(text) == "t")
	case (isNumber(oid) || oid == pgtype.JSONBOID || oid == pgtype.JSONOID) && json.Compact(&p.line, text) == nil:
	case !p.array(oid, text):
		p.text(string(text))
	}
}

// array reports false, and writes nothing, if the value is no array of a type that it knows.
func (p *jsonPrinter) array(oid uint32, text []byte) bool {
	t, known := p.types.TypeForOID(oid)
	if !known {
		return false
	}
	codec, isArray := t.Codec.(*pgtype.ArrayCodec)
	var a pgtype.Array[pgtype.Text]
	if !isArray || p.types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &a) != nil {
		return false
	}
	count := 1
	for _, dimension := range a.Dims {
		count *= int(dimension.Length)
	}
	if len(a.Dims) > 0 && count != len(a.Elements) { // its rows differ in length
		return false
	}
	p.elements(codec.ElementType.OID, a.Dims, a.Elements)
	return true
}

func (p *jsonPrinter) elements(oid uint32, dimensions []pgtype.ArrayDimension, elements []pgtype.Text) {
	p.line.WriteByte('[')
	if len(elements) > 0 {
		size := len(elements) / int(dimensions[0].Length)
		for i := 0; i < len(elements); i += size {
			if i > 0 {
				p.line.WriteByte(',')
			}
			switch e := elements[i]; {
			case len(dimensions) > 1:
				p.elements(oid, dimensions[1:], elements[i:i+size])
			case e.Valid:
				p.value(oid, append([]byte{}, e.String...))
			default:
				p.value(oid, nil)
			}
		}
	}
	p.line.WriteByte(']')
}

func (*jsonPrinter) printPage() {}

func (p *jsonPrinter) finish() {
	if p.inArray && p.rows == 0 {
		fmt.Fprintln(p.out, "[]")
	} else if p.inArray {
		fmt.Fprintln(p.out, "\n]")
	}
}
