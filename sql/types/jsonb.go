package types

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// jsonbVersion begins a jsonb on the wire, and is all that sets it apart from a json.
const jsonbVersion = "\x01"

var jsonbBehavior = behavior{
	parseText:  jsonb.Parse,
	appendText: func(dst, raw []byte) []byte { return jsonb.Value(raw).AppendText(dst) },
	parseBinary: func(dst, wire []byte) ([]byte, error) {
		return jsonb.Parse(dst, bytes.TrimPrefix(wire, []byte(jsonbVersion)))
	},
	appendBinary: func(dst, raw []byte) []byte { return jsonb.Value(raw).AppendText(append(dst, jsonbVersion...)) },
	compare:      func(a, b []byte) int { return jsonb.Compare(a, b) },
}

// AppendJSONB appends the jsonb that to_jsonb makes of a value. NULL becomes null.
func (t Type) AppendJSONB(dst []byte, e Element) ([]byte, error) {
	switch {
	case e.Null:
		return jsonb.AppendNull(dst), nil
	case t.IsNested():
		return t.appendNestedJSONB(dst, e.Raw)
	}
	switch t {
	case JSONB:
		return append(dst, e.Raw...), nil
	case Bool:
		return jsonb.AppendBool(dst, Load[bool](e.Raw)), nil
	case Int16, Int32, Int64, Numeric, Float32, Float64:
		out := t.AppendText(dst, e.Raw)
		d, err := decimal.Parse(out[len(dst):])
		return jsonb.AppendNumber(out[:len(dst)], d), err
	}
	return jsonb.FinishString(t.AppendJSONString(dst, e.Raw), len(dst)), nil
}

// AppendJSONBKey appends the string that a value makes as the key of an object.
func (t Type) AppendJSONBKey(dst []byte, e Element) ([]byte, error) {
	switch {
	case e.Null:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "key must not be null")
	case t.IsNested() || t == JSONB:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	case t == Bool:
		var buffer [1]byte
		return jsonb.FinishString(jsonb.Value(jsonb.AppendBool(buffer[:0], Load[bool](e.Raw))).AppendText(dst), len(dst)), nil
	}
	return jsonb.FinishString(t.AppendJSONString(dst, e.Raw), len(dst)), nil
}

// AppendJSONString is AppendText, but with timestamps as ISO 8601 has them.
func (t Type) AppendJSONString(dst, raw []byte) []byte {
	out := t.AppendText(dst, raw)
	text := out[len(dst):]
	if t != Timestamp && !t.HasInstants() {
		return out
	}
	if space := bytes.IndexByte(text, ' '); space >= 0 {
		text[space] = 'T'
	}
	if zone := bytes.LastIndexAny(text, "+-"); zone > bytes.IndexByte(text, 'T') && zone > 0 && bytes.IndexByte(text[zone:], ':') < 0 {
		return slices.Insert(out, len(dst)+zone+len("+00"), ':', '0', '0')
	}
	return out
}

func (t Type) appendNestedJSONB(dst []byte, rest List) (_ []byte, err error) {
	from := len(dst)
	for i := 0; len(rest) > 0; i++ {
		of := t.Elem()
		switch {
		case len(dst)-from > jsonb.MaxBytes:
			return nil, jsonb.ErrSize
		case t.IsStruct():
			dst, of = jsonb.FinishString(append(dst, t.Fields()[i].Name...), len(dst)), t.Fields()[i].Type
		case t.IsMap():
			dst, of = jsonb.FinishString(t.Key().AppendText(dst, rest.Next().Raw), len(dst)), t.Value()
		}
		if dst, err = of.AppendJSONB(dst, rest.Next()); err != nil {
			return nil, err
		}
	}
	if t.IsArray() {
		return jsonb.FinishArray(dst, from)
	}
	return jsonb.FinishObject(dst, from)
}
