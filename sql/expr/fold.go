package expr

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Fold computes the parts of e that read no column, and drops the branches that
// no row can reach. A part that fails is kept, to fail on the rows that reach it.
func Fold(e *Expr) *Expr {
	if e == nil || len(e.Args) == 0 && e.Kind != KindCall {
		return e
	}
	e = e.mapArgs(Fold) // a copy, which may be changed
	switch e.Kind {
	case KindAnd, KindOr:
		decisive := e.Kind == KindOr
		if i := slices.IndexFunc(e.Args, func(arg *Expr) bool { return arg.is(decisive) }); i >= 0 {
			return e.Args[i]
		}
		e = connect(e.Kind, slices.DeleteFunc(e.Args, func(arg *Expr) bool { return arg.is(!decisive) }))
	case KindLet:
		if e.Args[1].isConst() { // which is no column, as the result of a Let must be
			return e.Args[1]
		}
	case KindCase:
		return foldCase(e)
	case KindCoalesce:
		return foldCoalesce(e)
	}
	if (len(e.Args) > 0 || e.Kind == KindCall) && !e.isVolatileCall() && !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.isConst() }) {
		if v, err := Constant(e); err == nil && !inflates(e, v) {
			return Const(v)
		}
	}
	return e
}

// maxFoldedBytes bounds a constant that Fold grows from smaller ones.
const maxFoldedBytes = 1 << 10

// inflates reports whether v, the value of e, is too large to keep in its place.
// Constants live as long as their plan, outside every limit on a row.
func inflates(e *Expr, v types.Value) bool {
	const elementHeader = 4
	size := maxFoldedBytes
	for _, arg := range e.Args {
		size += len(arg.Value.Raw) + elementHeader
	}
	return e.Kind != KindCast && len(v.Raw) > size
}

func foldCase(e *Expr) *Expr {
	var kept []*Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		when, then := e.Args[i], e.Args[i+1]
		if when.is(true) {
			otherwise = then
			break
		}
		if !when.isConst() {
			kept = append(kept, when, then)
		}
	}
	if len(kept) == 0 {
		return otherwise
	}
	e.Args = append(kept, otherwise)
	return e
}

func foldCoalesce(e *Expr) *Expr {
	e.Args = slices.DeleteFunc(e.Args, (*Expr).isNull)
	if i := slices.IndexFunc(e.Args, (*Expr).isConst); i >= 0 {
		e.Args = e.Args[:i+1]
	}
	switch len(e.Args) {
	case 0:
		return Const(types.Null(e.Type))
	case 1:
		return e.Args[0]
	}
	return e
}

// Constant returns the value of an expression that reads no column.
func Constant(e *Expr) (types.Value, error) {
	if e.isConst() {
		return *e.Value, nil
	}
	if len(e.Columns()) > 0 {
		return types.Value{}, fmt.Errorf("expression %s is not constant", e)
	}
	p, err := newProgram([]*Expr{e}, nil)
	if err != nil {
		return types.Value{}, err
	}
	out, err := p.Eval(&batch.Batch{Ops: []batch.Op{batch.Insert}})
	if err != nil {
		return types.Value{}, err
	}
	return out.Value(0), nil
}
