package protobuf

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// A jsonb column has Protobuf's own mapping to JSON, so that it equals what other tools
// print. Since messages can contain themselves, it is read from the descriptors as it goes.

func appendName(dst []byte, name string) []byte {
	return jsonb.FinishString(append(dst, name...), len(dst))
}

// finish ends an array or an object, unless its items have failed.
func (in *input) finish(dst []byte, from int, as func([]byte, int) ([]byte, error)) []byte {
	if in.err != nil {
		return dst
	}
	out, err := as(dst, from)
	if in.fail(err); err != nil {
		return dst
	}
	return out
}

// fieldJSON appends a field with all its elements.
func (k *compiler) fieldJSON(in *input, dst []byte, f protoreflect.FieldDescriptor, v value) []byte {
	if f.Cardinality() != protoreflect.Repeated {
		return k.valueJSON(in, dst, f, v)
	}
	from, e := len(dst), in.elements(v, wireType(f.Kind()))
	if !isMap(f) {
		for in.fits(dst) && e.next() {
			dst = k.valueJSON(in, dst, f, e.value)
		}
		return in.finish(dst, from, jsonb.FinishArray)
	}
	for l := k.whole(f.Message()); in.fits(dst) && e.next(); {
		entry, key := in.open(l, e.value), l.slots[0].field
		if key.Kind() == protoreflect.BoolKind {
			dst = appendName(dst, strconv.FormatBool(entry[0].bits != 0))
		} else {
			dst = in.quoted(dst, key, entry[0])
		}
		dst = k.valueJSON(in, dst, l.slots[1].field, entry[1])
		in.close(entry)
	}
	return in.finish(dst, from, jsonb.FinishObject)
}

// quoted appends a scalar's text as a string.
func (in *input) quoted(dst []byte, f protoreflect.FieldDescriptor, v value) []byte {
	raw := in.appendScalar(dst, f, v)
	out := scalarType(f.Kind()).AppendText(raw, raw[len(dst):])
	return jsonb.FinishString(append(out[:len(dst)], out[len(raw):]...), len(dst))
}

// valueJSON appends one value of a field.
func (k *compiler) valueJSON(in *input, dst []byte, f protoreflect.FieldDescriptor, v value) []byte {
	t := scalarType(f.Kind())
	switch f.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return k.messageJSON(in, dst, f.Message(), v)
	case protoreflect.BytesKind:
		return jsonb.FinishString(base64.StdEncoding.AppendEncode(dst, in.bytes(v)), len(dst))
	case protoreflect.StringKind, protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return in.quoted(dst, f, v)
	case protoreflect.EnumKind:
		if f.Enum().FullName() == "google.protobuf.NullValue" {
			return jsonb.AppendNull(dst)
		} else if f.Enum().Values().ByNumber(protoreflect.EnumNumber(v.bits)) != nil {
			return in.quoted(dst, f, v)
		}
		return in.asJSON(types.Store(dst, int32(v.bits)), len(dst), types.Int32)
	}
	return in.asJSON(in.appendScalar(dst, f, v), len(dst), t)
}

// asJSON converts the value dst[from:] where it lies.
func (in *input) asJSON(dst []byte, from int, t types.Type) []byte {
	out := in.keep(t.AppendJSONB(dst, types.Element{Raw: dst[from:]}))
	return append(out[:from], out[len(dst):]...)
}

// specials counts the fields of the well-known messages, other than wrappers, that are not
// written as an object of those fields.
var specials = map[protoreflect.FullName]int{
	timestampName: 2, durationName: 2, "google.protobuf.Any": 2, "google.protobuf.FieldMask": 1,
	"google.protobuf.Struct": 1, "google.protobuf.ListValue": 1, "google.protobuf.Value": 6,
}

func isSpecial(m protoreflect.MessageDescriptor) bool {
	fields, ok := specials[m.FullName()]
	return ok && fields == m.Fields().Len() || isWrapper(m)
}

func (k *compiler) messageJSON(in *input, dst []byte, m protoreflect.MessageDescriptor, v value) []byte {
	if !isSpecial(m) {
		return in.finish(k.membersJSON(in, dst, m, v), len(dst), jsonb.FinishObject)
	}
	l := k.whole(m)
	values := in.open(l, v)
	defer in.close(values)
	if in.err != nil {
		return dst
	}
	switch m.Name() {
	case "Timestamp":
		seconds, nanos, err := instant(values)
		text := appendNanos(time.Unix(seconds, 0).UTC().AppendFormat(dst, "2006-01-02T15:04:05"), nanos)
		return in.keep(jsonb.FinishString(append(text, 'Z'), len(dst)), err)
	case "Duration":
		seconds, nanos, err := duration(values)
		text := dst
		if seconds < 0 || nanos < 0 {
			text, seconds, nanos = append(text, '-'), -seconds, -nanos
		}
		return in.keep(jsonb.FinishString(append(appendNanos(strconv.AppendInt(text, seconds, 10), nanos), 's'), len(dst)), err)
	case "FieldMask":
		return in.maskJSON(dst, values[0])
	case "Any":
		return k.anyJSON(in, dst, values[0], values[1])
	case "Value":
		for i := range m.Fields().Len() {
			if values[i].present() {
				return k.fieldJSON(in, dst, l.slots[i].field, values[i])
			}
		}
		return jsonb.AppendNull(dst)
	}
	return k.fieldJSON(in, dst, l.slots[0].field, values[0])
}

// membersJSON appends a name and a value for each field that is set.
func (k *compiler) membersJSON(in *input, dst []byte, m protoreflect.MessageDescriptor, v value) []byte {
	l := k.whole(m)
	values := in.open(l, v)
	for i := 0; i < m.Fields().Len() && in.err == nil; i++ {
		if s, v := &l.slots[i], values[i]; s.isSet(v) {
			dst = k.fieldJSON(in, appendName(dst, s.field.JSONName()), s.field, v)
		} else if s.field.Cardinality() == protoreflect.Required {
			in.fail(errRequired)
		}
		if !in.fits(dst) {
			in.within("field %q", l.slots[i].field.Name())
		}
	}
	in.close(values)
	return dst
}

// isSet is false for a zero that cannot be told from an absent field.
func (s *slot) isSet(v value) bool {
	switch {
	case !v.present() || s.field.HasPresence():
		return v.present()
	case s.packable:
		return v.start < v.end || v.next != 0
	}
	return s.chained || v.bits != 0 || !isNumeric(s.wire) && v.start < v.end
}

// appendNanos appends a fraction of 0, 3, 6 or 9 digits.
func appendNanos(dst []byte, nanos int64) []byte {
	if nanos == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+nanos, 10)
	for dst[point] = '.'; bytes.HasSuffix(dst[point:], []byte("000")); {
		dst = dst[:len(dst)-3]
	}
	return dst
}

// maskJSON appends the paths in camel case, between commas.
func (in *input) maskJSON(dst []byte, paths value) []byte {
	from, e := len(dst), in.elements(paths, wireType(protoreflect.StringKind))
	for n := 0; e.next(); n++ {
		if n > 0 {
			dst = append(dst, ',')
		}
		start := len(dst)
		path := in.keep(types.Text.ParseText(dst, in.bytes(e.value)))
		dst = path[:start]
		for i := start; i < len(path); i++ {
			if path[i] == '_' && i+1 < len(path) && 'a' <= path[i+1] && path[i+1] <= 'z' {
				i++
				path[i] -= 'a' - 'A'
			}
			dst = append(dst, path[i])
		}
	}
	return jsonb.FinishString(dst, from)
}

// anyJSON unpacks a message that the schema defines. Any other stays bytes.
func (k *compiler) anyJSON(in *input, dst []byte, url, packed value) []byte {
	from, name := len(dst), in.bytes(url)
	if len(name) > 0 {
		dst = appendName(dst, "@type")
		dst = jsonb.FinishString(in.keep(types.Text.ParseText(dst, name)), len(dst))
	}
	switch m := k.schema.messages[string(name[bytes.LastIndexByte(name, '/')+1:])]; {
	case m != nil && isSpecial(m):
		dst = k.messageJSON(in, appendName(dst, "value"), m, packed)
	case m != nil:
		dst = k.membersJSON(in, dst, m, packed)
	case packed.start < packed.end:
		dst = appendName(dst, "value")
		dst = jsonb.FinishString(base64.StdEncoding.AppendEncode(dst, in.bytes(packed)), len(dst))
	}
	return in.finish(dst, from, jsonb.FinishObject)
}
