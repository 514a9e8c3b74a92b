package fn

import (
	"errors"

	"github.com/weirdb/weir/sql/types"
)

// ErrNoMatch is how a derived row declines the types of a call.
var ErrNoMatch = errors.New("the function does not take these types")

// Derived makes a row whose types follow from those of its arguments in a way that
// no pattern states. params and result are for the manual, and fix the number of
// arguments; a Repeating row takes any number, none too. derive returns the row for
// a call, ErrNoMatch, or why the call is refused.
func Derived(name string, result types.Type, params []types.Type, derive func(given []types.Type) (*Function, error)) *Function {
	return &Function{Name: name, Params: params, Result: result, Derive: derive}
}

// GenericOver is Generic for the types T that takes picks.
func GenericOver(takes func(types.Type) bool, rows func(t types.Type) []*Function) []*Function {
	patterns := Generic(rows)
	for _, f := range patterns {
		f.Takes = takes
	}
	return patterns
}
