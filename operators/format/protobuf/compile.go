package protobuf

import (
	"cmp"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// read appends the raw bytes of a value.
type read func(in *input, dst []byte, v value) []byte

// element adds a value to the list with which dst ends.
func (r read) element(in *input, dst []byte, v value) []byte {
	if out := r(in, dst, v); in.err == nil {
		return types.FinishElement(out, len(dst))
	}
	return dst
}

// compiler makes a read for a writer's field w and a SQL type t. r is the message that the
// declaration's schema has in that place, or nil.
//
// A pair that does not fit compiles to a read that fails, since no record may ever have
// that field. The misfit is returned beside it.
type compiler struct {
	schema *Schema
	// layouts has those that note every field of a message.
	layouts map[protoreflect.MessageDescriptor]*layout
	// parts counts what has been made, as a measure of its memory.
	parts int
}

func (k *compiler) whole(m protoreflect.MessageDescriptor) *layout {
	l := k.layouts[m]
	if l == nil {
		l = newLayout(fieldsOf(m))
		k.layouts[m] = l
		k.parts += len(l.slots) + 1
	}
	return l
}

// fieldsOf returns none for nil.
func fieldsOf(m protoreflect.MessageDescriptor) (fields []protoreflect.FieldDescriptor) {
	for i := 0; m != nil && i < m.Fields().Len(); i++ {
		fields = append(fields, m.Fields().Get(i))
	}
	return fields
}

func namesOf(fields []protoreflect.FieldDescriptor) (names []fill.Names) {
	for _, f := range fields {
		names = append(names, fill.Names{string(f.Name()), f.JSONName()})
	}
	return names
}

// member is a column of a row or a struct.
type member struct {
	name string
	// read is nil if neither schema has the field.
	read read
	// optional is set if the field can be told from its zero. If it is then absent, it is
	// what fallback reads, or else NULL.
	optional, required bool
	fallback           read
}

// message pairs columns with a writer's fields. A column that the declaration's message has
// stands for that field's number, so it survives a renaming. Any other goes by its name.
func (k *compiler) message(w, r protoreflect.MessageDescriptor, columns []types.Field) (_ *layout, members []member, misfit error) {
	written, declared := make([]protoreflect.FieldDescriptor, len(columns)), make([]protoreflect.FieldDescriptor, len(columns))
	wanted, known, taken := fill.NamesOf(columns), fieldsOf(r), map[protoreflect.FieldDescriptor]bool{}
	for i, j := range fill.Pair(wanted, namesOf(known)) {
		if j >= 0 {
			declared[i], written[i] = known[j], w.Fields().ByNumber(known[j].Number())
			taken[written[i]] = true
		}
	}
	offered := fieldsOf(w)
	for i, j := range fill.Pair(wanted, namesOf(offered)) {
		if j >= 0 && declared[i] == nil && !taken[offered[j]] {
			written[i] = offered[j]
		}
	}
	for i, c := range columns {
		m := member{name: c.Name, optional: true}
		if f := cmp.Or(written[i], declared[i]); f != nil {
			var err error
			if m.read, err = k.field(f, declared[i], c.Type); err != nil {
				misfit = cmp.Or(misfit, fill.InField(c.Name, err))
			}
			m.optional, m.required = f.HasPresence(), written[i] != nil && f.Cardinality() == protoreflect.Required
			if f.HasDefault() && f.ContainingOneof() == nil {
				m.fallback = constant(m.read, f)
			}
		}
		members = append(members, m)
	}
	k.parts += len(columns) + 1
	return newLayout(written), members, misfit
}

// constant returns a read that gives the default which a field declares.
func constant(inner read, f protoreflect.FieldDescriptor) read {
	var alone input
	data, v := declaredDefault(f)
	alone.reset(data)
	raw := inner(&alone, nil, v)
	err := alone.err
	return func(in *input, dst []byte, _ value) []byte { return in.keep(append(dst, raw...), err) }
}

var errRequired error = sqlerr.New(sqlerr.NotNullViolation, "it is required, but missing")

// reader returns the read for a member's value, or nil if that is NULL.
func (m *member) reader(in *input, v *value) read {
	switch {
	case v.present() || !m.optional:
		return m.read
	case m.required:
		in.fail(errRequired)
	}
	return m.fallback
}

func describe(f protoreflect.FieldDescriptor) string {
	if f.Message() != nil {
		return "message " + string(f.Message().FullName())
	}
	return f.Kind().String()
}

func mismatch(what string, t types.Type) (read, error) {
	err := fill.Mismatch("Protobuf's "+what, t)
	return func(in *input, dst []byte, _ value) []byte { return in.keep(dst, err) }, err
}

func converted(inner read, from, to types.Type) read {
	if from == to {
		return inner
	}
	convert := fill.Convert(from, to)
	return func(in *input, dst []byte, v value) []byte {
		start := len(dst)
		if dst = inner(in, dst, v); in.err != nil {
			return dst
		}
		return in.keep(convert.Apply(dst, start))
	}
}

func (k *compiler) field(w, declared protoreflect.FieldDescriptor, t types.Type) (read, error) {
	var r protoreflect.MessageDescriptor
	if declared != nil {
		r = declared.Message()
	}
	switch {
	case w.Cardinality() != protoreflect.Repeated:
		return k.single(w, r, t)
	case t == types.JSONB || t == types.Text:
		return converted(func(in *input, dst []byte, v value) []byte { return k.fieldJSON(in, dst, w, v) }, types.JSONB, t), nil
	case isMap(w) && t.IsMap():
		return k.dictionary(w, r, t)
	case t.IsArray():
		return k.list(w, r, t)
	case isMap(w):
		return mismatch("map", t)
	}
	return mismatch("repeated "+describe(w), t)
}

// single compiles one value of a field, whether or not that is repeated.
func (k *compiler) single(w protoreflect.FieldDescriptor, r protoreflect.MessageDescriptor, t types.Type) (read, error) {
	switch natural := scalarType(w.Kind()); {
	case t == types.JSONB:
		return func(in *input, dst []byte, v value) []byte { return k.valueJSON(in, dst, w, v) }, nil
	case w.Message() != nil:
		return k.nested(w, r, t)
	case w.Enum() != nil && fill.IsInteger(t):
		return converted(func(_ *input, dst []byte, v value) []byte { return types.Store(dst, int32(v.bits)) }, types.Int32, t), nil
	case fill.Convert(natural, t) != nil:
		return converted(func(in *input, dst []byte, v value) []byte { return in.appendScalar(dst, w, v) }, natural, t), nil
	}
	return mismatch(describe(w), t)
}

// isWrapper is true of Int32Value and its like.
func isWrapper(m protoreflect.MessageDescriptor) bool {
	if m.ParentFile().Path() != "google/protobuf/wrappers.proto" || m.Fields().Len() != 1 {
		return false
	}
	return !m.Fields().Get(0).IsList() && m.Fields().Get(0).Message() == nil
}

func (k *compiler) nested(w protoreflect.FieldDescriptor, r protoreflect.MessageDescriptor, t types.Type) (read, error) {
	m := w.Message()
	switch n, known := natives[m.FullName()]; {
	case t.IsStruct():
		return k.structure(m, r, t)
	case known && m.Fields().Len() == n.fields && fill.Convert(n.typ, t) != nil:
		l := k.whole(m)
		return converted(func(in *input, dst []byte, v value) []byte {
			values := in.open(l, v)
			defer in.close(values)
			return in.keep(n.build(in, dst, values))
		}, n.typ, t), nil
	case isWrapper(m):
		inner, misfit := k.single(m.Fields().Get(0), nil, t)
		l := k.whole(m)
		return func(in *input, dst []byte, v value) []byte {
			values := in.open(l, v)
			defer in.close(values)
			return inner(in, dst, values[0])
		}, misfit
	case t == types.Text:
		return converted(func(in *input, dst []byte, v value) []byte { return k.valueJSON(in, dst, w, v) }, types.JSONB, t), nil
	}
	return mismatch(describe(w), t)
}

func (k *compiler) structure(w, r protoreflect.MessageDescriptor, t types.Type) (read, error) {
	l, members, misfit := k.message(w, r, t.Fields())
	return func(in *input, dst []byte, v value) []byte {
		values := in.open(l, v)
		for i := 0; i < len(members) && in.err == nil; i++ {
			if read := members[i].reader(in, &values[i]); read != nil {
				dst = read.element(in, dst, values[i])
			} else {
				dst = types.AppendElement(dst, types.Element{Null: true})
			}
			if !in.fits(dst) {
				in.within("field %q", members[i].name)
			}
		}
		in.close(values)
		return dst
	}, misfit
}

func (k *compiler) list(w protoreflect.FieldDescriptor, r protoreflect.MessageDescriptor, t types.Type) (read, error) {
	item, misfit := k.single(w, r, t.Elem())
	wire := wireType(w.Kind())
	return func(in *input, dst []byte, v value) []byte {
		e := in.elements(v, wire)
		for n := 1; e.next(); n++ {
			if dst = item.element(in, dst, e.value); !in.fits(dst) {
				in.within("element %d", n)
			}
		}
		return dst
	}, misfit
}

// dictionary keeps the last of the values of a key that is repeated.
func (k *compiler) dictionary(w protoreflect.FieldDescriptor, r protoreflect.MessageDescriptor, t types.Type) (read, error) {
	l, wire := k.whole(w.Message()), wireType(w.Kind())
	if r != nil && r.Fields().Len() == 2 {
		r = r.Fields().Get(1).Message()
	}
	key, keyMisfit := k.single(l.slots[0].field, nil, t.Key())
	item, misfit := k.single(l.slots[1].field, r, t.Value())
	return func(in *input, dst []byte, v value) []byte {
		from, e := len(dst), in.elements(v, wire)
		for n := 1; e.next(); n++ {
			entry := in.open(l, e.value)
			dst = item.element(in, key.element(in, dst, entry[0]), entry[1])
			if in.close(entry); !in.fits(dst) {
				in.within("entry %d", n)
			}
		}
		if in.err == nil {
			dst, _ = t.FinishMap(dst, from)
		}
		return dst
	}, cmp.Or(keyMisfit, misfit)
}
