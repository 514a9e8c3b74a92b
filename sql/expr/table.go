package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/builtin/nested"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	families  = builtin.Families()
	overloads = map[string][]*fn.Function{}
	// internal has the rows that a plan can call and a statement cannot.
	internal = map[string][]*fn.Function{}
)

func init() {
	for _, f := range builtin.Internal() {
		internal[f.Name] = append(internal[f.Name], f)
	}
	for _, family := range families {
		for _, f := range family.Functions {
			overloads[f.Name] = append(overloads[f.Name], f)
		}
	}
}

func accepts(f *fn.Function, given []types.Type, match func(arg, param types.Type) bool) bool {
	if f.Derive != nil {
		if len(given) != len(f.Params) && !f.Variadic {
			return false
		}
		_, err := f.Derive(given)
		return !errors.Is(err, fn.ErrNoMatch)
	}
	if len(given) < len(f.Params) || len(given) > len(f.Params) && !f.Variadic {
		return false
	}
	for i, arg := range given {
		if param := f.Param(i); param != fn.Any && !fn.IsPattern(param) && !match(arg, param) || f.NoArrays && arg.IsArray() {
			return false
		}
	}
	t, ok := bind(f, given)
	return ok && (f.Takes == nil || f.Takes(t))
}

// lookUp returns the function with exactly these types, or nil.
func lookUp(name string, given []types.Type, result types.Type) *fn.Function {
	same := func(arg, param types.Type) bool { return arg == param }
	rows, ok := overloads[name]
	if !ok {
		rows = internal[name]
	}
	for _, row := range rows {
		if row.Kernel == nil && row.Derive == nil || !accepts(row, given, same) {
			continue
		}
		if f, err := specialized(row, given); err == nil && f.Result == result && accepts(f, given, same) {
			return f
		}
	}
	return nil
}

// rows returns what a call, a cast or one of their like applies to its arguments, in order.
// A stored plan finds its functions again by this, without resolution.
func (e *Expr) rows() ([]*fn.Function, error) {
	if e.local != nil {
		return []*fn.Function{e.local}, nil
	}
	given := typesOf(e.Args)
	if e.Kind == KindAny || e.Kind == KindAll {
		f, err := quantify(e)
		return []*fn.Function{f}, err
	}
	switch e.Kind {
	case KindStruct:
		return []*fn.Function{nested.Construct(e.Type)}, nil
	case KindField:
		return []*fn.Function{nested.Field(given[0], e.Column)}, nil
	case KindLambda:
		f, err := lambdaFunction(e)
		return []*fn.Function{f}, err
	}
	if e.Kind == KindCall {
		if f := lookUp(e.Name, given, e.Type); f != nil {
			return []*fn.Function{f}, nil
		}
		return nil, fmt.Errorf("%s", describeCall(e.Name, given, "is not in the table"))
	}
	var steps []*fn.Function
	if given[0] != e.Type {
		f := builtin.CastBetween(given[0], e.Type)
		if f == nil {
			return nil, fmt.Errorf("cast from %s to %s is not in the table", given[0], e.Type)
		}
		steps = append(steps, f)
	}
	if e.Modifier.Set {
		steps = append(steps, builtin.Fit(e.Type, e.Modifier, e.Name == writtenCast))
	}
	return steps, nil
}

// bind returns the T that makes f's patterns fit the arguments: the common type
// of all that it stands for, or Unknown if none of those has a type.
func bind(f *fn.Function, given []types.Type) (t types.Type, ok bool) {
	var found []types.Type
	for i, arg := range given {
		param := f.Param(i)
		if !fn.IsPattern(param) || arg == types.Unknown {
			continue
		}
		for ; param.IsArray(); param, arg = param.Elem(), arg.Elem() {
			if !arg.IsArray() {
				return types.Unknown, false
			}
		}
		found = append(found, arg)
	}
	if len(found) == 0 {
		return types.Unknown, true
	}
	t, err := commonType(f.Name, found)
	return t, err == nil
}

// specialized returns the function that a row runs on arguments that it accepts.
func specialized(f *fn.Function, given []types.Type) (*fn.Function, error) {
	if f.Derive != nil {
		return f.Derive(given)
	}
	if f.Instance == nil {
		return f, nil
	}
	switch t, _ := bind(f, given); {
	case t != types.Unknown:
		return f.Instance(t)
	case slices.Contains(f.Params, types.Variable):
		return f.Instance(types.Text)
	}
	return nil, sqlerr.New(sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
}

// Spread ends the name of a function whose last argument follows VARIADIC.
const Spread = builtin.Spread

// Exists reports whether the table has a function of that name.
func Exists(name string) bool { return len(overloads[name]) > 0 }
