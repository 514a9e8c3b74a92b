package builtin

import (
	"slices"
	"strconv"

	"github.com/weirdb/weir/sql/expr/builtin/nested"
	"github.com/weirdb/weir/sql/expr/builtin/numbers"
	"github.com/weirdb/weir/sql/expr/builtin/temporal"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var casts = map[[2]types.Type]*fn.Function{} // by source and target

func init() {
	for _, f := range Casts() {
		casts[[2]types.Type{f.Params[0], f.Result}] = f
	}
}

// Casts returns the casts between types that hold no others.
func Casts() []*fn.Function {
	fs := slices.Concat(numbers.Casts(), temporal.Casts(), nested.JSONBCasts(), charCasts(), systemCasts())
	for _, t := range UserTypes {
		fs = append(fs, fromText(types.Unknown, t))
		if !t.IsText() {
			fs = append(fs, fromText(types.Text, t).In(fn.Explicit), toText(t, types.Text))
		}
	}
	return fs
}

// CastBetween returns the cast from one type to another, or nil. Those of nested types
// are made as they are needed.
func CastBetween(from, to types.Type) *fn.Function {
	switch {
	case from.IsVector() && to == types.ArrayOf(from.Elem()):
		return vectorAsArray(from, to)
	case from.IsArray() && from.Dimensions() == to.Dimensions() && !to.IsVector():
		if each := CastBetween(from.Elem(), to.Elem()); each != nil {
			return arrayCast(from, to, each)
		}
	case from.IsNested() && to.IsText():
		return toText(from, to)
	case to.IsNested() && from.IsText():
		return fromText(from, to).In(fn.Explicit)
	case to.IsNested() && from == types.Unknown:
		return fromText(from, to)
	case from.IsNested():
		return partwiseCast(from, to)
	}
	return casts[[2]types.Type{from, to}]
}

// Fit returns the function that applies a modifier.
func Fit(t types.Type, m types.Modifier, explicit bool) *fn.Function {
	return fn.Builder("", t, func(dst []byte, r fn.Row) ([]byte, error) { return t.Fit(dst, r.Raw(0), m, explicit) }, t)
}

func fromText(from, to types.Type) *fn.Function {
	return fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
		t := to.InZone(zone)
		return fn.Builder("", to, func(dst []byte, r fn.Row) ([]byte, error) { return t.ParseText(dst, r.Raw(0)) }, from)
	})
}

func toText(from, to types.Type) *fn.Function {
	return fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
		t := from.InZone(zone)
		if t.IsNested() {
			return fn.Builder("", to, func(dst []byte, r fn.Row) ([]byte, error) { return fn.AppendPrinted(dst, len(dst), t, r.Raw(0)) }, from)
		}
		return fn.Builder("", to, func(dst []byte, r fn.Row) ([]byte, error) {
			if t == types.Bool { // the cast spells out what a client sees as t and f
				return strconv.AppendBool(dst, fn.Arg[bool](r, 0)), nil
			}
			return t.AppendText(dst, r.Raw(0)), nil
		}, from).NeverFails()
	}).In(fn.Assignment)
}

// arrayCast returns the cast that applies another to each element.
func arrayCast(from, to types.Type, each *fn.Function) *fn.Function {
	f := fn.ScratchBuilder("", to, func() fn.RowFunc {
		m := fn.NewMapper(each)
		return func(dst []byte, r fn.Row) ([]byte, error) {
			start := len(dst)
			for elements := r.List(0).Elements(); ; {
				results, err := m.Next(&elements)
				if err == nil {
					dst, err = fn.Reserve(dst, start, results.Size())
				}
				if err != nil {
					return nil, err
				}
				for i := range results.Len() {
					dst = types.AppendElement(dst, results.Element(i))
				}
				if m.Done() {
					return dst, nil
				}
			}
		}
	}, from).In(each.Context)
	if each.Within != nil {
		f.Within = func(s fn.Setting) *fn.Function { return arrayCast(from, to, each.Within(s)) }
	}
	return f
}

// partwiseCast returns the cast between two structs or two maps, or nil.
func partwiseCast(from, to types.Type) *fn.Function {
	f := nested.Cast(from, to, CastBetween)
	if f == nil {
		return nil
	}
	f.Within = func(s fn.Setting) *fn.Function {
		return nested.Cast(from, to, func(from, to types.Type) *fn.Function {
			part := CastBetween(from, to)
			if part != nil && part.Within != nil {
				return part.Within(s)
			}
			return part
		})
	}
	return f
}
