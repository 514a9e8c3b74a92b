package upsert

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxMergedBytes bounds a value that grows with every write. Each write stores
// it again, and sends it downstream twice.
const maxMergedBytes = 1 << 20

var errMergedSize = sqlerr.New(sqlerr.ProgramLimitExceeded, "the value would exceed %d MiB", maxMergedBytes>>20)

// merge appends to dst the combination of two values, neither of them NULL.
type merge func(dst, stored, written []byte) ([]byte, error)

func newMerge(c catalog.Column) (merge, error) {
	switch c.Merge {
	case catalog.Min:
		return extreme(c.Type, -1), nil
	case catalog.Max:
		return extreme(c.Type, +1), nil
	case catalog.Increment:
		return increment(c)
	case catalog.Append:
		return bounded(concatenate(c)), nil
	case catalog.Union:
		return bounded(union(c.Type.Elem())), nil
	}
	return nil, fmt.Errorf("column %q has the unknown merge %q", c.Name, c.Merge)
}

func extreme(t types.Type, sign int) merge {
	return func(dst, stored, written []byte) ([]byte, error) {
		if t.Compare(written, stored) == sign {
			return append(dst, written...), nil
		}
		return append(dst, stored...), nil
	}
}

// increment is SQL's addition, with the result fitted to the column.
func increment(c catalog.Column) (merge, error) {
	e, err := expr.Call("+", expr.Column(0, c.Type), expr.Column(1, c.Type))
	if err != nil {
		return nil, err
	}
	program, err := expr.Compile(e, nil)
	operands := batch.New([]types.Type{c.Type, c.Type})
	return func(dst, stored, written []byte) ([]byte, error) {
		operands.Reset()
		operands.AppendValues(batch.Insert, types.Value{Raw: stored}, types.Value{Raw: written})
		result, err := program.Eval(operands)
		if err != nil {
			return dst, err
		}
		return c.Type.Fit(dst, result.Raw(0), c.Modifier, false)
	}, err
}

// concatenate serves text, bytea and arrays, whose raw bytes all join end to end.
func concatenate(c catalog.Column) merge {
	return func(dst, stored, written []byte) ([]byte, error) {
		out := append(append(dst, stored...), written...)
		return c.Type.Fit(out[:len(dst)], out[len(dst):], c.Modifier, false)
	}
}

// union gives each distinct element once, ascending. Of equal ones, such as 1.0
// and 1.00, it keeps the first.
func union(elem types.Type) merge {
	var elements []types.Element
	compare := elem.CompareElements
	return func(dst, stored, written []byte) ([]byte, error) {
		elements = elements[:0]
		for _, rest := range [...]types.List{stored, written} {
			for len(rest) > 0 {
				elements = append(elements, rest.Next())
			}
		}
		slices.SortStableFunc(elements, compare)
		for i, e := range elements {
			if i == 0 || compare(elements[i-1], e) != 0 {
				dst = types.AppendElement(dst, e)
			}
		}
		if len(elements) > batch.MaxRows {
			elements = nil // too large to keep outside the budget
		}
		return dst, nil
	}
}

func bounded(grow merge) merge {
	return func(dst, stored, written []byte) ([]byte, error) {
		out, err := grow(dst, stored, written)
		if size := len(out) - len(dst); err == nil && size > max(maxMergedBytes, len(stored)) {
			return dst, errMergedSize
		}
		return out, err
	}
}
