package builtin

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Spread ends the name of a row whose last argument is an array after VARIADIC.
const Spread = " variadic"

// maxSpread bounds that array, each of whose elements becomes a column.
const maxSpread = 10000

var errSpread = sqlerr.New(sqlerr.ProgramLimitExceeded, "an array after VARIADIC can have at most %d elements", maxSpread)

func variadicFamily() fn.Family {
	counters := []*fn.Function{countingNulls("num_nulls", true), countingNulls("num_nonnulls", false)}
	spreadable := slices.DeleteFunc(slices.Concat(counters, strs.Printing().Functions), func(f *fn.Function) bool { return !f.Variadic })
	return fn.NewFamily("Lists of arguments", "`f variadic` is `f(VARIADIC array)`, which passes up to 10,000 elements as arguments.",
		counters, fn.Generic(func(t types.Type) (fs []*fn.Function) {
			for _, f := range spreadable {
				fs = append(fs, spreading(f, types.ArrayOf(t)))
			}
			return fs
		}))
}

func countingNulls(name string, wanted bool) *fn.Function {
	return fn.Scalar(name, fn.Integer, func(r fn.Row) (n int32, _ error) {
		for arg := range r.Args {
			n += int32(fn.Count(r.Null(arg) == wanted))
		}
		return n, nil
	}, fn.Any).WithNulls().NeverFails().Repeating()
}

// spreading runs f on a batch of one row, which has a column for each element.
func spreading(f *fn.Function, array types.Type) *fn.Function {
	last := len(f.Params) - 1
	spread := fn.ScratchBuilder(f.Name+Spread, f.Result, func() fn.RowFunc {
		var columns []*batch.Column
		var run fn.Run
		var call *fn.Call
		return func(dst []byte, r fn.Row) ([]byte, error) {
			n := last + countLeaves(array, r.List(last))
			switch {
			case r.Null(last) && f.Name != "format":
				return nil, fn.ErrNull
			case n > maxSpread:
				return nil, errSpread
			case call == nil || n != len(columns):
				run, columns = fn.Run{}, columns[:0]
				inputs := make([]fn.Node, n)
				for i := range inputs {
					columns = append(columns, batch.NewColumn(r.Args[min(i, last)].Type().Leaf()))
					inputs[i] = fn.Repeated(columns[i])
				}
				call = run.NewCall(f, inputs...)
			}
			leaves := array.Leaves(r.List(last))
			for i, column := range columns {
				e := r.Element(min(i, last))
				if i >= last {
					e, _ = leaves.Next()
				}
				column.Reset()
				column.AppendElement(e)
			}
			v, err := call.Eval(run.Start(1, 0, 1))
			if err != nil {
				return nil, err
			}
			return fn.StoreElement(dst, v.Element(0))
		}
	}, append(slices.Clone(f.Params[:last]), array)...).WithNulls()
	if f.Within != nil {
		spread.Within = func(s fn.Setting) *fn.Function { return spreading(f.Within(s), array) }
	}
	return spread
}
