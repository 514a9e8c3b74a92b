package builtin

import (
	"errors"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	errFillBounds = sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
	errFillSize   = sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed")
)

func arrayMakers(t types.Type) []*fn.Function {
	a, n, ns := types.ArrayOf(t), types.Int32, types.ArrayOf(types.Int32)
	return []*fn.Function{
		fn.Builder("array_fill", a, fill, t, ns).WithNulls(),
		fn.Builder("generate_subscripts", ns, subscripts(a), a, n),
		fn.Builder("generate_subscripts", ns, subscripts(a), a, n, types.Bool),
	}
}

func flattening(t types.Type) []*fn.Function {
	a := types.ArrayOf(t)
	return []*fn.Function{fn.Builder("array_flatten", a, func(dst []byte, r fn.Row) ([]byte, error) {
		for rest := r.List(0); len(rest) > 0; {
			dst = append(dst, rest.Next().Raw...)
		}
		return dst, nil
	}, types.ArrayOf(a)).NeverFails()}
}

func fill(dst []byte, r fn.Row) (_ []byte, err error) {
	lengths := r.List(1)
	switch {
	case r.Null(1):
		return nil, errFillBounds
	case len(lengths) == 0:
		return dst, nil
	case lengths.Len() > 1:
		return nil, sqlerr.Unsupported("array_fill of several dimensions").WithHint("Fill an array with the result of another array_fill.")
	}
	length := lengths.Next()
	if length.Null {
		return nil, errFillBounds
	}
	n := int(types.Load[int32](length.Raw))
	if n < 0 || n > fn.MaxValueBytes {
		return nil, errFillSize
	}
	for start := len(dst); n > 0 && err == nil; n-- {
		dst, err = fn.AddElement(dst, start, r.Element(0))
	}
	return dst, err
}

func subscripts(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		n, err := dimension(t, r.Raw(0), r.Integer(1))
		if errors.Is(err, fn.ErrNull) {
			return dst, nil
		}
		var raw [4]byte
		for start, i := len(dst), 1; i <= n && err == nil; i++ {
			at := i
			if len(r.Args) > 2 && fn.Arg[bool](r, 2) {
				at = n + 1 - i
			}
			at -= fn.Count(t.IsVector())
			dst, err = fn.AddElement(dst, start, types.Element{Raw: types.Store(raw[:0], int32(at))})
		}
		return dst, err
	}
}
