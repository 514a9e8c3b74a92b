package seek

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
)

// A restriction is a conjunct that compares an expression with constants of its type.
// With the operator "=" the subject is any of the values, and a NULL among them stands
// for IS NULL. The other operators have one value, which is not NULL.
type restriction struct {
	subject  *expr.Expr
	operator string
	values   []types.Value
}

// restrictions returns those among conjuncts, in terms of the scanned relation's columns.
func restrictions(conjuncts []*expr.Expr, scan *plan.Scan) (found []restriction) {
	for _, e := range conjuncts {
		if r, ok := restrictionOf(e); ok {
			r.subject = r.subject.Renumber(func(c int) int { return scan.Columns[c] })
			found = append(found, r)
		}
	}
	return found
}

func restrictionOf(e *expr.Expr) (restriction, bool) {
	switch {
	case e.Kind == expr.KindOr:
		return alternatives(e.Args)
	case e.Kind == expr.KindAny && e.Name == "=":
		return elements(e.Args[0], e.Args[1])
	case e.Kind == expr.KindCall && e.Name == "is null":
		return restriction{e.Args[0], "=", []types.Value{types.Null(e.Args[0].Type)}}, true
	case e.Kind != expr.KindCall || e.Name != "=" && !bounds.IsInequality(e) || e.Args[0].Type != e.Args[1].Type:
		return restriction{}, false
	}
	subject, operator, other := e.Args[0], e.Name, e.Args[1]
	if subject.Kind == expr.KindConst {
		subject, operator, other = other, bounds.Mirror(operator), subject
	}
	switch {
	case other.Kind != expr.KindConst:
		return restriction{}, false
	case other.Value.Null:
		return restriction{subject, "=", nil}, true
	}
	return restriction{subject, operator, []types.Value{*other.Value}}, true
}

// alternatives joins equalities on one subject, which is what IN comes to.
func alternatives(terms []*expr.Expr) (all restriction, ok bool) {
	for _, term := range terms {
		r, ok := restrictionOf(term)
		if !ok || r.operator != "=" || all.subject != nil && !expr.Equal(all.subject, r.subject) {
			return restriction{}, false
		}
		all = restriction{r.subject, "=", append(all.values, r.values...)}
	}
	return all, true
}

func elements(subject, array *expr.Expr) (restriction, bool) {
	if array.Kind != expr.KindConst || array.Type.Leaf() != subject.Type {
		return restriction{}, false
	}
	r, leaves := restriction{subject: subject, operator: "="}, array.Type.Leaves(array.Value.Raw)
	for leaf, ok := leaves.Next(); ok; leaf, ok = leaves.Next() {
		if !leaf.Null {
			r.values = append(r.values, types.Value{Type: subject.Type, Raw: leaf.Raw})
		}
	}
	return r, true
}

var integers = []types.Type{types.Int16, types.Int32, types.Int64}

// on returns r as a restriction on e, if it is one. It sees through the widening of an
// integer, which cannot equal a value that is too large for it.
func (r restriction) on(e *expr.Expr) (restriction, bool) {
	if expr.Equal(r.subject, e) {
		return r, true
	}
	from := slices.Index(integers, e.Type)
	if r.subject.Kind != expr.KindCast || from < 0 || slices.Index(integers, r.subject.Type) < from || !expr.Equal(r.subject.Args[0], e) {
		return r, false
	}
	narrowed := restriction{subject: e, operator: r.operator}
	for _, v := range r.values {
		cast, err := expr.Cast(expr.Const(v), e.Type, types.Modifier{}, expr.Explicit)
		if err == nil {
			v, err = expr.Constant(cast)
		}
		if err == nil {
			narrowed.values = append(narrowed.values, v)
		}
	}
	return narrowed, r.operator == "=" || len(narrowed.values) > 0
}
