package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The functions that take a lambda.
const (
	arrayTransform = "array_transform"
	mapFilter      = "map_filter"
)

// TakesLambda reports whether a function's last argument is a lambda.
func TakesLambda(name string) bool { return name == arrayTransform || name == mapFilter }

// LambdaParameters returns the types that a function passes to its lambda.
func LambdaParameters(name string, collection types.Type) ([]types.Type, error) {
	switch {
	case name == arrayTransform && collection.IsArray():
		return []types.Type{collection.Elem()}, nil
	case name == mapFilter && collection.IsMap():
		return []types.Type{collection.Key(), collection.Value()}, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s, lambda) does not exist", name, collection)
}

// Lambda builds a call of a function that takes one. The columns of body are its parameters,
// and then the values that it has captured from around it.
func Lambda(name string, collection, body *Expr, captured ...*Expr) (e *Expr, err error) {
	e = &Expr{Kind: KindLambda, Type: collection.Type, Name: name, Args: append([]*Expr{collection}, captured...)}
	if name == mapFilter {
		e.Body, err = Condition("map_filter", body)
	} else if e.Body, err = coerce(body, body.Type.Known()); err == nil {
		e.Type, err = types.Nest(e.Body.Type, 1)
	}
	if err == nil {
		_, err = lambdaFunction(e)
	}
	return e, err
}

// lambdaFunction runs the body over the items of one row's collection, a batch
// at a time. Any failure is that of the row.
func lambdaFunction(e *Expr) (*fn.Function, error) {
	params, err := LambdaParameters(e.Name, e.Args[0].Type)
	if err != nil {
		return nil, err
	}
	given := typesOf(e.Args)
	if _, err := Compile(e.Body, nil); err != nil {
		return nil, err
	}
	return fn.ScratchBuilder(e.Name, e.Type, func() fn.RowFunc {
		body, _ := Compile(e.Body, nil) // it has just compiled
		l := lambda{body: body, items: batch.New(slices.Concat(params, given[1:])), params: len(params), filters: e.Name == mapFilter}
		return l.apply
	}, given...).WithNulls(), nil
}

// maxCapturedBytes ends a batch of items, each of which has a copy of the captured values.
const maxCapturedBytes = 64 << 10

type lambda struct {
	body    *Program
	items   *batch.Batch
	params  int
	filters bool
}

func (l *lambda) apply(dst []byte, r fn.Row) ([]byte, error) {
	if r.Null(0) {
		return nil, fn.ErrNull
	}
	start, captured := len(dst), 0
	for i := 1; i < len(r.Args); i++ {
		captured += len(r.Element(i).Raw)
	}
	for rest := r.List(0); len(rest) > 0; {
		for l.items.Reset(); len(rest) > 0 && !l.items.Full() && l.items.Len()*captured < maxCapturedBytes; {
			l.items.Ops = append(l.items.Ops, batch.Insert)
			for _, c := range l.items.Columns[:l.params] {
				c.AppendElement(rest.Next())
			}
			for i, c := range l.items.Columns[l.params:] {
				c.AppendElement(r.Element(1 + i))
			}
		}
		results, err := l.body.Eval(l.items)
		if errors.Is(err, ErrSplit) {
			return nil, fn.ErrValueSize
		}
		for i := 0; i < l.items.Len() && err == nil; i++ {
			if !l.filters {
				dst, err = fn.AddElement(dst, start, results.Element(i))
			} else if !results.IsNull(i) && batch.Values[bool](results)[i] {
				dst = types.AppendElement(types.AppendElement(dst, l.items.Columns[0].Element(i)), l.items.Columns[1].Element(i))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if l.filters && len(dst) == start { // as in RisingWave
		return nil, fn.ErrNull
	}
	return dst, nil
}

// capturedNames names the arguments after a lambda's collection, for its body.
func capturedNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("arg", i+2)
	}
	return names
}
