package expr

import (
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
)

// membership recognises an IN list, x = c1 OR x = c2 ..., and a NOT IN list,
// x <> c1 AND x <> c2 ..., also as = ANY or <> ALL of a constant array. It returns
// x, and the one function of x that does the same. It returns no function for
// anything else, or for types whose equal values may differ in their bytes.
func membership(e *Expr) (*Expr, *fn.Function) {
	operator, wanted := "=", true
	if e.Kind == KindAnd || e.Kind == KindAll {
		operator, wanted = "<>", false
	} else if e.Kind != KindOr && e.Kind != KindAny {
		return nil, nil
	}
	comparesToConstant := func(e *Expr) bool { return e.Name == operator && e.Args[1].isConst() && !e.Args[1].isNull() }
	var members [][]byte
	if e.isQuantified() {
		if !comparesToConstant(e) {
			return nil, nil
		}
		leaves := e.Args[1].Type.Leaves(e.Args[1].Value.Raw)
		for leaf, ok := leaves.Next(); ok; leaf, ok = leaves.Next() {
			if leaf.Null {
				return nil, nil
			}
			members = append(members, leaf.Raw)
		}
		return e.Args[0], builtin.SetOf(e.Args[0].Type, members, wanted)
	}
	for _, term := range e.Args {
		if term.Kind != KindCall || !comparesToConstant(term) || !Equal(term.Args[0], e.Args[0].Args[0]) {
			return nil, nil
		}
		members = append(members, term.Args[1].Value.Raw)
	}
	return e.Args[0].Args[0], builtin.SetOf(e.Args[0].Args[0].Type, members, wanted)
}
