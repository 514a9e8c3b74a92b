package binder_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// checker holds a plan to what the operators assume of it.
type checker struct {
	catalog  *catalog.Catalog
	defined  *catalog.Relation // nil in a query
	shared   map[int]*plan.Node
	problems []string
}

func check(s stmt.Statement, cat *catalog.Catalog) []string {
	c := &checker{catalog: cat}
	var root *plan.Node
	var leading []types.Type
	switch s := s.(type) {
	case *stmt.Query:
		root, leading = s.Plan, (&plan.Node{Columns: s.Fields}).Types()
	case *stmt.Write:
		all := s.Table.Types()
		root = s.Plan
		leading = map[stmt.Verb][]types.Type{
			stmt.Insert: all, stmt.Delete: all, stmt.Update: slices.Concat(all, all),
		}[s.Verb]
	case *stmt.Create:
		r := s.Relation
		c.catalog, c.defined, root, leading = cat.With(r), r, r.Plan, r.Types()
		for i, column := range r.Columns {
			c.need(root, column.ID == uint32(i), "column ids count from 0")
			c.need(root, column.Hidden == (i >= len(r.Visible())), "hidden columns come last")
			c.need(root, !column.Hidden || slices.Contains(r.Key, i) || column.Origin == catalog.FromClock, "hidden columns are in the key, or the clock")
		}
		c.need(root, subset(r.Distribution, r.Key), "the distribution is within the key")
		c.need(root, root == nil || (slices.Equal(root.Key, r.Key) || r.Kind == catalog.Index && subset(root.Key, r.Key)) && root.AppendOnly == r.AppendOnly, "the root describes the relation")
	}
	if root != nil {
		c.need(root, len(root.Columns) >= len(leading) && slices.Equal(root.Types()[:len(leading)], leading), "the root has the promised columns")
		c.shared = root.Shared()
		c.node(root, &plan.Node{})
	}
	return c.problems
}

func (c *checker) need(n *plan.Node, holds bool, invariant string) {
	if holds {
		return
	}
	if n != nil {
		invariant = fmt.Sprintf("%T: %s", n.Op, invariant)
	}
	c.problems = append(c.problems, invariant)
}

func is[T plan.Op](n *plan.Node) bool {
	_, ok := n.Op.(T)
	return ok
}

func subset(a, b []int) bool {
	return !slices.ContainsFunc(a, func(c int) bool { return !slices.Contains(b, c) })
}

func at[T any](items []T, indexes []int) []T {
	out := make([]T, len(indexes))
	for i, index := range indexes {
		out[i] = items[index]
	}
	return out
}

func plus(columns []int, n int) []int {
	out := slices.Clone(columns)
	for i := range out {
		out[i] += n
	}
	return out
}

// origins returns the input column that each column of n copies, or -1.
func origins(n *plan.Node) []int {
	switch op := n.Op.(type) {
	case *plan.Expand:
		return append(slices.Repeat([]int{-1}, op.Width()), plan.Range(len(n.Inputs[0].Columns))...)
	case *plan.PartialAggregate:
		return append(slices.Clone(op.Columns), -1)
	case *plan.Join:
		return op.Output
	case *plan.Unnest:
		return append(slices.Clone(op.Keep), slices.Repeat([]int{-1}, len(op.Sets)+1)...)
	case *plan.Project:
		out := slices.Repeat([]int{-1}, len(op.Exprs))
		for i, e := range op.Exprs {
			if e.Kind == expr.KindColumn {
				out[i] = e.Column
			}
		}
		return out
	}
	return plan.Range(len(n.Columns))
}

func (c *checker) node(n, parent *plan.Node) {
	if op, ok := n.Op.(*plan.Share); ok {
		c.need(n, c.defined == nil || is[*plan.Exchange](parent), "shared rows go through an exchange")
		n = &plan.Node{Op: op, Inputs: []*plan.Node{c.shared[op.ID]}, Columns: n.Columns, Key: n.Key, AppendOnly: n.AppendOnly}
	}
	var input []types.Type
	for _, in := range n.Inputs {
		c.node(in, n)
		input = append(input, in.Types()...)
	}
	if op, ok := n.Op.(*plan.DynamicFilter); ok {
		input = n.Inputs[0].Types()
		c.bounds(n, op)
	} else {
		for _, place := range n.Expressions() {
			c.expression(n, *place, input)
		}
	}
	c.need(n, !slices.Contains(n.Types(), types.Unknown), "every column has a type")
	c.need(n, slices.Equal(n.Types(), c.columns(n, input)), "columns have the types that the operation gives")
	c.key(n)
	if c.defined != nil {
		c.inView(n, parent)
		return
	}
	retracts := false
	switch op := n.Op.(type) {
	case *plan.TopN:
		retracts = true
	case *plan.Aggregate:
		c.need(n, op.Once, "it emits each group once")
	case *plan.Join:
		retracts = op.Kind == plan.FullJoin
	}
	c.need(n, n.AppendOnly != retracts && (n.AppendOnly || is[*plan.Sort](parent)), "a Sort takes up every retraction")
	c.need(n, !is[*plan.Exchange](n), "a query has no exchange")
}

func (c *checker) expression(n *plan.Node, e *expr.Expr, input []types.Type) {
	_, err := expr.Compile(e, nil)
	c.need(n, err == nil, "expressions compile")
	e.Walk(func(e *expr.Expr) {
		c.need(n, e.Kind != expr.KindColumn || input[e.Column] == e.Type, "references have their columns' types")
	})
}

func (c *checker) bands(n *plan.Node, op *plan.Join) {
	for side, band := range op.Bands {
		for _, l := range band.Limits {
			c.expression(n, band.Value, n.Inputs[side].Types())
			c.expression(n, l.Bound, n.Inputs[1-side].Types())
			c.need(n, l.Bound.Type == band.Value.Type, "a bound has its band's type")
		}
		if band.Reach != nil {
			c.expression(n, band.Reach, n.Inputs[side].Types())
			c.expression(n, band.Floor, n.Inputs[1-side].Types())
			c.need(n, band.Reach.Type == band.Value.Type && band.Floor.Type == band.Value.Type, "an interval has its band's type")
		}
		if value := op.Aging[side].Value; value != nil {
			c.expression(n, value, n.Inputs[side].Types())
			c.need(n, n.Expiry == nil && plan.CanHaveWatermark(value.Type), "rows age by a time, unless they expire by their key")
		}
	}
}

func (c *checker) bounds(n *plan.Node, op *plan.DynamicFilter) {
	operands := []types.Type{types.Timestamptz}
	for _, in := range n.Inputs[1:] {
		operands = append(operands, in.Columns[0].Type)
	}
	var bounds []types.Type
	for _, b := range op.Bounds {
		bounds = append(bounds, b.Expr.Type)
		c.expression(n, b.Expr, operands)
		c.need(n, (b.Value != nil) == (c.defined != nil), "a bound has a value just in a view")
		c.need(n, (b.Horizon != nil) == slices.Contains(b.Expr.Columns(), 0), "a bound has a horizon just if it reads the clock")
		if b.Value != nil {
			c.expression(n, b.Value, n.Inputs[0].Types())
			c.need(n, b.Value.Type == b.Expr.Type, "a value has its bound's type")
		}
		if b.Horizon != nil {
			c.expression(n, b.Horizon, operands)
		}
	}
	c.expression(n, op.Predicate, append(bounds, n.Inputs[0].Types()...))
}

func (c *checker) columns(n *plan.Node, input []types.Type) (want []types.Type) {
	typesOf := func(exprs []*expr.Expr) (out []types.Type) {
		for _, e := range exprs {
			out = append(out, e.Type)
		}
		return out
	}
	switch op := n.Op.(type) {
	case *plan.Scan:
		r := c.catalog.Relation(op.Relation)
		if op.Seek != nil {
			keyed := cmp.Or(c.catalog.Relation(op.Seek.Index), r)
			for i, values := range op.Seek.Equal {
				for _, v := range values {
					c.need(n, v.Type == keyed.Columns[keyed.Key[i]].Type, "a seek has the key's types")
				}
			}
		}
		return at(r.Types(), op.Columns)
	case *plan.SourceScan:
		return at(c.catalog.Relation(op.Relation).Types(), op.Columns)
	case *plan.Writes:
		return c.defined.Types()
	case *plan.SystemScan:
		return []types.Type{types.Text, types.Int64, types.RowID}
	case *plan.Values:
		for _, row := range op.Rows {
			c.need(n, slices.Equal(typesOf(row), typesOf(op.Rows[0])), "rows agree in type")
		}
		return append(typesOf(op.Rows[0]), types.RowID)
	case *plan.Project:
		return typesOf(op.Exprs)
	case *plan.Remember:
		return append(input, typesOf(op.Exprs)...)
	case *plan.Changelog:
		return append(input, types.Int16, types.Int64)
	case *plan.Clock:
		if op.Series != nil {
			return []types.Type{op.Series.Last.Type, types.Int64}
		}
		return []types.Type{types.Timestamptz}
	case *plan.Expand:
		return slices.Concat([]types.Type{types.Int32}, at(input, op.Keys), input)
	case *plan.PartialAggregate:
		return append(at(input, op.Columns), types.Bytea)
	case *plan.Aggregate:
		c.need(n, len(n.Columns) == len(op.Group)+len(op.Calls), "there is a column per call")
		for _, call := range op.Calls {
			c.need(n, subset(call.Args, plan.Range(len(input))) && (call.Filter < 0 || input[call.Filter] == types.Bool), "calls read the input")
		}
		return append(at(input, op.Group), n.Types()[len(op.Group):]...)
	case *plan.Join:
		c.need(n, slices.Equal(at(n.Inputs[0].Types(), op.Keys[0]), at(n.Inputs[1].Types(), op.Keys[1])), "keys agree in type")
		c.bands(n, op)
		return at(input, op.Output)
	case *plan.TopN:
		if op.Numbered {
			return append(slices.Clone(input), types.Int64)
		}
	case *plan.Unnest:
		return append(at(input, op.Keep), n.Types()[len(op.Keep):]...)
	case *plan.Window:
		c.need(n, len(n.Columns) == len(input)+len(op.Calls), "there is a column per call")
		return append(input, n.Types()[len(input):]...)
	case *plan.Union:
		for _, in := range n.Inputs {
			c.need(n, slices.Equal(in.Types(), n.Types()), "branches agree in type")
		}
		return n.Inputs[0].Types()
	}
	return input
}

func (c *checker) key(n *plan.Node) {
	has := at(origins(n), n.Key)
	var want []int
	switch op := n.Op.(type) {
	case *plan.Scan:
		has, want = at(op.Columns, n.Key), c.catalog.Relation(op.Relation).Key
	case *plan.SourceScan:
		has, want = at(op.Columns, n.Key), c.catalog.Relation(op.Relation).Key
	case *plan.Writes:
		want = c.defined.Key
	case *plan.Values, *plan.SystemScan, *plan.Changelog:
		want = []int{len(n.Columns) - 1}
	case *plan.Aggregate:
		want = plan.Range(len(op.Group))
	case *plan.PartialAggregate: // its rows need no key
	case *plan.Join:
		width := len(n.Inputs[0].Columns)
		if want = slices.Clone(n.Inputs[0].Key); op.Kind.Preserves(1) || op.Kind.Pairs() && !op.Nearest && !subset(n.Inputs[1].Key, op.Keys[1]) {
			want = append(want, plus(n.Inputs[1].Key, width)...)
		}
		if op.Kind != plan.RightJoin {
			want = append(want, op.Keys[0]...)
		}
		if op.Kind == plan.RightJoin || op.Kind == plan.FullJoin {
			want = append(want, plus(op.Keys[1], width)...)
		}
	case *plan.DynamicFilter:
		want = n.Inputs[0].Key
	case *plan.Window:
		want = slices.Concat(op.Partition, n.Inputs[0].Key)
	case *plan.TopN:
		if want = op.Partition; !op.Single() {
			want = slices.Concat(want, n.Inputs[0].Key)
		}
	default:
		for _, in := range n.Inputs {
			want = append(want, in.Key...)
		}
	}
	if is[*plan.Project](n) && c.defined != nil && c.defined.Kind == catalog.Table {
		has = n.Key // a generated key is computed in the place that the input holds for it
	}
	c.need(n, subset(want, has), "the key holds the inputs' keys")
}

func (c *checker) inView(n, parent *plan.Node) {
	appendOnly := !slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return !in.AppendOnly })
	switch op := n.Op.(type) {
	case *plan.Scan:
		appendOnly = c.catalog.Relation(op.Relation).AppendOnly && c.defined.Kind != catalog.Index
		c.need(n, op.Seek == nil, "a view reads whole relations")
	case *plan.SourceScan, *plan.Values, *plan.Writes:
		upserts := is[*plan.SourceScan](n) && c.defined.Connector != nil && c.defined.Connector.Format == catalog.FormatUpsert
		appendOnly = !upserts && (!is[*plan.Writes](n) || c.defined.AppendOnly)
		c.need(n, is[*plan.Exchange](parent), "rows enter through an exchange")
	case *plan.Clock:
		appendOnly = op.Series != nil
		c.need(n, is[*plan.Exchange](parent), "rows enter through an exchange")
	case *plan.Changelog:
		appendOnly = true
		c.need(n, c.placed(n.Inputs[0], nil), "one actor numbers the changes")
	case *plan.Remember:
		c.need(n, c.placed(n.Inputs[0], op.Distribution), "the input is distributed as its values are stored")
	case *plan.Exchange:
		c.need(n, !is[*plan.Exchange](parent), "no two exchanges are in a row")
	case *plan.Aggregate:
		appendOnly = op.Until != nil
		c.need(n, op.Until == nil || n.Expiry != nil && n.Expiry.Column == *op.Until, "groups expire by the column that closes them")
		c.need(n, c.placed(n.Inputs[0], op.Partition()) && subset(op.Partition(), op.Group), "the input is distributed by the group, or a part of it")
		c.need(n, op.Session == nil || n.Inputs[0].AppendOnly, "sessions lose no row")
	case *plan.Join:
		appendOnly = appendOnly && op.Kind == plan.InnerJoin || n.Inputs[0].AppendOnly && op.Kind.Temporal()
		c.need(n, c.placed(n.Inputs[0], op.Keys[0]) && c.placed(n.Inputs[1], op.Keys[1]), "the inputs are distributed by the keys")
	case *plan.DynamicFilter:
		appendOnly = false
		c.need(n, c.placed(n.Inputs[0], op.Distribution), "the input is distributed as the filter says")
		for _, in := range n.Inputs[1:] {
			c.need(n, is[*plan.Exchange](in) && in.Op.(*plan.Exchange).Broadcast, "every actor gets each subquery")
		}
	case *plan.Window:
		appendOnly = false
		c.need(n, c.placed(n.Inputs[0], op.Partition), "the input is distributed by the partition")
	case *plan.TopN:
		appendOnly = appendOnly && op.KeepFirst
		c.need(n, c.placed(n.Inputs[0], slices.Concat(op.Partition, op.Spread)), "the input is distributed by the partition")
	case *plan.Hold:
		appendOnly = true
		c.need(n, n.Inputs[0].HasWatermark(op.Column), "the column has a watermark")
		c.need(n, c.placed(n.Inputs[0], op.Distribution), "the input is distributed as the hold says")
	case *plan.Materialize:
		c.need(n, c.placed(n.Inputs[0], c.defined.Distribution), "the input is distributed as the relation is")
	case *plan.Sort, *plan.Limit, *plan.SystemScan:
		c.need(n, false, "it belongs in a query")
	}
	c.need(n, appendOnly || !slices.ContainsFunc(n.Expressions(), func(e **expr.Expr) bool { return (*e).Volatile() }), "a retraction evaluates nothing volatile")
	c.need(n, n.AppendOnly == appendOnly, "AppendOnly is exact")
}

// placed reports whether each row of n is on the vnode of columns. It works
// down from the consumer, where the planner works up from the leaves.
func (c *checker) placed(n *plan.Node, columns []int) bool {
	below := at(origins(n), columns)
	switch op := n.Op.(type) {
	case *plan.Exchange:
		return slices.Equal(op.Keys, columns) && !op.Broadcast
	case *plan.DynamicFilter:
		return slices.Equal(op.Distribution, columns)
	case *plan.Scan:
		return slices.Equal(at(op.Columns, columns), c.catalog.Relation(op.Relation).Distribution)
	case *plan.Aggregate:
		return subset(columns, plan.Range(len(op.Group))) && slices.Equal(at(op.Group, columns), op.Partition())
	case *plan.Join:
		return op.Kind != plan.RightJoin && op.Kind != plan.FullJoin && slices.Equal(below, op.Keys[0]) ||
			op.Kind == plan.RightJoin && slices.Equal(below, plus(op.Keys[1], len(n.Inputs[0].Columns))) ||
			len(columns)+len(op.Keys[0]) == 0
	}
	return len(n.Inputs) > 0 && !slices.Contains(below, -1) &&
		!slices.ContainsFunc(n.Inputs, func(in *plan.Node) bool { return !c.placed(in, below) })
}
