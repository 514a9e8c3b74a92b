package avro

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxPairings bounds the pairs of a schema's type and a column's that are tried. Unions within
// unions would otherwise multiply them.
const maxPairings = 100_000

// Encoder writes rows by one schema. One goroutine uses it.
type Encoder struct{ root writeElement }

type (
	// write appends a value that is not NULL, and writeElement one that may be.
	write        func(dst, raw []byte) ([]byte, error)
	writeElement func(dst []byte, e types.Element) ([]byte, error)
)

// NewEncoder returns an error if the columns do not fit the schema. They do if each has a field
// that can hold its type, and each other field has a default or may be null. A schema that is
// not a record takes a single column.
func NewEncoder(s *Schema, columns []types.Field) (*Encoder, error) {
	row, err := types.StructOf(columns)
	if err != nil {
		return nil, err
	}
	var p planner
	root, err := p.element(s.root, row)
	if err == nil || len(columns) > 1 || s.record() != nil {
		return &Encoder{root}, err
	}
	only, err := p.element(s.root, columns[0].Type)
	return &Encoder{func(dst []byte, e types.Element) ([]byte, error) {
		rest := types.List(e.Raw)
		return only(dst, rest.Next())
	}}, err
}

// Append appends a row, which has an element for each column.
func (e *Encoder) Append(dst []byte, row types.List) ([]byte, error) {
	return e.root(dst, types.Element{Raw: row})
}

// planner pairs a schema's types with SQL's.
type planner struct{ pairings int }

func misfit(n *node, t types.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "type %.200s cannot be written as %s", t, n)
}

var errNotNullable error = sqlerr.New(sqlerr.NotNullViolation, "the schema does not allow NULL")

// tag returns what goes before a value of one of n's branches.
func (n *node) tag(branch *node) []byte {
	if n.kind != union {
		return nil
	}
	return binary.AppendVarint(nil, int64(slices.Index(n.branches, branch)))
}

// encodedNull returns nil unless n is a union that has null.
func (n *node) encodedNull() []byte {
	if at := slices.IndexFunc(n.branches, func(b *node) bool { return b.kind == null }); at >= 0 {
		return n.tag(n.branches[at])
	}
	return nil
}

// element takes the branch of a union that is read back as the same type, or else the first that fits.
func (p *planner) element(n *node, t types.Type) (writeElement, error) {
	choices, err := n.choices(), misfit(n, t)
	if same := slices.IndexFunc(choices, func(b *node) bool { return b.meant.read != nil && b.meant.typ == t }); same > 0 {
		choices[0], choices[same] = choices[same], choices[0]
	}
	for _, branch := range choices {
		var value write
		if value, err = p.value(branch, t); err != nil {
			continue
		}
		tag, absent := n.tag(branch), n.encodedNull()
		return func(dst []byte, e types.Element) ([]byte, error) {
			if !e.Null {
				return value(append(dst, tag...), e.Raw)
			} else if absent == nil {
				return dst, errNotNullable
			}
			return append(dst, absent...), nil
		}, nil
	}
	return nil, err
}

func (p *planner) value(n *node, t types.Type) (write, error) {
	switch p.pairings++; {
	case p.pairings > maxPairings:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the schema has too many unions within unions")
	case n.kind == record && t.IsStruct():
		return p.record(n, t.Fields())
	case n.kind == array && t.IsArray():
		return p.items(nil, n.item, t.Elem())
	case n.kind == dictionary && t.IsMap():
		return p.items(sized(t.Key().Print), n.item, t.Value())
	}
	if w := scalarWriter(n, t); w != nil {
		return w, nil
	}
	return nil, misfit(n, t)
}

// items writes an array or, if it has a key to put before each item, a map, as one block.
func (p *planner) items(key write, n *node, t types.Type) (write, error) {
	item, err := p.element(n, t)
	return func(dst, raw []byte) (_ []byte, err error) {
		rest := types.List(raw)
		count := int64(rest.Len())
		if key != nil {
			count /= 2
		}
		if count > 0 {
			dst = binary.AppendVarint(dst, count)
		}
		for len(rest) > 0 && err == nil {
			if key != nil {
				dst, err = key(dst, rest.Next().Raw)
			}
			if err == nil {
				dst, err = item(dst, rest.Next())
			}
		}
		return append(dst, 0), err
	}, err
}

func (p *planner) record(n *node, columns []types.Field) (_ write, err error) {
	names := fill.NamesOf(columns)
	for i, c := range columns {
		names[i] = append(names[i], validName(c.Name))
	}
	sources := fill.Pair(n.fieldNames(), names)
	for i, c := range columns {
		if !slices.Contains(sources, i) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "%s has no field %q", n, c.Name)
		}
	}
	fields := make([]writeElement, len(n.fields))
	for i, f := range n.fields {
		if sources[i] >= 0 {
			fields[i], err = p.element(f.node, columns[sources[i]].Type)
		} else {
			fields[i], err = f.unfilled()
		}
		if err != nil {
			return nil, fill.InField(f.parsed.Name, err)
		}
	}
	// The first element is for the fields that have no column.
	elements := make([]types.Element, 1+len(columns))
	return func(dst, raw []byte) (_ []byte, err error) {
		defer clear(elements)
		for i, rest := 1, types.List(raw); len(rest) > 0; i++ {
			elements[i] = rest.Next()
		}
		for i, field := range fields {
			if dst, err = field(dst, elements[1+sources[i]]); err != nil {
				return dst, fill.InField(n.fields[i].parsed.Name, err)
			}
		}
		return dst, nil
	}, nil
}

// unfilled writes a field that has no column.
func (f field) unfilled() (writeElement, error) {
	constant, err := f.encodedDefault()
	if !f.parsed.HasDefault || err != nil {
		if constant = f.encodedNull(); constant == nil {
			return nil, fmt.Errorf("it has neither a column nor a default, and %w", errNotNullable)
		}
	}
	return func(dst []byte, _ types.Element) ([]byte, error) { return append(dst, constant...), nil }, nil
}

// sized puts the length before what w appends.
func sized(w write) write {
	return func(dst, raw []byte) ([]byte, error) {
		out, err := w(dst, raw)
		if err != nil {
			return dst, err
		}
		var length [binary.MaxVarintLen64]byte
		return slices.Insert(out, len(dst), length[:binary.PutVarint(length[:], int64(len(out)-len(dst)))]...), nil
	}
}
