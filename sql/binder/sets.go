package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A setFunction returns rows.
type setFunction struct {
	bind func(b *binder, where place, args []*expr.Expr) *expr.Expr
	// column names the result in FROM, if the function's own name does not.
	column string
}

// setFunctions lists the set-returning functions.
var setFunctions = map[string]setFunction{
	"unnest":                {bind: (*binder).unnest},
	"generate_subscripts":   {bind: elementsOf("generate_subscripts")},
	"regexp_matches":        {bind: elementsOf("regexp_matches")},
	"regexp_split_to_table": {bind: elementsOf("regexp_split_to_array")},
	"string_to_table":       {bind: elementsOf("string_to_array")},
	"generate_series": {bind: func(b *binder, where place, args []*expr.Expr) *expr.Expr {
		return b.series(where, "generate_series", args)
	}},
	"range": {bind: func(b *binder, where place, args []*expr.Expr) *expr.Expr { return b.series(where, "range", args) }},
}

// setClauses are those that take a set-returning function. ORDER BY stands for the select list.
var setClauses = []string{"ORDER BY", "GROUP BY", "VALUES", inFrom}

const inFrom = "functions in FROM"

func (b *binder) setCall(c *clause, f *pg.FuncCall, function setFunction) *expr.Expr {
	if !slices.Contains(setClauses, c.name) {
		panic(b.fail(f, sqlerr.New(sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", c.name).
			WithHint("Call the function in FROM, as a LATERAL item.")))
	}
	return function.bind(b, f, b.expressions(c, f.Args))
}

func (b *binder) noSuchSet(where place, name string, args []*expr.Expr) failure {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return b.fail(where, sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(names, ", ")).
		WithHint("You might need to add explicit type casts."))
}

func (b *binder) unnest(where place, args []*expr.Expr) *expr.Expr {
	if len(args) != 1 || !args[0].Type.IsArray() {
		panic(b.noSuchSet(where, "unnest", args))
	}
	return subquery.Elements(args[0], args[0].Type.Leaf())
}

func (b *binder) series(where place, name string, args []*expr.Expr) *expr.Expr {
	if len(args) < 2 || len(args) > 3 {
		panic(b.noSuchSet(where, name, args))
	}
	t, err := expr.CommonType(name, args[:2]...)
	step, stepType := expr.Const(types.ValueOf(types.Int32, int32(1))), types.Interval
	if len(args) == 3 {
		step = args[2]
	}
	switch {
	case err != nil:
		t = types.Unknown
	case t == types.Date:
		t = types.Timestamptz
	case t != types.Timestamp && t != types.Timestamptz:
		if t, err = expr.CommonType(name, args[0], args[1], step); t == types.Int16 {
			t = types.Int32
		}
		stepType = t
	}
	if err != nil || !slices.Contains([]types.Type{types.Int32, types.Int64, types.Numeric, types.Timestamp, types.Timestamptz}, t) ||
		!expr.CanCast(step.Type, stepType, expr.Implicit) {
		panic(b.noSuchSet(where, name, args))
	}
	var next *expr.Expr
	if t != types.Int32 && t != types.Int64 {
		next = b.call(where, "+", expr.Column(0, t), expr.Column(1, stepType))
	}
	return subquery.Series(b.implicit(where, args[0], t), b.implicit(where, args[1], t), b.implicit(where, step, stepType), next, name == "range")
}

// functionScan binds one or more functions in FROM. Those that return no set give one row.
func (b *binder) functionScan(where place, n *pg.RangeFunction) *scope {
	row := plan.OneRow()
	c, node := &clause{name: inFrom, scope: &scope{}, clock: clockIn(row)}, plan.NewProject(row)
	var calls []*pg.Node
	definitions := map[*pg.Node][]*pg.Node{}
	for _, item := range n.Functions {
		parts := item.GetList().Items
		definitions[parts[0]] = slices.Concat(parts[1].GetList().GetItems(), n.Coldeflist)
		f := parts[0].GetFuncCall()
		if f == nil || builtin(f.Funcname) != "unnest" || len(f.Args) < 2 {
			calls = append(calls, parts[0])
			continue
		}
		for _, arg := range f.Args {
			calls = append(calls, pg.MakeFuncCallNode(f.Funcname, []*pg.Node{arg}, f.Location))
		}
	}
	scalar := len(calls) == 1 && !n.Ordinality
	for _, call := range calls {
		name, e := outputName(call), b.fromFunction(c, call, definitions[call])
		if own := setFunctions[name].column; own != "" {
			name = own
		} else if len(calls) == 1 {
			name = cmp.Or(n.Alias.GetAliasname(), name)
		}
		if len(calls) > 1 && !subquery.IsSet(e) { // one row, and NULL after it
			e = subquery.Elements(b.call(where, expr.Array, e), e.Type)
		}
		outputs := []output{{name, e}}
		if e.Type.IsStruct() {
			outputs, scalar = b.fields(where, e), false
		}
		for _, o := range outputs {
			node.Add(o.name, o.value)
		}
	}
	if n.Ordinality {
		node.Add(plan.OrdinalName, subquery.Ordinal())
	}
	b.checkClock(where, row, node)
	s := b.derived(where, node, outputName(calls[0]), n.Alias)
	s.tables[0].scalar = scalar
	return s
}
