package binder

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
	maxGroupingArgs = 31
)

// groupTerms numbers the different expressions of a GROUP BY. A set lists such
// numbers, ascending.
type groupTerms struct {
	*binder
	list  *selectList
	exprs []*expr.Expr
}

// groupBy returns the expressions of GROUP BY, and records its sets in the list.
func (b *binder) groupBy(list *selectList, s *pg.SelectStmt) []*expr.Expr {
	t := &groupTerms{binder: b, list: list}
	sets := t.product(s.GroupClause)
	if s.GroupDistinct {
		seen := map[string]bool{}
		sets = slices.DeleteFunc(sets, func(set []int) bool {
			repeated := seen[fmt.Sprint(set)]
			seen[fmt.Sprint(set)] = true
			return repeated
		})
	}
	list.aggregates.sets = sets
	return t.exprs
}

// product returns every union of one set of each term.
func (t *groupTerms) product(terms []*pg.Node) [][]int {
	sets := [][]int{nil}
	for _, term := range terms {
		sets = t.cross(term, sets, t.sets(term))
	}
	return sets
}

func (t *groupTerms) cross(term *pg.Node, left, right [][]int) (sets [][]int) {
	t.checkSets(term, len(left)*len(right))
	for _, l := range left {
		for _, r := range right {
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
			if len(left)*len(right) > 1 {
				t.grow(at{term}, len(set))
			}
		}
	}
	return sets
}

func (t *groupTerms) checkSets(term *pg.Node, n int) {
	if n > maxGroupingSets {
		panic(t.fail(at{term}, sqlerr.New(sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)))
	}
}

func (t *groupTerms) sets(term *pg.Node) [][]int {
	if row := term.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return t.product(row.Args)
	}
	clause := term.GetGroupingSet()
	if clause == nil {
		e := t.group(t.list, term)
		i := indexOf(t.exprs, e)
		if i < 0 {
			i, t.exprs = len(t.exprs), append(t.exprs, e)
			t.checkWidth(at{term}, len(t.exprs))
		}
		return [][]int{{i}}
	}
	sets := [][]int{nil}
	if clause.Kind == pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = nil
	} else if clause.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(clause.Content) > maxCubeElements {
		panic(t.fail(clause, sqlerr.New(sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)))
	}
	for _, element := range clause.Content {
		switch inner := t.sets(element); clause.Kind {
		case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			sets = append(t.cross(term, sets[:1], inner), sets...)
			t.grow(at{term}, len(sets[0]))
		case pg.GroupingSetKind_GROUPING_SET_CUBE:
			sets = t.cross(term, sets, append(inner, nil))
		default:
			sets = append(sets, inner...)
		}
		t.checkSets(term, len(sets))
	}
	return sets
}

func (b *binder) groupingCall(c *clause, f *pg.GroupingFunc) *expr.Expr {
	if len(f.Args) > maxGroupingArgs {
		panic(b.fail(f, sqlerr.New(sqlerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1)))
	}
	call := aggregateCall{where: f, result: types.Int32}
	for _, e := range b.expressions(&clause{name: "GROUPING", scope: c.scope}, f.Args) {
		call.operands = append(call.operands, b.known(e))
	}
	return b.collect(c, "grouping operations", call)
}

// mask returns the value of a call of GROUPING, given the number of the set.
func (g *grouping) mask(call aggregateCall, number *expr.Expr) *expr.Expr {
	masks := make([]int32, len(g.sets))
	for _, e := range call.operands {
		key := indexOf(g.groups[:g.written], e)
		if key < 0 {
			panic(g.fail(call.where, sqlerr.New(sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")))
		}
		for i, set := range g.sets {
			if masks[i] <<= 1; !slices.Contains(set, key) {
				masks[i]++
			}
		}
	}
	if len(masks) == 1 {
		return expr.Const(types.ValueOf(types.Int32, masks[0]))
	}
	g.grow(call.where, len(masks))
	array := types.Value{Type: types.ArrayOf(types.Int32)}
	for _, mask := range masks {
		array.Raw = types.AppendElement(array.Raw, types.Element{Raw: types.Store(nil, mask)})
	}
	position := g.call(call.where, "+", number, expr.Const(types.ValueOf(types.Int32, int32(1))))
	return g.call(call.where, expr.Subscript, expr.Const(array), position)
}

// expand makes op, which groups g.input, group by each set instead. It returns
// the input for that, and adds the number of the set to the groups.
func (g *grouping) expand(op *plan.Aggregate) *plan.Node {
	var seeds [][]*expr.Expr
	expand := &plan.Expand{Keys: op.Group}
	for _, set := range g.sets {
		expand.Sets = append(expand.Sets, slices.Concat(set, op.Group[g.written:]))
	}
	empty := func(set []int) bool { return len(set) == 0 }
	for i := range op.Calls {
		if op.Calls[i].Filter < 0 && slices.ContainsFunc(expand.Sets, empty) {
			op.Calls[i].Filter = g.input.Ensure(expr.Const(types.ValueOf(types.Bool, true)))
		}
	}
	op.Group = nil
	for _, c := range op.Places() {
		*c += expand.Width()
	}
	op.Group = append(plan.Range(expand.Width())[1:], 0)
	n := plan.NewExpand(g.input, expand)

	// An empty set has its group even without input. A row of NULLs, which passes
	// no call's filter, keeps it there.
	for i, set := range expand.Sets {
		if !empty(set) {
			continue
		}
		row := []*expr.Expr{expr.Const(types.ValueOf(types.Int32, int32(i)))}
		for _, t := range n.Types()[1:] {
			row = append(row, expr.Const(types.Null(t)))
		}
		g.grow(nil, len(row))
		seeds = append(seeds, row)
	}
	if len(seeds) == 0 {
		return n
	}
	values := &plan.Node{Op: &plan.Values{Rows: seeds}, Columns: slices.Clone(n.Columns)}
	return &plan.Node{Op: &plan.Union{}, Inputs: []*plan.Node{n, values}, Columns: slices.Clone(n.Columns)}
}
