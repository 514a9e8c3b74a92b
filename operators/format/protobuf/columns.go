package protobuf

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/types"
)

// shapeless are the messages that hold whatever they are given.
var shapeless = []string{"google.protobuf.Any", "google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue"}

// Columns returns a column for each field of the selected message. The messages that are
// named in asJSON become jsonb, and so does one where it contains itself.
func (s *Schema) Columns(asJSON []string) ([]types.Field, error) {
	m := &mapper{asJSON: slices.Clone(shapeless)}
	for _, name := range asJSON {
		if slices.Contains(shapeless, name) {
			continue
		}
		named, err := s.Select(name)
		if err != nil {
			return nil, err
		}
		m.asJSON = append(m.asJSON, string(named.message.FullName()))
	}
	return m.fieldsOf(s.message)
}

// mapper gives Protobuf's types their SQL types.
type mapper struct {
	// asJSON also holds the messages that enclose the field at hand.
	asJSON []string
	fields int
}

func (m *mapper) fieldsOf(message protoreflect.MessageDescriptor) (fields []types.Field, _ error) {
	if m.fields += message.Fields().Len(); m.fields > fill.MaxFields {
		return nil, fill.ErrFields
	}
	m.asJSON = append(m.asJSON, string(message.FullName()))
	defer func() { m.asJSON = m.asJSON[:len(m.asJSON)-1] }()
	for _, f := range fieldsOf(message) {
		t, err := m.typeOf(f)
		if err != nil {
			return nil, fill.InField(string(f.Name()), err)
		}
		fields = append(fields, types.Field{Name: string(f.Name()), Type: t})
	}
	return fields, nil
}

func (m *mapper) typeOf(f protoreflect.FieldDescriptor) (types.Type, error) {
	if isMap(f) {
		key := scalarType(f.Message().Fields().Get(0).Kind())
		if !fill.IsInteger(key) {
			key = types.Text
		}
		value, err := m.typeOf(f.Message().Fields().Get(1))
		if err != nil {
			return value, err
		}
		return types.MapOf(key, value)
	}
	t, err := m.elementOf(f)
	if err != nil || !f.IsList() {
		return t, err
	}
	return types.Nest(t, 1)
}

func (m *mapper) elementOf(f protoreflect.FieldDescriptor) (types.Type, error) {
	switch {
	case f.Message() == nil:
		return scalarType(f.Kind()), nil
	case slices.Contains(m.asJSON, string(f.Message().FullName())):
		return types.JSONB, nil
	}
	fields, err := m.fieldsOf(f.Message())
	if err != nil {
		return types.Unknown, err
	}
	return types.StructOf(fields)
}
