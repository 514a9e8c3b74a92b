package builtin

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The functions that only plans call. SQL cannot, since some of them trust their arguments.
// Those whose result can be of any type take a NULL of that type last.
const (
	// Image gives a value's raw bytes, and FromImage the value again.
	Image     = "image"
	FromImage = "from image"
	// Reshape is types.Reshape.
	Reshape = "reshape"
	// Require is true if its first argument is not false. Otherwise it fails with the
	// SQLSTATE and the message that follow.
	Require = "require"
)

// Internal returns those functions.
func Internal() []*fn.Function {
	two := []types.Type{fn.Any, fn.Any}
	copied := func(dst []byte, r fn.Row) ([]byte, error) { return fn.StoreElement(dst, r.Element(0)) }
	return []*fn.Function{
		fn.Builder(Image, types.Bytea, copied, fn.Any).NeverFails(),
		fn.Derived(FromImage, types.Variable, two, func(given []types.Type) (*fn.Function, error) {
			return fn.Builder("", given[1], copied, given...).WithNulls().NeverFails(), nil
		}),
		fn.Derived(Reshape, types.Variable, two, func(given []types.Type) (*fn.Function, error) {
			return fn.Builder("", given[1], func(dst []byte, r fn.Row) ([]byte, error) {
				if r.Null(0) {
					return nil, fn.ErrNull
				}
				return types.Reshape(dst, r.Raw(0), given[0], given[1]), nil
			}, given...).WithNulls().NeverFails(), nil
		}),
		fn.Scalar(Require, fn.Boolean, func(r fn.Row) (bool, error) {
			if !r.Null(0) && !fn.Arg[bool](r, 0) {
				return false, sqlerr.New(sqlerr.Code(r.Raw(1)), "%s", r.Raw(2))
			}
			return true, nil
		}, types.Bool, types.Text, types.Text).WithNulls(),
	}
}
