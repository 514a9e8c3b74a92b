package catalog

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Function is one overload of a SQL-language function. Calls are inlined when
// they are bound, so no relation depends on it.
type Function struct {
	Schema, Name string
	// Params may have no names.
	Params []types.Field
	Result types.Type
	// SQL is the statement that created it.
	SQL     string
	Comment string `json:",omitempty"`
	Rights  Rights `json:",omitzero"`
}

// Signature returns what tells f from every other function.
func (f *Function) Signature() string {
	return Name{f.Schema, f.Name}.String() + "(" + f.Arguments() + ")"
}

// Arguments lists the types of f's parameters.
func (f *Function) Arguments() string {
	names := make([]string, len(f.Params))
	for i, p := range f.Params {
		names[i] = p.Type.String()
	}
	return strings.Join(names, ", ")
}

// Functions returns the functions by their signatures. The map must not be changed.
func (c *Catalog) Functions() map[string]*Function { return c.functions }

// Overloads returns those of some functions that a name finds along a search path, in
// the order of their signatures. One hides those of later schemas that have its arguments.
func Overloads(among iter.Seq[*Function], path []string, name string) (found []*Function) {
	for _, schema := range path {
		for f := range among {
			if f.Name == name && f.Schema == schema && !slices.ContainsFunc(found, func(other *Function) bool { return other.Arguments() == f.Arguments() }) {
				found = append(found, f)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Function) int { return strings.Compare(a.Signature(), b.Signature()) })
	return found
}

// MoveFunction returns the catalog in which f is in another schema.
func (c *Catalog) MoveFunction(f *Function, schema string) (*Catalog, error) {
	if err := c.CheckSchema(schema); err != nil {
		return nil, err
	}
	return c.editFunction(f, func(f *Function) { f.Schema = schema })
}

// CommentFunction returns the catalog in which f has that comment.
func (c *Catalog) CommentFunction(f *Function, comment string) (*Catalog, error) {
	return c.editFunction(f, func(f *Function) { f.Comment = comment })
}

func (c *Catalog) editFunction(f *Function, edit func(*Function)) (*Catalog, error) {
	current := c.functions[f.Signature()]
	if current == nil {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s has been dropped", f.Signature())
	}
	edited, functions := *current, maps.Clone(c.functions)
	edit(&edited)
	if delete(functions, f.Signature()); functions[edited.Signature()] != nil {
		return nil, sqlerr.New(sqlerr.DuplicateFunction, "function %s already exists", edited.Signature())
	}
	functions[edited.Signature()] = &edited
	return c.WithFunctions(functions), nil
}

// WithFunctions returns the catalog with these functions in place of its own.
func (c *Catalog) WithFunctions(functions map[string]*Function) *Catalog {
	changed := *c
	changed.functions = functions
	return &changed
}
