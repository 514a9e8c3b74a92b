// Package fn is the calling convention of scalar functions: the row that describes
// one, and the adapters that turn a Go function into a loop over columns. It is
// not part of weir's public API.
package fn

import (
	"context"
	"slices"

	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Function is one overload: a row of the table.
type Function struct {
	Name   string
	Params []types.Type
	Result types.Type
	// Variadic lets the last parameter repeat.
	Variadic bool
	// seesNulls shows the kernel rows with NULL arguments. Otherwise they are NULL.
	seesNulls bool
	// Total is set if the function fails on no row.
	Total bool
	// loads is set if the kernel reads arguments, in order, only by Typed.load.
	loads bool
	// Context is the first in which a cast may be used.
	Context Context
	// Check, if set, refuses constant arguments that would fail on every row.
	Check func(constant Constants) error
	// Kernel returns the code for one call, with scratch space of its own.
	Kernel func() Kernel
	// As replaces Kernel in a row that only steers resolution. The arguments
	// are cast to these types, for which there is another row.
	As []types.Type
	// NoArrays keeps Any from taking an array.
	NoArrays bool
	// Volatile is set if the same arguments may give another result.
	Volatile bool
	// Within is set in a row that depends on its Setting, and returns the row for
	// one. The row itself is that of the zero Setting.
	Within func(Setting) *Function
	// Instance is set in a generic row, and returns the row for one type.
	Instance func(t types.Type) (*Function, error)
	// Takes, if set, picks the types that a generic row serves.
	Takes func(t types.Type) bool
	// Derive replaces Kernel in a row that Derived made.
	Derive func(given []types.Type) (*Function, error)
}

// Constants returns an argument of a call, if it is a constant other than NULL.
type Constants func(arg int) (raw []byte, ok bool)

// Any, as a parameter, takes an argument of any type as it is.
var Any = types.Unknown

// Family is a section of the table and of its manual, docs/functions.md.
type Family struct {
	Title, Notes string
	Functions    []*Function
}

// NewFamily returns a family of groups of functions.
func NewFamily(title, notes string, groups ...[]*Function) Family {
	return Family{title, notes, slices.Concat(groups...)}
}

// Context says where a cast occurs. Each allows the casts of those before it.
type Context uint8

const (
	// Implicit is an argument of a function or an operator.
	Implicit Context = iota
	// Assignment is a value stored in a column.
	Assignment
	// Explicit is a cast that the user wrote.
	Explicit
)

// Param returns the type that argument i is to have.
func (f *Function) Param(i int) types.Type { return f.Params[min(i, len(f.Params)-1)] }

// Taking returns a row that also takes other types, by casting them to f's.
func (f *Function) Taking(params ...types.Type) *Function {
	return &Function{Name: f.Name, Params: params, Result: f.Result, Check: f.Check, As: f.Params}
}

// Named returns f under another name.
func (f *Function) Named(name string) *Function {
	renamed := *f
	renamed.Name = name
	return &renamed
}

// Commuted returns f with its two parameters exchanged.
func (f *Function) Commuted() *Function {
	swapped := *f
	swapped.Params = []types.Type{f.Params[1], f.Params[0]}
	swapped.loads = false
	swapped.Kernel = func() Kernel {
		run := f.Kernel()
		return func(c *Call) error {
			slices.Reverse(c.Args)
			return run(c)
		}
	}
	return &swapped
}

// NeverFails promises that f fails on no row.
func (f *Function) NeverFails() *Function {
	f.Total = true
	return f
}

// WithNulls shows f the rows that have NULL arguments.
func (f *Function) WithNulls() *Function {
	f.seesNulls = true
	return f
}

// WithoutArrays keeps Any from taking an array.
func (f *Function) WithoutArrays() *Function {
	f.NoArrays = true
	return f
}

// Repeating lets the last parameter repeat.
func (f *Function) Repeating() *Function {
	f.Variadic = true
	return f
}

// Checking has f's calls refused if argument at is a constant that parse refuses.
func Checking[T any](f *Function, at int, parse func([]byte) (T, error)) *Function {
	f.Check = func(constant Constants) (err error) {
		if raw, ok := constant(at); ok {
			_, err = parse(raw)
		}
		return err
	}
	return f
}

// In sets the first context in which a cast may be used.
func (f *Function) In(ctx Context) *Function {
	f.Context = ctx
	return f
}

// Generic makes rows that serve every type. The table holds rows(types.Variable),
// whose parameters are patterns such as T and T[]. A call binds T by its
// arguments, and runs the same row of rows(T).
func Generic(rows func(t types.Type) []*Function) []*Function {
	patterns, deepest := rows(types.Variable), 0
	for i, f := range patterns {
		for _, t := range append(slices.Clip(f.Params), f.Result) {
			deepest = max(deepest, t.Dimensions())
		}
		f.Instance = func(t types.Type) (*Function, error) {
			if _, err := types.Nest(t, deepest); err != nil {
				return nil, err
			}
			return rows(t)[i], nil
		}
	}
	return patterns
}

// IsPattern reports whether t is a parameter such as T or T[].
func IsPattern(t types.Type) bool { return t.Leaf() == types.Variable }

// Setting is what a call takes from the statement that made it.
type Setting struct {
	Zone datetime.Zone
	// Statement ends the waits of a volatile function.
	Statement context.Context
}

// Zoned makes rows that depend on the session's time zone.
func Zoned(rows func(zone datetime.Zone) []*Function) []*Function {
	inUTC := rows(datetime.Zone{})
	for i, f := range inUTC {
		f.Within = func(s Setting) *Function { return rows(s.Zone)[i] }
	}
	return inUTC
}

// ZonedRow is Zoned for one row.
func ZonedRow(row func(zone datetime.Zone) *Function) *Function {
	return Zoned(func(zone datetime.Zone) []*Function { return []*Function{row(zone)} })[0]
}
