// Package aggregates is the table of aggregate functions, which the binder, the
// planner and the operators all go by. It is not part of weir's public API.
package aggregates

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Function is an aggregate, with all its overloads.
type Function struct {
	Name string
	// Overloads have no kernels. In a result, types.Variable is the type of the
	// first argument.
	Overloads []*fn.Function
	State     State
	// KeepsNulls is set if a row counts whatever its arguments. Otherwise it is
	// left out if its first is NULL or, with Paired, either of its first two.
	KeepsNulls, Paired bool
	// Idempotent is set if repeating a row changes nothing, so DISTINCT does not.
	Idempotent bool
	// Distinct is set if DISTINCT is implied.
	Distinct bool
	// NeedsOrder is set if a call must have an ORDER BY.
	NeedsOrder bool
	// Doc says what it gives.
	Doc string
}

// State is what a group must keep to have a function's value.
type State uint8

const (
	// Count is a number of rows.
	Count State = iota
	// Sum is an exact sum.
	Sum
	// Moments is the exact sums of the values and of their products.
	Moments
	// Bits is how many values have each bit set.
	Bits
	// Extreme is the least or the greatest value and, if rows can leave, all the others.
	Extreme
	// Leader is Extreme for the value of the row that comes first in some order.
	Leader
	// List is every row, in order.
	List
	// Rank is every value, in order, and a marker at each wanted position.
	Rank
	// Frequency is how often each value occurs.
	Frequency
)

// Invertible reports whether the state is a few numbers, from which a row can be
// taken out again.
func (s State) Invertible() bool { return s <= Bits }

// Mergeable reports whether the states of parts of the input are small, and can
// be combined into that of the whole.
func (s State) Mergeable(appendOnly bool) bool { return s.Invertible() || appendOnly && s <= Leader }

// Ordered reports whether the value depends on the order of the rows. Rows that
// the call's own order leaves tied go by their stream key.
func (s State) Ordered() bool { return s == Leader || s == List }

// WithinGroup reports whether calls are written f(...) WITHIN GROUP (ORDER BY x).
// Then x is the first argument, and the others are the same in all of a group.
func (s State) WithinGroup() bool { return s >= Rank }

// All returns the table, in the order of the manual.
func All() []*Function { return table }

// Find returns the aggregate of a name, or nil.
func Find(name string) *Function {
	if i := slices.IndexFunc(table, func(f *Function) bool { return f.Name == name }); i >= 0 {
		return table[i]
	}
	return nil
}

// Resolve picks an overload as PostgreSQL does. It returns the arguments, cast to
// the types that the overload takes, and the type of the result.
func (f *Function) Resolve(args ...*expr.Expr) ([]*expr.Expr, types.Type, error) {
	call, err := expr.CallAmong(f.Name, f.Overloads, args)
	if err != nil {
		return nil, types.Unknown, f.reworded(err, args)
	}
	result := call.Type
	if result.Leaf() == types.Variable {
		result, err = types.Nest(call.Args[0].Type, result.Dimensions())
	}
	return call.Args, result, err
}

// reworded has the error for a missing overload show the arguments where they were written.
func (f *Function) reworded(err error, args []*expr.Expr) error {
	var refusal *sqlerr.Error
	if !f.State.WithinGroup() || !errors.As(err, &refusal) || refusal.Code != sqlerr.UndefinedFunction {
		return err
	}
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return sqlerr.New(refusal.Code, "function %s%s does not exist", f.Name, f.Signature(names)).WithHint("%s", refusal.Hint)
}

// Signature returns what follows the name in a call with the given arguments.
func (f *Function) Signature(args []string) string {
	switch {
	case len(args) == 0:
		return "(*)"
	case f.State.WithinGroup():
		return "(" + strings.Join(args[1:], ", ") + ") WITHIN GROUP (ORDER BY " + args[0] + ")"
	}
	return "(" + strings.Join(args, ", ") + ")"
}

// Required returns how many leading arguments must not be NULL for a row to count.
func (f *Function) Required() int {
	switch {
	case f.KeepsNulls:
		return 0
	case f.Paired:
		return 2
	}
	return 1
}

// Empty returns the value for no rows, of a call whose result has the given type.
func (f *Function) Empty(result types.Type) types.Value {
	if f.State == Count {
		return types.ValueOf(result, int64(0))
	}
	return types.Null(result)
}
