package json

import (
	"encoding/base64"
	"strconv"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// Encoder writes rows as objects, in forms that a Decoder reads back to the same values.
type Encoder struct{ members []member }

type member struct {
	// label is the name as JSON, with what comes before and after it.
	label  []byte
	column int
	value  printer
}

// printer appends a value that is not NULL.
type printer func(dst, raw []byte) []byte

func (p printer) element(dst []byte, e types.Element) []byte {
	if e.Null {
		return append(dst, "null"...)
	}
	return p(dst, e.Raw)
}

// NewEncoder returns an encoder of the listed columns, of which there is at least one.
func NewEncoder(columns []catalog.Column, listed []int) *Encoder {
	e := &Encoder{}
	for i, c := range listed {
		e.members = append(e.members, member{label(i, columns[c].Name), c, printerOf(columns[c].Type)})
	}
	return e
}

func label(i int, name string) []byte {
	return append(jsonb.AppendQuoted([]byte{"{,"[min(i, 1)]}, []byte(name)), ':')
}

// Append appends one row.
func (e *Encoder) Append(dst []byte, b *batch.Batch, row int) []byte {
	for i := range e.members {
		m := &e.members[i]
		dst = m.value.element(append(dst, m.label...), b.Columns[m.column].Element(row))
	}
	return append(dst, '}')
}

// Printer returns what appends one value of a type, which is not NULL.
func Printer(t types.Type) func(dst, raw []byte) []byte { return printerOf(t) }

func printerOf(t types.Type) printer {
	switch {
	case t.IsArray():
		return listPrinter('[', ']', nil, printerOf(t.Elem()))
	case t.IsMap():
		return listPrinter('{', '}', quoted(t.Key().AppendText), printerOf(t.Value()))
	case t.IsStruct():
		return structPrinter(t.Fields())
	}
	switch t {
	case types.Text:
		return jsonb.AppendQuoted
	case types.Bool:
		return func(dst, raw []byte) []byte { return strconv.AppendBool(dst, types.Load[bool](raw)) }
	case types.Int16, types.Int32, types.Int64, types.JSONB:
		return t.AppendText
	case types.Numeric, types.Float32, types.Float64:
		return numberPrinter(t)
	case types.Bytea:
		return func(dst, raw []byte) []byte {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"')
		}
	}
	return quoted(t.AppendJSONString)
}

// quoted prints text in place, and then behind that as a string, which it moves down.
func quoted(text printer) printer {
	return func(dst, raw []byte) []byte {
		out := text(dst, raw)
		both := jsonb.AppendQuoted(out, out[len(dst):])
		return append(both[:len(dst)], both[len(out):]...)
	}
}

// numberPrinter gives NaN and the infinities as strings, since JSON has no such numbers.
func numberPrinter(t types.Type) printer {
	word := quoted(t.AppendText)
	return func(dst, raw []byte) []byte {
		if out := t.AppendText(dst, raw); out[len(out)-1] <= '9' {
			return out
		}
		return word(dst, raw)
	}
}

func structPrinter(fields []types.Field) printer {
	labels, values := make([][]byte, len(fields)), make([]printer, len(fields))
	for i, f := range fields {
		labels[i], values[i] = label(i, f.Name), printerOf(f.Type)
	}
	return func(dst, raw []byte) []byte {
		if len(fields) == 0 {
			return append(dst, "{}"...)
		}
		for i, rest := 0, types.List(raw); len(rest) > 0; i++ {
			dst = values[i].element(append(dst, labels[i]...), rest.Next())
		}
		return append(dst, '}')
	}
}

// listPrinter prints an array or, if it has a key to put before each item, a map.
func listPrinter(opener, closer byte, key, item printer) printer {
	return func(dst, raw []byte) []byte {
		dst = append(dst, opener)
		for rest := types.List(raw); len(rest) > 0; {
			if key != nil {
				dst = append(key(dst, rest.Next().Raw), ':')
			}
			if dst = item.element(dst, rest.Next()); len(rest) > 0 {
				dst = append(dst, ',')
			}
		}
		return append(dst, closer)
	}
}
