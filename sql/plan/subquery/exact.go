package subquery

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// comparisons are the calls that cannot tell equal values apart.
var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "is distinct from", expr.NotDistinct, "is null", "is not null"}

// exactly returns the links of a flattened subquery, which it changes to read the image of
// each value that it does more with than compare it, if that value's type is not Exact.
// A subquery is computed once for equal values, and must still print 1.0 and 1.00 as they are.
func (f *Flattener) exactly(root *plan.Node, links []Link) []Link {
	links = slices.Clone(links)
	var visit func(e *expr.Expr) *expr.Expr
	visit = func(e *expr.Expr) *expr.Expr {
		if e.Kind == expr.KindCall && slices.Contains(comparisons, e.Name) {
			compared := *e
			compared.Args = slices.Clone(e.Args)
			for i, arg := range e.Args {
				if arg.Kind != expr.KindOuter {
					compared.Args[i] = arg.Replace(visit)
				}
			}
			return &compared
		}
		if e.Kind != expr.KindOuter || e.Type.Exact() {
			return nil
		}
		i := slices.IndexFunc(links, func(l Link) bool { return l.Outer.Column == e.Column })
		if i < 0 {
			return nil
		}
		return expr.FromImage(f.Refer(&links, expr.Image(links[i].Value)), e.Type)
	}
	if slices.ContainsFunc(links, func(l Link) bool { return !l.Outer.Type.Exact() }) {
		root.Walk(func(n *plan.Node) {
			for _, e := range n.Expressions() {
				*e = (*e).Replace(visit)
			}
		})
	}
	return links
}
