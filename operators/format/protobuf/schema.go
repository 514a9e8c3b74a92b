// Package protobuf decodes Protocol Buffers straight into columns. It is not part of
// weir's public API.
//
// A message's fields come in any order, may be repeated, and may cancel one another. So a
// message is read in two passes. The first notes where the fields lie that count (scan.go).
// The second builds them in the order of the columns, with functions that were compiled
// from the descriptors and the columns' types (compile.go).
package protobuf

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/catalog"
)

// maxBraces bounds the nesting of a source file, which the compiler follows on its stack.
const maxBraces = 1000

// builtin has the imports that Confluent's registry knows without a reference.
//
//go:embed builtin
var builtin embed.FS

// Schema is a file's messages with those of its imports, and one of them that records have.
// It is never changed.
type Schema struct {
	file     protoreflect.FileDescriptor
	messages map[string]protoreflect.MessageDescriptor
	// message is the file's first, unless another was selected.
	message protoreflect.MessageDescriptor
}

// Parse reads source files, of which the last imports the others, or one FileDescriptorSet.
func Parse(ctx context.Context, files catalog.SchemaFiles) (*Schema, error) {
	if len(files) == 0 {
		return nil, errors.New("there is no schema")
	}
	last := files[len(files)-1]
	all, err := compileFiles(ctx, files)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid Protobuf schema: %w", last.Name, err)
	}
	s, seen := &Schema{file: all[len(all)-1], messages: map[string]protoreflect.MessageDescriptor{}}, map[string]bool{}
	for ; len(all) > 0; all = all[1:] {
		if file := all[0]; !seen[file.Path()] {
			seen[file.Path()] = true
			s.add(file.Messages())
			for i := range file.Imports().Len() {
				all = append(all, file.Imports().Get(i))
			}
		}
	}
	if s.file.Messages().Len() == 0 {
		return nil, fmt.Errorf("%s defines no message", last.Name)
	}
	s.message = s.file.Messages().Get(0)
	return s, nil
}

func (s *Schema) add(messages protoreflect.MessageDescriptors) {
	for i := range messages.Len() {
		m := messages.Get(i)
		s.messages[string(m.FullName())] = m
		s.add(m.Messages())
	}
}

// descriptorSet returns nil for a source file.
func descriptorSet(content []byte) *descriptorpb.FileDescriptorSet {
	set := &descriptorpb.FileDescriptorSet{}
	if proto.Unmarshal(content, set) != nil || len(set.File) == 0 || set.File[0].GetName() == "" {
		return nil
	}
	return set
}

// Confluent's serializers register a map as the message that it stands for, with an option
// that no compiler accepts in source. An option that nothing else uses marks it instead.
var spelledEntry = regexp.MustCompile(`\boption\s+map_entry\s*=\s*true\b`)

const entryMark = "option no_standard_descriptor_accessor = true"

func isMap(f protoreflect.FieldDescriptor) bool {
	if !f.IsList() || f.Message() == nil {
		return f.IsMap()
	}
	options, _ := f.Message().Options().(*descriptorpb.MessageOptions)
	fields := f.Message().Fields()
	return options.GetNoStandardDescriptorAccessor() && fields.Len() == 2 && !fields.Get(0).IsList() && fields.Get(0).Message() == nil && !fields.Get(1).IsList()
}

func compileFiles(ctx context.Context, files catalog.SchemaFiles) (all []protoreflect.FileDescriptor, _ error) {
	last := files[len(files)-1]
	if set := descriptorSet(last.Content); set != nil {
		registry, err := protodesc.NewFiles(set)
		if err != nil {
			return nil, fmt.Errorf("%w (protoc needs --include_imports)", err)
		}
		for _, file := range set.File {
			described, _ := registry.FindFileByPath(file.GetName()) // it was just added
			all = append(all, described)
		}
		return all, nil
	}
	found := map[string]protocompile.SearchResult{}
	for _, file := range files {
		if err := checkDepth(file.Content); err != nil {
			return nil, err
		}
		found[file.Name] = protocompile.SearchResult{Source: bytes.NewReader(spelledEntry.ReplaceAll(file.Content, []byte(entryMark)))}
	}
	compiler := protocompile.Compiler{MaxParallelism: 1, Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(
		func(name string) (protocompile.SearchResult, error) {
			if result, ok := found[name]; ok {
				return result, nil
			}
			source, err := builtin.ReadFile("builtin/" + name)
			if err != nil {
				return protocompile.SearchResult{}, fmt.Errorf("import %q: %w", name, fs.ErrNotExist)
			}
			return protocompile.SearchResult{Source: bytes.NewReader(source)}, nil
		}))}
	compiled, err := compiler.Compile(ctx, last.Name)
	if err != nil {
		return nil, err
	}
	return append(all, compiled[0]), nil
}

func checkDepth(source []byte) error {
	depth := 0
	for _, c := range source {
		switch c {
		case '}':
			depth = max(depth-1, 0)
		case '{':
			if depth++; depth > maxBraces {
				return fmt.Errorf("its braces nest more than %d levels deep", maxBraces)
			}
		}
	}
	return nil
}

// Imports returns the files that a source file imports, as far as it can be read.
func Imports(file catalog.SchemaFile) (names []string) {
	if descriptorSet(file.Content) != nil || checkDepth(file.Content) != nil {
		return nil
	}
	tree, err := parser.Parse(file.Name, bytes.NewReader(file.Content), reporter.NewHandler(nil))
	if err != nil {
		return nil // Parse says what is wrong
	}
	for _, declaration := range tree.Decls {
		if imported, ok := declaration.(*ast.ImportNode); ok {
			names = append(names, imported.Name.AsString())
		}
	}
	return names
}

// Select returns the schema of a message, by its full name or, if only one has it, its own.
func (s *Schema) Select(name string) (*Schema, error) {
	selected := *s
	if selected.message = s.messages[strings.TrimPrefix(name, ".")]; selected.message != nil {
		return &selected, nil
	}
	var known []string
	matches := 0
	for full, m := range s.messages {
		if string(m.Name()) == name {
			selected.message = m
			matches++
		}
		if !m.IsMapEntry() && m.ParentFile().Package() != "google.protobuf" {
			known = append(known, full)
		}
	}
	if matches != 1 {
		return nil, fill.Unknown("message in the schema", name, known)
	}
	return &selected, nil
}
