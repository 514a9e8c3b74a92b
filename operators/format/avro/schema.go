// Package avro decodes Avro's binary encoding straight into columns, and encodes rows.
// It is not part of weir's public API.
//
// A record can only be read by the schema that wrote it. That schema and the declared
// columns are compiled into a Decoder: a step for each of the writer's fields, in the
// writer's order. The columns stand where Avro has a reader's schema, and the schema
// that they were declared against adds what SQL cannot say: aliases and defaults.
package avro

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

type kind uint8

const (
	null kind = iota
	boolean
	integer
	long
	float
	double
	byteString
	text
	fixed
	enum
	array
	dictionary
	record
	union
)

var kinds = map[string]kind{
	"null": null, "boolean": boolean, "int": integer, "long": long, "float": float, "double": double, "bytes": byteString,
	"string": text, "fixed": fixed, "enum": enum, "array": array, "map": dictionary, "record": record, "error": record, "union": union,
}

// node is a type of a schema. A named type has one node, so they can form cycles.
type node struct {
	kind kind
	// names begins with the full name of a named type, and else with that of its kind.
	names    fill.Names
	size     int
	symbols  []string
	item     *node // of an array or a map
	fields   []field
	branches []*node
	// plain reads a scalar as it is encoded, and meant as its logical type has it.
	// They are the same if there is none. A record that stands for a scalar has meant alone.
	plain, meant scalar
	logical      string
	// precision and scale are a decimal's.
	precision, scale int
}

type field struct {
	*node
	parsed *avro.SchemaField
}

// Schema is a parsed schema. It is never changed.
type Schema struct {
	root *node
	// marker begins a record in Avro's single-object encoding.
	marker []byte
}

// lax admits the names that Java's parser has let into registries, such as those with hyphens.
var lax = avro.WithLaxNames(func(name string) error {
	_, err := types.Text.ParseText(nil, []byte(name))
	return err
})

// Parse reads a schema, which is the last file, after those that it refers to.
func Parse(files catalog.SchemaFiles) (*Schema, error) {
	var cache avro.SchemaCache
	var parsed *avro.Schema
	for _, file := range files {
		source := strings.TrimPrefix(string(file.Content), "\uFEFF")
		var err, again error
		if parsed, err = cache.Parse(source, lax); err == nil {
			continue
		}
		if parsed, again = cache.Parse(withoutNullDefaults(source), lax); again != nil {
			return nil, fmt.Errorf("%s is not a valid Avro schema: %w", file.Name, err)
		}
	}
	if parsed == nil {
		return nil, errors.New("there is no schema")
	}
	l := linker{named: map[string]*node{}}
	s := &Schema{root: l.link(parsed.Root(), "")}
	s.marker = binary.LittleEndian.AppendUint64([]byte{0xc3, 0x01}, fingerprint(parsed))
	return s, l.err
}

func fingerprint(s *avro.Schema) uint64 {
	hash := avro.NewRabin()
	_, _ = hash.Write(s.Canonical()) // a hash takes any input
	return hash.Sum64()
}

// withoutNullDefaults mends a schema that gives null as the default of a field that cannot
// be null, as registries have long allowed. A field without a default reads as NULL too.
func withoutNullDefaults(source string) string {
	var tree any
	decoder := json.NewDecoder(strings.NewReader(source))
	if decoder.UseNumber(); decoder.Decode(&tree) != nil || decoder.More() {
		return source
	}
	var mend func(any)
	mend = func(tree any) {
		switch tree := tree.(type) {
		case []any:
			for _, item := range tree {
				mend(item)
			}
		case map[string]any:
			if tree["default"] == nil {
				delete(tree, "default")
			}
			mend([]any{tree["type"], tree["fields"], tree["items"], tree["values"]})
		}
	}
	mend(tree)
	mended, _ := json.Marshal(tree) // it came from JSON
	return string(mended)
}

// linker turns the library's tree, which repeats a type by its name, into nodes.
type linker struct {
	named map[string]*node
	err   error
}

func qualify(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func (l *linker) link(s *avro.SchemaNode, namespace string) *node {
	k, defines := kinds[s.Type]
	if !defines {
		for _, name := range []string{qualify(namespace, s.Type), s.Type} {
			if n := l.named[name]; n != nil {
				return n
			}
		}
		l.err = fmt.Errorf("the schema uses type %q before it defines it", s.Type)
	}
	n := &node{kind: k, names: fill.Names{s.Type}, size: s.Size, symbols: s.Symbols, precision: s.Precision, scale: s.Scale}
	if k == record || k == enum || k == fixed {
		name := qualify(s.Namespace, s.Name)
		n.names = append(fill.Names{name, fill.ShortName(name)}, s.Aliases...)
		l.named[name], namespace = n, name[:max(strings.LastIndexByte(name, '.'), 0)]
	}
	switch k {
	case array:
		n.item = l.link(s.Items, namespace)
	case dictionary:
		n.item = l.link(s.Values, namespace)
	case record:
		for i := range s.Fields {
			n.fields = append(n.fields, field{l.link(&s.Fields[i].Type, namespace), &s.Fields[i]})
		}
		if isVariableDecimal(n) {
			n.meant, n.logical = newScalar(types.Numeric, readVariableDecimal), "decimal"
		}
	case union:
		for i := range s.Branches {
			n.branches = append(n.branches, l.link(&s.Branches[i], namespace))
		}
	default:
		n.plain = plainScalar(n)
		n.meant, n.logical = logicalScalar(n, s)
	}
	return n
}

// String names the type for a message.
func (n *node) String() string {
	switch {
	case n.logical != "":
		return n.logical
	case n.kind == record:
		return "record " + n.names[0]
	case n.kind == enum:
		return "enum " + n.names[0]
	case n.kind == fixed:
		return "fixed " + n.names[0]
	}
	return n.names[0]
}

// choices returns the types other than null that a value of n can have. n may be nil.
func (n *node) choices() []*node {
	if n == nil {
		return nil
	}
	all := []*node{n}
	if n.kind == union {
		all = slices.Clone(n.branches)
	}
	return slices.DeleteFunc(all, func(b *node) bool { return b.kind == null })
}

// answersTo reports whether two types have a name or an alias in common, namespaces aside.
func (n *node) answersTo(other *node) bool {
	return slices.ContainsFunc(n.names, func(a string) bool {
		return slices.ContainsFunc(other.names, func(b string) bool { return fill.ShortName(a) == fill.ShortName(b) })
	})
}

// fieldNames returns those of a record, or none for nil.
func (n *node) fieldNames() (names []fill.Names) {
	if n != nil {
		for _, f := range n.fields {
			names = append(names, append(fill.Names{f.parsed.Name}, f.parsed.Aliases...))
		}
	}
	return names
}

// encodedDefault returns the field's default as a writer would encode it.
func (f field) encodedDefault() ([]byte, error) {
	alone := avro.SchemaNode{Type: "record", Name: "weir.default", Fields: []avro.SchemaField{*f.parsed}}
	s, err := alone.Schema(lax)
	if err != nil {
		return nil, err
	}
	return s.Encode(map[string]any{})
}

// Select returns the schema of one record type that s defines.
func (s *Schema) Select(name string) (*Schema, error) {
	var known []string
	for queue, seen := []*node{s.root}, map[*node]bool{}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n == nil || seen[n] {
			continue
		}
		if seen[n] = true; n.kind == record {
			if slices.Contains(n.names, name) {
				return &Schema{root: n, marker: s.marker}, nil
			}
			known = append(known, n.names[0])
		}
		queue = append(append(queue, n.item), n.branches...)
		for _, f := range n.fields {
			queue = append(queue, f.node)
		}
	}
	return nil, fill.Unknown("record in the schema", name, known)
}
