package avro

import (
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Columns returns a column for each field of the schema's record, or one called "value"
// for a schema of any other type.
func (s *Schema) Columns(mapsAsJSON bool) ([]types.Field, error) {
	choices := s.root.choices()
	if len(choices) != 1 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the schema is a union of %d types", len(choices)).
			WithHint("Name one with option message, or declare the columns.")
	}
	m, root := &mapper{mapsAsJSON: mapsAsJSON, open: choices}, choices[0]
	if root.kind == record {
		return m.fieldsOf(root)
	}
	t, err := m.typeOf(root)
	return []types.Field{{Name: "value", Type: t}}, err
}

// mapper gives Avro's types their SQL types.
type mapper struct {
	mapsAsJSON bool
	// open holds the records that enclose the type at hand.
	open   []*node
	fields int
}

func (m *mapper) fieldsOf(n *node) (fields []types.Field, _ error) {
	if m.fields += len(n.fields); m.fields > fill.MaxFields {
		return nil, fill.ErrFields
	}
	for _, f := range n.fields {
		t, err := m.typeOf(f.node)
		if err != nil {
			return nil, fill.InField(f.parsed.Name, err)
		}
		fields = append(fields, types.Field{Name: f.parsed.Name, Type: t})
	}
	return fields, nil
}

func (m *mapper) typeOf(n *node) (types.Type, error) {
	switch choices := n.choices(); {
	case len(choices) == 0:
		return types.Text, nil
	case len(choices) > 1:
		return m.unionOf(choices)
	case n.kind == union:
		return m.typeOf(choices[0])
	case n.meant.read != nil:
		return n.meant.typ, nil
	case n.kind == dictionary && m.mapsAsJSON, n.kind == record && slices.Contains(m.open, n):
		return types.JSONB, nil
	case n.kind == record:
		m.open = append(m.open, n)
		fields, err := m.fieldsOf(n)
		if m.open = m.open[:len(m.open)-1]; err != nil {
			return types.Unknown, err
		}
		return types.StructOf(fields)
	}
	item, err := m.typeOf(n.item)
	if err != nil {
		return item, err
	} else if n.kind == array {
		return types.Nest(item, 1)
	}
	return types.MapOf(types.Text, item)
}

func (m *mapper) unionOf(choices []*node) (_ types.Type, err error) {
	fields := make([]types.Field, len(choices))
	for i, b := range choices {
		fields[i].Name = b.names[0]
		if fields[i].Type, err = m.typeOf(b); err != nil {
			return types.Unknown, err
		}
	}
	return types.StructOf(fields)
}
