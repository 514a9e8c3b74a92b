package definition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
)

// ID tells an object from all others. A schema has no Relation.
type ID struct {
	catalog.Name
	// Signature is a function's types, in parentheses. For an index that has no name it
	// is the definition.
	Signature string
}

// Object is what a CREATE statement makes. A name without a schema is in public.
type Object struct {
	Statement
	ID   ID
	Kind catalog.Kind
	// Reads has the relations and the secrets that it names, and Calls the functions.
	Reads, Calls []catalog.Name
}

// Define returns what a statement defines. That is nil if it is no CREATE, or one whose
// result depends on the moment or the session, as CREATE TABLE AS does.
func Define(s Statement) *Object {
	o := &Object{Statement: s}
	switch c := s.Syntax.(type) {
	case *parser.CreateSchema:
		o.Kind, o.ID.Schema = catalog.SchemaKind, c.Name
	case *parser.Secret:
		if !c.Alter {
			o.Kind, o.ID.Name = catalog.Secret, FullName(c.Name)
		}
	case *parser.Create:
		if !c.Alter && !c.Temporary && (c.Kind != catalog.Table || c.Query == nil) {
			o.Kind, o.ID.Name = c.Kind, FullName(c.Name)
		}
	case *parser.CreateIndex:
		o.Kind, o.ID.Name = catalog.Index, catalog.Name{Schema: FullName(c.Table).Schema, Relation: c.Name.Relation}
		if c.Name.Relation == "" {
			o.ID.Signature = o.Indexes()
		}
	case *parser.Standard:
		if f := c.Node.GetCreateFunctionStmt(); f != nil {
			o.Kind, o.ID = catalog.FunctionKind, ID{inPublic(parser.FunctionName(f.Funcname)), signature(f)}
		}
	}
	if o.Kind == "" {
		return nil
	}
	o.Reads, o.Calls = ddl.References(s.Statement)
	for _, names := range [][]catalog.Name{o.Reads, o.Calls} {
		for i, name := range names {
			names[i] = inPublic(name)
		}
	}
	return o
}

// FullName returns a name as the default search path finds it.
func FullName(n parser.Name) catalog.Name {
	return inPublic(catalog.Name{Schema: n.Schema, Relation: n.Relation})
}

func inPublic(n catalog.Name) catalog.Name {
	n.Schema = cmp.Or(n.Schema, catalog.Public)
	return n
}

func signature(f *pg.CreateFunctionStmt) string {
	types := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		name, _, ok := parser.CanonicalType(p.GetFunctionParameter().GetArgType())
		if types[i] = name; !ok {
			types[i] = "nested"
		}
	}
	return "(" + strings.Join(types, ", ") + ")"
}

// Indexes returns all that the definition of an index says but its name, for comparing.
func (o *Object) Indexes() string {
	return FullName(o.Syntax.(*parser.CreateIndex).Table).String() + " " + parser.Canonical(o.Body())
}

// Quoted returns the object's name as a statement must write it.
func (o *Object) Quoted() string {
	if o.Kind == catalog.SchemaKind {
		return parser.Quote(o.ID.Schema)
	}
	return parser.Quote(o.ID.Schema) + "." + parser.Quote(o.ID.Relation)
}

// String names the object for a message.
func (o *Object) String() string {
	switch {
	case o.Kind == catalog.SchemaKind:
		return "schema " + o.ID.Schema
	case o.ID.Relation == "":
		return "index on " + o.ID.Signature
	}
	return fmt.Sprintf("%s %s%s", o.Kind, o.ID.Name, o.ID.Signature)
}

// Set holds objects, each after those of them that it needs.
type Set struct {
	Objects   []*Object
	byID      map[ID]*Object
	overloads map[catalog.Name][]*Object
}

// NewSet orders objects, and moves none that it need not. Relations cannot need each other in
// a circle. Functions can seem to, since a call is matched to every overload of its name.
func NewSet(objects []*Object) (*Set, error) {
	s := &Set{byID: map[ID]*Object{}, overloads: map[catalog.Name][]*Object{}}
	for _, o := range objects {
		if first := s.byID[o.ID]; first != nil {
			return nil, o.Errorf("%s is defined already, at %s:%d", first, first.File, first.Line)
		}
		if s.byID[o.ID] = o; o.Kind == catalog.FunctionKind {
			s.overloads[o.ID.Name] = append(s.overloads[o.ID.Name], o)
		}
	}
	placed := map[*Object]bool{}
	var place func(o *Object, path []*Object) error
	place = func(o *Object, path []*Object) error {
		if i := slices.Index(path, o); i >= 0 {
			return errCircle(path[i:])
		} else if placed[o] {
			return nil
		}
		for _, needed := range s.Needs(o) {
			if err := place(needed, append(path, o)); err != nil {
				return err
			}
		}
		placed[o], s.Objects = true, append(s.Objects, o)
		return nil
	}
	for _, o := range objects {
		if err := place(o, nil); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func errCircle(circle []*Object) error {
	var names []string
	for _, o := range circle {
		if o.Kind == catalog.FunctionKind {
			return nil
		}
		names = append(names, o.String())
	}
	return circle[0].Errorf("the definitions depend on each other: %s reads %s", strings.Join(names, " reads "), names[0])
}

// Find returns the object that has an ID, or nil.
func (s *Set) Find(id ID) *Object { return s.byID[id] }

// Needs returns the members that must exist before o is created, which need not be one.
func (s *Set) Needs(o *Object) (needed []*Object) {
	if schema := s.byID[ID{Name: catalog.Name{Schema: o.ID.Schema}}]; schema != nil && o.Kind != catalog.SchemaKind {
		needed = append(needed, schema)
	}
	for _, name := range o.Reads {
		if read := s.byID[ID{Name: name}]; read != nil {
			needed = append(needed, read)
		}
	}
	for _, name := range o.Calls {
		if o.Kind != catalog.FunctionKind || name != o.ID.Name { // overloads that call each other stay as they are written
			needed = append(needed, s.overloads[name]...)
		}
	}
	return needed
}
