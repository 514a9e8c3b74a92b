package avro

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Encoder writes rows as records of one schema, which a Decoder reads back to the same values.
// Every field, element and map value is a union with null.
type Encoder struct {
	// Name is that of the record's type, and Schema its definition as JSON.
	Name, Schema string

	listed []int
	fields []writtenField
}

// write appends a value that is not NULL.
type write func(dst, raw []byte) ([]byte, error)

type writtenField struct {
	name  string
	write write
}

// optional appends the branch of a union that begins with null, and the value.
func (w write) optional(dst []byte, e types.Element) ([]byte, error) {
	if e.Null {
		return append(dst, 0), nil
	}
	return w(append(dst, 2), e.Raw)
}

// NewEncoder returns an encoder of the listed columns. In names, it replaces with
// underscores what Avro does not allow.
func NewEncoder(name string, columns []catalog.Column, listed []int) (*Encoder, error) {
	e, members := &Encoder{Name: validName(name), listed: listed}, []catalog.Column{}
	if _, reserved := kinds[e.Name]; reserved {
		e.Name += "_"
	}
	for _, c := range listed {
		members = append(members, columns[c])
	}
	schema, fields, err := (&designer{prefix: e.Name}).record(e.Name, members)
	text, _ := json.Marshal(schema) // it has only maps, lists, strings and numbers
	e.Schema, e.fields = string(text), fields
	return e, err
}

// Append appends one row, unless it has a numeric that is no number.
func (e *Encoder) Append(dst []byte, b *batch.Batch, row int) (_ []byte, err error) {
	for i, f := range e.fields {
		if dst, err = f.write.optional(dst, b.Columns[e.listed[i]].Element(row)); err != nil {
			return nil, fill.InField(f.name, err)
		}
	}
	return dst, nil
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_]`)

func validName(name string) string {
	if name = notInNames.ReplaceAllString(name, "_"); name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// definition is a type as a schema has it.
type definition = map[string]any

// designer gives SQL's types their Avro types. A named one can be defined only once.
type designer struct {
	prefix      string
	structs     int
	hasDecimals bool
}

func (d *designer) record(name string, members []catalog.Column) (_ definition, fields []writtenField, _ error) {
	defined := []definition{}
	for _, m := range members {
		schema, w, err := d.design(m.Type, m.Modifier)
		if err != nil {
			return nil, nil, fill.InField(m.Name, err)
		}
		if i := slices.IndexFunc(defined, func(f definition) bool { return f["name"] == validName(m.Name) }); i >= 0 {
			return nil, nil, sqlerr.New(sqlerr.DuplicateColumn, "%q and %q would have the same name in Avro", fields[i].name, m.Name)
		}
		defined = append(defined, definition{"name": validName(m.Name), "type": []any{"null", schema}, "default": nil})
		fields = append(fields, writtenField{m.Name, w})
	}
	return definition{"type": "record", "name": name, "fields": defined}, fields, nil
}

var writtenClocks = map[types.Type]definition{
	types.Date:        {"type": "int", "logicalType": "date"},
	types.Time:        {"type": "long", "logicalType": "time-micros"},
	types.Timestamp:   {"type": "long", "logicalType": "local-timestamp-micros"},
	types.Timestamptz: {"type": "long", "logicalType": "timestamp-micros"},
}

var copiedTypes = map[types.Type]string{types.Bool: "boolean", types.Float32: "float", types.Float64: "double"}

func (d *designer) design(t types.Type, m types.Modifier) (schema any, _ write, _ error) {
	switch {
	case t.IsStruct():
		return d.structure(t)
	case t.IsArray():
		item, w, err := d.design(t.Elem(), m)
		return definition{"type": "array", "items": []any{"null", item}}, listWriter(nil, w), err
	case t.IsMap():
		value, w, err := d.design(t.Value(), types.Modifier{})
		return definition{"type": "map", "values": []any{"null", value}}, listWriter(textWriter(t.Key()), w), err
	case writtenClocks[t] != nil:
		return writtenClocks[t], func(dst, raw []byte) ([]byte, error) { return binary.AppendVarint(dst, fill.Count(t, raw)), nil }, nil
	case copiedTypes[t] != "":
		return copiedTypes[t], write(fill.Convert(t, t)), nil
	case t == types.Int64:
		return "long", writeInteger, nil
	case fill.IsInteger(t):
		return "int", writeInteger, nil
	case t == types.Bytea:
		return "bytes", writeSized, nil
	case t == types.Numeric:
		return d.numeric(m)
	case t == types.UUID:
		return definition{"type": "string", "logicalType": "uuid"}, textWriter(t), nil
	case t == types.JSONB:
		return definition{"type": "string", "connect.name": "io.debezium.data.Json"}, textWriter(t), nil
	}
	return "string", textWriter(t), nil
}

func (d *designer) structure(t types.Type) (definition, write, error) {
	var members []catalog.Column
	for _, f := range t.Fields() {
		members = append(members, catalog.Column{Name: f.Name, Type: f.Type})
	}
	d.structs++
	schema, fields, err := d.record(fmt.Sprint(d.prefix, "_", d.structs), members)
	return schema, func(dst, raw []byte) (_ []byte, err error) {
		rest := types.List(raw)
		for i := 0; i < len(fields) && err == nil; i++ {
			dst, err = fields[i].write.optional(dst, rest.Next())
		}
		return dst, err
	}, err
}

// numeric is Avro's decimal if the column has a scale that fits it, and else Debezium's record
// of a scale and digits.
func (d *designer) numeric(m types.Modifier) (schema any, _ write, _ error) {
	const name = "io.debezium.data.VariableScaleDecimal"
	scaled := m.Set && 0 <= m.Scale && m.Scale <= m.Size
	switch {
	case scaled:
		schema = definition{"type": "bytes", "logicalType": "decimal", "precision": m.Size, "scale": m.Scale}
	case d.hasDecimals:
		schema = name
	default:
		fields := []definition{{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}}
		schema, d.hasDecimals = definition{"type": "record", "name": name, "connect.name": name, "fields": fields}, true
	}
	return schema, func(dst, raw []byte) ([]byte, error) {
		value := decimal.Unpack(raw)
		switch {
		case !value.IsFinite():
			return dst, sqlerr.New(sqlerr.NumericValueOutOfRange, "Avro has no decimal for %s", value.String())
		case scaled:
			value = value.Round(m.Scale)
		default:
			dst = binary.AppendVarint(dst, int64(value.Scale()))
		}
		return finishSized(value.AppendUnscaled(dst), len(dst)), nil
	}, nil
}

func writeInteger(dst, raw []byte) ([]byte, error) {
	return binary.AppendVarint(dst, fill.LoadInteger(raw)), nil
}

func writeSized(dst, raw []byte) ([]byte, error) {
	return append(binary.AppendVarint(dst, int64(len(raw))), raw...), nil
}

// finishSized puts its length before dst[from:].
func finishSized(dst []byte, from int) []byte {
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(dst, from, length[:binary.PutVarint(length[:], int64(len(dst)-from))]...)
}

func textWriter(t types.Type) write {
	if t.IsText() {
		return writeSized
	}
	return func(dst, raw []byte) ([]byte, error) { return finishSized(t.AppendText(dst, raw), len(dst)), nil }
}

// listWriter writes an array or, if it has a key to put before each item, a map.
func listWriter(key, item write) write {
	return func(dst, raw []byte) (_ []byte, err error) {
		rest := types.List(raw)
		if count := rest.Len(); count > 0 && key != nil {
			dst = binary.AppendVarint(dst, int64(count/2))
		} else if count > 0 {
			dst = binary.AppendVarint(dst, int64(count))
		}
		for len(rest) > 0 && err == nil {
			if key != nil {
				dst, _ = key(dst, rest.Next().Raw) // any key has a text
			}
			dst, err = item.optional(dst, rest.Next())
		}
		return append(dst, 0), err
	}
}
