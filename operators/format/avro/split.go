package avro

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
)

// record returns the record that the schema is, or may be if it is not null. Else it returns nil.
func (s *Schema) record() *node {
	if s != nil {
		if choices := s.root.choices(); len(choices) == 1 && choices[0].kind == record {
			return choices[0]
		}
	}
	return nil
}

// Field returns the schema of one of a record's fields, or nil. s may be nil.
func (s *Schema) Field(name string) *Schema {
	if n := s.record(); n != nil {
		for _, f := range n.fields {
			if f.parsed.Name == name {
				return &Schema{root: f.node}
			}
		}
	}
	return nil
}

// Splitter finds fields of a record, each to be decoded by the schema that Field gives.
type Splitter struct {
	cursor
	schema *Schema
	fields []field
	// parts has, for each field, the index of its name, or -1.
	parts []int
}

// NewSplitter returns a Splitter for some fields of a schema that has one.
func NewSplitter(s *Schema, names ...string) *Splitter {
	sp := &Splitter{schema: s, fields: s.record().fields}
	for _, f := range sp.fields {
		sp.parts = append(sp.parts, slices.Index(names, f.parsed.Name))
	}
	return sp
}

// Split sets the part for each name: nil if the field is null or absent.
func (s *Splitter) Split(record []byte, parts [][]byte) error {
	clear(parts)
	s.reset(bytes.TrimPrefix(record, s.schema.marker))
	defer s.reset(nil)
	if s.isNull(s.schema.root) {
		return errNull
	}
	if s.schema.root.kind == union {
		s.index(len(s.schema.root.branches), "branch")
	}
	for i, f := range s.fields {
		start, null := s.at, s.isNull(f.node)
		if s.skip(f.node); s.err != nil {
			return fill.InField(f.parsed.Name, s.err)
		}
		if s.parts[i] >= 0 && !null {
			parts[s.parts[i]] = s.data[start:s.at]
		}
	}
	return s.checkEnd()
}

// isNull looks at the next value without taking it.
func (c *cursor) isNull(n *node) bool {
	if n.kind == union {
		ahead := cursor{data: c.data, at: c.at}
		i := ahead.index(len(n.branches), "branch")
		return i >= 0 && n.branches[i].kind == null
	}
	return n.kind == null
}
