package subquery

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
)

// split is a query taken apart into a node that does not read the enclosing query,
// and expressions over it that may:
//
//	SELECT values FROM node WHERE conjuncts
type split struct {
	node              *plan.Node
	values, conjuncts []*expr.Expr
}

// marked adds a value that is true, and is NULL where an outer join pads the node.
func (s split) marked() split {
	s.node = plan.Pick(s.node, plan.Range(len(s.node.Columns)))
	s.values = append(s.values, s.node.Ref(s.node.Add("_matched", expr.Truth(true))))
	return s
}

// split lifts the references to the enclosing query out of n. They pass filters,
// projections and inner joins as they are. Any other node is given them as columns,
// and works on each of their values apart.
func (a *apply) split(n *plan.Node) split {
	if !anywhere(n, a.linked) {
		return split{node: n, values: n.Refs()}
	}
	switch op := n.Op.(type) {
	case *plan.Project:
		s := a.split(n.Inputs[0])
		s.values = a.inlineAll(op.Exprs, s.values)
		return s
	case *plan.Filter:
		return a.restrict(a.split(n.Inputs[0]), op.Predicate)
	case *plan.Share:
		a.Refuse("a volatile function in a part of a correlated subquery that is read twice")
	case *plan.Sort:
		return a.split(n.Inputs[0])
	case *plan.Join:
		return a.splitJoin(n, op)
	case *plan.Union:
		return a.splitUnion(n)
	case *plan.Aggregate:
		s := a.splitAggregate(n, op)
		if len(op.Group) > 0 {
			return s
		}
		return a.withEmptyGroups(n, s)
	}
	return a.splitPartitioned(n)
}

// restrict adds a condition over the values of s.
func (a *apply) restrict(s split, condition *expr.Expr) split {
	var local []*expr.Expr
	for _, e := range expr.Conjuncts(a.inline(condition, s.values)) {
		if e.Contains(a.linked) {
			s.conjuncts = append(s.conjuncts, a.hoist(e))
		} else {
			local = append(local, e)
		}
	}
	s.node = filter(s.node, local...)
	return s
}

func isEquality(e *expr.Expr) bool {
	return e.Kind == expr.KindCall && (e.Name == "=" || e.Name == expr.NotDistinct) && e.Args[0].Type == e.Args[1].Type
}

// hoist has the enclosing query compute a side of an equality that reads nothing
// else, so that the side is a plain reference, which close can do without.
func (a *apply) hoist(e *expr.Expr) *expr.Expr {
	if !isEquality(e) {
		return e
	}
	hoisted := *e
	hoisted.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if len(arg.Args) > 0 && len(arg.Columns()) == 0 && arg.Contains(a.linked) {
			hoisted.Args[i] = a.Refer(&a.links, a.bind(arg, nil))
		}
	}
	return &hoisted
}

// used returns the links that some splits read, ascending.
func (a *apply) used(splits ...split) (links []int) {
	for _, s := range splits {
		for _, e := range slices.Concat(s.values, s.conjuncts) {
			e.Walk(func(e *expr.Expr) {
				if i := a.link(e); i >= 0 {
					links = append(links, i)
				}
			})
		}
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// close returns the rows of s for every value of some links, which include all
// that s uses: its values, and then a column per link.
//
// A link that s equates with an expression of its own takes its values from there.
// Only for the others is the enclosing query read again, for their distinct values.
func (a *apply) close(s split, links []int) *plan.Node {
	known, conjuncts := map[int]*expr.Expr{}, slices.Clone(s.conjuncts)
	for at, e := range conjuncts {
		for side := 0; side < 2 && isEquality(e); side++ {
			i, other := a.link(e.Args[side]), e.Args[1-side]
			if i >= 0 && known[i] == nil && !other.Contains(a.linked) && !bounds.Moves(other) {
				if known[i], conjuncts[at] = other, nil; e.Name == "=" {
					conjuncts[at] = expr.Test("is not null", other)
				}
			}
		}
	}
	node := s.node
	if missing := slices.DeleteFunc(slices.Clone(links), func(i int) bool { return known[i] != nil }); len(missing) > 0 {
		node = plan.NewJoin(plan.InnerJoin, node, a.domain(missing), nil)
		for at, i := range missing {
			known[i] = node.Ref(len(s.node.Columns) + at)
		}
	}
	resolve := func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(e *expr.Expr) *expr.Expr { return a.count(known[a.link(e)]) })
	}
	node = filter(node, expr.Conjuncts(resolve(expr.And(conjuncts...)))...)
	var values []*expr.Expr
	for _, e := range s.values {
		values = append(values, resolve(e))
	}
	for _, i := range links {
		values = append(values, known[i])
	}
	return project(node, values, nil)
}

// domain returns the distinct values that the enclosing query gives some links.
func (a *apply) domain(links []int) *plan.Node {
	values := make([]*expr.Expr, len(links))
	for at, i := range links {
		values[at] = a.links[i].Value
	}
	a.Pin(a.source)
	return plan.Distinct(project(a.Copy(a.source), values, nil))
}

// reopen undoes close, for a node whose columns from first on hold the links.
func (a *apply) reopen(node *plan.Node, values, links []int, first int) split {
	s := split{node: node}
	for _, c := range values {
		s.values = append(s.values, node.Ref(c))
	}
	for at, i := range links {
		s.conjuncts = append(s.conjuncts, expr.Test(expr.NotDistinct, a.links[i].Outer, node.Ref(first+at)))
	}
	return s
}

// span returns count columns from first on.
func span(first, count int) []int { return plan.Range(first + count)[first:] }

// closeInput replaces the one input of n, and returns the links that it has gained as columns.
func (a *apply) closeInput(n *plan.Node) (links, columns []int) {
	s := a.split(n.Inputs[0])
	links = a.used(s)
	n.Inputs[0] = a.close(s, links)
	return links, span(len(s.values), len(links))
}

// splitAggregate groups by the links as well. It gives no row for a value of theirs that has no input.
func (a *apply) splitAggregate(n *plan.Node, op *plan.Aggregate) split {
	links, columns := a.closeInput(n)
	groups, grouped := len(op.Group), *op
	grouped.Group = slices.Concat(op.Group, columns)
	node := plan.NewAggregate(n.Inputs[0], &grouped, n.Types()[groups:])
	return a.reopen(node, append(plan.Range(groups), span(len(grouped.Group), len(op.Calls))...), links, groups)
}

// withEmptyGroups gives the split of an Aggregate without groups its row for every value of the links.
func (a *apply) withEmptyGroups(n *plan.Node, s split) split {
	links := a.used(s)
	if len(links) == 0 {
		return s
	}
	each := a.widen(a.domain(links)).apply(nil)
	for at, i := range links {
		each.links = append(each.links, Link{a.links[i].Outer, each.node.Ref(at)})
	}
	values := orEmpty(n, each.join(plan.LeftJoin, s))
	padded := a.reopen(each.node, nil, links, 0)
	padded.values = values
	return padded
}

// orEmpty gives the calls of an Aggregate that was padded their results for no rows.
func orEmpty(n *plan.Node, values []*expr.Expr) []*expr.Expr {
	for i, call := range n.Op.(*plan.Aggregate).Calls {
		if empty := call.Function().Empty(values[i].Type); !empty.Null {
			values[i] = &expr.Expr{Kind: expr.KindCoalesce, Type: empty.Type, Args: []*expr.Expr{values[i], expr.Const(empty)}}
		}
	}
	return values
}

func (a *apply) splitUnion(n *plan.Node) split {
	branches := make([]split, len(n.Inputs))
	for i, in := range n.Inputs {
		branches[i] = a.split(in)
	}
	links, width := a.used(branches...), len(n.Columns)
	for i, s := range branches {
		n.Inputs[i] = a.close(s, links)
	}
	n.Columns = append(n.Columns, n.Inputs[0].Columns[width:]...)
	return a.reopen(n, plan.Range(width), links, width)
}

func (a *apply) splitJoin(n *plan.Node, op *plan.Join) split {
	sides := [2]split{a.split(n.Inputs[0]), a.split(n.Inputs[1])}
	if op.Kind != plan.InnerJoin {
		return a.splitOuterJoin(n, op, sides)
	}
	s := sides[0]
	for _, e := range sides[1].values {
		s.values = append(s.values, e.Shift(len(s.node.Columns)))
	}
	for _, e := range sides[1].conjuncts {
		s.conjuncts = append(s.conjuncts, e.Shift(len(s.node.Columns)))
	}
	s.node = plan.NewJoin(plan.InnerJoin, s.node, sides[1].node, nil)
	return a.restrict(s, op.Condition)
}

// splitOuterJoin gives a side that keeps its rows all the links that the join uses,
// and the other side its own, and joins on those that both have.
func (a *apply) splitOuterJoin(n *plan.Node, op *plan.Join, sides [2]split) split {
	all := a.used(sides[0], sides[1], split{conjuncts: expr.Conjuncts(op.Condition)})
	var values, conjuncts []*expr.Expr
	known, offset := map[int]*expr.Expr{}, 0
	for side, s := range sides {
		links, leads := all, op.Kind.Preserves(side) || side == 0 && op.Kind != plan.RightJoin
		if !leads {
			links = a.used(s)
		}
		n.Inputs[side] = a.close(s, links)
		for c, e := range n.Inputs[side].Refs() {
			if e = e.Shift(offset); c < len(s.values) {
				values = append(values, e)
				continue
			}
			i := links[c-len(s.values)]
			if known[i] != nil {
				conjuncts = append(conjuncts, expr.Test(expr.NotDistinct, known[i], e))
			}
			if known[i] != nil && op.Kind == plan.FullJoin {
				known[i] = &expr.Expr{Kind: expr.KindCoalesce, Type: e.Type, Args: []*expr.Expr{known[i], e}}
			} else if known[i] == nil || leads {
				known[i] = e
			}
		}
		offset = len(n.Inputs[0].Columns)
	}
	on := a.inline(op.Condition, values).Replace(func(e *expr.Expr) *expr.Expr { return known[a.link(e)] })
	s := split{node: plan.NewJoin(op.Kind, n.Inputs[0], n.Inputs[1], expr.And(append(conjuncts, on)...)), values: values[:len(n.Columns)]}
	for _, i := range all {
		s.conjuncts = append(s.conjuncts, expr.Test(expr.NotDistinct, a.links[i].Outer, known[i]))
	}
	return s
}

// splitPartitioned serves the nodes of one input that can carry the links along, and
// treat each of their values as an input of its own.
func (a *apply) splitPartitioned(n *plan.Node) split {
	switch op := n.Op.(type) {
	case *plan.Expand:
		links, _ := a.closeInput(n)
		return a.reopen(plan.NewExpand(n.Inputs[0], op), plan.Range(len(n.Columns)), links, len(n.Columns))
	case *plan.TopN:
		links, columns := a.closeInput(n)
		op.Partition = append(op.Partition, columns...)
		return a.reopen(plan.Over(n.Inputs[0], op), plan.Range(len(n.Columns)), links, len(n.Columns))
	case *plan.Window:
		width := len(n.Inputs[0].Columns)
		links, columns := a.closeInput(n)
		op.Partition = append(op.Partition, columns...)
		return a.reopen(plan.NewWindow(n.Inputs[0], op, n.Types()[width:]), append(plan.Range(width), span(width+len(links), len(op.Calls))...), links, width)
	case *plan.Unnest:
		kept, members := len(op.Keep), n.Types()[len(op.Keep):]
		links, columns := a.closeInput(n)
		op.Keep = append(op.Keep, columns...)
		return a.reopen(plan.NewUnnest(n.Inputs[0], op, members), append(plan.Range(kept), span(len(op.Keep), len(members))...), links, kept)
	}
	a.Refuse(fmt.Sprintf("%T in a correlated subquery", n.Op))
	return split{}
}
