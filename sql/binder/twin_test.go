package binder_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

type row []types.Value

func (r row) String() string { return fmt.Sprint([]types.Value(r)) }

// twin runs a plan in the slowest, plainest way, over tables of integers. It
// fails if an expression does, or if two rows of any node share a key.
type twin struct {
	tables map[plan.RelationID][]row
	shared map[int]*plan.Node
	err    error
}

func rowID(i int) types.Value { return types.ValueOf(types.RowID, types.WrittenID(1, uint64(i))) }

// result returns the leading columns of a plan's rows, as sorted text.
func (w *twin) result(root *plan.Node, columns int) (string, error) {
	w.err, w.shared = nil, root.Shared()
	var lines []string
	for _, r := range w.run(root) {
		lines = append(lines, r[:columns].String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n"), w.err
}

func (w *twin) eval(e *expr.Expr, r row) types.Value {
	v, err := expr.Constant(e.Substitute(func(c int, _ types.Type) *expr.Expr { return expr.Const(r[c]) }))
	if err != nil {
		w.err, v = err, types.Null(e.Type)
	}
	return v
}

func (w *twin) project(exprs []*expr.Expr, r row) (out row) {
	for _, e := range exprs {
		out = append(out, w.eval(e, r))
	}
	return out
}

func holds(v types.Value) bool { return !v.Null && types.Load[bool](v.Raw) }

// sought reports whether a seek, which may be nil, reads the row that has a key.
func sought(s *plan.Seek, key row) bool {
	if s == nil {
		return true
	}
	for i, values := range s.Equal {
		if !slices.ContainsFunc(values, func(v types.Value) bool {
			return v.Null == key[i].Null && (v.Null || v.Type.Compare(v.Raw, key[i].Raw) == 0)
		}) {
			return false
		}
	}
	within := func(e *plan.Edge, direction int) bool {
		if e == nil || key[len(s.Equal)].Null {
			return e == nil
		}
		order := direction * e.Value.Type.Compare(key[len(s.Equal)].Raw, e.Value.Raw)
		return order > 0 || order == 0 && e.Inclusive
	}
	return within(s.Low, 1) && within(s.High, -1)
}

func (w *twin) run(n *plan.Node) (out []row) {
	if op, ok := n.Op.(*plan.Share); ok {
		return w.run(w.shared[op.ID])
	}
	var inputs [][]row
	for _, in := range n.Inputs {
		inputs = append(inputs, w.run(in))
	}
	rows := slices.Concat(inputs...)
	switch op := n.Op.(type) {
	case *plan.Scan:
		for _, r := range w.tables[op.Relation] {
			if r = at(r, op.Columns); sought(op.Seek, at(r, n.Key)) {
				out = append(out, r)
			}
		}
	case *plan.Values:
		for i, exprs := range op.Rows {
			out = append(out, append(w.project(exprs, nil), rowID(i)))
		}
	case *plan.Project:
		for _, r := range rows {
			out = append(out, w.project(op.Exprs, r))
		}
	case *plan.Filter:
		out = slices.DeleteFunc(rows, func(r row) bool { return !holds(w.eval(op.Predicate, r)) })
	case *plan.PartialAggregate:
		for _, r := range rows {
			out = append(out, at(r, op.Columns))
		}
		return out
	case *plan.Exchange:
		return rows // its key is its input's, if that has one
	case *plan.Aggregate:
		out = aggregate(n, op, rows)
	case *plan.Join:
		out = w.join(n, op, inputs)
	default:
		out = rows
	}
	keys := map[string]bool{}
	for _, r := range out {
		keys[row(at(r, n.Key)).String()] = true
	}
	if len(keys) < len(out) {
		w.err = fmt.Errorf("rows of a %T share a key", n.Op)
	}
	return out
}

func (w *twin) join(n *plan.Node, op *plan.Join, inputs [][]row) (out []row) {
	matched := map[[2]int]bool{}
	for i, left := range inputs[0] {
		for j, right := range inputs[1] {
			key, both := row(at(left, op.Keys[0])), slices.Concat(left, right)
			if key.String() == row(at(right, op.Keys[1])).String() && !strings.Contains(key.String(), "NULL") &&
				!slices.ContainsFunc(expr.Conjuncts(op.Condition), func(e *expr.Expr) bool { return !holds(w.eval(e, both)) }) {
				matched[[2]int{0, i}], matched[[2]int{1, j}] = true, true
				out = append(out, at(both, op.Output))
			}
		}
	}
	for side, rows := range inputs {
		for i, r := range rows {
			if op.Kind.Preserves(side) && !matched[[2]int{side, i}] {
				var halves [2]row
				for _, t := range n.Inputs[1-side].Types() {
					halves[1-side] = append(halves[1-side], types.Null(t))
				}
				halves[side] = r
				out = append(out, at(slices.Concat(halves[:]...), op.Output))
			}
		}
	}
	return out
}

// aggregate knows count, min and max.
func aggregate(n *plan.Node, op *plan.Aggregate, rows []row) (out []row) {
	groups := map[string][]row{}
	if len(op.Group) == 0 {
		groups["[]"] = nil
	}
	for _, r := range rows {
		key := row(at(r, op.Group)).String()
		groups[key] = append(groups[key], r)
	}
	for _, members := range groups {
		var result row
		if len(members) > 0 {
			result = at(members[0], op.Group)
		}
		for _, call := range op.Calls {
			counted := slices.DeleteFunc(slices.Clone(members), func(r row) bool {
				return len(call.Args) > 0 && r[call.Args[0]].Null || call.Filter >= 0 && !holds(r[call.Filter])
			})
			t := n.Columns[len(result)].Type
			order := func(a, b row) int { return t.Compare(a[call.Args[0]].Raw, b[call.Args[0]].Raw) }
			switch {
			case call.Name == "count":
				result = append(result, types.ValueOf(types.Int64, int64(len(counted))))
			case len(counted) == 0:
				result = append(result, types.Null(t))
			case call.Name == "min":
				result = append(result, slices.MinFunc(counted, order)[call.Args[0]])
			default:
				result = append(result, slices.MaxFunc(counted, order)[call.Args[0]])
			}
		}
		out = append(out, result)
	}
	return out
}
