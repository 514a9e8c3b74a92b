package expr

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// Walk calls visit on e and on every expression below it, parents first.
// A nil expression has no parts.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Columns returns the input columns that e reads, each once, ascending.
func (e *Expr) Columns() []int {
	var columns []int
	e.Walk(func(e *Expr) {
		if e.Kind == KindColumn {
			columns = append(columns, e.Column)
		}
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Substitute returns e with each column replaced by an expression of its type.
func (e *Expr) Substitute(replace func(col int, t types.Type) *Expr) *Expr {
	switch {
	case e == nil:
		return nil
	case e.Kind == KindColumn:
		return replace(e.Column, e.Type)
	}
	return e.mapArgs(func(arg *Expr) *Expr { return arg.Substitute(replace) })
}

func (e *Expr) mapArgs(f func(*Expr) *Expr) *Expr {
	if len(e.Args) == 0 {
		return e
	}
	mapped := *e
	mapped.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		mapped.Args[i] = f(arg)
	}
	return &mapped
}

// Equal reports whether two expressions are the same computation. Whether a
// cast was written matters only if it has a modifier.
func Equal(a, b *Expr) bool {
	switch {
	case a == b || a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || a.Type != b.Type || a.Column != b.Column || a.Modifier != b.Modifier || a.Zone != b.Zone || !Equal(a.Body, b.Body):
		return false
	case a.Kind == KindConst:
		return a.Value.Null == b.Value.Null && (a.Value.Null || bytes.Equal(a.Value.Raw, b.Value.Raw))
	}
	sameName := a.Name == b.Name || a.Kind == KindCast && !a.Modifier.Set
	return sameName && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Conjuncts returns the terms that And would join to make e, in order. Nil and
// the constant true have none.
func Conjuncts(e *Expr) []*Expr {
	switch {
	case e == nil || e.is(true):
		return nil
	case e.Kind != KindAnd:
		return []*Expr{e}
	}
	var terms []*Expr
	for _, arg := range e.Args {
		terms = append(terms, Conjuncts(arg)...)
	}
	return terms
}

// MayFail is false if e fails on no row, so that it is safe to evaluate on rows
// that the query would not have shown it.
func (e *Expr) MayFail() bool {
	fails := false
	e.Walk(func(e *Expr) {
		if e.applies() {
			steps, err := e.functions()
			fails = fails || err != nil || slices.ContainsFunc(steps, func(f *fn.Function) bool { return !f.Total })
		}
	})
	return fails
}

func (e *Expr) isConst() bool { return e.Kind == KindConst }

func (e *Expr) isQuantified() bool { return e.Kind == KindAny || e.Kind == KindAll }

func (e *Expr) isNull() bool { return e.isConst() && e.Value.Null }

// is reports whether e is that boolean constant.
func (e *Expr) is(truth bool) bool {
	return e.isConst() && e.Type == types.Bool && !e.Value.Null && types.Load[bool](e.Value.Raw) == truth
}

func typesOf(exprs []*Expr) []types.Type {
	out := make([]types.Type, len(exprs))
	for i, e := range exprs {
		out[i] = e.Type
	}
	return out
}

// Contains reports whether any part of e matches.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	return e != nil && (match(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(match) }))
}

// Replace returns e with the outermost parts for which with is not nil replaced by that.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replacement := with(e); replacement != nil {
		return replacement
	}
	return e.mapArgs(func(arg *Expr) *Expr { return arg.Replace(with) })
}

// Renumber returns e with each column replaced by to(column).
func (e *Expr) Renumber(to func(int) int) *Expr {
	return e.Substitute(func(c int, t types.Type) *Expr { return Column(to(c), t) })
}

// Shift returns e with a number added to each column, but for the negative ones.
func (e *Expr) Shift(by int) *Expr {
	return e.Renumber(func(c int) int {
		if c >= 0 {
			c += by
		}
		return c
	})
}
